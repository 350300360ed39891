/* Sums and minima of the distances from some rows to others, of the same space or of another. */
#pragma once

#include "base/thread_pool.h"
#include "spaces/space.h"

/* Rows that each belong to one cluster of each of several clusterings, whose clusters are
 * numbered together. Consecutive rows that share all their clusters are added up once. */
typedef struct {
    const ct_space *space;
    const ptrdiff_t *rows;
    const ptrdiff_t *labels; /* n x n_clusterings; -1 is in no cluster */
    ptrdiff_t n, n_clusterings;
    const double *weights; /* by row of the space; NULL stands for ones */
} ct_members;

/* sums[j * n + i] += the distances from rows[i] to the members of cluster j, by their weights. */
void ct_cluster_sums(ct_pool *pool, const ct_space *space, const ptrdiff_t *rows, ptrdiff_t n,
                     const ct_members *members, double *sums);
