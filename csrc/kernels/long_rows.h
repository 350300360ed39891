/* The tiles' distances, bit for bit, without a packed panel: for rows so long that none stays in
 * the cache, and for a single row or scattered pairs, which would not repay the packing. */
#pragma once

#include "kernels/tiles.h"

typedef struct {
    /* out[i * stride + j] = the distance from the i-th of `rows` of x to the j-th of `others`. */
    void (*distances)(ct_metric metric, const ct_points *x, ct_rows rows, const ct_points *y,
                      ct_rows others, double *out, ptrdiff_t stride);

    /* out[i] = the distance from rows[i] of x to others[i] of y. */
    void (*pairs)(ct_metric metric, const ct_points *x, const ptrdiff_t *rows, const ct_points *y,
                  const ptrdiff_t *others, ptrdiff_t count, double *out);
} ct_long_row_kernels;

CT_DECLARE_KERNELS(ct_long_row_kernels, ct_long_rows);
