/* Great-circle distances. */
#pragma once

#include "spaces/dense.h"

typedef struct {
    ct_space space;
    ct_dense chords; /* Euclidean, between the unit vectors */
    double radius;
} ct_sphere;

/* `directions` are n x 3 unit vectors in float64. */
void ct_sphere_init(ct_sphere *sphere, ct_isa isa, ct_points directions, double radius,
                    ct_type type);

/* NULL for any other kind of space. */
const ct_sphere *ct_as_sphere(const ct_space *space);
