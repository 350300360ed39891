/* From each row's nearest neighbours to a weighted graph, and to a label. */
#pragma once

#include "base/graph.h"

/* k for each of n rows. A shorter list is padded with the row itself. */
typedef struct {
    ptrdiff_t n, k;
    const ptrdiff_t *rows;
    const double *distances;
} ct_neighbor_lists;

/* Links row i to each neighbour j with the weight counts[i] exp(-sharpness d^2 / (s[i] s[j])),
 * where s is a row's mean distance to its neighbours, and takes the mean of both directions.
 * `counts` may be NULL. This is the local scaling of Zelnik-Manor and Perona (2004), but a mean
 * varies less by chance than their single neighbour's distance. */
bool ct_neighbor_graph(ct_pool *pool, ct_arena *arena, ct_neighbor_lists lists, double sharpness,
                       const double *counts, ct_graph *graph);

/* For each row of `votes`, the label whose columns have the greatest sum: the lowest among ties,
 * and -1 for an empty row. The values are positive, and the columns need not be sorted. */
void ct_vote(ct_pool *pool, const ct_csr *votes, const ptrdiff_t *labels, ptrdiff_t n_labels,
             ptrdiff_t *winners);
