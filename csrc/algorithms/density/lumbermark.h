/* Lumbermark (Gagolewski, 2026). */
#pragma once

#include "neighbors/spanning_tree.h"

/* Cuts the spanning tree of n rows into k clusters, and returns each row a number below n for its
 * cluster. Returns the number of clusters, which is k unless there are fewer distinct rows. */
ptrdiff_t ct_lumbermark(ct_pool *pool, const ct_tree_edge *edges, ptrdiff_t n, ptrdiff_t k,
                        ptrdiff_t *groups);
