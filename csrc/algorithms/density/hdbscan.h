/* HDBSCAN's steps after the spanning tree (Campello, Moulavi and Sander, 2013). Lambda is the
 * reciprocal of a distance, and increases from the root of the tree to its leaves. */
#pragma once

#include "algorithms/hierarchy/tree.h"

/* A cluster of the condensed tree. The root is the first, and a parent precedes its children. */
typedef struct {
    double parent; /* -1 for the root */
    double size;
    double birth, death; /* the lambdas at which it appears, and at which it splits or vanishes */
    double peak;         /* the greatest lambda of any of its rows, also in its descendants */
    double stability;    /* the sum over its rows of the lambda for which they stay in it */
} ct_condensed_cluster;

/* Follows the single-linkage tree of n rows down from its root. A part of fewer than `min_size` >=
 * 2 rows falls out of its cluster, and a cluster splits only into parts that are large enough.
 * Links of equal lambda are undone together, so the order of the rows changes nothing.
 *
 * Fills `clusters`, of which there are at most 1 + 2n / min_size, and returns their number. Unless
 * they are NULL, fills in the last cluster of each row, and the lambda at which it falls out. */
ptrdiff_t ct_condense_tree(ct_pool *pool, const ct_link *links, const double *lambdas, ptrdiff_t n,
                           ptrdiff_t min_size, ct_condensed_cluster *clusters,
                           ptrdiff_t *row_clusters, double *row_lambdas);

typedef struct {
    bool leaves; /* else by excess of mass */
    bool allows_root;
    double max_size;
    double max_birth; /* a cluster that appears at a greater lambda is replaced by an ancestor */
} ct_selection;

/* Sets selected[c] to the selected cluster that contains cluster c, or to -1. */
void ct_select_clusters(ct_pool *pool, const ct_condensed_cluster *clusters, ptrdiff_t count,
                        ct_selection rule, ptrdiff_t *selected);
