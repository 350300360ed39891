/* Clusters as centres, sizes and variances, for linkages that need no matrix: Ward, centroid,
 * median, and average linkage of squared distances. The mean squared distance between two clusters'
 * rows is the squared distance between their centres plus both variances.
 *
 * Every cost that decides a merge comes from the exact centres of centroids.h. The search for a
 * cluster's nearest runs over rounded copies, in a kd-tree (center_search.c) or in the 8-bit screen
 * (center_screen.c), and takes the exact cost wherever rounding could change its answer. A
 * cluster's number is its position there. A merge moves one centre and leaves another position
 * empty, until the clusters are renumbered. */
#pragma once

#include "algorithms/hierarchy/centroids.h"
#include "algorithms/hierarchy/distinct.h"
#include "algorithms/hierarchy/linkage.h"
#include "spaces/kd_tree.h"

typedef struct {
    ptrdiff_t row;
    double size;
    double variance;   /* for average linkage; else 0 */
    double merge_cost; /* the cost of the merge that made it; 0 for a single row */
    ptrdiff_t birth;   /* the number of merges up to that one; 0 for a single row */
} ct_cluster;

typedef struct ct_center_screen ct_center_screen;

typedef struct {
    ct_linkage_method method;
    ct_centroids centroids;
    bool wide;                /* many columns, in which the tree prunes little */
    ct_type type;             /* of the rounded copies */
    double *origin;           /* of the rounded copies */
    ct_center_screen *screen; /* if not NULL, there is no tree and no `rounded` */

    ct_arena arena; /* holds what follows, from one rebuild to the next */
    ct_kd_tree tree;
    ptrdiff_t n, n_live;
    ct_cluster *clusters;
    void *rounded;
    double *inverse_weight;     /* 1 / (2 size) for Ward, else 1 / 2; NaN for an empty position */
    double *max_inverse_weight; /* by node; an upper bound */
    ptrdiff_t *nearest;         /* at the last search; the cluster itself if there is none */
    double *cost;               /* of the merge with it */
} ct_centers;

/* The caller frees `centers->arena`, as well as `arena`. This and the next return ct_ok. */
bool ct_centers_init(ct_pool *pool, ct_arena *arena, const ct_points *points,
                     const uint8_t *is_zero, const ct_distinct *distinct, ct_linkage_method method,
                     ct_centers *centers);

/* Renumbers the clusters so that no position is empty, and builds the kd-tree again. */
bool ct_centers_rebuild(ct_pool *pool, ct_centers *centers);

static inline bool ct_is_live(const ct_centers *centers, ptrdiff_t cluster) {
    return !isnan(centers->inverse_weight[cluster]);
}

/* The cost of a merge, given the squared distance between the centres. For average linkage it is
 * the height, and for the others the height's square. */
static inline double ct_cost_of_square(const ct_centers *centers, ptrdiff_t a, ptrdiff_t b,
                                       double square) {
    if (centers->method == CT_AVERAGE)
        return square + (centers->clusters[a].variance + centers->clusters[b].variance);
    return square / (centers->inverse_weight[a] + centers->inverse_weight[b]);
}

/* The d coordinates of a centre, less the origin and in the units of `centroids`. */
void ct_write_center(const ct_centers *centers, ptrdiff_t cluster, void *out, ct_type type);

double ct_merge_cost(const ct_centers *centers, ptrdiff_t a, ptrdiff_t b);

/* Merges `a` with `b` at cost[a]. Returns the union's number, which is a or b. */
ptrdiff_t ct_centers_merge(ct_pool *pool, ct_centers *centers, ptrdiff_t a, ptrdiff_t b,
                           ct_merges *merges);

/* Memory for the searches of each worker. */
typedef struct ct_center_search ct_center_search;
ct_center_search *ct_center_searches_new(ct_pool *pool, ct_arena *arena, const ct_centers *centers);

/* Sets `nearest` and `cost` of the listed clusters. It is fastest if clusters that are close in
 * the list are close in space. */
bool ct_find_nearest(ct_pool *pool, ct_centers *centers, ct_center_search *searches,
                     const ptrdiff_t *clusters, ptrdiff_t count);

enum { CT_NARROW_LEAF = 32, CT_WIDE_LEAF = 64 };

/* NULL where a trial shows that the screen would leave too many pairs, or after a failure. */
ct_center_screen *ct_center_screen_new(ct_pool *pool, ct_arena *arena, ct_centers *centers,
                                       ct_rows rows);

/* Notes that the cluster at this position has changed. */
void ct_center_screen_invalidate(ct_center_screen *screen, ptrdiff_t cluster);

/* What ct_find_nearest does where there is a screen. */
bool ct_center_screen_search(ct_center_screen *screen, ct_rows clusters);
