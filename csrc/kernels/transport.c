#include "kernels/transport.h"

#define NARROW_VECTORS
#include "kernels/simd.h"

enum { VECTORS = CT_TRANSPORT_LANES / LANES };

CT_INLINE double least_lane(const vec v[VECTORS]) {
    vec least = v[0];
    UNROLL for (int i = 1; i < VECTORS; i++)
        least = vmin(least, v[i]);
    return vleast(least);
}

static void lower_edges(const ct_cost_block *block, const double *prices, double min_slack,
                        double *slacks, double *least) {
    ptrdiff_t width = block->width, own = block->own;
    for (ptrdiff_t r = 0; r < block->count; r++) {
        const double *costs = block->costs + r * width;
        vec weight = vsplat(block->weights[r]), base = vsplat(costs[own]), cheapest[VECTORS];
        UNROLL for (int v = 0; v < VECTORS; v++)
            cheapest[v] = vsplat(INFINITY);
        ivec past_own = vlane_numbers() - own;
        for (ptrdiff_t j = 0; j < width; j += CT_TRANSPORT_LANES) UNROLL
            for (int v = 0; v < VECTORS; v++, past_own += LANES) {
                ptrdiff_t at = j + v * LANES;
                vec priced = weight * (vload(costs + at) - base) + vload(prices + at);
                cheapest[v] = vmin(cheapest[v], vselect(past_own == 0, vsplat(INFINITY), priced));
            }
        if ((slacks[r] = least_lane(cheapest) - prices[own]) >= min_slack)
            for (ptrdiff_t j = 0; j < width; j += LANES)
                vstore(least + j, vmin(vload(least + j), weight * (vload(costs + j) - base)));
    }
}

static ptrdiff_t relax(ptrdiff_t node, double distance, double price, const double *edges,
                       const double *prices, ptrdiff_t width, double *distances, int64_t *parents) {
    vec nearest[VECTORS], from = (vec)((ivec){0} + node);
    UNROLL for (int v = 0; v < VECTORS; v++)
        nearest[v] = vsplat(INFINITY);
    for (ptrdiff_t j = 0; j < width; j += CT_TRANSPORT_LANES) UNROLL
        for (int v = 0; v < VECTORS; v++) {
            ptrdiff_t at = j + v * LANES;
            vec length = vmax(vload(edges + at) + (vload(prices + at) - price), vsplat(0));
            vec known = vload(distances + at), offered = length + distance;
            real *parent = (real *)(parents + at);
            vstore(parent, vselect(offered < known, from, vload(parent)));
            known = vmin(known, offered);
            vstore(distances + at, known);
            nearest[v] = vmin(nearest[v], known);
        }
    vec least = vsplat(least_lane(nearest));
    for (ptrdiff_t j = 0;; j += LANES) {
        unsigned equal = vbits(vload(distances + j) == least);
        if (equal)
            return j + __builtin_ctz(equal);
    }
}

const ct_transport_kernels CT_VARIANT(ct_transport_steps) = {lower_edges, relax};
