#include "algorithms/hierarchy/proximities.h"

#include <string.h>

#include "algorithms/pairwise.h"

enum { TASK_VALUES = 1 << 14, TASK_ROWS = 64 };

typedef struct {
    double *values;
    ct_rows span;
} widen_job;

static void widen_task(void *context, ptrdiff_t task, int worker) {
    widen_job *job = context;
    ct_rows span = ct_slice(job->span, task * TASK_VALUES, TASK_VALUES);
    for (ptrdiff_t i = span.first; i < span.first + span.count; i++) {
        float value;
        memcpy(&value, (float *)job->values + i, sizeof value);
        job->values[i] = value;
    }
}

/* Converts float32 values to float64 in place. The later half goes first, since its results land
 * beyond the values that are still to be read. */
static void widen(ct_pool *pool, double *values, ptrdiff_t count) {
    for (ptrdiff_t half; count > 0; count -= half) {
        half = ct_max(1, count / 2);
        ct_parallel(pool, ct_ceil_div(half, TASK_VALUES), 4.0 * (double)half, widen_task,
                    &(widen_job){values, ct_range(count - half, half)});
    }
}

bool ct_proximities_new(ct_pool *pool, ct_arena *arena, ptrdiff_t n, ct_proximities *matrix) {
    *matrix = (ct_proximities){.n = n, .minima = CT_KERNELS_OF(ct_minima, pool->isa, f64)};
    matrix->values = CT_NEW(arena, double, n *(n - 1) / 2);
    matrix->start = CT_NEW(arena, ptrdiff_t, n);
    matrix->first_row = CT_NEW(arena, ptrdiff_t, n);
    matrix->size = CT_NEW(arena, double, n);
    matrix->height = CT_ZEROS(arena, double, n);
    if (!ct_allocated(pool, arena))
        return false;
    for (ptrdiff_t i = 0; i < n; i++) {
        matrix->start[i] = ct_condensed_index(n, i, i + 1) - (i + 1);
        matrix->first_row[i] = i;
        matrix->size[i] = 1;
    }
    return true;
}

typedef struct {
    ct_pool *pool;
    const ct_space *space;
    ct_proximities *matrix;
} copy_job;

static void copy_task(void *context, ptrdiff_t task, int worker) {
    copy_job *job = context;
    ptrdiff_t n = job->space->n;
    for (ptrdiff_t i = task * TASK_ROWS; i < ct_min(n - 1, (task + 1) * TASK_ROWS); i++) {
        ct_panel later = {job->space, ct_range(i + 1, n - i - 1), NULL};
        ct_distances(job->space, ct_range(i, 1), &later, ct_proximity(job->matrix, i, i + 1), 0);
        ct_advance(job->pool, n - i - 1);
    }
}

bool ct_proximities_init(ct_pool *pool, ct_arena *arena, const ct_space *space,
                         ct_proximities *matrix) {
    ptrdiff_t n = space->n;
    if (!ct_proximities_new(pool, arena, n, matrix))
        return false;
    if (space->rows_at_once) { /* stored distances are read fastest in whole rows */
        ct_stage(pool, "distances", n * (n - 1) / 2);
        return ct_parallel(pool, ct_ceil_div(n, TASK_ROWS), (double)n * (double)n, copy_task,
                           &(copy_job){pool, space, matrix});
    }
    ct_pdist(pool, space, matrix->values);
    if (space->type == CT_FLOAT32)
        widen(pool, matrix->values, n * (n - 1) / 2);
    return ct_ok(pool);
}

void ct_record_merge(ct_proximities *matrix, ct_linkage_method method, ptrdiff_t a, ptrdiff_t b,
                     double height, ct_merges *merges) {
    if (ct_is_reducible(method))
        height = ct_greater(height, ct_greater(matrix->height[a], matrix->height[b]));
    ct_add_merge(merges, matrix->first_row[a], matrix->first_row[b], height);
    matrix->height[a] = height;
    matrix->size[a] += matrix->size[b];
}
