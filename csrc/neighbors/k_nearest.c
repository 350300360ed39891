/* The rule for the k nearest: each row has a list of candidates, and its radius shrinks with the
 * list's.
 *
 * Usually the lists belong to the rows of a batch, for as long as it walks. A flat index must visit
 * every pair, so there the lists can belong to the index's rows, for the whole search. That has two
 * uses. Among the index's own rows, one visit to a pair serves both lists. And a few queries can be
 * indexed themselves, while the many rows that they search stream past as batches. */
#include "neighbors/k_nearest.h"

#include <float.h>

#include "base/rows.h"
#include "neighbors/few_queries.h"
#include "neighbors/neighbor_list.h"
#include "neighbors/traversal.h"

enum {
    MAX_WALKER_BYTES = 16 << 20, /* with longer lists, fewer rows walk at once */
    SHORT_LIST_BYTES = 2 << 10,  /* lists this short may be kept for all rows at once */
    TASK_ROWS = 64,
};

typedef struct {
    const ct_index *index;
    ct_list_layout layout;
    ct_neighbors out;
    double radius;
    ptrdiff_t rows_at_once;

    /* Used only if the lists belong to the index's rows. */
    void *lists; /* by slot */
    ct_column_radii radii;
    atomic_bool *locks; /* by leaf */
} search_job;

static void write_answer(const ct_list_layout *layout, ct_neighbor_list *list, ct_neighbors out,
                         ptrdiff_t out_row) {
    ptrdiff_t at = out_row * out.k;
    if (out.kth)
        out.kth[out_row] = ct_kth_distance(layout, list);
    else
        ct_write_list(layout, list, out.rows ? out.rows + at : NULL,
                      out.distances ? out.distances + at : NULL);
}

/* A tree takes the rows in an order of its own, so their answers are scattered. */
CT_INLINE void prefetch_answer(ct_neighbors out, ptrdiff_t row) {
    if (out.rows)
        ct_prefetch((const char *)(out.rows + row * out.k), 8 * out.k);
    if (out.distances)
        ct_prefetch((const char *)(out.distances + row * out.k), 8 * out.k);
}

static void offer_columns(ct_walker *walker, ptrdiff_t leaf, int i, ct_neighbor_list *list) {
    const ct_list_layout layout = ((const search_job *)walker->context)->layout;
    const ptrdiff_t *rows = walker->index->tree.order + leaf * CT_LEAF;
    CT_EACH_BIT(j, walker->near[i] & ~((ct_mask)(leaf == walker->own_leaf) << i)) {
        ct_offer_neighbor(&layout, list, rows[j], walker->distances[i][j], walker->ratios[i][j]);
    }
    ct_trim_if_due(&layout, list);
    ct_shrink_radius(walker, i, list->radius);
}

/* --- Lists that belong to the batch --- */

static ct_neighbor_list *list_of(const ct_walker *walker, ptrdiff_t i) {
    const search_job *job = walker->context;
    return ct_list_at(&job->layout, walker->state, i & (job->rows_at_once - 1));
}

static ptrdiff_t output_row(const ct_walker *walker, ptrdiff_t i) {
    const search_job *job = walker->context;
    return job->out.by_slot ? walker->own_leaf * CT_LEAF + i : ct_row(walker->rows, i);
}

static ct_mask start_lists(ct_walker *walker, ct_mask rows) {
    const search_job *job = walker->context;
    CT_EACH_BIT(i, rows) {
        ct_start_list(&job->layout, list_of(walker, i), ct_row(walker->rows, i), walker->radii[i]);
        prefetch_answer(job->out, output_row(walker, i));
    }
    walker->flagged = 0;
    return rows;
}

/* Among many duplicates, distances tie, and only the row numbers can prune. A row is `flagged` once
 * its list has been cut to k, so that its last row is known. It then skips a node of later rows if
 * its radius is 0, or if those rows are duplicates of that last one. */
