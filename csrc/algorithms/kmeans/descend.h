#pragma once

#include "algorithms/kmeans/model.h"

/* Labels a sample that takes all its rows, by a tree of splits. Split s divides cluster parents[s]
 * <= s into itself and cluster s + 1, by the nearer of its two centres in `halves`. */
void ct_descend(ct_pool *pool, const ct_sample *sample, const ptrdiff_t *parents,
                const double *halves, ptrdiff_t n_splits, ptrdiff_t *labels);
