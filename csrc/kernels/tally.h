/* Sums over blocks of distances. All are in float64, whatever the type of the rows. */
#pragma once

#include "kernels/dispatch.h"

enum { CT_TALLY_STRIP = 8 };

/* The distances values[i * stride + j], for i < n_rows and j < width. */
typedef struct {
    const double *values;
    ptrdiff_t n_rows, width, stride;
} ct_block;

/* What is kept of each column of a block. CT_DEVIATIONS sums the squares about a given value. */
typedef enum { CT_SUM, CT_SQUARES, CT_DEVIATIONS, CT_LEAST, CT_MOST, CT_STATISTICS } ct_statistic;

typedef struct {
    void (*sum_rows)(const ct_block *block, double *sums);
    void (*add_columns)(const ct_block *block, double *sums);

    /* Updates statistics[statistic * block->stride + j]. */
    void (*describe_columns)(const ct_block *block, double typical, double *statistics);

    /* `strip` holds CT_TALLY_STRIP rows, column by column. With k x d anchors and offsets,
     * out[j * CT_TALLY_STRIP + i] = |(row i - anchor j) - offset j|². */
    void (*squares_to_means)(const double *strip, ptrdiff_t d, const double *anchors,
                             const double *offsets, ptrdiff_t k, double *out);
} ct_tally_kernels;

CT_DECLARE_KERNELS(ct_tally_kernels, ct_tallies);
