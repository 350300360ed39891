/* k-medoids in any space, in linear memory. */
#pragma once

#include <stdint.h>

#include "base/thread_pool.h"
#include "spaces/space.h"

typedef enum {
    CT_MEDOIDS_GIVEN,
    CT_MEDOIDS_BUILD,
    CT_MEDOIDS_PLUS_PLUS,
    CT_MEDOIDS_RANDOM,
} ct_medoid_start;

typedef struct {
    ct_rows members;         /* the rows to cluster, ascending */
    const uint8_t *eligible; /* by row of the space: may be a medoid; NULL if all may */
    const double *weights;   /* one a member, above 0 and at most 1; or NULL */
    ptrdiff_t k;             /* below 2^31 */
    ct_medoid_start start;
    bool eager;  /* FasterPAM; else PAM */
    bool refine; /* on a small table, go on with random swaps and restarts */
    ptrdiff_t max_passes;
    uint64_t seed;
} ct_medoid_options;

typedef struct {
    ptrdiff_t n_distinct; /* k, or the number of distinct eligible rows if that is less */
    ptrdiff_t n_passes, n_swaps;
    bool converged;
} ct_medoid_outcome;

/* `medoids` holds k rows of the space: the start, if it is given, and then the answer. */
ct_medoid_outcome ct_kmedoids(ct_pool *pool, const ct_space *space,
                              const ct_medoid_options *options, ptrdiff_t *medoids);

/* For each row of `space`, the nearest of `medoids` (the first among ties) and its distance. */
void ct_assign_to_medoids(ct_pool *pool, const ct_space *space, const ct_space *medoid_space,
                          ct_rows medoids, ptrdiff_t *labels, double *distances);
