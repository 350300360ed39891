/* What lies around each centre: the others, in rings of growing distance, and how far those have
 * drifted. A row within u of its centre can only be nearer to a centre within 2u of that one
 * (Phillips, 2002), and only the drift of centres that near loosens its lower bound. */
#pragma once

#include <string.h>

#include "algorithms/kmeans/model.h"

enum { CT_RINGS = 64 };

typedef struct {
    int32_t centre;
    float onward; /* no centre from this place in the order on is nearer than this */
} ct_neighbour;

typedef struct {
    float own_drift;
    float nearest; /* bound on the distance to any other centre */
    int32_t first_code;
    int32_t n_listed;
    ct_neighbour *order;   /* itself first; one more entry bounds the centres that are not listed */
    float drift[CT_RINGS]; /* the greatest of the others in this ring or within */
} ct_vicinity;

/* Eight codes an octave: the exponent and three bits. */
static inline int32_t ct_ring_code(float distance) {
    int32_t bits;
    memcpy(&bits, &distance, sizeof bits);
    return bits >> 20;
}

static inline int32_t ct_ring(const ct_vicinity *vicinity, float distance) {
    int32_t ring = ct_ring_code(distance) - vicinity->first_code;
    return ring < 0 ? 0 : ring < CT_RINGS ? ring : CT_RINGS - 1;
}

typedef struct ct_vicinities ct_vicinities;

/* In the model's arena. */
ct_vicinities *ct_vicinities_new(ct_model *model);

/* One for each centre as it stands now. */
const ct_vicinity *ct_find_vicinities(ct_vicinities *vicinities);
