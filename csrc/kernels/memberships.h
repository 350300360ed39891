/* Fuzzy memberships of a block of rows, in float64. Arrays hold `count` values for each of k
 * centres, and `count` is a multiple of CT_PANEL_STRIP. */
#pragma once

#include "kernels/tiles.h"

typedef struct {
    /* From squared distances and the rows' weights, to memberships and to pulls: weight x
     * membership^m. Returns the sum of pull x squared distance. */
    double (*weigh)(const double *costs, const double *weights, ptrdiff_t k, ptrdiff_t count,
                    double m, double *memberships, double *pulls);

    /* Adds the sum of pull x (row - centre) to sum[0..d), and that of the pulls to sum[d]. The rows
     * are a panel of the float64 tiles. */
    void (*pull)(const double *panel, const double *pulls, ptrdiff_t count, ptrdiff_t d,
                 const double *center, double *sum);
} ct_membership_kernels;

CT_DECLARE_KERNELS(ct_membership_kernels, ct_memberships);
