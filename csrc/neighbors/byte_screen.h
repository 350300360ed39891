/* Setting up the 8-bit screen, whose bounds are derived in kernels/bytes.h.
 *
 *     ct_byte_screen screen = ct_byte_screen_fit(pool, &arena, &points, rows, points.d);
 *     ct_encode(&screen, &points, i, ct_byte_row_at(&screen, rows, i));    for rows of both sides
 *     screen.kernels->pack(&screen, some_rows, count, ct_byte_panel_at(&screen, panels, p));
 *     batch.rows[i] = ...;  batch.radii[i] = ct_byte_radius(&screen, distance);
 *     screen.kernels->within(&screen, &batch, rows, panel, columns, NULL, near);
 *     ct_byte_bounds(&screen, &batch, i, panel, j)                        for each j in near[i]
 */
#pragma once

#include <math.h>

#include "base/arith.h"
#include "base/thread_pool.h"
#include "kernels/bytes.h"
#include "spaces/geometry.h"

/* For the first d columns, at most CT_BYTE_COLUMNS, of rows distributed like `rows`. It lives in
 * `arena`. */
ct_byte_screen ct_byte_screen_fit(ct_pool *pool, ct_arena *arena, const ct_points *points,
                                  ct_rows rows, ptrdiff_t d);

/* These index arrays whose items take `row_bytes` or `panel_bytes`. */
static inline ct_byte_row *ct_byte_row_at(const ct_byte_screen *screen, void *rows, ptrdiff_t i) {
    return (ct_byte_row *)((char *)rows + i * screen->row_bytes);
}

static inline ct_byte_panel *ct_byte_panel_at(const ct_byte_screen *screen, void *panels,
                                              ptrdiff_t i) {
    return (ct_byte_panel *)((char *)panels + i * screen->panel_bytes);
}

static inline void ct_encode(const ct_byte_screen *screen, const ct_points *points, ptrdiff_t row,
                             ct_byte_row *out) {
    screen->kernels->encode(screen, ct_point(points, row), points->type, out);
}

/* A Euclidean distance in the screen's units, widened to cover the rounding in `within`. */
static inline float ct_byte_radius(const ct_byte_screen *screen, double distance) {
    double radius = distance * screen->scale * (1 + 0x1p-20);
    return radius < 0x1p60 ? (float)radius : INFINITY;
}

/* Bounds on the true Euclidean distance between row i of the batch and row j of the panel, after
 * `within` has compared them. The lower bound may be negative. */
static inline ct_interval ct_byte_bounds(const ct_byte_screen *screen, const ct_byte_batch *batch,
                                         ptrdiff_t i, const ct_byte_panel *panel, ptrdiff_t j) {
    double root = sqrt(ct_greater(batch->squares[i][j], 0)), unit = 1 / screen->scale;
    double error = (double)batch->rows[i]->error + panel->errors[j];
    return (ct_interval){(root - error) * unit, (root + error) * unit};
}
