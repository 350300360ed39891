/* Some of an index's rows, such as the core ones, and where in the tree they are. */
#pragma once

#include "neighbors/index.h"

typedef struct {
    ct_mask *in_leaf;
    ptrdiff_t *first; /* by node: the slot of its first marked row, or -1 */
} ct_marks;

/* `flags` is by row. The marks live in `arena`. Returns ct_ok. */
bool ct_mark(ct_pool *pool, ct_arena *arena, const ct_index *index, const uint8_t *flags,
             ct_marks *marks);
