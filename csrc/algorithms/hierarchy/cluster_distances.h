/* A linkage's distance between clusters by its definition, over all their rows, without a matrix.
 * A cluster is identified by one of its rows. */
#pragma once

#include "algorithms/hierarchy/centroids.h"
#include "algorithms/hierarchy/linkage.h"
#include "base/thread_pool.h"
#include "spaces/space.h"

typedef struct {
    ct_pool *pool;
    const ct_space *space;
    ct_linkage_method method;
    double *size;
    bool has_centroids; /* then a distance costs O(d), and `members` is NULL */
    ct_centroids centroids;
    struct ct_cluster_members *members;
} ct_clusters;

/* Starts with each row as a cluster, for any method but CT_CUSTOM. `points` are the rows of a dense
 * Euclidean space, or NULL. Returns ct_ok; call ct_clusters_free either way, before
 * `arena` is freed. */
bool ct_clusters_init(ct_pool *pool, ct_arena *arena, const ct_space *space,
                      const ct_points *points, ct_linkage_method method, ct_clusters *clusters);

void ct_clusters_free(ct_clusters *clusters);

/* From one cluster to each of `count` others. Without centroids, it measures every pair of rows. */
void ct_cluster_distances(ct_clusters *clusters, ptrdiff_t from, const ptrdiff_t *others,
                          ptrdiff_t count, double *out);

/* Merges `gone` into `kept`, from which it is at a distance of `height`. */
void ct_clusters_merge(ct_clusters *clusters, ptrdiff_t kept, ptrdiff_t gone, double height);
