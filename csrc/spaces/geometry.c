#include "spaces/geometry.h"

#include "base/sort.h"
#include "spaces/compact.h"
#include "spaces/sphere.h"

static ct_geometry dense_geometry(const ct_dense *dense) {
    ct_metric metric = dense->metric;
    ptrdiff_t d = dense->points.d;
    ct_type type = dense->space.type;
    ct_geometry geometry = {
        .space = &dense->space,
        .points = dense->points,
        .norm = metric == CT_MANHATTAN || metric == CT_CHEBYSHEV ? metric : CT_SQEUCLIDEAN,
        .transformation = metric == CT_SQEUCLIDEAN ? CT_SQUARE
                          : metric == CT_COSINE    ? CT_HALF_SQUARE
                                                   : CT_LENGTH,
        .relative_error = ct_sum_error(d, type),
        .absolute_error = type == CT_FLOAT32 ? 0x1p-140 : 0x1p-1060,
        .has_extremes = dense->extreme,
        .is_plain_sum = d <= CT_TILE_RUN && !dense->extreme,
    };
    if (geometry.transformation != CT_LENGTH) /* a distance that is a square can underflow */
        geometry.absolute_error = ct_underflow_error(d, type);
    return geometry;
}

ct_geometry ct_geometry_of(const ct_space *space) {
    const ct_dense *dense = ct_as_dense(space);
    const ct_compact *compact = ct_as_compact(space);
    const ct_sphere *sphere = ct_as_sphere(space);
    if (dense && dense->metric != CT_HAMMING)
        return dense_geometry(dense);
    if (compact) {
        ct_geometry geometry = dense_geometry(&compact->widened);
        geometry.space = space;
        geometry.decode = ct_decode_row;
        return geometry;
    }
    if (sphere)
        return (ct_geometry){.space = space,
                             .points = sphere->chords.points,
                             .norm = CT_SQEUCLIDEAN,
                             .transformation = CT_ARC,
                             .sphere_radius = sphere->radius,
                             .relative_error = space->type == CT_FLOAT32 ? 0x1p-21 : 0x1p-40,
                             .absolute_error = 1e-14};
    return (ct_geometry){.space = space, .relative_error = ct_relative_error(space)};
}

ct_coordinates ct_coordinates_of(const ct_geometry *geometry, ct_rows rows, double *buffer) {
    if (!geometry->decode)
        return (ct_coordinates){geometry->points, rows};
    ptrdiff_t d = geometry->points.d;
    for (ptrdiff_t i = 0; i < rows.count; i++)
        geometry->decode(geometry->space, ct_row(rows, i), buffer + i * d);
    return (ct_coordinates){{buffer, rows.count, d, CT_FLOAT64}, ct_range(0, rows.count)};
}

/* Finds it by bisection over the integer keys, which sort as the floats do. */
double ct_max_sum(const ct_geometry *geometry, double radius) {
    uint64_t inside = ct_key_of(0), outside = ct_key_of(INFINITY);
    while (inside + 1 < outside) {
        uint64_t middle = inside + (outside - inside) / 2;
        double sum = ct_rounded(geometry->space, ct_value_of(middle));
        if (ct_distance_of_sum(geometry, sum) <= radius)
            inside = middle;
        else
            outside = middle;
    }
    return ct_rounded(geometry->space, ct_value_of(inside));
}
