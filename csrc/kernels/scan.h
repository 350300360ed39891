/* Single passes over raw values. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "kernels/dispatch.h"

typedef struct {
    bool finite;
    double largest;  /* magnitude; meaningless unless all are finite */
    double smallest; /* magnitude other than 0; infinite if there is none */
} ct_magnitudes;

typedef struct {
    ct_magnitudes (*magnitudes)(const void *values, ptrdiff_t count);

    /* From a compact type. */
    void (*widen)(const void *values, ct_type type, ptrdiff_t count, void *out);

    /* Scales a row to unit length, after centring it if asked. A row without a direction becomes
     * zeros, and gives false. `out` may be the row itself. */
    bool (*unit_row)(const void *row, ptrdiff_t d, bool center, void *out);

    /* The same, for n rows in a run. The last bits may differ from unit_row's. */
    void (*unit_rows)(const void *values, ptrdiff_t n, ptrdiff_t d, bool center, void *out,
                      uint8_t *is_zero);

    /* The bits of unit_rows, as a panel for the tiles. False, with nothing done, for long rows. */
    bool (*pack_unit_rows)(const void *values, ptrdiff_t n, ptrdiff_t d, bool center, void *panel,
                           uint8_t *is_zero);
} ct_scan_kernels;

CT_DECLARE_KERNELS(ct_scan_kernels, ct_scans);
