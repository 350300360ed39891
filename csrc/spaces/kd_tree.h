/* Building the kd-tree of base/kd_nodes.h. */
#pragma once

#include "base/arith.h"
#include "base/kd_nodes.h"
#include "base/sort.h"
#include "base/thread_pool.h"

/* Over `rows` of `points`, at least one. `leaf_size` is a multiple of CT_PANEL_STRIP. The tree
 * lives in `arena`. Returns ct_ok. */
bool ct_kd_build(ct_pool *pool, ct_arena *arena, const ct_points *points, ct_rows rows,
                 ptrdiff_t leaf_size, ct_kd_tree *tree);

/* The steps of a build, which neighbors/grid.c also uses. Set the tree's sizes before the first. */
void ct_kd_allocate(ct_arena *arena, ct_kd_tree *tree);
void ct_kd_fill_leaf(ct_kd_tree *tree, ct_isa isa, ptrdiff_t node, const ct_keyed *items);
void ct_kd_enclose_children(ct_kd_tree *tree, ptrdiff_t node);
