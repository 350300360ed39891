/* Strips, which hold STRIP rows column by column: packing one, and adding up terms against it. */
#pragma once

#include "kernels/terms.h"

enum { TILE_ROWS = 6, WIDEST_TILE = 8 /* vectors */ };

CT_INLINE const real *row_or_last(const ct_points *points, ct_rows rows, ptrdiff_t i) {
    return (const real *)points->values + ct_row(rows, ct_min(i, rows.count - 1)) * points->d;
}

CT_INLINE vec load_column(const real *const *x, ptrdiff_t c) {
    vec v = {0};
    UNROLL for (int lane = 0; lane < LANES; lane++)
        v[lane] = x[lane][c];
    return v;
}

/* `width` columns from `first` on, of up to STRIP rows. The last row fills any lanes that are left.
 */
CT_INLINE void pack_strip(const ct_points *points, ct_rows rows, ptrdiff_t first, ptrdiff_t width,
                          real *strip) {
    for (int start = 0; start < STRIP; start += LANES) {
        const real *x[LANES];
        UNROLL for (int lane = 0; lane < LANES; lane++)
            x[lane] = row_or_last(points, rows, start + lane) + first;
        ptrdiff_t c = 0;
        for (vec v[GROUP]; c + GROUP <= width; c += GROUP) {
            vload_columns(x, c, v);
            UNROLL for (int i = 0; i < GROUP; i++)
                vstore(strip + (c + i) * STRIP + start, v[i]);
        }
        for (; c < width; c++)
            vstore(strip + c * STRIP + start, load_column(x, c));
    }
}

CT_INLINE vec add_term(ct_metric metric, vec sum, vec x, vec y) {
    if (metric == CT_HAMMING)
        return sum + (vec)((ivec)(x != y) & (ivec)vsplat(1));
    return add_difference(metric, sum, x - y);
}

CT_INLINE vec add_run(ct_metric metric, vec total, vec run) {
    return metric == CT_CHEBYSHEV ? vmax(total, run) : total + run;
}

CT_INLINE vec finish(ct_metric metric, vec total, ptrdiff_t d) {
    switch (metric) {
    case CT_EUCLIDEAN:
        return vsqrt(total);
    case CT_HAMMING:
        return total / vsplat((real)d);
    case CT_COSINE:
        return vmin(total * vsplat(0.5), vsplat(2));
    default:
        return total;
    }
}

/* Adds columns first..last to the sums of n_rows rows against `width` vectors of strips. */
CT_INLINE void add_columns(ct_metric metric, int n_rows, int width, const real *const *x,
                           const real *strips, ptrdiff_t d, ptrdiff_t first, ptrdiff_t last,
                           vec *sums) {
    for (ptrdiff_t c = first; c < last; c++) {
        vec y[WIDEST_TILE];
        UNROLL for (int v = 0; v < width; v++) {
            y[v] = vload(panel_lane(strips, d, v * LANES) + c * STRIP);
        }
        UNROLL for (int r = 0; r < n_rows; r++) {
            vec value = vsplat(x[r][c]);
            UNROLL for (int v = 0; v < width; v++) {
                sums[r * width + v] = add_term(metric, sums[r * width + v], value, y[v]);
            }
        }
    }
}
