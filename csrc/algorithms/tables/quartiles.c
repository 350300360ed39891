#include <math.h>

#include "algorithms/tables/summary.h"
#include "base/arith.h"
#include "base/quantile.h"

enum { POLL_ROWS = 1 << 16 };

typedef struct {
    ct_pool *pool;
    const ct_points *points;
    const double *fine, *origin, *weights;
    ptrdiff_t n_tasks;
    ct_weighted *items; /* room for a column, for each task */
    double *out;
} quartiles;

static ptrdiff_t gather(const quartiles *job, ptrdiff_t c, ct_weighted *items, double *total,
                        int worker) {
    const ct_points *points = job->points;
    ptrdiff_t count = 0;
    double sum = 0;
    for (ptrdiff_t i = 0; i < points->n && ((i + 1) % POLL_ROWS || ct_poll(job->pool, worker));
         i++) {
        double value = ct_coordinate(points, i, c) - job->origin[c];
        double weight = job->weights ? job->weights[i] : 1;
        if (isnan(value) || weight == 0)
            continue;
        items[count++] =
            (ct_weighted){job->fine ? value + job->fine[i * points->d + c] : value, weight};
        sum += weight;
    }
    *total = sum;
    return count;
}

/* Between the two values around the rank, as if each row were repeated by its weight. */
static double interpolated(const quartiles *job, ct_weighted *items, ptrdiff_t count, double total,
                           double share, int worker) {
    double unit = ct_lesser(total / (double)count, 1), rank = share * (total / unit - 1);
    double above, unused, slack = ct_lesser(1e-9 * total, unit / 4); /* for the sums' rounding */
    double start = floor(rank) * unit + slack;
    double below = ct_quantile(job->pool, worker, items, count,
                               job->weights ? start : floor(rank) + 1, &above);
    if (job->weights)
        above = ct_quantile(job->pool, worker, items, count, start + unit, &unused);
    return below + (above - below) * (rank - floor(rank));
}

static void quartiles_task(void *context, ptrdiff_t task, int worker) {
    const quartiles *job = context;
    ptrdiff_t d = job->points->d;
    ct_weighted *items = job->items + task * job->points->n;
    for (ptrdiff_t c = d * task / job->n_tasks;
         c < d * (task + 1) / job->n_tasks && ct_poll(job->pool, worker); c++) {
        double total;
        ptrdiff_t count = gather(job, c, items, &total, worker);
        for (int q = 0; q < 3; q++)
            job->out[q * d + c] =
                count ? interpolated(job, items, count, total, (q + 1) / 4.0, worker) : 0;
    }
}

void ct_quartiles(ct_pool *pool, const ct_points *points, const double *fine, const double *origin,
                  const double *weights, double *out) {
    /* Columns do not meet, so here the cut may follow the threads, and so may the memory. */
    ptrdiff_t n_tasks = ct_min(pool->size, points->d);
    ct_arena arena = {0};
    ct_weighted *items = CT_NEW(&arena, ct_weighted, (n_tasks * points->n));
    if (ct_allocated(pool, &arena))
        ct_parallel(pool, n_tasks, 200.0 * (double)points->n * (double)points->d, quartiles_task,
                    &(quartiles){pool, points, fine, origin, weights, n_tasks, items, out});
    ct_arena_free(&arena);
}
