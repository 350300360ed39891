/* The nodes of a kd-tree over dense rows. spaces/kd_tree.h builds it, and callers traverse it.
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

#include "base/points.h"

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

/* The node's bounding box: d minima, then d maxima. */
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
