/* Distances between rows whose columns are of several kinds. Categories are coded as numbers, and
 * NaN is missing. Panels are those of tiles.h, and terms are added in column order. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "kernels/dispatch.h"

typedef enum {
    CT_NUMERIC,
    CT_NOMINAL,
    CT_ORDINAL,    /* as numeric, but infinity is an unseen level, at 1 from every other */
    CT_ASYMMETRIC, /* 0 or 1; two zeros do not count */
} ct_kind;

typedef enum {
    CT_GOWER, /* the weighted mean of absolute differences and mismatches; NaN if none counts */
    CT_HUANG, /* the weighted sum of squared differences and mismatches */
} ct_mixed_metric;

typedef struct {
    ct_mixed_metric metric;
    const uint8_t *kinds;
    const double *weights;
} ct_mixed_columns;

typedef struct {
    /* `has_gaps` may be false if all values are finite and no column is asymmetric. That is faster,
     * and gives the same bits. */
    void (*distances)(const ct_mixed_columns *columns, bool has_gaps, const ct_points *points,
                      ct_rows rows, const void *panel, ptrdiff_t count, double *out,
                      ptrdiff_t stride);
} ct_mixed_kernels;

CT_DECLARE_KERNELS(ct_mixed_kernels, ct_mixed_tiles);
