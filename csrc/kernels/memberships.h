/* Fuzzy memberships of a block of rows, in float64. Arrays hold `count` values for each of k
 * centres, and `count` is a multiple of CT_PANEL_STRIP. */
#pragma once

#include "kernels/tiles.h"

typedef struct {
    /* From squared distances and the rows' weights, finds the memberships and the *fuzzy weights*:
     * weight x membership^m. Returns the objective: the sum of fuzzy weight x squared distance. */
    double (*find_memberships)(const double *costs, const double *weights, ptrdiff_t k,
                               ptrdiff_t count, double m, double *memberships,
                               double *fuzzy_weights);

    /* Adds the sum of fuzzy weight x (row - centre) to sum[0..d), and that of the fuzzy weights to
     * sum[d]. The rows are a panel of the float64 tiles. */
    void (*add_differences)(const double *panel, const double *fuzzy_weights, ptrdiff_t count,
                            ptrdiff_t d, const double *center, double *sum);
} ct_membership_kernels;

CT_DECLARE_KERNELS(ct_membership_kernels, ct_memberships);
