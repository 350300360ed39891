/* The means of clusters of dense rows, and squared distances to them.
 *
 * A mean is kept in two float64 parts: an anchor, which is one of the cluster's rows, and the mean
 * offset from it. So an offset that the rows share costs no accuracy. Both are k x d. */
#pragma once

#include "base/points.h"
#include "base/thread_pool.h"

typedef struct {
    const double *anchors, *offsets;
    ptrdiff_t k;
} ct_means;

/* sums[j] += the rows of cluster j, each less the anchor and times its weight.
 * Here and below, label -1 is skipped. */
void ct_offset_sums(ct_pool *pool, const ct_points *points, const ptrdiff_t *labels,
                    const double *weights, const double *anchors, ptrdiff_t k, double *sums);

/* squares[i] = the squared distance from row i to its cluster's mean. */
void ct_squares_to_own_mean(ct_pool *pool, const ct_points *points, const ptrdiff_t *labels,
                            ct_means means, double *squares);

/* squares[j * n + i] = the squared distance from rows[i] to mean j. */
void ct_squares_to_means(ct_pool *pool, const ct_points *points, const ptrdiff_t *rows, ptrdiff_t n,
                         ct_means means, double *squares);
