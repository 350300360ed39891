/* Small operations on one dense row. */
#pragma once

#include <math.h>

#include "base/arith.h"
#include "base/points.h"
#include "base/random.h"
#include "base/sort.h"

/* NaN, a missing value, equals itself here. */
static inline bool ct_points_equal(const ct_points *x, ptrdiff_t i, const ct_points *y,
                                   ptrdiff_t j) {
    for (ptrdiff_t c = 0; c < x->d; c++) {
        double a = ct_any_coordinate(x, i, c), b = ct_any_coordinate(y, j, c);
        if (a != b && !(isnan(a) && isnan(b)))
            return false;
    }
    return true;
}

static inline uint64_t ct_hash_combine(uint64_t hash, uint64_t bits) {
    return ct_random_bits(&(ct_random){hash ^ bits});
}

/* Equal rows of finite values have equal hashes. */
static inline uint64_t ct_hash_point(const ct_points *points, ptrdiff_t row) {
    uint64_t hash = 0;
    for (ptrdiff_t c = 0; c < points->d; c++)
        hash = ct_hash_combine(hash, ct_key_of(ct_any_coordinate(points, row, c)));
    return hash;
}

/* A robust centre: each column's median over an evenly spaced sample of `rows`. */
static inline void ct_median_point(ct_pool *pool, const ct_points *points, ct_rows rows,
                                   double *out) {
    enum { SAMPLE = 31 };
    for (ptrdiff_t c = 0; c < points->d && ct_poll_every(pool, 0, c, 4096); c++) {
        ct_keyed sample[SAMPLE];
        for (ptrdiff_t i = 0; i < SAMPLE; i++) {
            ptrdiff_t row = ct_row(rows, i * rows.count / SAMPLE);
            sample[i] = (ct_keyed){ct_key_of(ct_any_coordinate(points, row, c)), i};
        }
        ct_select(pool, 0, sample, SAMPLE, SAMPLE / 2);
        out[c] = ct_value_of(sample[SAMPLE / 2].key);
    }
}

/* A robust scale: the median Chebyshev distance in a sample of pairs of distinct rows. It is 0 if
 * no such pair is found. */
static inline double ct_typical_difference(ct_pool *pool, const ct_points *points, ct_rows rows) {
    enum { SAMPLE = 15, MAX_TRIES = 256 };
    ct_random random = {0};
    ct_keyed sample[SAMPLE];
    ptrdiff_t count = 0;
    for (int pair = 0; pair < MAX_TRIES && count < SAMPLE && ct_poll(pool, 0); pair++) {
        ptrdiff_t a = ct_row(rows, ct_random_below(&random, rows.count));
        ptrdiff_t b = ct_row(rows, ct_random_below(&random, rows.count));
        double largest = 0;
        for (ptrdiff_t c = 0; c < points->d; c++) {
            double difference = ct_any_coordinate(points, a, c) - ct_any_coordinate(points, b, c);
            largest = ct_greater(largest, fabs(difference));
        }
        if (largest > 0)
            sample[count++] = (ct_keyed){ct_key_of(largest), 0};
    }
    ct_select(pool, 0, sample, count, count / 2);
    return count ? ct_value_of(sample[count / 2].key) : 0;
}

/* The power of two that brings a magnitude to about 2^exponent. */
static inline double ct_safe_factor(double magnitude, int exponent) {
    int present = 0;
    frexp(magnitude, &present);
    return ldexp(1, (int)ct_min(exponent - present, 1000));
}

/* The same for about 1. The length may be infinite. */
static inline double ct_unit_scale(double length) {
    return ct_safe_factor(ct_lesser(length, 0x1p1000), 0);
}
