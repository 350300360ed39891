#include "spaces/axes.h"

#include <string.h>

#include "base/rows.h"

enum { WEISZFELD_STEPS = 2, POWER_STEPS = 2 };

typedef struct {
    ct_strided left;
    const double *right;
    ptrdiff_t width;
    double *out;
    ct_isa isa;
} product_job;

static void multiply_rows(void *context, ptrdiff_t task, int worker) {
    product_job job = *(const product_job *)context;
    ptrdiff_t first = task * CT_PROJECTED_ROWS;
    job.left.values += first * job.left.row_step;
    job.left.n_rows = ct_min(CT_PROJECTED_ROWS, job.left.n_rows - first);
    CT_KERNELS_OF(ct_projection, job.isa, f64)
        ->multiply(job.left, job.right, job.width, job.out + first * job.width);
}

static void multiply(ct_pool *pool, ct_strided left, const double *right, ptrdiff_t width,
                     double *out) {
    ct_parallel(pool, ct_ceil_div(left.n_rows, CT_PROJECTED_ROWS),
                (double)left.n_rows * left.n_columns * width, multiply_rows,
                &(product_job){left, right, width, out, pool->isa});
}

/* Gram-Schmidt. An axis that keeps at most `tolerance` of its squared norm is set to 0. */
static void orthonormalize(ct_pool *pool, const ct_axes *axes, double tolerance, double *work) {
    ptrdiff_t count = axes->count;
    double *end = axes->basis + axes->d * count, *before = work, *restrict dots = work + count;
    memset(before, 0, (size_t)count * sizeof *before);
    for (const double *row = axes->basis; row < end; row += count)
        for (ptrdiff_t j = 0; j < count; j++)
            before[j] += row[j] * row[j];
    for (ptrdiff_t a = 0; a < count && ct_poll(pool, 0); a++) {
        memset(dots, 0, (size_t)count * sizeof *dots);
        for (const double *row = axes->basis; row < end; row += count)
            for (ptrdiff_t j = a; j < count; j++)
                dots[j] += row[a] * row[j];
        double factor = dots[a] > tolerance * before[a] + 1e-200 ? 1 / sqrt(dots[a]) : 0;
        for (double *row = axes->basis; row < end; row += count) {
            double coefficient = (row[a] *= factor) * factor;
            for (ptrdiff_t j = a + 1; j < count; j++)
                row[j] -= coefficient * dots[j];
        }
    }
}

/* Samples rows relative to the origin, each scaled to length 1 so that no outlier dominates.
 * Returns the sum of their inverse lengths. */
static double take_sample(ct_pool *pool, const ct_axes *axes, const ct_points *points, ct_rows rows,
                          ptrdiff_t n_sampled, double *sample) {
    const ct_projection_kernels *kernels = CT_KERNELS(ct_projection, axes->isa, points->type);
    ct_random random = {0};
    double total = 0;
    for (double *y = sample; y < sample + n_sampled * axes->d && ct_poll(pool, 0); y += axes->d) {
        const void *row = ct_point(points, ct_row(rows, ct_random_below(&random, rows.count)));
        double square = kernels->relative(row, axes->origin, axes->scale, axes->d, y);
        double inverse = square > 1e-200 ? 1 / sqrt(square) : 0;
        for (ptrdiff_t c = 0; c < axes->d; c++)
            y[c] = inverse ? y[c] * inverse : 0; /* it may have overflowed */
        total += inverse;
    }
    return total;
}

/* Moves the origin towards the geometric median by Weiszfeld's steps, and then finds the principal
 * axes by subspace iteration. */
ct_axes ct_find_axes(ct_pool *pool, ct_arena *arena, const ct_points *points, ct_rows rows,
                     ptrdiff_t n_sampled, ptrdiff_t count, double scale) {
    ptrdiff_t d = points->d;
    ct_axes axes = {
        pool->isa, d, count, scale, CT_NEW(arena, double, d), CT_NEW(arena, double, (d * count))};
    ct_arena scratch = {0};
    double *sample = CT_NEW(&scratch, double, (n_sampled * d));
    double *scores = CT_NEW(&scratch, double, (n_sampled * count));
    double *work = CT_NEW(&scratch, double, 2 * count);
    if (ct_allocated(pool, arena) && ct_allocated(pool, &scratch))
        ct_median_point(pool, points, rows, axes.origin);
    for (int step = 0; step <= WEISZFELD_STEPS && ct_ok(pool); step++) {
        ptrdiff_t n_taken = step < WEISZFELD_STEPS ? ct_ceil_div(n_sampled, 2) : n_sampled;
        double total = take_sample(pool, &axes, points, rows, n_taken, sample);
        for (ptrdiff_t i = 0;
             step < WEISZFELD_STEPS && total > 0 && i < n_taken && ct_poll(pool, 0); i++)
            for (ptrdiff_t c = 0; c < d; c++)
                axes.origin[c] += sample[i * d + c] * (1 / total / scale);
    }
    ct_random random = {0};
    for (ptrdiff_t v = 0; ct_ok(pool) && v < n_sampled * count; v++)
        scores[v] = ct_random_unit(&random) - 0.5;
    for (int step = 0; step <= POWER_STEPS && ct_ok(pool); step++) {
        if (step > 0)
            multiply(pool, (ct_strided){sample, n_sampled, d, d, 1}, axes.basis, count, scores);
        multiply(pool, (ct_strided){sample, d, n_sampled, 1, d}, scores, count, axes.basis);
        orthonormalize(pool, &axes, 1e-12, work);
    }
    if (ct_ok(pool)) /* nearly dependent axes need a second pass to become orthogonal */
        orthonormalize(pool, &axes, 0.99, work);
    ct_arena_free(&scratch);
    return axes;
}

void ct_project(const ct_axes *axes, const ct_points *points, ct_rows rows, double *centered,
                double *squares, double *scores) {
    const ct_projection_kernels *kernels = CT_KERNELS(ct_projection, axes->isa, points->type);
    ptrdiff_t d = axes->d;
    for (ptrdiff_t r = 0; r < rows.count; r++)
        squares[r] = kernels->relative(ct_point(points, ct_row(rows, r)), axes->origin, axes->scale,
                                       d, centered + r * d);
    kernels->multiply((ct_strided){centered, rows.count, d, d, 1}, axes->basis, axes->count,
                      scores);
}
