/* Roughly the leading principal axes of dense rows. Only speed depends on how well they are found;
 * what holds is that each is zero or a unit vector at right angles to the rest. */
#pragma once

#include "base/thread_pool.h"
#include "kernels/projection.h"

typedef struct {
    ct_isa isa;
    ptrdiff_t d, count;
    double scale;   /* of lengths from the origin; it must keep their squares in range */
    double *origin; /* amid the rows, whatever their outliers */
    double *basis;  /* d x count */
} ct_axes;

/* From `n_sampled` of `rows`. `count` is a multiple of CT_AXIS_GROUP. They live in `arena`. */
ct_axes ct_find_axes(ct_pool *pool, ct_arena *arena, const ct_points *points, ct_rows rows,
                     ptrdiff_t n_sampled, ptrdiff_t count, double scale);

/* For each of up to CT_PROJECTED_ROWS rows, writes its d scaled values from the origin, their
 * squared length, and its `count` parts along the axes. */
void ct_project(const ct_axes *axes, const ct_points *points, ct_rows rows, double *relative,
                double *squares, double *parts);
