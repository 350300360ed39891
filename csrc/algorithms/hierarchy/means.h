/* The centres of clusters of dense rows, as the clusters merge.
 *
 * A cluster is known by one of its rows, and its centre is that row plus a shift. Differences are
 * taken between the rows and between the shifts, so an offset in the data costs no accuracy. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "base/arith.h"
#include "base/points.h"

typedef struct {
    ct_points points;
    double factor;    /* multiplies every length, so that squares stay in range */
    double *shifts;   /* d for each row; written only once the row's cluster has merged */
    bool *is_shifted; /* by row */
    double *zeros;
} ct_centroids;

static inline ct_centroids ct_centroids_new(ct_arena *arena, const ct_points *points,
                                            double factor) {
    return (ct_centroids){*points, factor, CT_NEW(arena, double, points->n * points->d),
                          CT_ZEROS(arena, bool, points->n), CT_ZEROS(arena, double, points->d)};
}

static inline const double *ct_shift(const ct_centroids *means, ptrdiff_t row) {
    return means->is_shifted[row] ? means->shifts + row * means->points.d : means->zeros;
}

/* Column c of b's centre minus a's. */
CT_INLINE double ct_centroid_difference(const ct_centroids *means, ct_type type, ptrdiff_t a,
                                        ptrdiff_t b, const double *shift_a, const double *shift_b,
                                        ptrdiff_t c) {
    const void *values = means->points.values;
    ptrdiff_t d = means->points.d;
    return (ct_read(values, type, b * d + c) - ct_read(values, type, a * d + c)) * means->factor +
           (shift_b[c] - shift_a[c]);
}

CT_INLINE double ct_centroids_square_as(const ct_centroids *means, ct_type type, ptrdiff_t a,
                                        ptrdiff_t b) {
    enum { PARTS = 8 }; /* independent sums, which the compiler puts in vectors */
    const double *shift_a = ct_shift(means, a), *shift_b = ct_shift(means, b);
    double parts[PARTS] = {0}, sum = 0;
    ptrdiff_t c = 0;
    for (; c + PARTS <= means->points.d; c += PARTS)
        for (int part = 0; part < PARTS; part++) {
            double step = ct_centroid_difference(means, type, a, b, shift_a, shift_b, c + part);
            parts[part] += step * step;
        }
    for (int part = 0; c > 0 && part < PARTS; part++)
        sum += parts[part];
    for (; c < means->points.d; c++) {
        double step = ct_centroid_difference(means, type, a, b, shift_a, shift_b, c);
        sum += step * step;
    }
    return sum;
}

/* The squared distance between the centres of the clusters of rows a and b. */
static inline double ct_centroids_square(const ct_centroids *means, ptrdiff_t a, ptrdiff_t b) {
    return means->points.type == CT_FLOAT32 ? ct_centroids_square_as(means, CT_FLOAT32, a, b)
                                            : ct_centroids_square_as(means, CT_FLOAT64, a, b);
}

/* Moves a's centre a `share` of the way to b's. */
static inline void ct_centroids_merge(ct_centroids *means, ptrdiff_t a, ptrdiff_t b, double share) {
    const double *shift_a = ct_shift(means, a), *shift_b = ct_shift(means, b);
    double *shift = means->shifts + a * means->points.d;
    for (ptrdiff_t c = 0; c < means->points.d; c++)
        shift[c] = shift_a[c] + share * ct_centroid_difference(means, means->points.type, a, b,
                                                               shift_a, shift_b, c);
    means->is_shifted[a] = true;
}
