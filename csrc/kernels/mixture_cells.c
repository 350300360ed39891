/* A Gaussian with precision P has, in the missing columns m of a row, the conditional covariance
 * C = inverse(P[m, m]). If g is the gradient of the log density in those columns where they are 0,
 * their conditional mean is C g, and integrating them out adds (g'C g + log det 2 pi C) / 2 to the
 * log density. The caller adds the 2 pi.
 *
 * C is kept as W'W, with W lower triangular. Where columns are collinear, g'C g would lose most of
 * its digits, and the square of W g does not. */
#include "kernels/mixture_cells.h"

#include "kernels/exponentials.h"
#include "kernels/product.h"

/* Components j..j + LANES of row r. */
CT_INLINE vec values_of_row(const ct_cell_block *cells, ptrdiff_t j, ptrdiff_t r) {
    ptrdiff_t size = cells->block->size;
    vec values = {0};
    UNROLL for (int lane = 0; lane < LANES; lane++)
        values[lane] = cells->values[(j + lane) * size + r];
    return values;
}

CT_INLINE void add_to_row(const ct_cell_block *cells, ptrdiff_t j, ptrdiff_t r, vec terms) {
    ptrdiff_t size = cells->block->size;
    double *values = cells->values + j * size + r;
    UNROLL for (int lane = 0; lane < LANES; lane++)
        values[lane * size] += terms[lane];
}

CT_INLINE void add_product(double *to, vec a, vec b) { vstore(to, vfma(a, b, vload(to))); }

static void add_levels(const ct_cell_block *cells, const double *log_probabilities) {
    const ptrdiff_t *starts = cells->levels.starts, k = cells->k, width = cells->width;
    const int32_t *levels = cells->levels.items;
    for (ptrdiff_t r = 0; r < cells->count; r++)
        for (ptrdiff_t j = 0; j < k && starts[r] < starts[r + 1]; j += LANES) {
            vec sum = vsplat(0);
            for (ptrdiff_t at = starts[r]; at < starts[r + 1]; at++)
                sum += vload(log_probabilities + levels[at] * width + j);
            add_to_row(cells, j, r, sum);
        }
}

static void count_levels(const ct_cell_block *cells, double *counts) {
    const ptrdiff_t *starts = cells->levels.starts, k = cells->k, width = cells->width;
    const int32_t *levels = cells->levels.items;
    for (ptrdiff_t r = 0; r < cells->count; r++)
        for (ptrdiff_t j = 0, first = starts[r], end = starts[r + 1]; j < k && first < end;
             j += LANES) {
            vec responsibilities = values_of_row(cells, j, r);
            for (ptrdiff_t at = first; at < end; at++) {
                double *count = counts + levels[at] * width + j;
                vstore(count, vload(count) + responsibilities);
            }
        }
}

/* Neighbouring rows that have the same m gaps. */
typedef struct {
    ptrdiff_t first, count, m;
    const int32_t *gaps;
    double *expected; /* count x m entries */
} run;

CT_INLINE bool same_gaps(const int32_t *a, const int32_t *b, ptrdiff_t m) {
    while (m && a[m - 1] == b[m - 1])
        m--;
    return m == 0;
}

/* Moves on to the next run that has gaps, if there is one. */
static bool next_run(const ct_cell_block *cells, run *rows) {
    const ptrdiff_t *starts = cells->gaps.starts;
    ptrdiff_t first = rows->first + rows->count;
    if (starts[first] == starts[cells->count])
        return false;
    while (starts[first + 1] == starts[first])
        first++;
    ptrdiff_t m = starts[first + 1] - starts[first], end = first + 1;
    const int32_t *gaps = cells->gaps.items + starts[first];
    while (end < cells->count && starts[end + 1] - starts[end] == m &&
           same_gaps(gaps, cells->gaps.items + starts[end], m))
        end++;
    *rows = (run){first, end - first, m, gaps, cells->expected + starts[first] * cells->width};
    return true;
}

/* The sum of `count` products of vectors that lie so many doubles apart. */
CT_INLINE vec dot(ptrdiff_t count, const double *x, ptrdiff_t x_step, const double *y,
                  ptrdiff_t y_step) {
    vec sum = vsplat(0);
    for (; count; count--, x += x_step, y += y_step)
        sum = vfma(vload(x), vload(y), sum);
    return sum;
}

/* Finds W for the run's gaps, a row at a time. It is the inverse of the Cholesky factor of P[m, m],
 * whose rows are put above its diagonal. */
