/* Functions of a valid linkage matrix of n leaves. Nodes 0..n are the leaves, and link i makes
 * node n + i. */
#pragma once

#include <stdint.h>

#include "base/thread_pool.h"
#include "spaces/space.h"

/* A row of SciPy's matrix. */
typedef struct {
    double left, right, height, size;
} ct_link;

static inline ptrdiff_t ct_node_size(const ct_link *links, ptrdiff_t n, ptrdiff_t node) {
    return node < n ? 1 : (ptrdiff_t)links[node - n].size;
}

typedef enum {
    CT_VALID_LINK,
    CT_NO_SUCH_NODE,
    CT_JOINED_TWICE,
    CT_BAD_HEIGHT,
    CT_BAD_SIZE
} ct_link_fault;

/* Validates any matrix. Returns its first fault, and sets `link` to that row. */
ct_link_fault ct_tree_check(ct_pool *pool, const ct_link *links, ptrdiff_t n, ptrdiff_t *link);

/* For each of the 2n - 1 nodes, the position of its first leaf in the dendrogram. Returns ct_ok. */
bool ct_tree_starts(ct_pool *pool, const ct_link *links, ptrdiff_t n, ptrdiff_t *starts);

/* Cuts the tree. Of the first `n_links` links it keeps those that are no higher than `height`, and
 * have no higher link below them. Clusters are numbered by first appearance. */
void ct_tree_cut(ct_pool *pool, const ct_link *links, ptrdiff_t n, ptrdiff_t n_links, double height,
                 ptrdiff_t *labels);

/* Swaps the two sides of some links, so that the sum of the distances between successive leaves is
 * the least possible. It takes O(n³) time and 8n² bytes. */
void ct_order_leaves(ct_pool *pool, const ct_space *space, ct_link *links);

/* For each pair of leaves, in condensed order, the height of the link that joins them. */
void ct_cophenetic(ct_pool *pool, const ct_link *links, ptrdiff_t n, double *out);

/* Pearson's correlation of those heights with the distances; NaN if either is constant. */
double ct_cophenetic_correlation(ct_pool *pool, const ct_link *links, const ct_space *space);
