#include "algorithms/evaluation/moments.h"

#include "algorithms/evaluation/grouping.h"
#include "base/arith.h"
#include "kernels/tally.h"

enum { STEP_VALUES = 1 << 16, MAX_PARTS = 32, STRIP = CT_TALLY_STRIP, STEP_MEANS = 8 };

typedef struct {
    ct_pool *pool;
    const ct_points *points;
    ct_rows rows;
    const ptrdiff_t *labels;
    ct_means means;
    ptrdiff_t task_rows;
    const double *weights;
    double *out, *strips;
} scan;

static void run(scan *job, ct_task task, double value_work) {
    ptrdiff_t n = job->rows.count;
    ct_parallel(job->pool, ct_ceil_div(n, job->task_rows),
                value_work * (double)(n * job->points->d), task, job);
}

static ct_rows rows_of(const scan *job, ptrdiff_t task) {
    return ct_slice(job->rows, task * job->task_rows, job->task_rows);
}

static void add_offsets(void *context, ptrdiff_t task, int worker) {
    const scan *job = context;
    ct_points points = *job->points;
    ct_rows rows = rows_of(job, task);
    ptrdiff_t d = points.d, step = ct_ceil_div(STEP_VALUES, d), end = rows.first + rows.count;
    for (ptrdiff_t first = rows.first; first < end && ct_poll(job->pool, worker); first += step)
        for (ptrdiff_t i = first; i < ct_min(end, first + step); i++) {
            if (job->labels[i] < 0)
                continue;
            const double *anchor = job->means.anchors + job->labels[i] * d;
            double *restrict sum = job->out + (task * job->means.k + job->labels[i]) * d;
            double weight = ct_weight_at(job->weights, i);
            for (ptrdiff_t c = 0; c < d; c++)
                sum[c] += weight * (ct_coordinate(&points, i, c) - anchor[c]);
        }
}

void ct_offset_sums(ct_pool *pool, const ct_points *points, const ptrdiff_t *labels,
                    const double *weights, const double *anchors, ptrdiff_t k, double *sums) {
    /* Each part has sums of its own, which together stay far smaller than the rows. */
    ptrdiff_t n_parts = ct_clamp(points->n / (64 * k), 1, MAX_PARTS), size = k * points->d;
    ct_arena arena = {0};
    scan job = {pool,
                points,
                ct_range(0, points->n),
                labels,
                {anchors, NULL, k},
                .task_rows = ct_max(1, ct_ceil_div(points->n, n_parts)),
                .weights = weights,
                .out = CT_ZEROS(&arena, double, n_parts *size)};
    if (ct_allocated(pool, &arena))
        run(&job, add_offsets, 4);
    for (ptrdiff_t part = 0; part < n_parts && ct_poll(pool, 0); part++)
        for (ptrdiff_t at = 0; at < size; at++)
            sums[at] += job.out[part * size + at];
    ct_arena_free(&arena);
}

static void square_to_own(void *context, ptrdiff_t task, int worker) {
    const scan *job = context;
    ct_points points = *job->points;
    ct_rows rows = rows_of(job, task);
    for (ptrdiff_t i = rows.first; i < rows.first + rows.count; i++) {
        double sum = 0;
        for (ptrdiff_t c = 0, at = job->labels[i] * points.d; at >= 0 && c < points.d; c++, at++) {
            double difference =
                (ct_coordinate(&points, i, c) - job->means.anchors[at]) - job->means.offsets[at];
            sum += difference * difference;
        }
        job->out[i] = sum;
    }
}

void ct_squares_to_own_mean(ct_pool *pool, const ct_points *points, const ptrdiff_t *labels,
                            ct_means means, double *squares) {
    scan job = {pool,          points, ct_range(0, points->n),
                labels,        means,  .task_rows = ct_ceil_div(STEP_VALUES, points->d),
                .out = squares};
    run(&job, square_to_own, 8);
}

static void pack_strips(ct_points points, ct_rows rows, double *strips) {
    for (ptrdiff_t i = 0; i < ct_round_up(rows.count, STRIP); i++) {
        double *lane = strips + i / STRIP * STRIP * points.d + i % STRIP;
        for (ptrdiff_t c = 0, row = ct_row(rows, ct_min(i, rows.count - 1)); c < points.d; c++)
            lane[c * STRIP] = ct_coordinate(&points, row, c);
    }
}

/* Compares a few means at a time with all the task's rows, so that they stay in the cache. */
static void square_to_all(void *context, ptrdiff_t task, int worker) {
    const scan *job = context;
    const ct_tally_kernels *tally = CT_KERNELS_OF(ct_tallies, job->pool->isa, f64);
    ct_rows rows = rows_of(job, task);
    ct_means means = job->means;
    ptrdiff_t d = job->points->d, n = job->rows.count;
    double *strips = job->strips + worker * job->task_rows * d, squares[STEP_MEANS * STRIP];
    pack_strips(*job->points, rows, strips);
    for (ptrdiff_t j = 0; j < means.k && ct_poll(job->pool, worker); j += STEP_MEANS)
        for (ptrdiff_t i = 0, count = ct_min(STEP_MEANS, means.k - j); i < rows.count; i += STRIP) {
            tally->squares_to_means(strips + i * d, d, means.anchors + j * d, means.offsets + j * d,
                                    count, squares);
            double *out = job->out + j * n + task * job->task_rows + i;
            for (ptrdiff_t m = 0; m < count; m++)
                for (ptrdiff_t lane = 0; lane < ct_min(STRIP, rows.count - i); lane++)
                    out[m * n + lane] = squares[m * STRIP + lane];
        }
    ct_advance(job->pool, rows.count);
}

void ct_squares_to_means(ct_pool *pool, const ct_points *points, const ptrdiff_t *rows, ptrdiff_t n,
                         ct_means means, double *squares) {
    ct_arena arena = {0};
    scan job = {pool, points, ct_listed(rows, n), .means = means, .out = squares};
    job.task_rows = STRIP * ct_clamp(STEP_VALUES / 2 / STRIP / points->d, 1, 32);
    job.strips = CT_NEW(&arena, double, pool->size *job.task_rows * points->d);
    ct_stage(pool, "distances to means", n);
    if (ct_allocated(pool, &arena))
        run(&job, square_to_all, 2.0 * (double)means.k + 8);
    ct_arena_free(&arena);
}
