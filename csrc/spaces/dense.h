/* Distances between dense rows. */
#pragma once

#include <stdint.h>

#include "base/thread_pool.h"
#include "kernels/long_rows.h"
#include "kernels/scan.h"
#include "kernels/tiles.h"
#include "spaces/space.h"

typedef struct {
    ct_space space;
    ct_points points;
    ct_metric metric;
    const ct_tile_kernels *tiles;
    const ct_long_row_kernels *unpacked;
    const uint8_t *is_zero; /* cosine: the rows without a direction; NULL if there is none */
    bool extreme;           /* Euclidean: squares may leave the range of the type */
} ct_dense;

/* For CT_COSINE, `points` and `is_zero` come from ct_unit_rows. */
void ct_dense_init(ct_dense *dense, ct_isa isa, ct_points points, ct_metric metric,
                   const uint8_t *is_zero, bool extreme);

/* NULL for any other kind of space. */
const ct_dense *ct_as_dense(const ct_space *space);

/* Of any type. */
ct_magnitudes ct_survey(ct_pool *pool, const ct_points *points);

/* Fills `out`, shaped and typed like `points`, and the n flags of `is_zero`. */
void ct_unit_rows(ct_pool *pool, const ct_points *points, bool center, void *out, uint8_t *is_zero);
