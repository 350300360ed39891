#pragma once

#include "base/thread_pool.h"

typedef struct {
    double value, weight; /* the weight is positive */
} ct_weighted;

/* Weighted quickselect. Returns the least value at which the cumulative weight reaches `rank`, and
 * sets `next` to the least at which it exceeds it. Reorders the n > 0 items. */
double ct_quantile(ct_pool *pool, int worker, ct_weighted *items, ptrdiff_t n, double rank,
                   double *next);

/* The threshold for trimming: the weighted 1 - `trim` quantile of the costs. */
double ct_trimming_cost(ct_pool *pool, const double *costs, const double *weights, ptrdiff_t n,
                        double trim);
