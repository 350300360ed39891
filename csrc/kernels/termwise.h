/* Distances that add up a term for each column, and are too costly or irregular for the tiles.
 *
 * Each lane holds a different pair, and each term is symmetric in its two values. So a distance has
 * the same bits wherever the pair falls in a tile, and from either side. */
#pragma once

#include <stdbool.h>

#include "kernels/dispatch.h"

typedef enum {
    CT_MINKOWSKI,
    CT_CANBERRA,
    CT_BRAY_CURTIS,
    CT_JENSEN_SHANNON, /* of float64 rows that add up to 1 */
} ct_termwise_metric;

enum { CT_N_TERMWISE_METRICS = CT_JENSEN_SHANNON + 1 }; /* one more than the last above */

typedef struct {
    ct_termwise_metric metric;
    double p; /* Minkowski's power; 1 for the other metrics */
    ct_points points;
    /* For each row, the sum that the metric's shortcut needs, or -infinity if its values rule that
     * out. A pair's path depends on its own two rows alone, so no other row can change its bits. */
    double *totals;
} ct_termwise_rows;

/* A distance from here on counts as undefined: it is infinite, or a sum of such would be. */
static inline double ct_least_undefined(ct_type type) { return type == CT_FLOAT32 ? 3e38f : 1e280; }

typedef struct {
    void (*find_totals)(const ct_termwise_rows *x, ct_rows rows);

    /* A panel takes d + 1 values a row, for a multiple of CT_PANEL_STRIP rows. */
    void (*pack)(const ct_termwise_rows *x, ct_rows rows, void *panel);

    /* As for the tiles. Returns false if a distance is undefined. */
    bool (*distances)(const ct_termwise_rows *x, ct_rows rows, const void *panel, ptrdiff_t count,
                      double *out, ptrdiff_t stride);
} ct_termwise_kernels;

CT_DECLARE_KERNELS(ct_termwise_kernels, ct_termwise_tiles);
