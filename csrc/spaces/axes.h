/* Approximate leading principal axes of dense rows. Their accuracy affects only speed. What is
 * guaranteed is that they are orthonormal, except that some may be zero. */
#pragma once

#include "base/thread_pool.h"
#include "kernels/projection.h"

typedef struct {
    ct_isa isa;
    ptrdiff_t d, count;
    double scale;   /* multiplies rows less the origin, to keep their squares in range */
    double *origin; /* a robust centre of the rows */
    double *basis;  /* d x count */
} ct_axes;

/* From `n_sampled` of `rows`. `count` is a multiple of CT_AXIS_GROUP. They live in `arena`. */
ct_axes ct_find_axes(ct_pool *pool, ct_arena *arena, const ct_points *points, ct_rows rows,
                     ptrdiff_t n_sampled, ptrdiff_t count, double scale);

/* For each of up to CT_PROJECTED_ROWS rows, writes its d centred and scaled values, their squared
 * norm, and its `count` scores on the axes. */
void ct_project(const ct_axes *axes, const ct_points *points, ct_rows rows, double *centered,
                double *squares, double *scores);
