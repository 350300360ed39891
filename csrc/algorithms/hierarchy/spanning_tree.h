/* Minimum spanning trees of some rows. Their edges, by length, are the merges of single linkage. */
#pragma once

#include "algorithms/hierarchy/distinct.h"
#include "spaces/dense.h"

/* For any space: each distance once, in linear memory. */
void ct_span_by_bands(ct_pool *pool, const ct_space *space, ct_rows rows, ct_merges *merges);

/* Borůvka (1926) over a kd-tree of the distinct rows of `points`, which `metric` must rank as the
 * space does. Gives false, and records nothing, if the tree prunes too little or their squares span
 * more than float64 does. */
bool ct_boruvka(ct_pool *pool, const ct_space *space, const ct_points *points, ct_metric metric,
                const ct_distinct *distinct, ct_merges *merges);
