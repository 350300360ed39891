/* Float64 products of rows with a few axes. */
#pragma once

#include "kernels/dispatch.h"

enum { CT_AXIS_GROUP = 8, CT_PROJECTED_ROWS = 6 };

/* A matrix that may be transposed: element (r, c) is values[r * row_step + c * column_step]. */
typedef struct {
    const double *values;
    ptrdiff_t n_rows, n_columns, row_step, column_step;
} ct_strided;

typedef struct {
    /* Writes (row - origin) * scale, and returns its squared length. */
    double (*relative)(const void *row, const double *origin, double scale, ptrdiff_t d,
                       double *out);

    /* out = left x right, for up to CT_PROJECTED_ROWS rows. `right` and `out` have `width` columns,
     * a multiple of CT_AXIS_GROUP. */
    void (*multiply)(ct_strided left, const double *right, ptrdiff_t width, double *out);
} ct_projection_kernels;

CT_DECLARE_KERNELS(ct_projection_kernels, ct_projection);
