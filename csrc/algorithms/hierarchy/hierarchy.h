/* Each of these fills the n - 1 links of a tree over the rows of a space. */
#pragma once

#include "algorithms/hierarchy/linkage.h"
#include "algorithms/hierarchy/tree.h"

/* Any linkage, over a float64 copy of the condensed distances. `heap_only` is for tests. */
void ct_link_matrix(ct_team *team, const ct_space *space, const ct_linkage *linkage, bool heap_only,
                    ct_link *links);

/* Single linkage, in linear memory. */
void ct_link_single(ct_team *team, const ct_space *space, ct_link *links);

/* Divisive analysis (Kaufman and Rousseeuw, 1990), in linear memory. */
void ct_diana(ct_team *team, const ct_space *space, ct_link *links);
