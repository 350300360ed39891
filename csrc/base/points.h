/* Dense rows, and selections of rows. */
#pragma once

#include <stddef.h>

typedef enum { CT_FLOAT32, CT_FLOAT64 } ct_type;

/* A borrowed, C-ordered n x d array. */
typedef struct {
    const void *values;
    ptrdiff_t n, d;
    ct_type type;
} ct_points;

static inline ptrdiff_t ct_type_size(ct_type type) { return type == CT_FLOAT32 ? 4 : 8; }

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
