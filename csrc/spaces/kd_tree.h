/* A kd-tree over dense rows, for traversals that its users write.
 *
 * The rows are put in an order in which every node is a range of *positions*. Nodes are halved by
 * count, so the shape depends on the number of rows alone, and duplicates do no harm. All leaves
 * but the last are full: position p is in the (p / leaf_size)-th of `leaves`. Nodes are numbered
 * in preorder from the root, 0, so a loop from the last to the first meets children before their
 * parents. The distances from rows of `points` to a leaf, with the bits of the dense space, are
 *
 *     tiles->distances(metric, points, rows, ct_kd_panel(tree, leaf), count, out, stride);
 */
#pragma once

#include "base/arith.h"
#include "base/points.h"
#include "base/sort.h"
#include "base/team.h"

enum { CT_KD_DEPTH = 64 }; /* enough for the stack of any traversal */

typedef struct {
    ptrdiff_t first, count;
    ptrdiff_t right; /* 0 in a leaf; the left child is the next node */
} ct_kd_node;

typedef struct {
    ct_points points; /* borrowed */
    ptrdiff_t n, leaf_size, n_nodes, n_leaves;
    ptrdiff_t *order; /* the row at each position */
    ct_kd_node *nodes;
    ptrdiff_t *leaves; /* their nodes, by position */
    double *boxes;
    void *panel; /* all positions, as the tiles pack them */
} ct_kd_tree;

/* Over `rows` of `points`, at least one. `leaf_size` is a multiple of CT_PANEL_STRIP. The tree
 * lives in `arena`. Returns whether all is well. */
bool ct_kd_build(ct_team *team, ct_arena *arena, const ct_points *points, ct_rows rows,
                 ptrdiff_t leaf_size, ct_kd_tree *tree);

/* The steps of a build, for one that splits otherwise. The first needs the tree's sizes. */
void ct_kd_allocate(ct_arena *arena, ct_kd_tree *tree);
void ct_kd_fill_leaf(ct_kd_tree *tree, ct_isa isa, ptrdiff_t node, const ct_keyed *items);
void ct_kd_enclose_children(ct_kd_tree *tree, ptrdiff_t node);

/* The d least coordinates of the node's rows, then the d greatest. */
static inline const double *ct_kd_box(const ct_kd_tree *tree, ptrdiff_t node) {
    return tree->boxes + 2 * node * tree->points.d;
}

static inline ct_rows ct_kd_rows(const ct_kd_tree *tree, ptrdiff_t node) {
    return ct_listed(tree->order + tree->nodes[node].first, tree->nodes[node].count);
}

/* The node's rows as a packed panel. */
static inline void *ct_kd_panel(const ct_kd_tree *tree, ptrdiff_t node) {
    ptrdiff_t row_bytes = tree->points.d * ct_type_size(tree->points.type);
    return (char *)tree->panel + tree->nodes[node].first * row_bytes;
}

/* The squared Euclidean gap between a node and the box low..high, which for a point is the point
 * twice. It is rounded otherwise than the tiles' distances: leave a margin when pruning by it. */
static inline double ct_kd_squared_gap(const ct_kd_tree *tree, ptrdiff_t node, const double *low,
                                       const double *high) {
    const double *box = ct_kd_box(tree, node);
    double sum = 0;
    for (ptrdiff_t c = 0, d = tree->points.d; c < d; c++) {
        double gap = ct_greater(box[c], low[c]) - ct_lesser(box[d + c], high[c]);
        gap = 0.5 * (gap + __builtin_fabs(gap)); /* compilers would branch on a comparison with 0 */
        sum += gap * gap;
    }
    return sum;
}
