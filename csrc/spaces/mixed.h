/* Gower's distance and the cost of k-prototypes, between rows of mixed columns. */
#pragma once

#include "kernels/mixed.h"
#include "kernels/tiles.h"
#include "spaces/space.h"

/* Is called, on any worker, for two rows with no column in common, and must fail the pool. `other`
 * is -1 if it belongs to another space. */
typedef void (*ct_undefined)(void *context, ptrdiff_t row, ptrdiff_t other);

typedef struct {
    ct_space space;
    ct_points points;
    ct_mixed_columns columns;
    bool has_gaps;   /* as in kernels/mixed.h */
    bool takes_root; /* of CT_HUANG, which makes a distance of the cost */
    const ct_tile_kernels *packer;
    const ct_mixed_kernels *tiles;
    ct_undefined undefined; /* NULL: such a pair is at NaN, which only pdist and cdist can take */
    void *context;
} ct_mixed;

/* For Gower's distance, the numeric and ordinal columns are already divided by their ranges. */
void ct_mixed_init(ct_mixed *mixed, ct_isa isa, ct_points points, ct_mixed_columns columns,
                   bool has_gaps);
