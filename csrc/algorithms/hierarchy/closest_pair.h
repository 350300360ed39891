/* Merging the closest pair with a proved bound: O(m² log m) time and O(m) memory for m clusters,
 * whatever their distances. It is several times slower than a heap on ordinary input. */
#pragma once

#include "base/thread_pool.h"

typedef struct {
    /* Finite, and the same from either side. */
    double (*distance)(void *context, ptrdiff_t a, ptrdiff_t b);
    /* Returns the number of the union. */
    ptrdiff_t (*merge)(void *context, ptrdiff_t a, ptrdiff_t b, double distance);
    void *context;
} ct_merge_rule;

/* Merges the m listed clusters down to one, on the calling thread. It overwrites the list. */
void ct_merge_closest_pairs(ct_pool *pool, ptrdiff_t *clusters, ptrdiff_t m, ct_merge_rule rule);
