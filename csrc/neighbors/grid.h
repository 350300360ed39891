/* A quicker way to the tree, for up to three columns: the rows are radix-sorted by their cells in a
 * fine grid, in Morton (Z) order, and a node is split where its cells' leading bits differ. Boxes
 * are taken from the rows themselves, so the rounding of a cell's borders cannot lose a row. */
#pragma once

#include "spaces/kd_tree.h"

/* Unlike ct_kd_build's, the leaves are not full: each starts at a multiple of CT_LEAF, and `order`
 * has unused slots, which the counts of inner nodes include. Returns false, and leaves the arena as
 * it was, if a grid does not suit the rows. */
bool ct_grid_build(ct_pool *pool, ct_arena *arena, const ct_points *points, ct_kd_tree *tree);
