/* The passes of DBSCAN (Ester, Kriegel, Sander and Xu, 1996), and the k-distances. Each is a rule
 * on the neighbourhood query of neighbors/traversal.h, and no neighbourhood is ever stored.
 *
 * Each pass stands alone, so that a caller may decide which rows are core by other means. Arrays
 * are by row. An infinite distance is within no eps. */
#pragma once

#include <stdint.h>

#include "algorithms/density/regions.h"
#include "base/csr.h"
#include "base/union_find.h"

/* The weight that a core row's neighbourhood must reach. Weights are integers, so that their sums
 * do not depend on the order of the terms. None is above `needed`, which is below 2^48. */
typedef struct {
    const int64_t *weights; /* NULL: 1 each. A row of weight 0 is never core */
    int64_t needed;
    ptrdiff_t most_rows; /* the most rows that it can take to reach `needed`; at most n */
} ct_min_samples;

static inline int64_t ct_weight_of(const ct_min_samples *min_samples, ptrdiff_t row) {
    return min_samples->weights ? min_samples->weights[row] : 1;
}

/* Also fills the regions, whose masks must not be NULL. They speed up the next two passes at the
 * same eps, which also work without them. */
void ct_find_cores(ct_pool *pool, const ct_index *index, double eps,
                   const ct_min_samples *min_samples, uint8_t *is_core, ct_regions regions);

/* Numbers the clusters of core rows by their first rows. Other rows get -1. */
void ct_join_cores(ct_pool *pool, const ct_index *index, double eps, const uint8_t *is_core,
                   ct_regions regions, ptrdiff_t *labels);

/* Turns labels that are roots of `sets` into numbers, by first appearance. Overwrites the sets. */
void ct_number_sets(ct_pool *pool, ct_sets sets, ptrdiff_t *labels, ptrdiff_t n);

/* Returns each other row the label of its nearest core row within eps. */
void ct_attach_borders(ct_pool *pool, const ct_index *index, double eps, const uint8_t *is_core,
                       ct_regions regions, ptrdiff_t *labels);

/* The least eps at which each row is core; infinite if there is none. */
void ct_k_distances(ct_pool *pool, const ct_index *index, const ct_min_samples *min_samples,
                    double *out);

/* The same passes over a graph of distances, which stores each pair both ways. */
void ct_graph_find_cores(ct_pool *pool, const ct_csr *graph, double eps,
                         const ct_min_samples *min_samples, uint8_t *is_core);
void ct_graph_join_cores(ct_pool *pool, const ct_csr *graph, double eps, const uint8_t *is_core,
                         ptrdiff_t *labels);
void ct_graph_k_distances(ct_pool *pool, const ct_csr *graph, const ct_min_samples *min_samples,
                          double *out);

/* Each row's nearest core column within eps, or -1. The graph need not be square. */
void ct_graph_nearest_cores(ct_pool *pool, const ct_csr *graph, double eps, const uint8_t *is_core,
                            ptrdiff_t *nearest);
