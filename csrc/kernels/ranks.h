/* Selecting from short lists by counting, which takes no branch for each value. The values are
 * finite and not negative, and have room up to a multiple of CT_RANK_GROUP, which is overwritten.
 */
#pragma once

#include "kernels/dispatch.h"

enum { CT_RANK_GROUP = 8 };

typedef struct {
    /* A number that at least k of the values are within and, but for ties, at most k + slack. With
     * no slack it is the k-th least. */
    double (*bound_of_least)(double *values, ptrdiff_t count, ptrdiff_t k, ptrdiff_t slack);

    /* How many values are less than each. Quadratic. */
    void (*ranks)(double *values, ptrdiff_t count, int *out);
} ct_rank_kernels;

CT_DECLARE_KERNELS(ct_rank_kernels, ct_ranks);
