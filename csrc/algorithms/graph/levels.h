/* Successively coarser versions of a graph, and the three steps of the Leiden algorithm that make
 * them. Spectral clustering's multigrid is built with the last two. */
#pragma once

#include "base/arith.h"
#include "base/graph.h"
#include "base/random.h"

/* The input, or a graph whose nodes stand for connected sets of the input's nodes. */
typedef struct {
    ct_graph graph;
    double *strengths; /* the sum of the weights at a node, with those of the edges inside it */
} ct_level;

/* One worker's sums of edge weights by label. All are zero between uses. */
typedef struct {
    double *weights;
    ct_node *labels; /* at the other ends of one node's edges */
} ct_edge_sums;

typedef struct {
    ct_pool *pool;
    ct_random random;
    /* Two sets of nodes gain by joining if the weight between them exceeds this times the product
     * of their strengths. It is the resolution over the strength of the whole graph. */
    double penalty;
    double tolerance;        /* a gain below this times a node's strength could be rounding */
    ct_edge_sums *edge_sums; /* by worker */
    ct_graph spare;          /* scratch, with as many entries as the input */
} ct_coarsener;

/* Prepares to coarsen a graph, and makes it the first level. `loops` is NULL, or has the weight of
 * each node's edge to itself. */
bool ct_first_level(ct_pool *pool, ct_arena *arena, const ct_graph *graph, const double *loops,
                    uint64_t seed, ct_coarsener *coarsener, ct_level *level);

/* Writes ct_weighted_degree of each node to `sums`. */
bool ct_sum_weights(ct_pool *pool, const ct_graph *graph, const ct_node *labels, double *sums);

/* Numbers n labels, which lie below n, in the order of their first nodes. Returns their count, or 0
 * after a failure. */
ptrdiff_t ct_renumber(ct_pool *pool, ct_node *labels, ptrdiff_t n);

/* Lists the labels at the other ends of a node's edges, and returns their number. This has a loop
 * of its own so that its cache misses overlap. */
CT_INLINE ptrdiff_t ct_gather_labels(ct_node *restrict ends, const ct_graph *graph, ct_node node,
                                     const ct_node *labels) {
    const ct_node *neighbors = graph->neighbors + graph->starts[node];
    ptrdiff_t degree = graph->starts[node + 1] - graph->starts[node];
    for (ptrdiff_t i = 0; i < degree; i++)
        ends[i] = labels[neighbors[i]];
    return degree;
}

/* Adds each of a node's edges to the sum for its listed label. */
CT_INLINE void ct_add_edge_weights(ct_edge_sums edge_sums, const ct_graph *graph, ct_node node) {
    const double *weights = graph->weights + graph->starts[node];
    for (ptrdiff_t i = 0; i < graph->starts[node + 1] - graph->starts[node]; i++)
        edge_sums.weights[edge_sums.labels[i]] += weights[i];
}

/* Reads a sum and clears it. */
CT_INLINE double ct_take_sum(ct_edge_sums edge_sums, ct_node label) {
    double sum = edge_sums.weights[label];
    edge_sums.weights[label] = 0;
    return sum;
}

/* The weight of a node's edges to the nodes with its own label, or without labels to all. */
CT_INLINE double ct_weighted_degree(const ct_graph *graph, ct_node node, const ct_node *labels) {
    double sum = 0;
    for (ptrdiff_t p = graph->starts[node]; p < graph->starts[node + 1]; p++)
        sum += graph->weights[p] * (!labels || labels[graph->neighbors[p]] == labels[node]);
    return sum;
}

/* For step i of a loop over `count` listed nodes: these prefetch what later steps will read. */
CT_INLINE void ct_prefetch_neighbors(const ct_graph *graph, const ct_node *nodes, ptrdiff_t i,
                                     ptrdiff_t count) {
    if (i + 8 < count) {
        __builtin_prefetch(&graph->starts[nodes[i + 8]]);
        ct_prefetch((const char *)(graph->neighbors + graph->starts[nodes[i + 4]]), 96);
    }
}

CT_INLINE void ct_prefetch_edges(const ct_graph *graph, const ct_node *nodes, ptrdiff_t i,
                                 ptrdiff_t count) {
    ct_prefetch_neighbors(graph, nodes, i, count);
    if (i + 8 < count)
        ct_prefetch((const char *)(graph->weights + graph->starts[nodes[i + 4]]), 192);
}

static inline void ct_shuffle_nodes(ct_random *random, ct_node *nodes, ptrdiff_t count) {
    for (ptrdiff_t i = count - 1; i > 0; i--) {
        ptrdiff_t other = (ptrdiff_t)(ct_random_unit(random) * (double)(i + 1));
        ct_node node = nodes[i];
        nodes[i] = nodes[other];
        nodes[other] = node;
    }
}

/* The nodes with each label, in ascending order. */
typedef struct {
    ptrdiff_t n;
    ptrdiff_t *starts;       /* among the members */
    ptrdiff_t *entry_starts; /* as if the members' edges were laid out in this order */
    ct_node *members;
} ct_node_groups;

bool ct_group_nodes(ct_pool *pool, ct_arena *arena, const ct_graph *graph, const ct_node *labels,
                    ptrdiff_t n_labels, ct_node_groups *groups);

/* Groups the nodes so that no two of a group are adjacent. */
bool ct_color_nodes(ct_coarsener *coarsener, ct_arena *arena, const ct_graph *graph,
                    ct_node_groups *colors);

/* Moves single nodes between communities, whose labels lie below n, while modularity rises. */
bool ct_move_nodes(ct_coarsener *coarsener, const ct_level *level, const ct_node_groups *colors,
                   ct_node *communities);

/* Splits each community into well-connected parts, which are numbered by their first nodes. Returns
 * their count, or 0 after a failure. */
ptrdiff_t ct_refine_communities(ct_coarsener *coarsener, const ct_level *level,
                                const ct_node *communities, ptrdiff_t n_communities,
                                ct_node *parts);

/* The level that has a node for each part. Its neighbours are in no particular order. */
bool ct_aggregate(ct_coarsener *coarsener, ct_arena *arena, const ct_level *level,
                  const ct_node *parts, ptrdiff_t n_parts, ct_level *coarse);
