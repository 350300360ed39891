/* What a search may know of a space beyond its distances: coordinates, if it has any.
 *
 * A *length* is the exact norm of the difference between two rows' coordinates. The space's
 * distance is an increasing transformation of it, apart from rounding. In a space without
 * coordinates, a length is the exact value that a distance was rounded from. */
#pragma once

#include <math.h>

#include "base/arith.h"
#include "kernels/tiles.h"
#include "spaces/space.h"

typedef struct {
    double lower, upper;
} ct_interval;

typedef enum {
    CT_LENGTH,
    CT_SQUARE,
    CT_HALF_SQUARE, /* the cosine distance, of unit rows */
    CT_ARC,         /* on a sphere, over the chord */
} ct_transformation;

typedef struct {
    const ct_space *space;
    ct_points points; /* no columns if the space has no coordinates */
    ct_metric norm;   /* CT_SQEUCLIDEAN, CT_MANHATTAN or CT_CHEBYSHEV */
    ct_transformation transformation;
    double sphere_radius;

    /* Rounding changes a length by at most length * relative_error +
     * absolute_error. */
    double relative_error, absolute_error;
    bool has_extremes; /* squares of differences may leave the range of the type */
    bool is_plain_sum; /* ct_distance_of_sum gives a distance exactly, from the tiles' sum */

    /* For compact rows, which `points` do not hold: writes one row's coordinates in float64. */
    void (*decode)(const ct_space *space, ptrdiff_t row, double *out);
} ct_geometry;

ct_geometry ct_geometry_of(const ct_space *space);

/* A bound on the relative error of the tiles' sum over d columns. There is a rounding for each
 * column of a run and for each run, and a few more within a term and after the sum. */
static inline double ct_sum_error(ptrdiff_t d, ct_type type) {
    ptrdiff_t n_roundings = ct_min(d, CT_TILE_RUN) + d / CT_TILE_RUN + 8;
    return (double)n_roundings * (type == CT_FLOAT32 ? 0x1p-23 : 0x1p-52);
}

/* A bound on how much the underflow of d squares can change the root of their sum. */
static inline double ct_underflow_error(ptrdiff_t d, ct_type type) {
    return (type == CT_FLOAT32 ? 0x1p-60 : 0x1p-500) * sqrt((double)d);
}

typedef struct {
    ct_points points;
    ct_rows rows;
} ct_coordinates;

/* Float32 or float64 rows. If the geometry decodes, they are put in `buffer`. */
ct_coordinates ct_coordinates_of(const ct_geometry *geometry, ct_rows rows, double *buffer);

static inline double ct_length_of(const ct_geometry *geometry, double distance) {
    if (geometry->transformation == CT_LENGTH)
        return distance;
    if (geometry->transformation == CT_ARC)
        return 2 * sin(ct_lesser(distance / geometry->sphere_radius, M_PI) / 2);
    return sqrt(geometry->transformation == CT_SQUARE ? distance : 2 * distance);
}

static inline double ct_distance_of(const ct_geometry *geometry, double length) {
    if (geometry->transformation == CT_LENGTH)
        return length;
    if (geometry->transformation == CT_ARC)
        return 2 * geometry->sphere_radius * asin(ct_lesser(length / 2, 1)) +
               ct_greater(length - 2, 0); /* so that it still increases beyond the antipode */
    return length * length * (geometry->transformation == CT_SQUARE ? 1 : 0.5);
}

/* A pair is within the radius if its length is at most `lower`, and beyond it if above `upper`. */
static inline ct_interval ct_lengths_at(const ct_geometry *geometry, double radius) {
    double length = ct_length_of(geometry, radius);
    return (ct_interval){length * (1 - geometry->relative_error) - geometry->absolute_error,
                         length * (1 + geometry->relative_error) + geometry->absolute_error};
}

/* Bounds on the distance that the space gives a pair, from bounds on its length. */
static inline ct_interval ct_distances_at(const ct_geometry *geometry, ct_interval length) {
    double lower = length.lower * (1 - geometry->relative_error) - geometry->absolute_error;
    double upper = length.upper * (1 + geometry->relative_error) + geometry->absolute_error;
    return (ct_interval){ct_distance_of(geometry, ct_greater(lower, 0)),
                         ct_distance_of(geometry, upper) * (1 + geometry->relative_error)};
}

/* If `is_plain_sum`, this equals the space's own distance bit for bit. */
static inline double ct_distance_of_sum(const ct_geometry *geometry, double sum) {
    if (geometry->transformation == CT_HALF_SQUARE)
        return ct_lesser(ct_rounded(geometry->space, sum / 2), 2);
    bool takes_root = geometry->norm == CT_SQEUCLIDEAN && geometry->transformation == CT_LENGTH;
    return takes_root ? ct_rounded(geometry->space, sqrt(sum)) : sum;
}

/* The greatest sum whose distance is within the radius. */
double ct_max_sum(const ct_geometry *geometry, double radius);
