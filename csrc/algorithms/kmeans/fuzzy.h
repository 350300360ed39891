/* Fuzzy c-means (Bezdek, 1981). */
#pragma once

#include "algorithms/kmeans/lloyd.h"

/* Updates the k `centres` up to max_iter times, which may be 0. Then fills the n x k `memberships`
 * and the cost, both of the final centres. */
ct_outcome ct_fuzzy(ct_team *team, const ct_sample *sample, ptrdiff_t k, double m,
                    ptrdiff_t max_iter, double tol, double *centres, double *memberships,
                    double *cost);
