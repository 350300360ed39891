/* What an eigen-solver needs of a graph's normalised Laplacian, N = S^-1/2 (D - W) S^-1/2. W holds
 * the weights, D their sums at each node, and S the strengths, which also count loops. */
#pragma once

#include "base/graph.h"

typedef struct ct_laplacian ct_laplacian;

/* The Laplacian numbers the nodes breadth first, which puts neighbours close together in memory.
 * Each array has an element for each node, in that order. */
typedef struct {
    ptrdiff_t *nodes;  /* the graph's own numbers */
    double *strengths; /* 1 for a node without edges */
} ct_node_order;

/* `loops` is NULL, or has the weight of each node's self-loop. Returns NULL after a failure. */
ct_laplacian *ct_laplacian_new(ct_pool *pool, ct_arena *arena, const ct_graph *graph,
                               const double *loops, ct_node_order order);

/* out = N x, where both have a row for each node and `width` columns. */
void ct_laplacian_product(ct_pool *pool, ct_laplacian *laplacian, const double *x, ptrdiff_t width,
                          double *out);

/* out = M x, where M is symmetric, positive definite, and roughly the inverse of N + shift I. With
 * it, a solver needs about as many iterations on a long, thin graph as on a compact one. */
void ct_laplacian_precondition(ct_pool *pool, ct_laplacian *laplacian, double shift,
                               const double *x, ptrdiff_t width, double *out);
