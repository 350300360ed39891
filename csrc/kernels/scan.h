/* Single passes over raw values. */
#pragma once

#include <stdbool.h>

#include "kernels/dispatch.h"

typedef struct {
    bool finite;
    double largest;  /* magnitude; meaningless unless all are finite */
    double smallest; /* magnitude other than 0; infinite if there is none */
} ct_magnitudes;

typedef struct {
    ct_magnitudes (*magnitudes)(const void *values, ptrdiff_t count);

    /* Scales a row to unit length, after centring it if asked. A row without a direction becomes
     * zeros, and gives false. */
    bool (*unit_row)(const void *row, ptrdiff_t d, bool centre, void *out);
} ct_scan_kernels;

CT_DECLARE_KERNELS(ct_scan_kernels, ct_scans);
