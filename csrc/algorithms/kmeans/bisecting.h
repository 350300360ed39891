/* Bisecting k-means (Steinbach, Karypis and Kumar, 2000). */
#pragma once

#include "algorithms/kmeans/lloyd.h"
#include "base/random.h"

/* Split s divides cluster parents[s] <= s, which cost costs[s], into itself and cluster s + 1, by
 * the nearer of its two centres in `halves`. */
typedef struct {
    ptrdiff_t count, *parents;
    double *halves, *costs;
} ct_splits;

typedef struct {
    ptrdiff_t n_trials, max_iter; /* of 2-means, for each split */
    /* The cluster for which this is greatest is split next; without it, the costliest. */
    double (*priority)(void *context, double cost, double weight);
    void *context;
} ct_bisecting_options;

/* Fills `splits` with as many as it has room for, or fewer if the rows cannot be told apart. The
 * model, which had no centres, ends measured with the leaves as its clusters. The outcome is that
 * of the longest run of 2-means. */
ct_outcome ct_bisect(ct_model *model, ct_bisecting_options options, ct_random *random,
                     ct_splits *splits);

/* Labels the rows by descending the tree of splits. The sample must not be a selection of rows. */
void ct_label_by_splits(ct_pool *pool, const ct_sample *sample, const ct_splits *splits,
                        ptrdiff_t *labels);
