/* Clusters as centres and sizes, for Ward, centroid and median linkage without a matrix.
 *
 * Every cost that decides a merge comes from the exact centres of means.h. The search for a
 * cluster's nearest runs over a kd-tree of rounded copies, and takes the exact cost wherever
 * rounding could change its answer. A cluster's number is its position in that tree. A merge moves
 * one centre and leaves another position empty, until the tree is rebuilt. */
#pragma once

#include "algorithms/hierarchy/distinct.h"
#include "algorithms/hierarchy/linkage.h"
#include "algorithms/hierarchy/means.h"
#include "spaces/kd_tree.h"

typedef struct {
    ptrdiff_t row;
    double size;
    double made_at;  /* the cost of its merge; 0 while its centre is its row */
    ptrdiff_t birth; /* the number of merges up to its own; 0 likewise */
    ptrdiff_t n_repairs;
} ct_cluster;

typedef struct {
    ct_method method;
    ct_means means;
    bool wide;      /* many columns, in which the tree prunes little */
    ct_type type;   /* of the rounded copies */
    double *origin; /* of the rounded copies */

    ct_arena arena; /* holds what follows, from one rebuild to the next */
    ct_kd_tree tree;
    ptrdiff_t n, n_live;
    ct_cluster *clusters;
    void *rounded;
    /* The cost of a merge, the square of its height, is the squared distance over the sum of the
     * two clusters' inverse weights: 1 / (2 size) for Ward, else 1 / 2. An empty position has NaN.
     */
    double *inverse_weight;
    double *most_inverse_weight; /* by node; an upper bound */
    ptrdiff_t *nearest;          /* at the last search; the cluster itself if there is none */
    double *cost;                /* of the merge with it */
} ct_centers;

/* Each returns whether all is well. `centers->arena` is the caller's to free, beside `arena`. */
bool ct_centers_init(ct_pool *pool, ct_arena *arena, const ct_points *points,
                     const ct_distinct *distinct, ct_method method, ct_centers *centers);

/* Renumbers the clusters. */
bool ct_centers_rebuild(ct_pool *pool, ct_centers *centers);

static inline bool ct_is_live(const ct_centers *centers, ptrdiff_t cluster) {
    return !isnan(centers->inverse_weight[cluster]);
}

double ct_merge_cost(const ct_centers *centers, ptrdiff_t a, ptrdiff_t b);

/* Merges `a` with `b` at its cost, and gives the union, which is one of the two. */
ptrdiff_t ct_centers_merge(ct_pool *pool, ct_centers *centers, ptrdiff_t a, ptrdiff_t b,
                           ct_merges *merges);

/* Memory for the searches of each worker. */
typedef struct ct_center_search ct_center_search;
ct_center_search *ct_center_searches_new(ct_pool *pool, ct_arena *arena, const ct_centers *centers);

/* Sets `nearest` and `cost` of the listed clusters. It is fastest if clusters that are close in
 * the list are close in space. A cluster that has searched more than CT_MOST_REPAIRS times ignores
 * the clusters that are younger than itself, and so may find none. */
bool ct_find_nearest(ct_pool *pool, ct_centers *centers, ct_center_search *searches,
                     const ptrdiff_t *clusters, ptrdiff_t count);

enum { CT_NARROW_LEAF = 32, CT_WIDE_LEAF = 64, CT_MOST_REPAIRS = 6 };
