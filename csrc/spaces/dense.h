/* Distances between dense rows. */
#pragma once

#include <stdint.h>

#include "base/cpu.h"
#include "kernels/long_rows.h"
#include "kernels/tiles.h"
#include "spaces/space.h"

typedef struct {
    ct_space space;
    ct_points points;
    ct_metric metric;
    const ct_tile_kernels *tiles;
    const ct_long_row_kernels *unpacked;
    const uint8_t *is_zero; /* cosine: flags the zero rows; NULL if there are none */
    bool extreme;           /* Euclidean: squares may leave the range of the type */
} ct_dense;

/* For CT_COSINE, `points` and `is_zero` come from ct_unit_rows. */
void ct_dense_init(ct_dense *dense, ct_isa isa, ct_points points, ct_metric metric,
                   const uint8_t *is_zero, bool extreme);

/* NULL for any other kind of space. */
const ct_dense *ct_as_dense(const ct_space *space);
