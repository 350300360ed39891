/* The terms of the silhouette (Rousseeuw, 1987). Sums and means are weighted by the other rows. */
#pragma once

#include "base/thread_pool.h"

/* One entry a row. Start with `other` infinite and `total` 0, and record the clusters in order. */
typedef struct {
    double *own;          /* the sum of distances to the row's own cluster, for a(i) */
    double *other;        /* b(i): the least mean distance to another cluster */
    ptrdiff_t *neighbors; /* that cluster */
    double *total;        /* the sum of distances to all the clusters */
} ct_silhouette_terms;

static inline void ct_record_cluster_sum(const ct_silhouette_terms *terms, ptrdiff_t row,
                                         ptrdiff_t label, ptrdiff_t cluster, double mass,
                                         double sum) {
    double mean = sum / mass;
    terms->total[row] += sum;
    if (cluster == label) {
        terms->own[row] = sum;
    } else if (mean < terms->other[row]) {
        terms->other[row] = mean;
        terms->neighbors[row] = cluster;
    }
}

/* From the k x n sums of distances between whole clusters and rows. */
void ct_terms_from_sums(ct_pool *pool, const double *sums, const double *masses, ptrdiff_t k,
                        const ptrdiff_t *labels, ptrdiff_t n, ct_silhouette_terms out);
