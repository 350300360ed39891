/* Dense rows for cosine distances, scaled to unit length only as they are packed. That saves a copy
 * of rows that are read once. This space can only fill panels, from ranges of rows that do not
 * overlap. A dense space of unit rows measures against them. */
#pragma once

#include "kernels/scan.h"
#include "spaces/dense.h"

typedef struct {
    ct_dense dense;
    const ct_scan_kernels *scans;
    bool center;
    uint8_t *is_zero;
} ct_directions;

/* Packing fills the n flags of `is_zero`. */
void ct_directions_init(ct_directions *directions, ct_isa isa, ct_points points, bool center,
                        uint8_t *is_zero);
