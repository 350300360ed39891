/* Yinyang's lower bounds (Ding et al., 2015), one for each row and group of centres, and their
 * renewal from the 8-bit screen. All lengths are in the screen's units. */
#pragma once

#include <stdbool.h>

#include "kernels/bytes.h"
#include "kernels/hamerly.h"

enum { CT_MAX_GROUPS = 64, CT_GROUP_STRIP = 32 };

/* A block of rows. Arrays have `stride` values, a multiple of CT_GROUP_STRIP. */
typedef struct {
    ptrdiff_t n_groups, stride;
    float *bounds; /* n_groups x stride: on the distance to a group's centres, but the row's own */
    float *radii;  /* the nearest centre is no farther. CT_FAR if the bounds are unknown */
    int32_t *own_groups; /* that of the row's centre, or -1 */
} ct_group_bounds;

/* What the centres' moves do to a bound: it is multiplied by `shrink`, then lowered by `drift`. */
typedef struct {
    float shrink[CT_MAX_GROUPS], drift[CT_MAX_GROUPS];
} ct_group_moves;

/* A panel of `count` centres. Distances are multiplied by Hartigan's factors: by `leaving` for a
 * row's own centre, and by `joining` for the others. */
typedef struct {
    const ct_byte_panel *panel;
    ptrdiff_t count;
    const float *joining, *leaving;
} ct_center_panel;

typedef struct {
    /* Updates the bounds. Those that are unknown become 0. */
    void (*loosen)(const ct_group_bounds *block, const ct_group_moves *moves);

    /* Each row's least bound. */
    void (*least)(const ct_group_bounds *block, float *out);

    /* Lists the rows whose own group this is. Without `own`, lists the other rows whose bound for
     * it is within their radius. Returns their number. */
    int (*list_rows)(const ct_group_bounds *block, int32_t group, bool own, int16_t *out);

    /* Takes the squares (bytes.h) of `count` rows, and the lane of each row's `own` centre, which
     * may lie outside the panel. A row's candidates are that centre, and those whose lower bound is
     * within the row's radius. Sets `others` to the least lower bound among the rest. `own` and
     * `others` have room for CT_BYTE_BLOCK values.
     *
     * Returns the rows that may have candidates. For those, it lowers the radius to the least upper
     * bound, sets `near` to the candidates, and turns the squares into lower bounds. */
    ct_mask (*find_candidates)(ct_byte_batch *batch, int count, const int32_t *own,
                               const ct_center_panel *centers, ct_mask *near, float *others);
} ct_yinyang_kernels;

CT_DECLARE_KERNELS(ct_yinyang_kernels, ct_yinyang_bounds);