static ct_mask skip_later_duplicates(ct_walker *walker, ptrdiff_t node, ct_mask rows) {
    const ct_index *index = walker->index;
    ptrdiff_t lowest = index->lowest_rows[node];
    const ct_points *points = &index->geometry.points;
    CT_EACH_BIT(i, rows & walker->flagged) {
        const ct_neighbor_list *list = list_of(walker, i);
        if (lowest > list->last_row &&
            (list->radius == 0 || (ct_is_one_point(index, node) &&
                                   ct_points_equal(points, lowest, points, list->last_row))))
            rows ^= ct_bit((int)i);
    }
    return rows;
}

/* The batch's own leaf comes first, when no radius rules out anything yet. */
static void start_at_own_leaf(ct_walker *walker, ct_mask rows) {
    const ct_list_layout *layout = &((const search_job *)walker->context)->layout;
    if (!ct_shrink_to_own_leaf(walker, rows, layout->k))
        return;
    CT_EACH_BIT(i, rows) {
        ct_neighbor_list *list = list_of(walker, i);
        list->radius = walker->radii[i];
        list->next_trim = list->radius > 0 ? ct_next_trim(layout, layout->k) : 0;
    }
}

static void offer_to_batch(ct_walker *walker, ptrdiff_t leaf, ct_mask rows) {
    rows = ct_screen_pairs(walker, leaf, rows, ct_leaf_mask(walker->index, leaf));
    if (leaf == walker->own_leaf)
        start_at_own_leaf(walker, rows);
    CT_EACH_BIT(i, rows ? ct_decide_pairs(walker, leaf, rows) : 0) {
        ct_neighbor_list *list = list_of(walker, i);
        offer_columns(walker, leaf, (int)i, list);
        walker->flagged |= (ct_mask)(list->last_row != UINT32_MAX) << i;
        if (list->radius == 0 && ((const search_job *)walker->context)->out.kth)
            walker->active &= ~ct_bit((int)i);
    }
}

static void write_batch(ct_walker *walker, ct_mask rows) {
    const search_job *job = walker->context;
    CT_EACH_BIT(i, rows) {
        write_answer(&job->layout, list_of(walker, i), job->out, output_row(walker, i));
    }
}

static void search_by_batch(ct_pool *pool, search_job *job, const ct_space *queries) {
    for (job->rows_at_once = CT_LEAF;
         job->rows_at_once > 1 && job->rows_at_once * job->layout.bytes > MAX_WALKER_BYTES;)
        job->rows_at_once /= 2;
    ptrdiff_t n_lists = ct_min(job->rows_at_once, job->layout.space->n);
    ct_traverse(pool, job->index,
                &(ct_search_rule){.stage = job->out.is_silent ? NULL : "neighbours",
                                  .queries = queries,
                                  .detail = CT_BOUNDS,
                                  .radius = job->radius,
                                  .rows_at_once = job->rows_at_once,
                                  .state_bytes = (size_t)(n_lists * job->layout.bytes),
                                  .context = job,
                                  .begin = start_lists,
                                  .prune = skip_later_duplicates,
                                  .visit = offer_to_batch,
                                  .end = write_batch});
}

/* --- Lists that belong to the index's rows --- */

static void lock(const search_job *job, ptrdiff_t leaf) {
    while (atomic_exchange_explicit(&job->locks[leaf], true, memory_order_acquire))
        os_yield();
}

static void unlock(const search_job *job, ptrdiff_t leaf) {
    atomic_store_explicit(&job->locks[leaf], false, memory_order_release);
}

static double radius_at(const search_job *job, ptrdiff_t slot) {
    return atomic_load_explicit(&job->radii.radii[slot], memory_order_relaxed);
}

static void publish_radius(const search_job *job, ptrdiff_t slot, const ct_neighbor_list *list) {
    if (list->radius < radius_at(job, slot))
        ct_set_column_radius(job->index, &job->radii, slot, list->radius);
}

