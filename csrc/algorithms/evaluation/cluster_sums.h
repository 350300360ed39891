/* Sums of distances from some rows to clusters of others, of the same space or of another. */
#pragma once

#include "base/team.h"
#include "spaces/space.h"

/* Rows that each belong to one cluster of each of several clusterings, whose clusters are
 * numbered together. Neighbours in `rows` that share all their clusters are added up once. */
typedef struct {
    const ct_space *space;
    const ptrdiff_t *rows;
    const ptrdiff_t *labels; /* n x n_clusterings; -1 is in no cluster */
    ptrdiff_t n, n_clusterings;
} ct_members;

/* sums[j * n + i] += the distances from rows[i] to the members of cluster j. */
void ct_cluster_sums(ct_team *team, const ct_space *space, const ptrdiff_t *rows, ptrdiff_t n,
                     const ct_members *members, double *sums);
