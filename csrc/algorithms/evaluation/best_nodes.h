/* The node of a tree that best matches each class, by the F-measure. O(n log² n). */
#pragma once

#include "base/thread_pool.h"

/* Node n + i of a valid tree joins children[2i] and children[2i + 1]; nodes below n are leaves.
 * `class_sizes` may count further rows than the leaves. `scores` starts at 0. */
void ct_best_nodes(ct_pool *pool, const ptrdiff_t *children, ptrdiff_t n, const ptrdiff_t *classes,
                   const ptrdiff_t *class_sizes, ptrdiff_t n_classes, ptrdiff_t *nodes,
                   double *scores);
