/* Statistics of each column. */
#pragma once

#include "base/points.h"
#include "base/thread_pool.h"

/* Over the values that are present and of positive weight. */
enum {
    CT_LEAST, /* 0 for an empty column */
    CT_RANGE,
    CT_COUNT,
    CT_WEIGHT,
    CT_MEAN,    /* less the least value */
    CT_UNIT,    /* a power of two near the range */
    CT_SQUARES, /* their weighted sum about the mean, in that unit */
    CT_STATISTICS,
};

/* Cuts the rows into n_blocks, and fills n_blocks x CT_STATISTICS x d values. `weights` may be
 * NULL. */
void ct_summarize(ct_pool *pool, const ct_points *points, const double *weights, ptrdiff_t n_blocks,
                  double *out);

/* The order statistics between which the quartiles of value - origin + fine are interpolated. Fills
 * 2 x 3 x d: the values at the 3 x d weighted `ranks`, and then those at each rank plus its
 * column's unit of weight. An empty column has zeros. `weights` and `fine` may be NULL. */
void ct_order_statistics(ct_pool *pool, const ct_points *points, const double *fine,
                         const double *origin, const double *weights, const double *ranks,
                         const double *units, double *out);
