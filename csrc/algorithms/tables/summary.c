#include "algorithms/tables/summary.h"

#include <math.h>

#include "base/arith.h"

enum { CHUNK = 128, POLL_ROWS = 4096 }; /* columns at a time, in scratch that no worker shares */

typedef struct {
    ct_team *team;
    const ct_points *points;
    const double *weights;
    ptrdiff_t block_rows;
    double *out;
} summary;

/* The sums are in units of a power of two near the range, so that no square overflows or vanishes.
 */
typedef struct {
    double least[CHUNK], most[CHUNK], factor[CHUNK];
    double count[CHUNK], weight[CHUNK], mean[CHUNK], squares[CHUNK];
} chunk;

typedef enum { EXTREMES, MEAN, SQUARES } pass;

CT_INLINE void add_value(pass p, chunk *k, ptrdiff_t c, double value, double weight) {
    if (p == EXTREMES) {
        k->least[c] = ct_lesser(value, k->least[c]);
        k->most[c] = ct_greater(value, k->most[c]);
        k->count[c] += value == value ? 1.0 : 0.0;
        k->weight[c] += value == value ? weight : 0.0;
    } else {
        double share = (value - k->least[c]) * k->factor[c];
        if (p == MEAN) /* ct_greater turns NaN into 0 */
            k->mean[c] += weight * ct_greater(share, 0);
        else
            k->squares[c] += weight * ct_greater((share - k->mean[c]) * (share - k->mean[c]), 0);
    }
}

CT_INLINE void add_rows(pass p, const summary *job, ct_rows rows, ct_rows columns, chunk *k,
                        int worker) {
    for (ptrdiff_t i = 0; i < rows.count && (i % POLL_ROWS || ct_poll(job->team, worker)); i++) {
        const void *row = ct_point(job->points, rows.first + i);
        double weight = job->weights ? job->weights[rows.first + i] : 1;
        if (weight > 0 && job->points->type == CT_FLOAT32)
            for (ptrdiff_t c = 0; c < columns.count; c++)
                add_value(p, k, c, ((const float *)row)[columns.first + c], weight);
        else if (weight > 0)
            for (ptrdiff_t c = 0; c < columns.count; c++)
                add_value(p, k, c, ((const double *)row)[columns.first + c], weight);
    }
}

static void summarize_block(void *context, ptrdiff_t block, int worker) {
    const summary *job = context;
    ptrdiff_t d = job->points->d;
    ct_rows rows = ct_slice(ct_range(0, job->points->n), block * job->block_rows, job->block_rows);
    for (ptrdiff_t first = 0; first < d; first += CHUNK) {
        ct_rows columns = ct_slice(ct_range(0, d), first, CHUNK);
        chunk k = {0};
        for (ptrdiff_t c = 0; c < columns.count; c++)
            k.least[c] = INFINITY, k.most[c] = -INFINITY;
        add_rows(EXTREMES, job, rows, columns, &k, worker);
        for (ptrdiff_t c = 0; c < columns.count; c++) {
            double range = ct_lesser(ct_greater(k.most[c] - k.least[c], 0x1p-1000), 0x1p1000);
            k.factor[c] = ldexp(1, -ilogb(range));
        }
        add_rows(MEAN, job, rows, columns, &k, worker);
        for (ptrdiff_t c = 0; c < columns.count; c++)
            k.mean[c] /= k.count[c] ? k.weight[c] : 1;
        add_rows(SQUARES, job, rows, columns, &k, worker);

        double *out = job->out + block * CT_STATISTICS * d + first;
        for (ptrdiff_t c = 0; c < columns.count; c++) {
            out[CT_LEAST * d + c] = k.least[c];
            out[CT_RANGE * d + c] = ct_greater(k.most[c] - k.least[c], 0);
            out[CT_COUNT * d + c] = k.count[c];
            out[CT_WEIGHT * d + c] = k.weight[c];
            out[CT_MEAN * d + c] = k.mean[c] / k.factor[c];
            out[CT_UNIT * d + c] = 1 / k.factor[c];
            out[CT_SQUARES * d + c] = k.squares[c];
        }
    }
}

void ct_summarize(ct_team *team, const ct_points *points, const double *weights, ptrdiff_t n_blocks,
                  double *out) {
    summary job = {team, points, weights, ct_ceil_div(points->n, n_blocks), out};
    ct_parallel(team, n_blocks, 32.0 * (double)points->n * (double)points->d, summarize_block,
                &job);
}

void ct_rescale(const ct_points *points, const double *fine, const double *steps, void *out) {
    ptrdiff_t n = points->n, d = points->d;
    const double *origin = steps, *center = steps + d, *divisor = steps + 2 * d;
    for (ptrdiff_t i = 0; i < n; i++)
        for (ptrdiff_t c = 0; c < d; c++) {
            double value = ct_coordinate(points, i, c) - origin[c] + (fine ? fine[i * d + c] : 0);
            ct_write(out, points->type, i * d + c, (value - center[c]) / divisor[c]);
        }
}
