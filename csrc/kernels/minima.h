/* The least values of the rows and columns of a matrix. Of equal values, the first is taken. */
#pragma once

#include <stdbool.h>

#include "kernels/dispatch.h"

typedef struct {
    /* The position of the least of values[j] + penalties[j]; -1 if all of those are infinite. */
    ptrdiff_t (*least)(const void *values, const void *penalties, ptrdiff_t count);

    /* The position of the least of count > 0 finite values. Where a value is below its column's
     * least so far, it takes that place, and `owners` gets `row`. */
    ptrdiff_t (*update_columns)(const void *values, ptrdiff_t count, ptrdiff_t row,
                                void *column_least, ptrdiff_t *owners);

    /* Whether any value's magnitude is below the limit. */
    bool (*any_below)(const void *values, ptrdiff_t count, double limit);

    /* Lowers each value to the other, if that is less. */
    void (*lower)(void *values, const void *others, ptrdiff_t count);

    /* The matrix product over (min, +): out[i][j] = the least a[i][k] + b[k][j] of n_terms > 0.
     * The rows of all three are `stride` apart. */
    void (*min_plus)(const double *a, const double *b, double *out, ptrdiff_t stride,
                     ptrdiff_t n_rows, ptrdiff_t n_terms, ptrdiff_t n_columns);
} ct_minima_kernels;

CT_DECLARE_KERNELS(ct_minima_kernels, ct_minima);
