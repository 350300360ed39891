/* Some of an index's rows, such as the core ones, and where in the tree they are. */
#pragma once

#include "algorithms/density/index.h"

typedef struct {
    ct_mask *in_leaf;
    ptrdiff_t *first; /* by node: the slot of its lowest marked row, or -1 */
} ct_marks;

/* `flags` is by row; NULL marks all. The marks live in `arena`. Returns whether all is well. */
bool ct_mark(ct_pool *pool, ct_arena *arena, const ct_index *index, const uint8_t *flags,
             ct_marks *marks);

/* Where a node's rows are all the same, leaves only the way to its first open. */
void ct_hide_copies(const ct_index *index, ct_marks *marks);

/* Each query's nearest marked row within eps, the lowest of equals, or -1. */
void ct_nearest_marked(ct_pool *pool, const ct_index *index, const ct_marks *marks,
                       const ct_space *queries, double eps, ptrdiff_t *nearest);
