/* Distances between sparse rows, at a cost that follows the columns that they share.
 *
 * A pair's sum over all columns is the two rows' norms less a sum over the shared columns, taken in
 * float64 and in column order. Where that subtraction would lose more than four bits, the pair is
 * computed by direct differences. A column with a large offset, such as a year, would send every
 * pair that way, so such *offset columns* can be stored densely and summed by differences on their
 * own. */
#pragma once

#include <stdint.h>

#include "base/thread_pool.h"
#include "kernels/inverted.h"
#include "spaces/space.h"

typedef struct {
    const double *values; /* count x n: a column at a time */
    ptrdiff_t count;
    const void *all_values; /* of the sparse rows, before these columns were set to 0 in them */
} ct_offset_columns;

typedef struct {
    ct_space space;
    ct_normed_rows rows;
    const ct_inverted_kernels *kernels;
    ct_offset_columns offset; /* none after ct_sparse_init. For the Euclidean and Manhattan sums */
    /* With offset columns, the cosine distance is taken as half the squared distance between unit
     * rows. Then this flags the zero rows, which are at 1 from the others. Otherwise it is NULL. */
    const uint8_t *is_zero;
} ct_sparse;

/* Fills and borrows the n values of `norms`. */
void ct_sparse_init(ct_pool *pool, ct_sparse *sparse, ct_csr rows, ct_sparse_metric metric,
                    double *norms);

/* Fills `out`, shaped and typed like the values, and the n flags of `is_zero`. */
void ct_sparse_unit_rows(ct_pool *pool, const ct_csr *rows, void *out, uint8_t *is_zero);
