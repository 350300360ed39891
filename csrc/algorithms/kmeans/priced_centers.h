/* Centres that each have a *price*, the dual variable of its size limit (transport.c), and the
 * costs from blocks of rows to them. A pair's cost has the same bits in any block of rows and any
 * set of centres. */
#pragma once

#include "algorithms/kmeans/model.h"
#include "kernels/transport.h"

enum { CT_BLOCK_ROWS = 24 };

typedef struct {
    ptrdiff_t count, width; /* `width` pads the count, with infinite prices */
    ptrdiff_t *clusters;
    double *prices, *panel;
} ct_priced_centers;

/* One worker's rows, and what ct_block_costs makes of them. */
typedef struct {
    ptrdiff_t count, rows[CT_BLOCK_ROWS];
    double weights[CT_BLOCK_ROWS];
    double *costs;  /* count x the centres' width */
    double *copies; /* of rows that are not float64 */
} ct_transfer_block;

static inline ptrdiff_t ct_padded_width(ptrdiff_t k) { return ct_round_up(k, CT_TRANSPORT_LANES); }

ct_priced_centers ct_priced_centers_new(ct_arena *arena, const ct_model *model, ptrdiff_t capacity);
ct_priced_centers ct_all_centers_new(ct_arena *arena, const ct_model *model);
ct_transfer_block ct_transfer_block_new(ct_arena *arena, const ct_model *model);

/* Reads the coordinates and the prices of the `count` listed `clusters`. */
void ct_price_centers(ct_priced_centers *centers, const ct_model *model, const double *prices);

/* A row's weight in an assignment. A row of weight 0 still counts towards the limits. It gets a
 * tiny weight, so that it takes its nearest centre where that displaces no other row. */
static inline double ct_transfer_weight(const ct_model *model, ptrdiff_t i) {
    double weight = ct_weight(&model->sample, i);
    return weight > 0 ? weight : 0x1p-700;
}

void ct_block_costs(ct_transfer_block *block, const ct_model *model,
                    const ct_priced_centers *centers);

/* The costs from centre j to all the centres of a dense model. */
void ct_costs_between_centers(const ct_model *model, ptrdiff_t j, const ct_priced_centers *centers,
                              double *costs);
