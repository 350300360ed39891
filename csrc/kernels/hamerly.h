/* Hamerly's test, in float32. A row's lower bound is loosened only by the *drift*, the distance
 * moved, of the centres near its own. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "kernels/dispatch.h"

/* Bounds and drifts are float32 distances, times the model's scale. None is greater than this, so
 * an upper bound or a drift of CT_FAR means "unknown". */
#define CT_FAR 0x1p60f

typedef struct {
    float upper; /* on the distance to its centre */
    float lower; /* on the distance to any other */
    int32_t label;
} ct_row_bounds;

enum { CT_RINGS = 64, CT_RING_SHIFT = 20 };

typedef struct {
    int32_t center;
    float min_distance; /* lower bound on the distance to this centre and all later ones */
} ct_listed_center;

typedef struct {
    /* The kernel loads these three fields as one vector, so their order matters. */
    float own_drift;
    float nearest; /* bound on the distance to any other centre */
    int32_t first_bin;
    int32_t n_listed;

    /* The centre itself, then its neighbours ring by ring. One more entry bounds the centres that
     * are not listed. */
    ct_listed_center *order;
    float drift[CT_RINGS]; /* the greatest drift of another centre, up to each ring */
} ct_center_neighbors;

/* Centres are binned by distance into *rings*, eight to each doubling. A distance's bin is its
 * float32 exponent and the next three bits. */
static inline int32_t ct_distance_bin(float distance) {
    int32_t bits;
    memcpy(&bits, &distance, sizeof bits);
    return bits >> CT_RING_SHIFT;
}

static inline int32_t ct_ring(const ct_center_neighbors *around, float distance) {
    int32_t ring = ct_distance_bin(distance) - around->first_bin;
    return ring < 0 ? 0 : ring < CT_RINGS ? ring : CT_RINGS - 1;
}

typedef struct {
    /* Loosens the bounds by the drifts, and lists the rows whose label they no longer decide.
     * Returns their number. A listed row's key is its label x CT_RINGS, plus the ring
     * of twice its upper bound. */
    ptrdiff_t (*loosen)(const ct_center_neighbors *neighbors, ct_row_bounds *bounds, int32_t count,
                        int32_t *failed, int32_t *keys);
} ct_hamerly_kernels;

CT_DECLARE_KERNELS(ct_hamerly_kernels, ct_hamerly);
