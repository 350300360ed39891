/* Equal rows merge first, at height 0. The searches then see only distinct rows. */
#pragma once

#include "algorithms/hierarchy/merges.h"
#include "base/points.h"

typedef struct {
    ct_rows rows;              /* the first of each set of equal rows */
    ptrdiff_t *multiplicities; /* by row: the size of the set that it is the first of, or 0 */
    double largest;            /* the largest magnitude among the values */
} ct_distinct;

/* Records the merges of equal rows. Returns ct_ok. */
bool ct_merge_equal_rows(ct_pool *pool, ct_arena *arena, const ct_points *points, ct_merges *merges,
                         ct_distinct *distinct);
