/* The merges that every method records, and their conversion to SciPy's linkage matrix. */
#pragma once

#include "algorithms/hierarchy/tree.h"
#include "base/thread_pool.h"

/* Joins the clusters that hold the rows a and b. */
typedef struct {
    ptrdiff_t a, b;
    double height;
} ct_merge;

typedef struct {
    ct_merge *items; /* capacity for n - 1 */
    ptrdiff_t count;
} ct_merges;

static inline void ct_add_merge(ct_merges *merges, ptrdiff_t a, ptrdiff_t b, double height) {
    merges->items[merges->count++] = (ct_merge){a, b, height};
}

/* Writes the merges as a linkage matrix: in their own order, or sorted stably `by_height`. */
void ct_write_links(ct_pool *pool, const ct_merges *merges, bool by_height, ct_link *links);

/* Finds disjoint pairs of reciprocal nearest neighbours among n clusters, also where distances tie.
 * Sets `partner`, to the cluster itself if it has none, and returns the number of pairs. */
ptrdiff_t ct_find_reciprocal_pairs(ct_pool *pool, ptrdiff_t n, const ptrdiff_t *nearest,
                                   const double *distance, ptrdiff_t *partner);
