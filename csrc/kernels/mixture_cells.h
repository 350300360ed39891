/* What categories and missing values add to EM on a block of rows (see gaussians.h), in float64.
 * Here a vector holds several components: an "entry" is `width` values, one for each of them. */
#pragma once

#include "kernels/gaussians.h"

/* Row r of the block has items[starts[r]..starts[r + 1]). */
typedef struct {
    ptrdiff_t starts[CT_MAX_BLOCK_ROWS + 1];
    int32_t *items;
} ct_row_lists;

typedef struct {
    const ct_feature_block *block;
    ptrdiff_t count;    /* of rows */
    ptrdiff_t k, width; /* `width` is k, rounded up to whole widest vectors */
    double *values; /* width x size: logarithms before `normalize`, and responsibilities after */
    ct_row_lists levels, gaps;

    /* Scratch for rows with up to m gaps (missing values). */
    double *root;     /* of their conditional covariance: m x m entries, then its log determinant */
    int32_t *pattern; /* m: the gaps that `root` is for */
    ptrdiff_t pattern_size;
    double *expected, *products; /* size x m entries each */
} ct_cell_block;

typedef struct {
    /* Adds to each row's logarithms the entries of its levels. */
    void (*add_levels)(const ct_cell_block *cells, const double *log_probabilities);

    /* Adds each row's responsibilities to the entries of its levels. */
    void (*count_levels)(const ct_cell_block *cells, double *counts);

    /* Turns the log densities of rows whose gaps are 0 into those of their present values.
     * `gradients` has d x (1 + d) entries: for each column, the derivative of the natural log
     * density as a form in (1, x). Neighbouring rows with the same gaps share most of the work. */
    void (*integrate_gaps)(ct_cell_block *cells, const double *gradients);

    /* After `integrate_gaps` and `normalize`: adds what the gaps contribute to the expected
     * moments. `corrections` is laid out as `gradients`, and the moment of x[a] x[b] is to gain its
     * entries (a, 1 + b) and (b, 1 + a).
     */
    void (*add_gap_moments)(ct_cell_block *cells, const double *gradients, double *corrections);
} ct_cell_kernels;

CT_DECLARE_KERNELS(ct_cell_kernels, ct_cells);
