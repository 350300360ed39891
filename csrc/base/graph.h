/* Undirected graphs with positive weights. */
#pragma once

#include <stdint.h>

#include "base/csr.h"
#include "base/thread_pool.h"

typedef int32_t ct_node; /* 32 bits, because graph algorithms are bound by memory */

/* Node i has the entries starts[i] .. starts[i + 1]. An edge has an entry at both of its ends, with
 * the same weight. No node lists itself, or another twice. */
typedef struct {
    ptrdiff_t n;
    ptrdiff_t *starts;
    ct_node *neighbors;
    double *weights;
} ct_graph;

/* The graph (A + A') / 2 without its loops, of a square matrix A of positive values. The weights
 * are in multiples of `unit`, and each node's neighbours are sorted. */
bool ct_graph_from_matrix(ct_pool *pool, ct_arena *arena, const ct_csr *matrix, double unit,
                          ct_graph *graph);

/* The transpose, in float64. Its columns are sorted even if those of `matrix` are not. */
bool ct_transpose(ct_pool *pool, ct_arena *arena, const ct_csr *matrix, ct_csr *transposed);

/* Numbers the connected components by their first nodes, and returns their count. */
ptrdiff_t ct_components(ct_pool *pool, const ct_graph *graph, ptrdiff_t *labels);

/* Handles the rows first .. end. `block` counts the blocks in order. */
typedef void (*ct_block_task)(void *context, ptrdiff_t block, ptrdiff_t first, ptrdiff_t end,
                              int worker);

/* Runs a task on blocks of n rows, such as a graph's nodes, whose entries begin at `starts`. Blocks
 * have about equal numbers of entries, so that hubs do not unbalance them. */
bool ct_for_each_block(ct_pool *pool, const ptrdiff_t *starts, ptrdiff_t n, ct_block_task task,
                       void *context);

/* A prefix sum: turns the lengths at starts[1 .. n] into the starts, and returns the total. */
static inline ptrdiff_t ct_lengths_to_starts(ptrdiff_t *starts, ptrdiff_t n) {
    starts[0] = 0;
    for (ptrdiff_t i = 0; i < n; i++)
        starts[i + 1] += starts[i];
    return starts[n];
}
