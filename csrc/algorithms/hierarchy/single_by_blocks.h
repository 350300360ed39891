#pragma once

#include "algorithms/hierarchy/merges.h"
#include "spaces/space.h"

/* The merges of single linkage among `rows` of any space, from each distance once and in linear
 * memory. A merge may name any row of each of its clusters, so the merges are not a spanning tree's
 * edges. */
void ct_link_single_by_blocks(ct_pool *pool, const ct_space *space, ct_rows rows,
                              ct_merges *merges);
