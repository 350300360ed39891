/* A Gaussian with precision P has, in the missing columns m of a row, the conditional covariance
 * C = inverse(P[m, m]). If g is the gradient of the log density in those columns where they are 0,
 * their conditional mean is C g, and integrating them out adds (g'C g + log det 2 pi C) / 2 to the
 * log density. The caller adds the 2 pi. */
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

static void add_levels(const ct_cell_block *cells, const double *log_shares) {
    const ptrdiff_t *starts = cells->levels.starts, k = cells->k, width = cells->width;
    const int32_t *levels = cells->levels.items;
    for (ptrdiff_t r = 0; r < cells->count; r++)
        for (ptrdiff_t j = 0; j < k && starts[r] < starts[r + 1]; j += LANES) {
            vec sum = vsplat(0);
            for (ptrdiff_t at = starts[r]; at < starts[r + 1]; at++)
                sum += vload(log_shares + levels[at] * width + j);
            add_to_row(cells, j, r, sum);
        }
}

static void count_levels(const ct_cell_block *cells, double *counts) {
    const ptrdiff_t *starts = cells->levels.starts, k = cells->k, width = cells->width;
    const int32_t *levels = cells->levels.items;
    for (ptrdiff_t r = 0; r < cells->count; r++)
        for (ptrdiff_t j = 0, first = starts[r], end = starts[r + 1]; j < k && first < end;
             j += LANES) {
            vec shares = values_of_row(cells, j, r);
            for (ptrdiff_t at = first; at < end; at++) {
                double *count = counts + levels[at] * width + j;
                vstore(count, vload(count) + shares);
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

/* Gauss-Jordan elimination in place, of a positive definite matrix whose values are `step` apart.
 * Returns the log determinant of the inverse. */
static vec invert(double *matrix, ptrdiff_t m, ptrdiff_t step) {
    vec log_determinant = vsplat(0);
    for (ptrdiff_t p = 0; p < m; p++) {
        double *pivot_row = matrix + p * m * step;
        vec pivot = vmax(vload(pivot_row + p * step), vsplat(DBL_MIN)), inverse = 1 / pivot;
        log_determinant -= vlog2(pivot);
        vstore(pivot_row + p * step, vsplat(1));
        for (ptrdiff_t at = 0; at < m * step; at += step)
            vstore(pivot_row + at, vload(pivot_row + at) * inverse);
        for (double *row = matrix; row < matrix + m * m * step; row += m * step) {
            if (row == pivot_row)
                continue;
            vec factor = -vload(row + p * step);
            vstore(row + p * step, vsplat(0));
            for (ptrdiff_t at = 0; at < m * step; at += step)
                add_product(row + at, factor, vload(pivot_row + at));
        }
    }
    return log_determinant;
}

/* Makes `conditional` that of the run's gaps. */
static void condition(ct_cell_block *cells, run rows, const double *gradients) {
    const ptrdiff_t m = rows.m, d = cells->block->d, width = cells->width;
    if (m == cells->pattern_size && same_gaps(rows.gaps, cells->pattern, m))
        return;
    for (ptrdiff_t a = 0; a < m; a++)
        cells->pattern[a] = rows.gaps[a];
    cells->pattern_size = m;
    for (ptrdiff_t j = 0; j < cells->k; j += LANES) {
        double *matrix = cells->conditional + j;
        for (ptrdiff_t a = 0; a < m; a++)
            for (ptrdiff_t b = 0; b < m; b++)
                vstore(matrix + (a * m + b) * width,
                       -vload(gradients + (rows.gaps[a] * (1 + d) + 1 + rows.gaps[b]) * width + j));
        vstore(matrix + m * m * width, invert(matrix, m, width));
    }
}

static void integrate_gaps(ct_cell_block *cells, const double *gradients) {
    const ptrdiff_t d = cells->block->d, size = cells->block->size;
    const ptrdiff_t k = cells->k, width = cells->width;
    const double *features = cells->block->features;
    for (run rows = {0}; next_run(cells, &rows);) {
        const ptrdiff_t m = rows.m;
        condition(cells, rows, gradients);
        for (ptrdiff_t a = 0; a < m; a++)
            CT_VARIANT(ct_multiply)(&(product){rows.count, 1 + d, k, features + rows.first, 1, size,
                                               gradients + rows.gaps[a] * (1 + d) * width, width,
                                               cells->products + a * width, m * width,
                                               .adds = false});
        for (ptrdiff_t r = 0; r < rows.count; r++)
            for (ptrdiff_t j = 0; j < k; j += LANES) {
                const double *gradient = cells->products + r * m * width + j;
                const double *conditional = cells->conditional + j;
                vec form = vsplat(0);
                for (ptrdiff_t a = 0; a < m; a++) {
                    vec mean = vsplat(0);
                    for (ptrdiff_t b = 0; b < m; b++, conditional += width)
                        mean = vfma(vload(conditional), vload(gradient + b * width), mean);
                    vstore(rows.expected + (r * m + a) * width + j, mean);
                    form = vfma(mean, vload(gradient + a * width), form);
                }
                add_to_row(cells, j, rows.first + r, (form * (1 / LN2) + vload(conditional)) / 2);
            }
    }
}

static void add_gap_moments(ct_cell_block *cells, const double *gradients, double *corrections) {
    const ptrdiff_t d = cells->block->d, size = cells->block->size;
    const ptrdiff_t k = cells->k, width = cells->width;
    const double *features = cells->block->features;
    double *weighted = cells->products;
    for (run rows = {0}; next_run(cells, &rows);) {
        const ptrdiff_t m = rows.m, row_stride = m * width;
        condition(cells, rows, gradients);
        for (ptrdiff_t j = 0; j < k; j += LANES) {
            vec total = vsplat(0);
            for (ptrdiff_t r = 0; r < rows.count; r++) {
                vec shares = values_of_row(cells, j, rows.first + r);
                total += shares;
                for (ptrdiff_t at = r * row_stride + j; at < (r + 1) * row_stride; at += width)
                    vstore(weighted + at, shares * vload(rows.expected + at));
            }
            for (ptrdiff_t a = 0; a < m; a++)
                for (ptrdiff_t b = 0; b <= a; b++) {
                    vec moment = total * vload(cells->conditional + (a * m + b) * width + j);
                    for (ptrdiff_t at = j; at < rows.count * row_stride; at += row_stride)
                        moment = vfma(vload(weighted + at + a * width),
                                      vload(rows.expected + at + b * width), moment);
                    ptrdiff_t entry = rows.gaps[a] * (1 + d) + 1 + rows.gaps[b];
                    add_product(corrections + entry * width + j, moment, vsplat(a == b ? 0.5 : 1));
                }
        }
        for (ptrdiff_t a = 0; a < m; a++)
            CT_VARIANT(ct_multiply)(&(product){
                1 + d, rows.count, k, features + rows.first, size, 1, weighted + a * width,
                row_stride, corrections + rows.gaps[a] * (1 + d) * width, width, .adds = true});
    }
}

const ct_cell_kernels CT_VARIANT(ct_cells) = {add_levels, count_levels, integrate_gaps,
                                              add_gap_moments};
