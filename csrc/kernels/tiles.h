/* Distances between dense rows, by direct differences.
 *
 * Each lane holds a different pair. A pair's terms are added in column order, CT_TILE_RUN at a
 * time, and the runs' totals are added in order; so its distance has the same bits wherever it
 * falls in a tile, and from either side. */
#pragma once

#include "base/arith.h"
#include "kernels/dispatch.h"

enum {
    CT_TILE_RUN = 256,   /* short sums keep float32 accurate on wide rows */
    CT_PANEL_STRIP = 16, /* a packed panel has room for a multiple of this many rows */
};

static inline ptrdiff_t ct_packed_bytes(const ct_points *points, ptrdiff_t count) {
    return ct_round_up(count, CT_PANEL_STRIP) * points->d * ct_type_size(points->type);
}

typedef enum {
    CT_EUCLIDEAN,
    CT_SQEUCLIDEAN,
    CT_MANHATTAN,
    CT_CHEBYSHEV,
    CT_HAMMING,
    CT_COSINE, /* of unit rows: half the squared distance */
} ct_metric;

typedef struct {
    void (*pack)(const ct_points *points, ct_rows rows, void *panel);

    /* out[i * stride + j] = the distance from the i-th of `rows` to row j < count of the panel. */
    void (*distances)(ct_metric metric, const ct_points *points, ct_rows rows, const void *panel,
                      ptrdiff_t count, double *out, ptrdiff_t stride);
} ct_tile_kernels;

CT_DECLARE_KERNELS(ct_tile_kernels, ct_tiles);
