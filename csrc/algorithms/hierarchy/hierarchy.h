/* Each of these fills the n - 1 links of a tree over the rows of a space. */
#pragma once

#include "algorithms/hierarchy/linkage.h"
#include "algorithms/hierarchy/tree.h"

/* Any linkage, over a float64 copy of the condensed distances. `heap_only` is for tests. */
void ct_link_matrix(ct_pool *pool, const ct_space *space, const ct_linkage *linkage, bool heap_only,
                    ct_link *links);

/* Ward, centroid or median linkage of dense rows, in linear memory. Gives false, and no links, if
 * the squares of their distances span more than float64 does. */
bool ct_link_centers(ct_pool *pool, const ct_points *points, ct_method method, ct_link *links);

/* Single linkage, in linear memory. */
void ct_link_single(ct_pool *pool, const ct_space *space, ct_link *links);

/* Divisive analysis (Kaufman and Rousseeuw, 1990), in linear memory. */
void ct_diana(ct_pool *pool, const ct_space *space, ct_link *links);
