/* A screen for long rows that lie near a few principal axes, such as images, whose neighbours are
 * too close for 8 bits to tell apart. A point's projection holds its parts along those axes, and
 * the length of the rest. No two projections are farther apart than their points. */
#pragma once

#include "algorithms/kmeans/model.h"
#include "spaces/axes.h"

/* Lengths are times the model's scale. */
typedef struct ct_projections {
    ct_axes axes;
    ct_points rows;    /* float32, by position; `values` is NULL until they are needed */
    ct_points centers; /* float64 */
    double *norms;     /* each centre's distance from the axes' origin */
    double error;      /* rounding moves a projection by less than this share of its length */
    double *scratch;
    ptrdiff_t n_assignments;
    bool pays;
} ct_projections;

/* The projections of the rows and the present centres, or NULL if they would not save time. Call it
 * once for each assignment. */
const ct_projections *ct_useful_projections(ct_model *model);

/* How much the projections of two points can overstate their `distance`, if one of the points is
 * within `norm` of the origin. */
static inline double ct_projection_error(const ct_projections *projections, double distance,
                                         double norm) {
    return projections->error * (distance + 2 * norm) + 0x1p-100;
}

/* A lower bound on the distance between points whose projections are this far apart. */
static inline double ct_bound_from_projections(const ct_projections *projections, double distance,
                                               double norm) {
    return ct_greater(distance - ct_projection_error(projections, distance, norm), 0);
}