/* Rows that stream past have no lists, so their radius is 0. */
static ct_mask take_radii(ct_walker *walker, ct_mask rows) {
    CT_EACH_BIT(i, rows) {
        walker->radii[i] =
            walker->own_leaf < 0 ? 0 : radius_at(walker->context, walker->own_leaf * CT_LEAF + i);
    }
    return rows;
}

static void offer_to_own_leaf(ct_walker *walker, ptrdiff_t leaf, ct_mask rows) {
    const search_job *job = walker->context;
    lock(job, walker->own_leaf);
    CT_EACH_BIT(i, rows) {
        ct_neighbor_list *list =
            ct_list_at(&job->layout, job->lists, walker->own_leaf * CT_LEAF + i);
        offer_columns(walker, leaf, (int)i, list);
        publish_radius(job, walker->own_leaf * CT_LEAF + i, list);
    }
    unlock(job, walker->own_leaf);
}

static void offer_to_other_leaf(const ct_walker *walker, ptrdiff_t leaf, ct_mask rows) {
    const search_job *job = walker->context;
    ct_mask offered = 0;
    lock(job, leaf);
    CT_EACH_BIT(i, rows) {
        CT_EACH_BIT(j, walker->near[i]) {
            double upper = walker->distances[i][j];
            float ratio = walker->ratios[i][j];
            if (upper * ratio > radius_at(job, leaf * CT_LEAF + j))
                continue;
            ct_offer_neighbor(&job->layout,
                              ct_list_at(&job->layout, job->lists, leaf * CT_LEAF + j),
                              ct_row(walker->rows, i), upper, ratio);
            offered |= ct_bit((int)j);
        }
    }
    CT_EACH_BIT(j, offered) {
        ct_neighbor_list *list = ct_list_at(&job->layout, job->lists, leaf * CT_LEAF + j);
        ct_trim_if_due(&job->layout, list);
        publish_radius(job, leaf * CT_LEAF + j, list);
    }
    unlock(job, leaf);
}

static void offer_both_ways(ct_walker *walker, ptrdiff_t leaf, ct_mask rows) {
    rows = ct_find_near(walker, leaf, rows, ct_leaf_mask(walker->index, leaf));
    if (rows && walker->own_leaf >= 0)
        offer_to_own_leaf(walker, leaf, rows);
    if (rows && leaf != walker->own_leaf)
        offer_to_other_leaf(walker, leaf, rows);
}

/* In a flat index, a row's slot is its number. */
static void start_leaf(void *context, ptrdiff_t leaf, int worker) {
    const search_job *job = context;
    CT_EACH_BIT(i, ct_leaf_mask(job->index, leaf)) {
        ptrdiff_t row = leaf * CT_LEAF + i;
        ct_start_list(&job->layout, ct_list_at(&job->layout, job->lists, row), row, job->radius);
    }
}

static void write_leaf(void *context, ptrdiff_t leaf, int worker) {
    const search_job *job = context;
    CT_EACH_BIT(i, ct_leaf_mask(job->index, leaf)) {
        write_answer(&job->layout, ct_list_at(&job->layout, job->lists, leaf * CT_LEAF + i),
                     job->out, leaf * CT_LEAF + i);
    }
}

/* For each of the index's rows, the nearest of `others`, or of its own if that is NULL. */
static void search_by_slot(ct_pool *pool, search_job *job, const ct_space *others) {
    const ct_index *index = job->index;
    ptrdiff_t n = index->space->n, n_leaves = index->tree.n_leaves;
    ct_arena arena = {0};
    job->lists = ct_allocate(&arena, n, (size_t)job->layout.bytes);
    job->radii = ct_column_radii_new(&arena, index);
    job->locks = CT_ZEROS(&arena, atomic_bool, n_leaves);
    ct_search_rule rule = {.stage = job->out.is_silent ? NULL : "neighbours",
                           .queries = others,
                           .extent = others ? CT_ALL_LEAVES : CT_EARLIER_LEAVES,
                           .detail = CT_BOUNDS,
                           .column_radii = &job->radii,
                           .context = job,
                           .begin = take_radii,
                           .visit = offer_both_ways};
    double work = (double)n * (double)job->layout.capacity;
    if (ct_allocated(pool, &arena) && ct_parallel(pool, n_leaves, work, start_leaf, job) &&
        ct_traverse(pool, index, &rule))
        ct_parallel(pool, n_leaves, work * index->space->pair_work, write_leaf, job);
    ct_arena_free(&arena);
}

