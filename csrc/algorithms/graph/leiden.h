/* The Leiden algorithm (Traag, Waltman and van Eck, 2019), for modularity. */
#pragma once

#include "base/graph.h"

typedef struct {
    double resolution;
    ptrdiff_t max_iterations; /* it ends sooner if an iteration changes nothing */
    uint64_t seed;
} ct_leiden_options;

/* Improves the clusters in `labels`, which lie below n, and returns their modularity. The clusters
 * that result are connected, and numbered by their first nodes. `loops` is NULL, or has the weight
 * of each node's edge to itself. */
double ct_leiden(ct_pool *pool, const ct_graph *graph, const double *loops,
                 const ct_leiden_options *options, ptrdiff_t *labels);
