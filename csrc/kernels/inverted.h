/* Distances between sparse rows, from an inverted index of the panel's. See spaces/sparse.h. */
#pragma once

#include <stdbool.h>

#include "base/arith.h"
#include "base/csr.h"
#include "kernels/dispatch.h"

typedef enum {
    CT_SPARSE_EUCLIDEAN,
    CT_SPARSE_SQEUCLIDEAN,
    CT_SPARSE_COSINE, /* of unit rows */
    CT_SPARSE_MANHATTAN,
    CT_SPARSE_CHEBYSHEV,
    CT_SPARSE_HAMMING,
    CT_SPARSE_JACCARD, /* of rows whose values are all 1 */
} ct_sparse_metric;

typedef struct {
    ct_csr csr;
    ct_sparse_metric metric;
    const double *
        norms; /* each row's sum of terms against a row of zeros; for cosine, 1 unless it is zero */
    ptrdiff_t longest; /* the most entries in a row */
} ct_normed_rows;

/* A pair's sum is its two norms less twice the overlap of each column: (term(x, 0) + term(0, y) -
 * term(x, y)) / 2. That is 0 if either value is. */
CT_INLINE double ct_overlap(ct_sparse_metric metric, double x, double y) {
    if (metric == CT_SPARSE_MANHATTAN)
        return ct_greater(ct_lesser(x, y), 0) - ct_lesser(ct_greater(x, y), 0);
    if (metric == CT_SPARSE_HAMMING)
        return y == 0 ? 0 : x == y ? 1 : 0.5;
    return x * y;
}

static inline bool ct_squares_are_safe(double sum) { return (sum > 0x1p-900) & (sum < 0x1p900); }

typedef struct {
    ptrdiff_t (*panel_bytes)(const ct_normed_rows *y, ptrdiff_t count);
    void (*pack)(const ct_normed_rows *y, ct_rows rows, void *panel);

    /* Adds a row's overlaps with the first rows of the panel, as many as it had room to index, and
     * gives their number. */
    ptrdiff_t (*add_overlaps)(const ct_normed_rows *x, ptrdiff_t row, const void *panel,
                              double *sums);

    /* Turns overlaps into distances. A distance that this cannot give accurately is set to -1, for
     * the caller to compute directly. Returns whether there is any. */
    bool (*finish)(const ct_normed_rows *x, ptrdiff_t row, const void *panel, double *sums);
} ct_inverted_kernels;

CT_DECLARE_KERNELS(ct_inverted_kernels, ct_inverted);
