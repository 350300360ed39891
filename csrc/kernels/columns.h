/* Passes down the columns of dense rows. They give the same bits on every instruction set. */
#pragma once

#include "kernels/dispatch.h"

enum { CT_CHUNK = 128 }; /* columns at a time, in scratch that no worker shares */

/* The sums are in units of a power of two near the range, so that no square overflows or vanishes:
 * `factor` is its inverse. */
typedef struct {
    double least[CT_CHUNK], most[CT_CHUNK], factor[CT_CHUNK];
    double count[CT_CHUNK], weight[CT_CHUNK], mean[CT_CHUNK], squares[CT_CHUNK];
} ct_column_sums;

/* In this order: each pass uses the results of the one before. */
typedef enum { CT_EXTREMES_PASS, CT_MEAN_PASS, CT_SQUARES_PASS } ct_column_pass;

typedef struct {
    /* Adds `width` values from each of n rows that lie `stride` values apart. Skips NaN, and rows
     * of weight 0. `weights` may be NULL. */
    void (*add_rows)(ct_column_pass pass, const void *values, ptrdiff_t n, ptrdiff_t stride,
                     ptrdiff_t width, const double *weights, ct_column_sums *sums);

    /* As ct_rescale, of n rows. */
    void (*rescale)(const void *values, const double *fine, ptrdiff_t n, ptrdiff_t d,
                    const double *steps, void *out);
} ct_column_kernels;

CT_DECLARE_KERNELS(ct_column_kernels, ct_columns);
