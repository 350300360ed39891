/* The minimum spanning tree of a space's rows, in linear memory. */
#pragma once

#include "neighbors/k_nearest.h"

/* Edges compare by (weight, distance, a, b), with a < b. No two tie, so there is one tree. */
typedef struct {
    ptrdiff_t a, b;
    double weight, distance;
} ct_tree_edge;

/* Writes the n - 1 edges of n >= 2 rows, in no particular order.
 *
 * If `nearest.k` is 0, an edge's weight is its distance. Otherwise it is the mutual reachability:
 * the greatest of that and the two rows' core distances, to their k-th nearest. Core distances are
 * written to `nearest.kth`, and the k nearest too unless `nearest.rows` is NULL. Components that
 * only infinite weights could join are joined to row 0, at an infinite weight and distance. */
void ct_spanning_tree(ct_pool *pool, const ct_index *index, ct_neighbors nearest,
                      ct_tree_edge *edges);

/* The same over a graph of distances, which stores each pair both ways. The core distances are
 * given, or NULL. */
void ct_stored_spanning_tree(ct_pool *pool, const ct_csr *graph, const double *core_distances,
                             ct_tree_edge *edges);
