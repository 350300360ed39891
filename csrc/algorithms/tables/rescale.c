#include "algorithms/tables/rescale.h"

#include "base/arith.h"
#include "kernels/columns.h"

enum { TASK_VALUES = 1 << 16 };

typedef struct {
    const ct_column_kernels *kernels;
    const ct_points *points;
    const double *fine, *steps;
    ptrdiff_t task_rows;
    char *out;
} rescale_job;

static void rescale_rows(void *context, ptrdiff_t task, int worker) {
    const rescale_job *job = context;
    ptrdiff_t first = task * job->task_rows, d = job->points->d;
    job->kernels->rescale(ct_point(job->points, first), job->fine ? job->fine + first * d : NULL,
                          ct_min(job->task_rows, job->points->n - first), d, job->steps,
                          job->out + first * d * ct_type_size(job->points->type));
}

void ct_rescale(ct_pool *pool, const ct_points *points, const double *fine, const double *steps,
                void *out) {
    ptrdiff_t task_rows = TASK_VALUES / (points->d + 1) + 1;
    rescale_job job = {
        CT_KERNELS(ct_columns, pool->isa, points->type), points, fine, steps, task_rows, out};
    ct_parallel(pool, points->d ? ct_ceil_div(points->n, task_rows) : 0,
                8.0 * (double)points->n * (double)points->d, rescale_rows, &job);
}
