/* Sums over blocks of distances. All are in float64, whatever the type of the rows. */
#pragma once

#include "kernels/dispatch.h"

enum { CT_TALLY_STRIP = 8 };

/* The distances values[i * stride + j], for i < n_rows and j < width. */
typedef struct {
    const double *values;
    ptrdiff_t n_rows, width, stride;
} ct_block;

/* What is kept of each column of a block. CT_PAIR_DEVIATIONS sums the squares about a given value.
 */
typedef enum {
    CT_PAIR_SUM,
    CT_PAIR_SQUARES,
    CT_PAIR_DEVIATIONS,
    CT_PAIR_LEAST,
    CT_PAIR_MOST,
    CT_PAIR_STATISTICS
} ct_statistic;

typedef struct {
    /* sums[i] = the sum of row i, by the columns' weights. */
    void (*sum_rows)(const ct_block *block, const double *weights, double *sums);

    /* These update a value for each column: sums[j] and statistics[statistic * block->stride + j].
     * The weights are the rows'. */
    void (*add_columns)(const ct_block *block, const double *weights, double *sums);
    void (*describe_columns)(const ct_block *block, const double *weights, double typical,
                             double *statistics);

    /* `strip` holds CT_TALLY_STRIP rows, column by column. With k x d anchors and offsets,
     * out[j * CT_TALLY_STRIP + i] = |(row i - anchor j) - offset j|². */
    void (*squares_to_means)(const double *strip, ptrdiff_t d, const double *anchors,
                             const double *offsets, ptrdiff_t k, double *out);
} ct_tally_kernels;

CT_DECLARE_KERNELS(ct_tally_kernels, ct_tallies);
