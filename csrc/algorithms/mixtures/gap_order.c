/* Sorts rows by their patterns of gaps, since consecutive rows with one pattern share work. */
#include "algorithms/mixtures/mixture.h"
#include "base/rows.h"

/* Rows move only within a window, so that a pass still reads memory nearly in order. */
enum { WINDOW_BITS = 15, HASH_BITS = 24, TASK_ROWS = 1024 };

typedef struct {
    const ct_points *points;
    const ct_numeric_columns *numeric;
    ct_keyed *items;
    ptrdiff_t most_gaps[CT_MAX_THREADS];
} order_job;

static void key_rows(void *context, ptrdiff_t task, int worker) {
    order_job *job = context;
    ct_rows rows = ct_slice(ct_range(0, job->points->n), task * TASK_ROWS, TASK_ROWS);
    ptrdiff_t most = job->most_gaps[worker];
    for (ptrdiff_t i = rows.first; i < rows.first + rows.count; i++) {
        uint64_t hash = 0;
        ptrdiff_t n_gaps = 0;
        for (ptrdiff_t c = 0; c < job->numeric->d; c++)
            if (isnan(ct_coordinate(job->points, i, job->numeric->index[c])))
                hash = ct_hash_combine(hash, (uint64_t)c), n_gaps++;
        uint64_t window = (uint64_t)i >> WINDOW_BITS;
        job->items[i] = (ct_keyed){window << HASH_BITS | hash >> (64 - HASH_BITS), i};
        most = ct_max(most, n_gaps);
    }
    job->most_gaps[worker] = most;
}

ptrdiff_t ct_order_by_gaps(ct_pool *pool, const ct_points *points,
                           const ct_numeric_columns *numeric, ptrdiff_t *order) {
    ptrdiff_t n = points->n, most_gaps = 0;
    ct_arena arena = {0};
    order_job job = {points, numeric, CT_NEW(&arena, ct_keyed, n), {0}};
    if (ct_allocated(pool, &arena) &&
        ct_parallel(pool, ct_ceil_div(n, TASK_ROWS), 8.0 * n * numeric->d, key_rows, &job) &&
        ct_sort(pool, job.items, n))
        for (ptrdiff_t i = 0; i < n && ct_poll_rarely(pool, i); i++)
            order[i] = job.items[i].index;
    for (int worker = 0; worker < pool->size; worker++)
        most_gaps = ct_max(most_gaps, job.most_gaps[worker]);
    ct_arena_free(&arena);
    return most_gaps;
}
