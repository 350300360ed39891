/* A float32 screen for the nearest centre. A batch of rows fills the lanes, and the candidates are
 * broadcast. Both are first taken relative to an origin nearby, in float64, so the errors follow
 * the size of a cluster and not that of the data.
 *
 * A score is the cost, less the row's own cost from the origin where costs are squares. With y the
 * row and t the true cost, |y|^2 + score is within kappa (|y| + |centre|)^2 of t, and that is at
 * most kappa (8 |y|^2 + 2t). Sums of absolute differences keep within the same band. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/csr.h"
#include "kernels/dispatch.h"

enum { CT_WIDEST_BATCH = 32, CT_CANDIDATE_TILE = 6 };

typedef struct {
    ptrdiff_t d;
    bool absolute;
    double scale;         /* a power of two that keeps float32 squares in range */
    const double *origin; /* times the scale */
    float kappa, floor;   /* the relative error, and that of underflow */
} ct_screen;

typedef struct {
    float *block; /* d x width: the rows, column by column */
    float own[CT_WIDEST_BATCH];
    float upper[CT_WIDEST_BATCH];  /* bound on the distance to the best candidate */
    float lower[CT_WIDEST_BATCH];  /* and to any other centre */
    float beyond[CT_WIDEST_BATCH]; /* and to any centre that is not a candidate */
    float limit[CT_WIDEST_BATCH];  /* a candidate with a greater score is farther than `upper` */
    int32_t best[CT_WIDEST_BATCH];
    unsigned doubtful; /* a bit for each row whose best candidate is not proven */

    /* Rows of a later batch, which are fetched while this one is ranked. */
    const void *const *coming;
    ptrdiff_t n_coming, row_bytes;
} ct_batch;

typedef struct {
    int width; /* rows in a batch */

    /* Fills `block` and `own`; returns a bound on the rows' distance from the origin. */
    float (*gather)(const ct_screen *screen, const void *const *rows, ct_type type,
                    ct_batch *batch);

    /* Writes a candidate's d + 1 values. */
    void (*prepare)(const ct_screen *screen, const double *center, float *candidate);

    /* Fills the rest of the batch, and `count` x width scores. Centres that are not candidates are
     * at least `others` from the origin. */
    void (*rank)(const ct_screen *screen, const float *candidates, ptrdiff_t count, float others,
                 ct_batch *batch, float *scores);

    /* After `rank`: sets a lane's bit in the mark of each candidate that may be within that lane's
     * `reach`, and makes `lower` a bound on the distance to any centre that is not marked. */
    void (*mark)(const ct_screen *screen, const float *scores, ptrdiff_t count, const float *reach,
                 ct_batch *batch, unsigned *marks);

    /* One sparse row against `table`, which holds each column of all centres in `stride` values (a
     * multiple of half the width). A score is the cost less the centre's cost from zero, and less
     * the row's where costs are squares. Returns the row's. */
    double (*sparse_scores)(const ct_screen *screen, const ct_csr *rows, ptrdiff_t row,
                            const float *table, ptrdiff_t stride, float *scores);
} ct_nearest_kernels;

CT_DECLARE_KERNELS(ct_nearest_kernels, ct_nearest);