void ct_k_nearest(ct_pool *pool, const ct_index *index, const ct_space *queries, double radius,
                  ct_neighbors out) {
    const ct_space *space = index->space;
    search_job job = {index, ct_list_layout_of(index->isa, out.k, queries ? queries : space, space),
                      out, .radius = ct_lesser(radius, DBL_MAX)};
    bool each_pair_once = !queries && ct_is_flat(index) && !space->may_be_asymmetric &&
                          (!out.kth || job.layout.bytes <= SHORT_LIST_BYTES);
    if (each_pair_once)
        search_by_slot(pool, &job, NULL);
    else
        search_by_batch(pool, &job, queries);
}

static bool are_few(const ct_pool *pool, const ct_space *queries, ct_list_layout layout) {
    return queries->n < CT_QUERIES_FOR_BYTES && !queries->prefers_long_panels &&
           queries->n * layout.bytes * pool->size < MAX_WALKER_BYTES;
}

void ct_find_k_nearest(ct_pool *pool, const ct_space *space, const ct_space *queries, ct_path path,
                       ct_neighbors out) {
    ct_index index = {0};
    ct_plan plan =
        ct_make_plan(pool, &index.arena, space, (ct_search_hint){queries, out.k, .path = path});
    search_job job = {&index, ct_list_layout_of(pool->isa, out.k, queries, space), out,
                      .radius = DBL_MAX};
    bool streams = queries && !plan.coarse.kind && queries->n < space->n;
    if (streams && !plan.fine.kind && are_few(pool, queries, job.layout)) {
        ct_scan_k_nearest(pool, space, queries, out);
    } else if (streams && space->methods->pack) {
        if (ct_index_arrange(pool, queries, plan, &index))
            search_by_slot(pool, &job, space);
    } else if (ct_index_arrange(pool, space, plan, &index)) {
        ct_k_nearest(pool, &index, queries, INFINITY, out);
    }
    ct_index_free(&index);
}

/* --- Stored distances --- */

typedef struct {
    const ct_csr *distances;
    bool is_square;
    ct_list_layout layout;
    void *lists; /* by worker */
    ct_neighbors out;
} stored_search;

static void search_stored_rows(void *context, ptrdiff_t task, int worker) {
    const stored_search *job = context;
    const ct_csr *stored = job->distances;
    ct_neighbor_list *list = ct_list_at(&job->layout, job->lists, worker);
    for (ptrdiff_t row = task * TASK_ROWS; row < ct_min(stored->n, (task + 1) * TASK_ROWS); row++) {
        ct_start_list(&job->layout, list, row, DBL_MAX);
        for (ptrdiff_t at = stored->starts[row]; at < stored->starts[row + 1]; at++)
            if (!job->is_square || stored->columns[at] != row)
                ct_offer_neighbor(&job->layout, list, stored->columns[at], ct_csr_value(stored, at),
                                  1);
        write_answer(&job->layout, list, job->out, row);
    }
}

void ct_stored_k_nearest(ct_pool *pool, const ct_csr *distances, bool is_square, ct_neighbors out) {
    ct_arena arena = {0};
    stored_search job = {distances, is_square, ct_list_layout_of(pool->isa, out.k, NULL, NULL),
                         .out = out};
    job.lists = ct_allocate(&arena, pool->size, (size_t)job.layout.bytes);
    if (ct_allocated(pool, &arena))
        ct_parallel(pool, ct_ceil_div(distances->n, TASK_ROWS),
                    32 * (double)distances->starts[distances->n], search_stored_rows, &job);
    ct_arena_free(&arena);
}
