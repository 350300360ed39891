#pragma once

#include "base/points.h"
#include "base/thread_pool.h"

/* out = (value - origin + fine - center) / divisor, in float64 and in that order. `steps` has d of
 * each of the three. `fine` is n x d, or NULL. `out` is shaped and typed like the points. */
void ct_rescale(ct_pool *pool, const ct_points *points, const double *fine, const double *steps,
                void *out);
