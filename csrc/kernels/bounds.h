/* Hamerly's test, in float32, with each centre's drift taken only from the centres near it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "kernels/dispatch.h"

typedef struct {
    float upper; /* on the distance to its centre */
    float lower; /* on the distance to any other */
    int32_t label;
} ct_bounds;

enum { CT_RINGS = 64, CT_RING_SHIFT = 20 };

typedef struct {
    int32_t center;
    float onward; /* no centre from this place in the order on is nearer than this */
} ct_neighbor;

typedef struct {
    float own_drift; /* the kernel reads the first three fields by their places */
    float nearest;   /* bound on the distance to any other centre */
    int32_t first_code;
    int32_t n_listed;
    ct_neighbor *order;    /* itself first; one more entry bounds the centres that are not listed */
    float drift[CT_RINGS]; /* the greatest of the others in this ring or within */
} ct_vicinity;

/* Eight codes an octave: the exponent and three bits. */
static inline int32_t ct_ring_code(float distance) {
    int32_t bits;
    memcpy(&bits, &distance, sizeof bits);
    return bits >> CT_RING_SHIFT;
}

static inline int32_t ct_ring(const ct_vicinity *vicinity, float distance) {
    int32_t ring = ct_ring_code(distance) - vicinity->first_code;
    return ring < 0 ? 0 : ring < CT_RINGS ? ring : CT_RINGS - 1;
}

typedef struct {
    /* Loosens the bounds by the drifts, and lists the rows whose label they no longer decide, or
     * `all` rows. Returns their number. A listed row's key is its label x CT_RINGS, plus the ring
     * of twice its upper bound. */
    ptrdiff_t (*loosen)(const ct_vicinity *vicinities, ct_bounds *bounds, int32_t count, bool all,
                        int32_t *failed, int32_t *keys);
} ct_bound_kernels;

CT_DECLARE_KERNELS(ct_bound_kernels, ct_bound_tests);
