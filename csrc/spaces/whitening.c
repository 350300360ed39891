#include "spaces/whitening.h"

#include <string.h>

#include "base/arith.h"
#include "kernels/projection.h"

enum { TASK_WORK = 1 << 20 };

typedef struct {
    const ct_projection_kernels *kernels;
    const ct_points *points;
    ptrdiff_t width, task_rows;
    const double *matrix; /* d x width */
    double *buffers;      /* for each worker, some rows and then their products */
    void *out;
} whiten_job;

static void whiten_task(void *context, ptrdiff_t task, int worker) {
    const whiten_job *job = context;
    ptrdiff_t d = job->points->d, width = job->width;
    ptrdiff_t end = ct_min(job->points->n, (task + 1) * job->task_rows);
    double *rows = job->buffers + worker * 2 * CT_PROJECTED_ROWS * width;
    double *products = rows + CT_PROJECTED_ROWS * width;
    for (ptrdiff_t first = task * job->task_rows; first < end; first += CT_PROJECTED_ROWS) {
        ptrdiff_t count = ct_min(CT_PROJECTED_ROWS, end - first);
        for (ptrdiff_t i = 0; i < count * d; i++)
            rows[i] = ct_read(job->points->values, job->points->type, first * d + i);
        job->kernels->multiply((ct_strided){rows, count, d, d, 1}, job->matrix, width, products);
        for (ptrdiff_t i = 0; i < count; i++)
            for (ptrdiff_t c = 0; c < d; c++)
                ct_write(job->out, job->points->type, (first + i) * d + c, products[i * width + c]);
    }
}

void ct_whiten(ct_pool *pool, const ct_points *points, const double *matrix, void *out) {
    ptrdiff_t d = points->d, width = ct_round_up(d, CT_AXIS_GROUP);
    ct_arena arena = {0};
    double *padded = CT_NEW(&arena, double, d *width);
    whiten_job job = {
        .kernels = CT_KERNELS(ct_projection, pool->isa, points->type),
        .points = points,
        .width = width,
        .task_rows = ct_round_up(TASK_WORK / (d * width + 1) + 1, CT_PROJECTED_ROWS),
        .matrix = padded,
        .buffers = CT_NEW(&arena, double, pool->size * 2 * CT_PROJECTED_ROWS * width),
        .out = out,
    };
    if (ct_allocated(pool, &arena)) {
        for (ptrdiff_t c = 0; c < d; c++) {
            memcpy(padded + c * width, matrix + c * d, (size_t)d * sizeof *matrix);
            memset(padded + c * width + d, 0, (size_t)(width - d) * sizeof *matrix);
        }
        ct_parallel(pool, ct_ceil_div(points->n, job.task_rows), (double)points->n * d * width,
                    whiten_task, &job);
    }
    ct_arena_free(&arena);
}
