/* Minimum spanning trees of some rows. Their edges, by length, are the merges of single linkage. */
#pragma once

#include "algorithms/hierarchy/merges.h"
#include "spaces/dense.h"

/* Prim (1957), for any space: each distance once, in linear memory. */
void ct_prim(ct_team *team, const ct_space *space, ct_rows rows, ct_merges *merges);
