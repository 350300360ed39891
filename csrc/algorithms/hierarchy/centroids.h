/* The centres of clusters of dense rows, as the clusters merge.
 *
 * A cluster is identified by one of its rows, and its centre is that row plus a shift. Differences
 * are taken between the rows and between the shifts, so an offset in the data costs no accuracy. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "base/arith.h"
#include "base/points.h"

/* Values scaled to 2^this leave float64 the range for sums of squares, times sizes. */
enum { CT_SAFE_EXPONENT = 470 };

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

static inline const double *ct_shift(const ct_centroids *centroids, ptrdiff_t row) {
    return centroids->is_shifted[row] ? centroids->shifts + row * centroids->points.d
                                      : centroids->zeros;
}

/* Column c of b's centre minus a's. */
CT_INLINE double ct_centroid_difference(const ct_centroids *centroids, ct_type type, ptrdiff_t a,
                                        ptrdiff_t b, const double *shift_a, const double *shift_b,
                                        ptrdiff_t c) {
    const void *values = centroids->points.values;
    ptrdiff_t d = centroids->points.d;
    return (ct_read(values, type, b * d + c) - ct_read(values, type, a * d + c)) *
               centroids->factor +
           (shift_b[c] - shift_a[c]);
}

CT_INLINE double ct_centroids_square_as(const ct_centroids *centroids, ct_type type, ptrdiff_t a,
                                        ptrdiff_t b) {
    enum { PARTS = 8 }; /* independent sums, which the compiler puts in vectors */
    const double *shift_a = ct_shift(centroids, a), *shift_b = ct_shift(centroids, b);
    double parts[PARTS] = {0}, sum = 0;
    ptrdiff_t c = 0;
    for (; c + PARTS <= centroids->points.d; c += PARTS)
        for (int part = 0; part < PARTS; part++) {
            double difference =
                ct_centroid_difference(centroids, type, a, b, shift_a, shift_b, c + part);
            parts[part] += difference * difference;
        }
    for (int part = 0; c > 0 && part < PARTS; part++)
        sum += parts[part];
    for (; c < centroids->points.d; c++) {
        double difference = ct_centroid_difference(centroids, type, a, b, shift_a, shift_b, c);
        sum += difference * difference;
    }
    return sum;
}

/* The squared distance between the centres of the clusters of rows a and b. */
static inline double ct_centroids_square(const ct_centroids *centroids, ptrdiff_t a, ptrdiff_t b) {
    return centroids->points.type == CT_FLOAT32
               ? ct_centroids_square_as(centroids, CT_FLOAT32, a, b)
               : ct_centroids_square_as(centroids, CT_FLOAT64, a, b);
}

/* Moves a's centre a `share` of the way to b's. */
static inline void ct_centroids_merge(ct_centroids *centroids, ptrdiff_t a, ptrdiff_t b,
                                      double share) {
    const double *shift_a = ct_shift(centroids, a), *shift_b = ct_shift(centroids, b);
    double *shift = centroids->shifts + a * centroids->points.d;
    for (ptrdiff_t c = 0; c < centroids->points.d; c++)
        shift[c] = shift_a[c] + share * ct_centroid_difference(centroids, centroids->points.type, a,
                                                               b, shift_a, shift_b, c);
    centroids->is_shifted[a] = true;
}
