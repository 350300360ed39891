/* What a new medoid would save, after FastPAM1 (Schubert and Rousseeuw, 2021). Distances are
 * doubles, so only the CT_FLOAT64 kernels exist. */
#pragma once

#include <stdint.h>

#include "kernels/dispatch.h"

enum { CT_SWAP_CHUNK = 64 };

/* One entry a row, padded with zeros to whole chunks. */
typedef struct {
    double *first;  /* the distance to the nearest medoid */
    double *second; /* to the second nearest: the row's distance if its medoid is removed */
    double *weight; /* positive */
    int32_t *nearest;
} ct_nearest_medoids;

typedef struct {
    /* Takes a candidate's distances to the `count` rows from `start`, a multiple of the chunk.
     * Returns what they gain by moving to it, and adds to recovered[m] how much of medoid m's
     * removal loss it makes up for. `distances` is padded with finite values. */
    double (*add_gains)(const ct_nearest_medoids *medoids, ptrdiff_t start, ptrdiff_t count,
                        const double *distances, double *recovered);
} ct_swap_gain_kernels;

CT_DECLARE_KERNELS(ct_swap_gain_kernels, ct_swap_gains);
