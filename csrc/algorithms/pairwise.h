/* All the distances of one space, or between two. `out` has the spaces' type. */
#pragma once

#include "base/thread_pool.h"
#include "spaces/space.h"

/* In SciPy's condensed order. */
void ct_pdist(ct_pool *pool, const ct_space *space, void *out);

/* x->n rows of y->n distances. */
void ct_cdist(ct_pool *pool, const ct_space *x, const ct_space *y, void *out);
