/* A float32 screen for the nearest centre. A batch of rows fills the lanes, and the candidates are
 * broadcast. Both are first taken relative to an origin nearby, in float64, so the errors follow
 * the size of a cluster and not that of the data.
 *
 * A point's *norm* is its cost from the origin. A *score* is the cost less the row's norm, or for
 * absolute differences the cost itself. With y the row and t the true cost, |y|^2 + score is within
 * kappa (|y| + |centre|)^2 of t, and that is at most kappa (8 |y|^2 + 2t). Sums of absolute
 * differences keep within the same bound.
 *
 * Float32 cannot hold every distance. A row beyond CT_SCORED_RANGE of the origin is left undecided.
 * A centre's coordinates are clipped further out, which only brings it nearer to the other rows. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/csr.h"
#include "kernels/dispatch.h"

#define CT_SCORED_RANGE 0x1p40f

enum { CT_WIDEST_BATCH = 32, CT_CANDIDATE_TILE = 6 };

typedef struct {
    ptrdiff_t d;
    bool absolute;
    double scale;         /* a power of two */
    const double *origin; /* times the scale */
    float kappa, floor;   /* the relative error, and that of underflow */
} ct_local_frame;

static inline ct_local_frame ct_frame(ptrdiff_t d, bool absolute, double scale,
                                      const double *origin) {
    float kappa = (1.25f * (float)d + 32) * 0x1p-24f;
    if (kappa > 0.05f) /* rows this long leave every decision to float64 */
        return (ct_local_frame){d, absolute, scale, origin, 0.05f, 0x1p110f};
    return (ct_local_frame){d, absolute, scale, origin, kappa, (float)(d + 1) * 0x1p-100f};
}

typedef struct {
    float *block; /* d x width: the rows, column by column */
    float norms[CT_WIDEST_BATCH];
    float upper[CT_WIDEST_BATCH];  /* bound on the distance to the best candidate */
    float lower[CT_WIDEST_BATCH];  /* bound on the distance to any other centre */
    float beyond[CT_WIDEST_BATCH]; /* the same, among centres that are not candidates */
    float limit[CT_WIDEST_BATCH];  /* a candidate with a greater score is farther than `upper` */
    int32_t best[CT_WIDEST_BATCH];
    unsigned undecided; /* a bit for each row whose best candidate is not proven */

    /* Rows of a later batch, which are prefetched while this one is ranked. */
    const void *const *upcoming;
    ptrdiff_t n_upcoming, row_bytes;
} ct_row_batch;

typedef struct {
    float first, second;
    int32_t best; /* where the first is */
} ct_least_scores;

typedef struct {
    int width; /* rows in a batch */

    /* Fills `block` and `norms`, and returns a bound on the rows' distance from the origin. */
    float (*gather)(const ct_local_frame *frame, const void *const *rows, ct_type type,
                    ct_row_batch *batch);

    /* Writes a candidate's d + 1 values. */
    void (*prepare)(const ct_local_frame *frame, const double *center, float *candidate);

    /* Fills the rest of the batch, and `count` x width scores. Centres that are not candidates are
     * at least `others` from the origin. */
    void (*rank)(const ct_local_frame *frame, const float *candidates, ptrdiff_t count,
                 float others, ct_row_batch *batch, float *scores);

    /* After `rank`: sets a lane's bit in the mark of each candidate that may be within that lane's
     * radius, and makes `lower` a bound on the distance to any centre that is not marked. */
    void (*mark)(const ct_local_frame *frame, const float *scores, ptrdiff_t count,
                 const float *radii, ct_row_batch *batch, unsigned *marks);

    /* One sparse row against `table`, which holds each column of all centres in `stride` values (a
     * multiple of half the width). The origin is zero, and the scores leave out the centres' norms.
     * Returns the row's norm. */
    double (*sparse_scores)(const ct_local_frame *frame, const ct_csr *rows, ptrdiff_t row,
                            const float *table, ptrdiff_t stride, float *scores);

    /* Adds `factor` times the centres' norms to those scores, and finds the two least. */
    ct_least_scores (*add_norms)(float *scores, const float *norms, float factor, ptrdiff_t stride);
} ct_score_kernels;

CT_DECLARE_KERNELS(ct_score_kernels, ct_center_scores);