static void condition(ct_cell_block *cells, run rows, const double *gradients) {
    const ptrdiff_t m = rows.m, d = cells->block->d, width = cells->width, down = m * width;
    if (m == cells->pattern_size && same_gaps(rows.gaps, cells->pattern, m))
        return;
    for (ptrdiff_t a = 0; a < m; a++)
        cells->pattern[a] = rows.gaps[a];
    cells->pattern_size = m;
    for (ptrdiff_t j = 0; j < cells->k; j += LANES) {
        double *root = cells->root + j;
        vec log_determinant = vsplat(0);
        for (ptrdiff_t a = 0; a < m; a++) {
            const double *precision = gradients + (rows.gaps[a] * (1 + d) + 1) * width + j;
            double *row = root + a * down, *factor = root + a * width;
            for (ptrdiff_t b = 0; b <= a; b++)
                vstore(row + b * width, -vload(precision + rows.gaps[b] * width));
            for (ptrdiff_t b = 0; b < a; b++)
                vstore(factor + b * down, dot(b + 1, root + b * down, width, row, width));
            vec pivot = vload(row + a * width) - dot(a, factor, down, factor, down);
            pivot = vmax(pivot, vsplat(DBL_MIN));
            log_determinant -= vlog2(pivot);
            vec inverse = 1 / vsqrt(pivot);
            for (ptrdiff_t b = 0; b < a; b++)
                vstore(row + b * width, -inverse * dot(a - b, factor + b * down, down,
                                                       root + b * (down + width), down));
            vstore(row + a * width, inverse);
        }
        vstore(root + m * down, log_determinant);
    }
}

static void integrate_gaps(ct_cell_block *cells, const double *gradients) {
    const ptrdiff_t d = cells->block->d, size = cells->block->size;
    const ptrdiff_t k = cells->k, width = cells->width;
    const double *features = cells->block->features;
    for (run rows = {0}; next_run(cells, &rows);) {
        const ptrdiff_t m = rows.m, down = m * width;
        condition(cells, rows, gradients);
        for (ptrdiff_t a = 0; a < m; a++)
            CT_VARIANT(ct_multiply)(&(product){rows.count, 1 + d, k, features + rows.first, 1, size,
                                               gradients + rows.gaps[a] * (1 + d) * width, width,
                                               cells->products + a * width, down, .adds = false});
        for (ptrdiff_t r = 0; r < rows.count; r++)
            for (ptrdiff_t j = 0; j < k; j += LANES) {
                double *gradient = cells->products + r * down + j;
                const double *root = cells->root + j;
                vec square = vsplat(0);
                for (ptrdiff_t a = m - 1; a >= 0; a--) {
                    vec whitened = dot(a + 1, root + a * down, width, gradient, width);
                    vstore(gradient + a * width, whitened);
                    square = vfma(whitened, whitened, square);
                }
                for (ptrdiff_t a = 0; a < m; a++)
                    vstore(
                        rows.expected + r * down + a * width + j,
                        dot(m - a, root + a * (down + width), down, gradient + a * width, width));
                add_to_row(cells, j, rows.first + r,
                           (square * (1 / LN2) + vload(root + m * down)) / 2);
            }
    }
}

static void add_gap_moments(ct_cell_block *cells, const double *gradients, double *corrections) {
    const ptrdiff_t d = cells->block->d, size = cells->block->size;
    const ptrdiff_t k = cells->k, width = cells->width;
    const double *features = cells->block->features;
    double *weighted = cells->products;
    for (run rows = {0}; next_run(cells, &rows);) {
        const ptrdiff_t m = rows.m, down = m * width;
        condition(cells, rows, gradients);
        for (ptrdiff_t j = 0; j < k; j += LANES) {
            vec total = vsplat(0);
            for (ptrdiff_t r = 0; r < rows.count; r++) {
                vec responsibilities = values_of_row(cells, j, rows.first + r);
                total += responsibilities;
                for (ptrdiff_t at = r * down + j; at < (r + 1) * down; at += width)
                    vstore(weighted + at, responsibilities * vload(rows.expected + at));
            }
            for (ptrdiff_t a = 0; a < m; a++)
                for (ptrdiff_t b = 0; b <= a; b++) {
                    const double *root = cells->root + a * down + j;
                    vec moment =
                        total * dot(m - a, root + a * width, down, root + b * width, down) +
                        dot(rows.count, weighted + a * width + j, down,
                            rows.expected + b * width + j, down);
                    ptrdiff_t entry = rows.gaps[a] * (1 + d) + 1 + rows.gaps[b];
                    add_product(corrections + entry * width + j, moment, vsplat(a == b ? 0.5 : 1));
                }
        }
        for (ptrdiff_t a = 0; a < m; a++)
            CT_VARIANT(ct_multiply)(&(product){
                1 + d, rows.count, k, features + rows.first, size, 1, weighted + a * width, down,
                corrections + rows.gaps[a] * (1 + d) * width, width, .adds = true});
    }
}

const ct_cell_kernels CT_VARIANT(ct_cells) = {add_levels, count_levels, integrate_gaps,
                                              add_gap_moments};
