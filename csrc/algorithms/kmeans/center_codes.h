/* The centres, encoded for the 8-bit screen and packed in panels. One or more panels make up each
 * of Yinyang's groups. A centre's *slot* is its position in the panels. */
#pragma once

#include "algorithms/kmeans/sample.h"
#include "kernels/yinyang.h"
#include "neighbors/byte_screen.h"

typedef struct ct_center_codes {
    ct_byte_screen screen;
    ct_points centers;     /* borrowed; float64 */
    ptrdiff_t group_size;  /* in centres: a whole number of panels */
    int32_t *order, *slot; /* the centre in each slot of the panels, and the reverse */
    void *panels;

    /* Hartigan's method multiplies a row's distance to its own centre by `leaving`, and to any
     * other by `joining`. For Lloyd's they are all 1. Both are indexed by slot. */
    float *joining, *leaving;
    bool is_hartigan;
} ct_center_codes;

enum { CT_MIN_SCREENED = 64 }; /* rows that repay encoding the centres */

/* Whether the screen beats the float32 search, for rows that are searched `repeatedly` or once. */
bool ct_suits_screen(const ct_sample *sample, ptrdiff_t k, bool repeatedly);

/* With room for `capacity` centres, each in the slot of its number. None is encoded yet. */
ct_center_codes ct_center_codes_new(ct_arena *arena, ct_byte_screen screen, ct_points centers,
                                    ptrdiff_t capacity);

/* Encodes the panels that hold a centre whose drift is above 0; without `drifts`, all. */
void ct_encode_centers(ct_pool *pool, const ct_center_codes *codes, const float *drifts);

/* Reorders the slots so that the centres of a group are near each other. Encode all afterwards. */
void ct_group_centers(ct_pool *pool, const ct_center_codes *codes);

/* Codes that last as long as `arena` and the centres, for ct_label. They are only read, so threads
 * can share them. `earlier`, unless it is NULL, has the codes of these centres before they
 * drifted. */
ct_center_codes ct_center_codes_of(ct_pool *pool, ct_arena *arena, ct_points centers,
                                   const ct_center_codes *earlier, const float *drifts);

static inline ptrdiff_t ct_count_groups(const ct_center_codes *codes) {
    return ct_ceil_div(codes->centers.n, codes->group_size);
}
