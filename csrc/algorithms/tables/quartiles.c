#include <math.h>

#include "algorithms/tables/summary.h"
#include "base/arith.h"
#include "base/quantile.h"

enum { POLL_ROWS = 1 << 16 };

typedef struct {
    ct_pool *pool;
    const ct_points *points;
    const double *fine, *origin, *weights, *ranks, *units;
    ptrdiff_t n_tasks;
    ct_weighted *items; /* one column for each task */
    double *out;
} quartile_job;

static ptrdiff_t gather(const quartile_job *job, ptrdiff_t c, ct_weighted *items, int worker) {
    const ct_points *points = job->points;
    ptrdiff_t count = 0;
    for (ptrdiff_t i = 0; i < points->n && ct_poll_every(job->pool, worker, i + 1, POLL_ROWS);
         i++) {
        double value = ct_coordinate(points, i, c) - job->origin[c];
        double weight = job->weights ? job->weights[i] : 1;
        if (isnan(value) || weight == 0)
            continue;
        items[count++] =
            (ct_weighted){job->fine ? value + job->fine[i * points->d + c] : value, weight};
    }
    return count;
}

static void quartiles_task(void *context, ptrdiff_t task, int worker) {
    const quartile_job *job = context;
    ptrdiff_t d = job->points->d;
    ct_weighted *items = job->items + task * job->points->n;
    for (ptrdiff_t c = d * task / job->n_tasks;
         c < d * (task + 1) / job->n_tasks && ct_poll(job->pool, worker); c++) {
        ptrdiff_t count = gather(job, c, items, worker);
        for (ptrdiff_t at = c; at < 3 * d; at += d) {
            double rank = job->ranks[at], below = 0, above = 0, unused;
            if (count && job->weights) {
                below = ct_quantile(job->pool, worker, items, count, rank, &unused);
                above = ct_quantile(job->pool, worker, items, count, rank + job->units[c], &unused);
            } else if (count) { /* one selection finds both */
                below = ct_quantile(job->pool, worker, items, count, floor(rank) + 1, &above);
            }
            job->out[at] = below;
            job->out[3 * d + at] = above;
        }
    }
}

void ct_order_statistics(ct_pool *pool, const ct_points *points, const double *fine,
                         const double *origin, const double *weights, const double *ranks,
                         const double *units, double *out) {
    /* Columns are independent, so using one task for each thread changes no result. */
    ptrdiff_t n_tasks = ct_min(pool->size, points->d);
    ct_arena arena = {0};
    ct_weighted *items = CT_NEW(&arena, ct_weighted, (n_tasks * points->n));
    if (ct_allocated(pool, &arena))
        ct_parallel(pool, n_tasks, 200.0 * (double)points->n * (double)points->d, quartiles_task,
                    &(quartile_job){pool, points, fine, origin, weights, ranks, units, n_tasks,
                                    items, out});
    ct_arena_free(&arena);
}
