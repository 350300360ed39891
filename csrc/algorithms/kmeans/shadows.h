/* Short stand-ins for long rows and their centres. A shadow holds a point's parts along a few
 * principal axes, and the length of the rest. No two shadows are farther apart than their points,
 * so a centre whose shadow is beyond a row's own centre is ruled out at a fraction of the cost. */
#pragma once

#include "algorithms/kmeans/model.h"
#include "spaces/axes.h"

/* Lengths are times the model's scale. */
typedef struct ct_shadows {
    ct_axes axes;
    ct_points rows;    /* float32, by position; `values` is NULL until they are cast */
    ct_points centers; /* float64 */
    double *sizes;     /* each centre's distance from the axes' origin */
    double blur;       /* rounding moves a shadow by less than this share of its size */
    double *scratch;
} ct_shadows;

/* The model's own, with the rows cast. NULL where its shape could not repay them with k centres, or
 * if the pool has failed. */
const ct_shadows *ct_row_shadows(ct_model *model, ptrdiff_t k);

/* Whether a few rows show that shadows would speed an assignment to the centres as they stand. */
bool ct_shadows_pay(ct_model *model);

void ct_cast_centers(const ct_model *model);

/* Between a point within `size` of the origin and any other: the most that their shadows are apart
 * if they are `distance` apart, and the least that they are apart if their shadows are. */
static inline double ct_shadow_reach(const ct_shadows *shadows, double distance, double size) {
    return distance + shadows->blur * (distance + 2 * size) + 0x1p-100;
}

static inline double ct_shadow_bound(const ct_shadows *shadows, double distance, double size) {
    return ct_greater(distance - shadows->blur * (distance + 2 * size) - 0x1p-100, 0);
}
