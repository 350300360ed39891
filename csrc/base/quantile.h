#pragma once

#include "base/thread_pool.h"

typedef struct {
    double value, weight; /* the weight is positive */
} ct_weighted;

/* The least value at which the running weight reaches `rank`, and in `next` the least at which it
 * passes it. Reorders the n > 0 items; expected linear time. */
double ct_quantile(ct_pool *pool, int worker, ct_weighted *items, ptrdiff_t n, double rank,
                   double *next);

/* The least cost above which lies no more than the share `trim` of the weight. */
double ct_trimming_cost(ct_pool *pool, const double *costs, const double *weights, ptrdiff_t n,
                        double trim);
