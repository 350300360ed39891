/* The change of coordinates after which Mahalanobis distances are Euclidean. */
#pragma once

#include "base/points.h"
#include "base/thread_pool.h"

/* out = points x matrix, for a d x d matrix, in the type of `points`. Unlike a BLAS product, it
 * gives a row the same bits in any batch, so that duplicate rows stay at distance 0. */
void ct_whiten(ct_pool *pool, const ct_points *points, const double *matrix, void *out);
