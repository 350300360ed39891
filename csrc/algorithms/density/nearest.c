/* The third pass, and prediction: each row finds its nearest core row. */
#include "algorithms/density/dbscan.h"
#include "algorithms/density/marks.h"
#include "algorithms/density/walk.h"

enum { FEW_QUERIES = 512 }; /* to be worth sorting into batches of rows that are near each other */

typedef struct {
    const ct_marks *cores;
    ptrdiff_t *out;
} seeking;

static ct_mask admit_to_cores(ct_walker *walker, ptrdiff_t node, ct_mask rows) {
    return ((const seeking *)walker->context)->cores->first[node] < 0 ? 0 : rows;
}

/* Under a true metric, all core rows at 0 are in one cluster. Without a sketch, new rows meet the
 * leaves in order, and so find the lowest first. */
static bool zero_is_final(const ct_walker *walker) {
    ct_sketch_kind kind = walker->index->sketch.kind;
    return kind == CT_NO_SKETCH ? walker->home < 0
                                : kind != CT_PIVOTS || walker->space->obeys_triangle;
}

static void seek_in_leaf(ct_walker *walker, ptrdiff_t leaf, ct_mask rows) {
    const seeking *job = walker->context;
    const ptrdiff_t *order = walker->index->tree.order + leaf * CT_LEAF;
    ptrdiff_t *nearest = walker->scratch;
    CT_EACH_BIT(i, ct_find_hits(walker, leaf, rows, job->cores->in_leaf[leaf])) {
        double least = walker->reach[i];
        CT_EACH_BIT(j, walker->hits[i]) {
            double distance = walker->distances[i][j];
            if (distance < least || (distance == least && (size_t)order[j] < (size_t)nearest[i]))
                least = distance, nearest[i] = order[j];
        }
        ct_shorten_reach(walker, i, least);
        if (least == 0 && zero_is_final(walker))
            walker->open &= ~ct_bit(i);
    }
}

static const ptrdiff_t *seek(ct_walker *walker, ct_mask rows) {
    ptrdiff_t *nearest = walker->scratch;
    CT_EACH_BIT(i, rows) { nearest[i] = -1; }
    ct_walk(walker, rows);
    return nearest;
}

static void attach_batch(ct_walker *walker) {
    const seeking *job = walker->context;
    ct_mask rows = ct_first_bits(walker->rows.count) & ~job->cores->in_leaf[walker->home];
    const ptrdiff_t *nearest = seek(walker, rows);
    CT_EACH_BIT(i, rows) {
        job->out[walker->rows.index[i]] = nearest[i] < 0 ? -1 : job->out[nearest[i]];
    }
}

static void answer_batch(ct_walker *walker) {
    const seeking *job = walker->context;
    const ptrdiff_t *nearest = seek(walker, ct_first_bits(walker->rows.count));
    for (int i = 0; i < walker->rows.count; i++)
        job->out[ct_row(walker->rows, i)] = nearest[i];
}

static ct_pass seeking_pass(seeking *job, const ct_space *queries, double eps) {
    return (ct_pass){
        .stage = queries ? "nearest core rows" : "border rows",
        .queries = queries,
        .reach = eps,
        .measures = true,
        .scratch_bytes = CT_LEAF * sizeof(ptrdiff_t),
        .context = job,
        .batch = queries ? answer_batch : attach_batch,
        .admit = admit_to_cores,
        .visit = seek_in_leaf,
    };
}

void ct_attach_borders(ct_pool *pool, const ct_index *index, double eps, const uint8_t *is_core,
                       const ct_trail *trail, ptrdiff_t *labels) {
    ct_arena arena = {0};
    ct_marks cores;
    if (ct_mark(pool, &arena, index, is_core, &cores)) {
        ct_hide_copies(index, &cores);
        seeking job = {&cores, labels};
        ct_pass pass = seeking_pass(&job, NULL, eps);
        pass.trail = trail;
        ct_run_pass(pool, index, &pass, 1);
    }
    ct_arena_free(&arena);
}

void ct_nearest_marked(ct_pool *pool, const ct_index *index, const ct_marks *marks,
                       const ct_space *queries, double eps, ptrdiff_t *nearest) {
    seeking job = {marks, nearest};
    ct_pass pass = seeking_pass(&job, queries, eps);
    ct_index order = {0};
    if (index->sketch.kind == CT_OWN_COLUMNS && queries->n >= FEW_QUERIES + index->space->n / 8 &&
        ct_index_build(pool, queries, &order))
        pass.query_order = &order;
    ct_run_pass(pool, index, &pass, 1);
    ct_index_free(&order);
}
