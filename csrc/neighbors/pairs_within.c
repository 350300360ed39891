#include "neighbors/pairs_within.h"

#include "base/sort.h"
#include "neighbors/traversal.h"

enum { TASK_PAIRS = 1 << 16 };

typedef struct {
    atomic_ptrdiff_t count;
    ptrdiff_t limit;
    ct_keyed *pairs; /* the key holds the row and the column, and the index the distance's key */
    ct_pairs out;
} pairs_job;

/* As ct_find_near, but in the batch's own leaf each pair counts once. Returns their number. */
static ptrdiff_t find_pairs(ct_walker *walker, ptrdiff_t leaf, ct_mask *rows) {
    ptrdiff_t count = 0;
    *rows = ct_find_near(walker, leaf, *rows, ct_leaf_mask(walker->index, leaf));
    CT_EACH_BIT(i, *rows) {
        if (leaf == walker->own_leaf)
            walker->near[i] &= ~ct_first_bits(i + 1);
        CT_EACH_BIT(j, walker->rule.detail == CT_DISTANCES ? walker->near[i] : 0) {
            walker->near[i] ^= (ct_mask)(walker->distances[i][j] > walker->radii[i]) << j;
        }
        count += __builtin_popcount(walker->near[i]);
    }
    return count;
}

static ct_mask start_count(ct_walker *walker, ct_mask rows) {
    pairs_job *job = walker->context;
    *(ptrdiff_t *)walker->state = 0;
    return atomic_load_explicit(&job->count, memory_order_relaxed) > job->limit ? 0 : rows;
}

static void count_leaf(ct_walker *walker, ptrdiff_t leaf, ct_mask rows) {
    *(ptrdiff_t *)walker->state += find_pairs(walker, leaf, &rows);
}

static void add_count(ct_walker *walker, ct_mask rows) {
    pairs_job *job = walker->context;
    atomic_fetch_add_explicit(&job->count, *(ptrdiff_t *)walker->state, memory_order_relaxed);
}

ptrdiff_t ct_count_pairs_within(ct_pool *pool, const ct_index *index, const ct_space *queries,
                                double radius, ptrdiff_t step, ptrdiff_t limit) {
    pairs_job job = {.limit = limit};
    ct_traverse(pool, index,
                &(ct_search_rule){.queries = queries,
                                  .extent = queries ? CT_ALL_LEAVES : CT_LATER_LEAVES,
                                  .radius = radius,
                                  .step = step,
                                  .state_bytes = sizeof(ptrdiff_t),
                                  .context = &job,
                                  .begin = start_count,
                                  .visit = count_leaf,
                                  .end = add_count});
    return job.count * step;
}

static void collect_leaf(ct_walker *walker, ptrdiff_t leaf, ct_mask rows) {
    pairs_job *job = walker->context;
    ptrdiff_t count = find_pairs(walker, leaf, &rows);
    ptrdiff_t at = count ? atomic_fetch_add_explicit(&job->count, count, memory_order_relaxed) : 0;
    CT_EACH_BIT(i, at + count <= job->out.capacity ? rows : 0) {
        CT_EACH_BIT(j, walker->near[i]) {
            uint64_t row = (uint64_t)ct_row(walker->rows, i);
            uint64_t column = (uint64_t)walker->index->tree.order[leaf * CT_LEAF + j];
            bool is_swapped = walker->own_leaf >= 0 && column < row;
            job->pairs[at++] = (ct_keyed){is_swapped ? column << 32 | row : row << 32 | column,
                                          (ptrdiff_t)ct_key_of(walker->distances[i][j])};
        }
    }
}

static void write_pairs(void *context, ptrdiff_t task, int worker) {
    const pairs_job *job = context;
    ptrdiff_t end = ct_min(job->count, (task + 1) * TASK_PAIRS);
    for (ptrdiff_t at = task * TASK_PAIRS; at < end; at++) {
        job->out.rows[at] = (ptrdiff_t)(job->pairs[at].key >> 32);
        job->out.columns[at] = (uint32_t)job->pairs[at].key;
        job->out.distances[at] = ct_value_of((uint64_t)job->pairs[at].index);
    }
}

ptrdiff_t ct_pairs_within(ct_pool *pool, const ct_index *index, const ct_space *queries,
                          double radius, ct_pairs out) {
    ct_arena arena = {0};
    pairs_job job = {.pairs = CT_NEW(&arena, ct_keyed, out.capacity), .out = out};
    ct_search_rule rule = {.stage = "pairs",
                           .queries = queries,
                           .extent = queries ? CT_ALL_LEAVES : CT_LATER_LEAVES,
                           .detail = CT_DISTANCES,
                           .radius = radius,
                           .context = &job,
                           .visit = collect_leaf};
    if (ct_allocated(pool, &arena) && ct_traverse(pool, index, &rule) &&
        job.count <= out.capacity && ct_sort(pool, job.pairs, job.count))
        ct_parallel(pool, ct_ceil_div(job.count, TASK_PAIRS), 8.0 * job.count, write_pairs, &job);
    ct_arena_free(&arena);
    return job.count;
}
