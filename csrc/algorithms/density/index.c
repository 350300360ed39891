#include "algorithms/density/index.h"

#include "algorithms/density/grid.h"

enum {
    REGIONS = 384,
    COSTLY_PAIR = 48, /* sparse rows of fewer than 16 values gain nothing from long panels */
};

/* The rows are sketched twice: in their own order for the tree, then in the tree's for the fine
 * view, which is too large to hold in both. */
typedef struct {
    ct_pool *pool;
    ct_index *index;
    float *coarse;
    double *sizes;
    float *fine;   /* a leaf for each worker */
    double *spare; /* likewise */
} sketching;

static double *spare_of(const sketching *job, int worker) {
    return job->spare + worker * ct_spare_length(&job->index->sketch);
}

static void sketch_block(void *context, ptrdiff_t block, int worker) {
    const sketching *job = context;
    const ct_index *index = job->index;
    ct_rows rows = ct_slice(ct_range(0, index->space->n), block * CT_LEAF, CT_LEAF);
    float *coarse = job->coarse + rows.first * index->sketch.views[CT_COARSE].d;
    ct_sketch_rows(&index->sketch, index->space, rows,
                   (ct_sketched){coarse, NULL, job->sizes + rows.first, spare_of(job, worker)});
}

static void finish_leaf(void *context, ptrdiff_t leaf, int worker) {
    const sketching *job = context;
    const ct_index *index = job->index;
    ct_rows rows = ct_leaf_rows(index, leaf);
    double *sizes = index->sizes + leaf * CT_LEAF;
    for (ptrdiff_t i = 0; i < rows.count; i++)
        sizes[i] = job->sizes[rows.index[i]];
    if (!index->fine)
        return;
    ptrdiff_t d = index->sketch.views[CT_FINE].d;
    float *fine = job->fine + worker * CT_LEAF * d;
    ct_sketch_rows(&index->sketch, index->space, rows,
                   (ct_sketched){NULL, fine, sizes, spare_of(job, worker)});
    CT_KERNELS(ct_tiles, job->pool->isa, CT_FLOAT32)
        ->pack(&(ct_points){fine, rows.count, d, CT_FLOAT32}, ct_range(0, rows.count),
               ct_leaf_panel(index, CT_FINE, leaf));
}

static bool build_tree(ct_pool *pool, ct_index *index, const ct_points *points) {
    index->is_grid = ct_grid_build(pool, &index->arena, points, &index->tree);
    return index->is_grid ||
           ct_kd_build(pool, &index->arena, points, ct_range(0, points->n), CT_LEAF, &index->tree);
}

static void build_over_sketch(ct_pool *pool, ct_index *index) {
    ptrdiff_t n = index->space->n, n_blocks = ct_ceil_div(n, CT_LEAF);
    ptrdiff_t d = index->sketch.views[CT_COARSE].d, fine_d = index->sketch.views[CT_FINE].d;
    double work = (double)(n * d) * index->space->pair_work;
    ct_arena arena = {0};
    sketching job = {.pool = pool, .index = index};
    job.coarse = CT_NEW(&arena, float, (n * d));
    job.sizes = CT_NEW(&arena, double, n);
    job.fine = CT_NEW(&arena, float, (fine_d * CT_LEAF * pool->size));
    job.spare = CT_NEW(&arena, double, ct_spare_length(&index->sketch) * pool->size);
    if (ct_allocated(pool, &arena) && ct_parallel(pool, n_blocks, work, sketch_block, &job) &&
        build_tree(pool, index, &(ct_points){job.coarse, n, d, CT_FLOAT32})) {
        index->sizes = CT_NEW(&index->arena, double, ct_slots(index));
        index->fine = fine_d ? CT_NEW(&index->arena, float, ct_slots(index) * fine_d) : NULL;
        if (ct_allocated(pool, &index->arena))
            ct_parallel(pool, index->tree.n_leaves, work, finish_leaf, &job);
    }
    index->tree.points.values = NULL;
    ct_arena_free(&arena);
}

static void pack_long_panel(void *context, ptrdiff_t p, int worker) {
    const ct_index *index = context;
    ct_rows rows = ct_listed(index->tree.order, index->space->n);
    ct_pack(&index->long_panels[p], ct_slice(rows, p * CT_LONG_PANEL, CT_LONG_PANEL));
}

/* Such a space has no columns, and so no grid: its slots have no gaps. */
static void pack_long_panels(ct_pool *pool, ct_index *index) {
    const ct_space *space = index->space;
    ptrdiff_t count = ct_ceil_div(space->n, CT_LONG_PANEL);
    index->long_panels =
        ct_panels_new(&index->arena, space, ct_min(space->n, CT_LONG_PANEL), count);
    if (ct_allocated(pool, &index->arena))
        ct_parallel(pool, count, 16 * (double)space->n * space->pair_work, pack_long_panel, index);
}

bool ct_index_build(ct_pool *pool, const ct_space *space, ct_index *index) {
    *index = (ct_index){.space = space, .isa = pool->isa};
    if (!ct_sketch_fit(pool, &index->arena, space, &index->sketch))
        return false;
    if (index->sketch.kind == CT_OWN_COLUMNS)
        build_tree(pool, index, &index->sketch.columns);
    else if (index->sketch.kind == CT_NO_SKETCH)
        build_tree(pool, index, &(ct_points){"", space->n, 0, CT_FLOAT32});
    else
        build_over_sketch(pool, index);
    if (space->likes_long_panels && space->pair_work > COSTLY_PAIR)
        pack_long_panels(pool, index);
    while ((index->tree.n_leaves - 1) >> index->region_shift >= (ct_is_narrow(index) ? 1 : REGIONS))
        index->region_shift++;
    return ct_ok(pool);
}

void ct_index_free(ct_index *index) { ct_arena_free(&index->arena); }

const char *ct_index_structure(const ct_index *index) {
    static const char *const names[] = {"tiles", "kd-tree", "components", "pivots"};
    return index->is_grid && index->sketch.kind == CT_OWN_COLUMNS ? "grid"
                                                                  : names[index->sketch.kind];
}
