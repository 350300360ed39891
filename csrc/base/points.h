/* Dense rows, and selections of rows. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* The last two are *compact*: rows are stored in them, but nothing is computed in them. A function
 * accepts them only if its comment says so. */
typedef enum { CT_FLOAT32, CT_FLOAT64, CT_FLOAT16, CT_INT8 } ct_type;

/* A borrowed, C-ordered n x d array. */
typedef struct {
    const void *values;
    ptrdiff_t n, d;
    ct_type type;
} ct_points;

static inline bool ct_is_compact(ct_type type) { return type >= CT_FLOAT16; }

static inline ptrdiff_t ct_type_size(ct_type type) {
    return type == CT_FLOAT32 ? 4 : type == CT_FLOAT64 ? 8 : type == CT_FLOAT16 ? 2 : 1;
}

/* Converts a float16. The factor 2^112 is the difference between the two exponent biases. */
static inline float ct_from_half(uint16_t half) {
    uint32_t bits = (uint32_t)(half & 0x8000) << 16 | (uint32_t)(half & 0x7fff) << 13;
    bits |= (half & 0x7c00) == 0x7c00 ? 0x7f800000 : 0; /* infinity and NaN */
    float value;
    memcpy(&value, &bits, sizeof value);
    return value * 0x1p112f;
}

static inline double ct_read(const void *values, ct_type type, ptrdiff_t i) {
    return type == CT_FLOAT32 ? (double)((const float *)values)[i] : ((const double *)values)[i];
}

static inline void ct_write(void *values, ct_type type, ptrdiff_t i, double value) {
    if (type == CT_FLOAT32)
        ((float *)values)[i] = (float)value;
    else
        ((double *)values)[i] = value;
}

static inline const void *ct_point(const ct_points *points, ptrdiff_t row) {
    return (const char *)points->values + row * points->d * ct_type_size(points->type);
}

static inline double ct_coordinate(const ct_points *points, ptrdiff_t row, ptrdiff_t column) {
    return ct_read(points->values, points->type, row * points->d + column);
}

/* The same, for compact types too. */
static inline double ct_any_coordinate(const ct_points *points, ptrdiff_t row, ptrdiff_t column) {
    ptrdiff_t i = row * points->d + column;
    return points->type == CT_FLOAT16 ? ct_from_half(((const uint16_t *)points->values)[i])
           : points->type == CT_INT8  ? ((const int8_t *)points->values)[i]
                                      : ct_read(points->values, points->type, i);
}

/* The rows index[0..count), or without an index the range that starts at `first`. */
typedef struct {
    const ptrdiff_t *index;
    ptrdiff_t first, count;
} ct_rows;

static inline ct_rows ct_range(ptrdiff_t first, ptrdiff_t count) {
    return (ct_rows){NULL, first, count};
}

static inline ct_rows ct_listed(const ptrdiff_t *index, ptrdiff_t count) {
    return (ct_rows){index, 0, count};
}

static inline ptrdiff_t ct_row(ct_rows rows, ptrdiff_t i) {
    return rows.index ? rows.index[i] : rows.first + i;
}

/* At most `count` of `rows`, from position `start` on. */
static inline ct_rows ct_slice(ct_rows rows, ptrdiff_t start, ptrdiff_t count) {
    if (count > rows.count - start)
        count = rows.count - start;
    return rows.index ? ct_listed(rows.index + start, count) : ct_range(rows.first + start, count);
}
