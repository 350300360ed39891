/* Statistics of each column, and scaling by them. */
#pragma once

#include "base/points.h"
#include "base/thread_pool.h"

/* Over the values that are present and of positive weight. */
enum {
    CT_LEAST, /* 0 for an empty column */
    CT_RANGE,
    CT_COUNT,
    CT_WEIGHT,
    CT_MEAN,    /* above the least value */
    CT_UNIT,    /* a power of two near the range */
    CT_SQUARES, /* their weighted sum about the mean, in that unit */
    CT_STATISTICS,
};

/* Cuts the rows into n_blocks, and fills n_blocks x CT_STATISTICS x d values. `weights` may be
 * NULL. */
void ct_summarize(ct_pool *pool, const ct_points *points, const double *weights, ptrdiff_t n_blocks,
                  double *out);

/* Fills 3 x d values: the quartiles of value - origin + fine, or zeros for an empty column. Weights
 * are counts, unless their mean is below 1: then they are shares. They and `fine` may be NULL. */
void ct_quartiles(ct_pool *pool, const ct_points *points, const double *fine, const double *origin,
                  const double *weights, double *out);

/* out = (value - origin + fine - center) / divisor, in float64 and in that order. `steps` has d of
 * each of the three. `fine` is n x d, or NULL. `out` is shaped and typed like the points. */
void ct_rescale(ct_pool *pool, const ct_points *points, const double *fine, const double *steps,
                void *out);
