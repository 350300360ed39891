/* Dense rows for cosine distances, scaled to unit length only as they are packed. That spares a
 * copy of rows that are met once. It serves for panels alone, of ranges of rows that no other panel
 * has, and a dense space of unit rows measures against them. */
#pragma once

#include "spaces/dense.h"

typedef struct {
    ct_dense dense;
    const ct_scan_kernels *scans;
    bool center;
    uint8_t *is_zero;
} ct_directions;

/* `is_zero` has room for n flags, which packing fills. */
void ct_directions_init(ct_directions *directions, ct_isa isa, ct_points points, bool center,
                        uint8_t *is_zero);
