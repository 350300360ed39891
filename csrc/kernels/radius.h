/* Which rows of a batch are within a limit of a box, or of the rows of a leaf.
 *
 * Batches and leaves hold up to CT_LEAF rows, so a set of them is a mask. Panels are packed by the
 * tiles, with room for CT_LEAF rows. The norm is CT_SQEUCLIDEAN, CT_MANHATTAN or CT_CHEBYSHEV, and
 * a pair's sum has the bits that the tiles give it. Up to CT_TILE_RUN columns, the sum for a row in
 * a box lies between the sums for the box and for its farthest corner. */
#pragma once

#include "base/mask.h"
#include "kernels/tiles.h"

enum { CT_LEAF = 32 };

/* All values are of the kernel's float type. */
typedef struct {
    ct_metric norm;
    ptrdiff_t d;
    void *rows;        /* row by row */
    const void *panel; /* the same rows, packed */
    void *limits;      /* one a row */
    void *sums;        /* CT_LEAF a row, as `near_rows` left them */
} ct_radius_batch;

typedef struct {
    /* Fills the first `count` rows from the panel. */
    void (*unpack)(const ct_radius_batch *batch, ptrdiff_t count);

    /* Those of `rows` that are within their limits of a box: d lows, then d highs. */
    ct_mask (*near_box)(const ct_radius_batch *batch, ct_mask rows, const double *box);

    /* The same, for its farthest corner. */
    ct_mask (*near_whole_box)(const ct_radius_batch *batch, ct_mask rows, const double *box);

    /* Sets hits[i], for each of `rows`, to the leaf's `columns` within its limit. Gives the rows
     * that have any. */
    ct_mask (*near_rows)(const ct_radius_batch *batch, ct_mask rows, const void *leaf,
                         ct_mask columns, ct_mask *hits);

    /* The columns whose sum with the row is at most `limit`. */
    ct_mask (*at_most)(const ct_radius_batch *batch, int row, double limit);

    /* Which of CT_LEAF values are at most their own limits. */
    ct_mask (*each_at_most)(const void *values, const void *limits);

    /* After a leaf of `count` rows has been compared with itself: each row's sum of this rank,
     * counted from 0. */
    void (*select_sums)(const ct_radius_batch *batch, ptrdiff_t count, ptrdiff_t rank, double *out);
} ct_radius_kernels;

CT_DECLARE_KERNELS(ct_radius_kernels, ct_radius);
