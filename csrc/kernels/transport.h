/* The inner loops of an assignment under size limits. Every `width` is a multiple of
 * CT_TRANSPORT_LANES, and an infinite price bars a cluster. */
#pragma once

#include <stdint.h>

#include "kernels/dispatch.h"

enum { CT_TRANSPORT_LANES = 8 };

/* Rows of one cluster, each with `width` costs. The transfer of row r to cluster j costs
 * weights[r] * (costs[r][j] - costs[r][own]). */
typedef struct {
    const double *costs, *weights;
    ptrdiff_t count, width, own;
} ct_cost_block;

typedef struct {
    /* A row's slack is its cheapest transfer, with the change of price. Lowers least[j] to the
     * transfers of those rows whose slack is at least `min_slack`. */
    void (*lower_edges)(const ct_cost_block *block, const double *prices, double min_slack,
                        double *slacks, double *least);

    /* Dijkstra's step from a node at `distance`, whose edges have the lengths
     * edges[j] + prices[j] - price, or 0 if rounding makes that negative. Returns the node with the
     * least of the `distances`, the first on a tie. */
    ptrdiff_t (*relax)(ptrdiff_t node, double distance, double price, const double *edges,
                       const double *prices, ptrdiff_t width, double *distances, int64_t *parents);
} ct_transport_kernels;

CT_DECLARE_KERNELS(ct_transport_kernels, ct_transport_steps);
