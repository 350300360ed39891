#include "algorithms/tables/row_hashes.h"

#include "base/rows.h"

enum { TASK_VALUES = 1 << 16 };

typedef struct {
    const ct_points *points;
    ptrdiff_t task_rows;
    uint64_t *out;
} hash_job;

static void hash_some_rows(void *context, ptrdiff_t task, int worker) {
    const hash_job *job = context;
    const ct_points points = *job->points;
    ptrdiff_t first = task * job->task_rows, end = ct_min(first + job->task_rows, points.n);
    for (ptrdiff_t row = first; row < end; row++) {
        uint64_t sum = 0; /* of independent terms, which the processor can overlap */
        for (ptrdiff_t c = 0; c < points.d; c++) {
            double value = ct_coordinate(&points, row, c);
            sum += ct_hash_combine((uint64_t)c * 0xD1B54A32D192ED03,
                                   isnan(value) ? 0 : ct_key_of(value));
        }
        job->out[row] = sum;
    }
}

void ct_hash_rows(ct_pool *pool, const ct_points *points, uint64_t *out) {
    hash_job job = {points, TASK_VALUES / (points->d + 1) + 1, out};
    ct_parallel(pool, ct_ceil_div(points->n, job.task_rows),
                8.0 * (double)points->n * (double)points->d, hash_some_rows, &job);
}
