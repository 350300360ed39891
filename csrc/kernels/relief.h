/* What a new medoid would save, after FastPAM1 (Schubert and Rousseeuw, 2021). Distances are
 * doubles, so only the CT_FLOAT64 kernels exist. */
#pragma once

#include <stdint.h>

#include "kernels/dispatch.h"

enum { CT_RELIEF_CHUNK = 64 };

/* One entry a row, padded with zeros to whole chunks. */
typedef struct {
    double *first;    /* the distance to the nearest medoid */
    double *fallback; /* what the row would pay without that medoid */
    double *weight;   /* positive */
    int32_t *nearest;
} ct_clients;

typedef struct {
    /* Takes a candidate's distances to the `count` rows from `start`, a multiple of the chunk.
     * Returns what they gain by moving to it, and adds to relief[m] how much less they then lose
     * if medoid m goes. `distances` is padded with finite values. */
    double (*relieve)(const ct_clients *clients, ptrdiff_t start, ptrdiff_t count,
                      const double *distances, double *relief);
} ct_relief_kernels;

CT_DECLARE_KERNELS(ct_relief_kernels, ct_relief);
