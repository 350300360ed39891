/* Yinyang's lower bounds (Ding et al., 2015), one for each row and group of centres, and their
 * renewal from the 8-bit screen. All lengths are in the screen's units. */
#pragma once

#include "kernels/bytes.h"
#include "kernels/hamerly.h"

enum { CT_MOST_GROUPS = 64, CT_GROUP_STRIP = 16 /* a row has a multiple of this many bounds */ };

/* What the centres' moves do to a bound: it is multiplied by `shrink`, then lowered by `drift`. */
typedef struct {
    float shrink[CT_MOST_GROUPS], drift[CT_MOST_GROUPS];
} ct_group_moves;

typedef struct {
    /* Updates a row's `count` bounds, and returns the least. */
    float (*loosen)(const ct_group_moves *moves, float *bounds, ptrdiff_t count);

    float (*least)(const float *bounds, ptrdiff_t count);

    /* A bit for each bound that is at most `radius`. */
    uint64_t (*failing_groups)(const float *bounds, ptrdiff_t count, float radius);

    /* Turns the squares (bytes.h) of `count` rows into lower bounds on their distances, times the
     * panel's `factors`. Lowers each row's radius to its least upper bound, sets `near` to the
     * centres whose lower bound is within it, and `others` to the least lower bound among the rest.
     * Gives the rows that have any near. */
    ct_mask (*find_candidates)(ct_byte_batch *batch, ptrdiff_t count, const ct_byte_panel *panel,
                               const float *factors, ct_mask *near, float *others);
} ct_yinyang_kernels;

CT_DECLARE_KERNELS(ct_yinyang_kernels, ct_yinyang_bounds);
