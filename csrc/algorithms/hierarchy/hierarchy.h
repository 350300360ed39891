/* Each of these fills the n - 1 links of a tree over the rows of a space. */
#pragma once

#include "algorithms/hierarchy/linkage.h"
#include "algorithms/hierarchy/tree.h"
#include "base/graph.h"
#include "neighbors/spanning_tree.h"

/* Any linkage, over a float64 copy of the condensed distances. `heap_only` is for tests. */
void ct_link_matrix(ct_pool *pool, const ct_space *space, const ct_linkage *linkage, bool heap_only,
                    ct_link *links);

/* Ward, centroid or median linkage of dense rows, or average linkage of their squared distances, in
 * linear memory. For unit rows, `is_zero` may flag the zero rows, which are at a
 * squared distance of 2 from the others. Returns false, and no links, if the squares span more than
 * float64 does. `n_distances` is for tests: the pairs of clusters that were measured, or that a
 * search could have measured. */
bool ct_link_centers(ct_pool *pool, const ct_points *points, const uint8_t *is_zero,
                     ct_linkage_method method, ct_link *links, ptrdiff_t *n_distances);

/* Any method but CT_CUSTOM, where only clusters that are adjacent in the graph merge. Memory is
 * linear in the edges, plus a matrix of the graph's connected components. `points` are the rows of
 * a dense Euclidean space, or NULL. */
void ct_link_connected(ct_pool *pool, const ct_space *space, const ct_points *points,
                       const ct_graph *graph, ct_linkage_method method, ct_link *links);

/* Single linkage, in linear memory. */
void ct_link_single(ct_pool *pool, const ct_space *space, ct_link *links);

/* Single linkage from the `count` edges of a spanning tree, by their weights. */
void ct_link_edges(ct_pool *pool, const ct_tree_edge *edges, ptrdiff_t count, ct_link *links);

/* Divisive analysis (Kaufman and Rousseeuw, 1990), in linear memory. */
void ct_diana(ct_pool *pool, const ct_space *space, ct_link *links);
