/* Merging over a matrix of the clusters' proximities, which is changed in place. */
#pragma once

#include "algorithms/hierarchy/linkage.h"
#include "algorithms/hierarchy/merges.h"
#include "kernels/minima.h"
#include "spaces/space.h"

/* The upper triangle. Clusters stand in the order of their first rows, and a union takes the place
 * of its earlier part. */
typedef struct {
    ptrdiff_t n;
    double *values;
    ptrdiff_t *start; /* the proximity of i < j is values[start[i] + j] */
    ptrdiff_t *first_row;
    double *size;
    double *height; /* at which the cluster was made */
    const ct_minima_kernels *minima;
} ct_proximities;

/* Each entry of a column misses the cache and the TLB. Prefetching this many rows ahead keeps
 * enough of them in flight to reach the memory's bandwidth. */
enum { CT_ROWS_AHEAD = 96 };

static inline double *ct_proximity(const ct_proximities *matrix, ptrdiff_t i, ptrdiff_t j) {
    return matrix->values + (matrix->start[i] + j);
}

/* Allocates for n clusters of one row each. Returns ct_ok. */
bool ct_proximities_new(ct_pool *pool, ct_arena *arena, ptrdiff_t n, ct_proximities *matrix);

/* The same, filled with the distances of a space's rows. */
bool ct_proximities_init(ct_pool *pool, ct_arena *arena, const ct_space *space,
                         ct_proximities *matrix);

/* Records the merge of a < b. In a reducible linkage, a height that rounding has put below a part's
 * is raised to that. */
void ct_record_merge(ct_proximities *matrix, ct_linkage_method method, ptrdiff_t a, ptrdiff_t b,
                     double height, ct_merges *merges);

/* For a reducible linkage: merges all reciprocal nearest neighbours at once, while there are many.
 * The matrix is left with the clusters that remain. */
void ct_merge_in_rounds(ct_pool *pool, ct_proximities *matrix, ct_linkage_method method,
                        ct_merges *merges);

/* For any linkage: merges the nearest two, down to one cluster. O(n² log n). */
void ct_merge_by_heap(ct_pool *pool, ct_proximities *matrix, const ct_linkage *linkage,
                      ct_merges *merges);
