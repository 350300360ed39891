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
    ct_merge *items; /* room for one fewer than there are rows */
    ptrdiff_t count;
} ct_merges;

static inline void ct_add_merge(ct_merges *merges, ptrdiff_t a, ptrdiff_t b, double height) {
    merges->items[merges->count++] = (ct_merge){a, b, height};
}

/* Takes the merges in their order, or `by_height`, where equal heights keep their order. */
void ct_write_links(ct_pool *pool, const ct_merges *merges, bool by_height, ct_link *links);

/* Pairs off mutual nearest neighbours among n clusters, also where nearness ties. Sets `partner`,
 * to the cluster itself if it has none, and gives the number of pairs. */
ptrdiff_t ct_pair_off(ct_pool *pool, ptrdiff_t n, const ptrdiff_t *nearest, const double *distance,
                      ptrdiff_t *partner);
