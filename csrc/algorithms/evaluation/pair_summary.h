/* Statistics of the pairs' distances by cluster, for the internal validity indices. A pair counts
 * as the product of its rows' weights. */
#pragma once

#include "algorithms/evaluation/grouping.h"
#include "base/thread_pool.h"
#include "kernels/tally.h"
#include "spaces/space.h"

/* Each pair is added once, under either of its two clusters. */
typedef struct {
    ptrdiff_t k;
    double typical;          /* input: CT_PAIR_DEVIATIONS are taken from this distance */
    double *within, *across; /* k x CT_PAIR_STATISTICS */
    double *sums, *least;    /* k x k. In the end, over ordered pairs; `least` is 0 within */
} ct_pair_summary;

/* Resets the statistics of `width` columns. */
void ct_clear_statistics(double *statistics, ptrdiff_t width);

bool ct_clear_summary(ct_pool *pool, const ct_pair_summary *summary);
void ct_symmetrize_summary(ct_pool *pool, const ct_pair_summary *summary);

/* Rows whose `statistics` against the members of one cluster are known. Label -1 is skipped. */
typedef struct {
    const double *statistics, *weights;
    const ptrdiff_t *labels;
    ptrdiff_t count, stride;
} ct_column_statistics;

/* Tasks may add to different clusters at once. */
void ct_add_to_summary(const ct_pair_summary *summary, ptrdiff_t cluster,
                       ct_column_statistics columns);

/* The whole summary, from the upper triangle of a precomputed matrix, read along its rows. */
void ct_summarize_matrix(ct_pool *pool, const ct_space *space, ct_grouping grouping,
                         const ct_pair_summary *summary);
