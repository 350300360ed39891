#include "algorithms/tables/summary.h"

#include <math.h>
#include <string.h>

#include "base/arith.h"
#include "kernels/columns.h"

enum { POLL_ROWS = 1 << 14, FOLDED_WIDTH = 32 };

typedef struct {
    ct_pool *pool;
    const ct_column_kernels *kernels;
    const ct_points *points;
    const double *weights;
    ptrdiff_t block_rows, n_chunks;
    ptrdiff_t fold; /* this many short rows are read as one, to fill the vectors */
    double *out;
} summary_job;

/* When rows are folded, a column has one partial sum for each of them. This adds those up, and
 * copies back to each what the next pass needs. */
static void merge_folds(ct_column_pass pass, ct_column_sums *sums, ptrdiff_t d, ptrdiff_t width) {
    for (ptrdiff_t c = width - 1; c >= d; c--)
        if (pass == CT_EXTREMES_PASS) {
            sums->least[c - d] = ct_lesser(sums->least[c - d], sums->least[c]);
            sums->most[c - d] = ct_greater(sums->most[c - d], sums->most[c]);
            sums->count[c - d] += sums->count[c];
            sums->weight[c - d] += sums->weight[c];
        } else {
            double *totals = pass == CT_MEAN_PASS ? sums->mean : sums->squares;
            totals[c - d] += totals[c];
        }
    for (ptrdiff_t c = 0; c < d && pass == CT_EXTREMES_PASS; c++) {
        double range = ct_lesser(ct_greater(sums->most[c] - sums->least[c], 0x1p-1000), 0x1p1000);
        uint64_t bits;
        memcpy(&bits, &range, sizeof bits);
        bits = (2046 - (bits >> 52)) << 52; /* the exponent, negated */
        memcpy(&sums->factor[c], &bits, sizeof bits);
    }
    for (ptrdiff_t c = 0; c < d && pass == CT_MEAN_PASS; c++)
        sums->mean[c] /= sums->count[c] ? sums->weight[c] : 1;
    for (ptrdiff_t c = d; c < width; c++)
        sums->least[c] = sums->least[c - d], sums->factor[c] = sums->factor[c - d],
        sums->mean[c] = sums->mean[c - d];
}

static void add_rows(ct_column_pass pass, const summary_job *job, ct_rows rows, ct_rows columns,
                     ct_column_sums *sums) {
    const ct_points *points = job->points;
    const char *start = ct_point(points, rows.first);
    ptrdiff_t size = ct_type_size(points->type), fold = job->fold, rest = rows.count % fold;
    job->kernels->add_rows(pass, start + columns.first * size, rows.count / fold, fold * points->d,
                           fold * columns.count, job->weights ? job->weights + rows.first : NULL,
                           sums);
    if (rest)
        job->kernels->add_rows(pass, start + (rows.count - rest) * points->d * size, 1, 0,
                               rest * points->d, NULL, sums);
}

static void summarize_chunk(void *context, ptrdiff_t task, int worker) {
    const summary_job *job = context;
    ptrdiff_t d = job->points->d, block = task / job->n_chunks;
    ct_rows rows = ct_slice(ct_range(0, job->points->n), block * job->block_rows, job->block_rows);
    ct_rows columns = ct_slice(ct_range(0, d), task % job->n_chunks * CT_CHUNK, CT_CHUNK);
    ct_column_sums sums = {0};
    for (ptrdiff_t c = 0; c < CT_CHUNK; c++)
        sums.least[c] = INFINITY, sums.most[c] = -INFINITY;
    for (ct_column_pass pass = 0; pass <= CT_SQUARES_PASS; pass++) {
        for (ptrdiff_t i = 0; i < rows.count && (!i || ct_poll(job->pool, worker)); i += POLL_ROWS)
            add_rows(pass, job, ct_slice(rows, i, POLL_ROWS), columns, &sums);
        merge_folds(pass, &sums, columns.count, job->fold * columns.count);
    }
    double *out = job->out + block * CT_STATISTICS * d + columns.first;
    for (ptrdiff_t c = 0; c < columns.count; c++) {
        out[CT_LEAST * d + c] = sums.count[c] ? sums.least[c] : 0;
        out[CT_RANGE * d + c] = ct_greater(sums.most[c] - sums.least[c], 0);
        out[CT_COUNT * d + c] = sums.count[c];
        out[CT_WEIGHT * d + c] = sums.weight[c];
        out[CT_MEAN * d + c] = sums.mean[c] / sums.factor[c];
        out[CT_UNIT * d + c] = 1 / sums.factor[c];
        out[CT_SQUARES * d + c] = sums.squares[c];
    }
}

void ct_summarize(ct_pool *pool, const ct_points *points, const double *weights, ptrdiff_t n_blocks,
                  double *out) {
    summary_job job = {
        .pool = pool,
        .kernels = CT_KERNELS(ct_columns, pool->isa, points->type),
        .points = points,
        .weights = weights,
        .block_rows = ct_ceil_div(points->n, n_blocks),
        .n_chunks = ct_ceil_div(points->d, CT_CHUNK),
        .fold = weights || points->d >= FOLDED_WIDTH ? 1 : FOLDED_WIDTH / ct_max(points->d, 1),
        .out = out,
    };
    ct_parallel(pool, n_blocks * job.n_chunks, 16.0 * (double)points->n * (double)points->d,
                summarize_chunk, &job);
}
