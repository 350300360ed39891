/* EM for Gaussians, on a block of rows.
 *
 * The features of a row x are 1, each x[a], and then the products x[a] x[b]: for each a those with
 * b <= a, or only the squares if the covariances are diagonal. A Gaussian's log density is linear
 * in them, and their weighted sums are the moments that the M step needs. So both steps are one
 * matrix product. Logarithms are to base 2, and `void *` points to the kernels' float type. */
#pragma once

#include "kernels/dispatch.h"

enum {
    CT_WIDEST_VECTOR = 64, /* bytes */
    CT_MAX_BLOCK_ROWS = 128,
    CT_MOMENT_VECTORS = 8,     /* of features, whose moments are summed together */
    CT_FEATURES_AT_ONCE = 320, /* a block holds no more products than this at a time */
};

/* The numeric columns of a table, and how to standardise them. */
typedef struct {
    ptrdiff_t d;
    const ptrdiff_t *index; /* rising */
    const double *origins, *inverse_scales;
} ct_numeric_columns;

/* Linear forms in a range of the features. */
typedef struct {
    ptrdiff_t n_forms, first, n_features;
    ptrdiff_t stride; /* between forms, in coefficients and in moments: whole widest vectors */
} ct_forms;

/* A block of `size` rows, stored feature by feature. */
typedef struct {
    ptrdiff_t d, size; /* `size` is an even number of widest vectors */
    bool diagonal;
    void *features;        /* 1, the d columns, then room for CT_FEATURES_AT_ONCE products */
    ptrdiff_t first_built; /* the first product that `features` holds, or -1 */
    void *transposed;      /* room for a panel of widest vectors for each row */
} ct_feature_block;

typedef struct {
    /* Standardises up to `size` rows. A missing value becomes 0. */
    void (*load)(ct_feature_block *block, const ct_points *points, ct_rows rows,
                 const ct_numeric_columns *columns);

    /* Writes each form's value at each row. */
    void (*evaluate)(ct_feature_block *block, const ct_forms *forms, const void *coefficients,
                     void *values);

    /* Turns a row's k log densities into responsibilities, times the row's weight, and writes the
     * logarithm of their total. If `labels` is not NULL, it gets each row's likeliest component,
     * the first on a tie. */
    void (*normalize)(void *values, ptrdiff_t k, ptrdiff_t size, const double *weights,
                      double *log_totals, double *labels);

    /* Adds to each form's moments the rows' features, times that form's weights of the rows. */
    void (*add_moments)(ct_feature_block *block, const ct_forms *forms, const void *weights,
                        void *moments);
} ct_gaussian_kernels;

CT_DECLARE_KERNELS(ct_gaussian_kernels, ct_gaussians);
