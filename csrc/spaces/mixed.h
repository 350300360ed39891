/* Gower's distance and the cost of k-prototypes, between rows of mixed columns. */
#pragma once

#include "kernels/mixed.h"
#include "kernels/tiles.h"
#include "spaces/space.h"

typedef struct {
    ct_space space;
    ct_points points;
    ct_mixed_columns columns;
    bool has_gaps;   /* as in kernels/mixed.h */
    bool takes_root; /* turns CT_HUANG's cost into a distance */
    const ct_tile_kernels *packer;
    const ct_mixed_kernels *tiles;
    ct_undefined undefined; /* if NULL, such a pair is at NaN, which only pdist and cdist accept */
    void *context;
} ct_mixed;

/* For Gower's distance, the numeric and ordinal columns are already divided by their ranges. */
void ct_mixed_init(ct_mixed *mixed, ct_isa isa, ct_points points, ct_mixed_columns columns,
                   bool has_gaps);
