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
        double a = ct_coordinate(x, i, c), b = ct_coordinate(y, j, c);
        if (a != b && !(isnan(a) && isnan(b)))
            return false;
    }
    return true;
}

static inline uint64_t ct_stir(uint64_t hash, uint64_t bits) {
    return ct_random_bits(&(ct_random){hash ^ bits});
}

/* The same for equal rows of finite values. */
static inline uint64_t ct_hash_point(const ct_points *points, ptrdiff_t row) {
    uint64_t hash = 0;
    for (ptrdiff_t c = 0; c < points->d; c++)
        hash = ct_stir(hash, ct_key_of(ct_coordinate(points, row, c)));
    return hash;
}

/* Each column's median over an even spread of `rows`: a point amid them, whatever their outliers.
 */
static inline void ct_middle_point(ct_pool *pool, const ct_points *points, ct_rows rows,
                                   double *out) {
    enum { SAMPLE = 31 };
    for (ptrdiff_t c = 0; c < points->d && (c % 4096 || ct_poll(pool, 0)); c++) {
        ct_keyed sample[SAMPLE];
        for (ptrdiff_t i = 0; i < SAMPLE; i++) {
            ptrdiff_t row = ct_row(rows, i * rows.count / SAMPLE);
            sample[i] = (ct_keyed){ct_key_of(ct_coordinate(points, row, c)), i};
        }
        ct_select(pool, 0, sample, SAMPLE, SAMPLE / 2);
        out[c] = ct_value_of(sample[SAMPLE / 2].key);
    }
}
