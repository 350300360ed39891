/* The quick part of checking a distance matrix. The caller examines a tile that fails, value by
 * value. */
#pragma once

#include <stdbool.h>

#include "kernels/dispatch.h"

enum { CT_SYMMETRY_TILE = 256, CT_SYMMETRY_SCRATCH = CT_SYMMETRY_TILE * (CT_SYMMETRY_TILE + 8) };

/* Leaves room to add up all the pairs. */
static const double CT_LARGEST_DISTANCE = 1e280;

typedef struct {
    /* Whether all values are from 0 to CT_LARGEST_DISTANCE. */
    bool (*in_range)(const void *values, ptrdiff_t count);

    /* Whether the tile of an n x n matrix at (top, left) and its mirror image are in range, and
     * agree to a relative `tolerance`. `scratch` has room for CT_SYMMETRY_SCRATCH doubles. */
    bool (*mirrored)(const void *values, ptrdiff_t n, ptrdiff_t top, ptrdiff_t left,
                     double tolerance, void *scratch);
} ct_symmetry_kernels;

CT_DECLARE_KERNELS(ct_symmetry_kernels, ct_symmetry);
