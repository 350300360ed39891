/* Fuzzy c-means (Bezdek, 1981). */
#pragma once

#include "algorithms/kmeans/lloyd.h"

/* Updates the k `centers` up to max_iter times, which may be 0. Then fills, for the final
 * centres, the cost, each row's label and, unless they are NULL, the n x k `memberships`. */
ct_outcome ct_fuzzy(ct_pool *pool, const ct_sample *sample, ptrdiff_t k, double m,
                    ptrdiff_t max_iter, double tol, double *centers, ptrdiff_t *labels,
                    double *memberships, double *cost);
