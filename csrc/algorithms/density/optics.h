/* OPTICS (Ankerst, Breunig, Kriegel and Sander, 1999). */
#pragma once

#include "neighbors/spanning_tree.h"

typedef struct {
    ptrdiff_t n;
    const double *core_distances;
    ct_neighbors lists;       /* the min_samples - 1 nearest rows to each */
    const ct_tree_edge *tree; /* of mutual reachability */
} ct_optics_input;

/* Fills the order of the rows and, by row, the reachability distance and the predecessor. They are
 * infinite and -1 where a new component starts. Reachability distances above `max_eps` count as
 * infinite. */
void ct_optics(ct_pool *pool, const ct_optics_input *input, double max_eps, ptrdiff_t *order,
               double *reachability, ptrdiff_t *predecessors);

/* Labels the n positions of the reachability plot by its innermost valleys, with -1 for the rest,
 * and returns the number of clusters. `predecessors` are positions too. */
ptrdiff_t ct_extract_xi(ct_pool *pool, const double *plot, const ptrdiff_t *predecessors,
                        ptrdiff_t n, double xi, ptrdiff_t min_samples, ptrdiff_t min_size,
                        ptrdiff_t *labels);

/* Counts all the valleys, each after those within it, and writes the first and last positions of
 * the first `capacity` of them. */
ptrdiff_t ct_xi_valleys(ct_pool *pool, const double *plot, const ptrdiff_t *predecessors,
                        ptrdiff_t n, double xi, ptrdiff_t min_samples, ptrdiff_t min_size,
                        ptrdiff_t capacity, ptrdiff_t *valleys);
