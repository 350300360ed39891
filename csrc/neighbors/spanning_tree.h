/* The minimum spanning tree of a space's rows, in linear memory. */
#pragma once

#include "neighbors/k_nearest.h"

/* Edges compare by (weight, distance, a, b), with a < b. No two tie, so there is one tree. */
typedef struct {
    ptrdiff_t a, b;
    double weight, distance;
} ct_tree_edge;

/* Writes one edge fewer than there are rows, in no particular order.
 *
 * An edge's weight is its distance or, with `core_distances`, the greatest of that and its two
 * rows' core distances. `lists` are the rows and distances that ct_k_nearest gave for the index's
 * own rows, for any k: the longer they are, the fewer rows need to search. Pieces that only
 * infinite weights could join are joined to row 0, at an infinite weight and distance. */
void ct_spanning_tree(ct_pool *pool, const ct_index *index, const double *core_distances,
                      ct_neighbors lists, ct_tree_edge *edges);

/* A good length for those lists. Where searches are dear, it pays to spare more of them. */
static inline ptrdiff_t ct_spanning_list_length(const ct_index *index) {
    return ct_is_narrow(index) ? 3 : ct_is_flat(index) ? 16 : 8;
}

/* The same over a graph of distances, which stores each pair both ways. */
void ct_stored_spanning_tree(ct_pool *pool, const ct_csr *graph, const double *core_distances,
                             ct_tree_edge *edges);
