#include "kernels/mixed.h"

#include "kernels/simd.h"

enum { TILE_SUMS = 6, TILE_ROWS = TILE_SUMS / STRIP_VECTORS };

typedef struct {
    vec sum, weight;
} pair_sums;

CT_INLINE vec where(ivec mask, vec values) { return (vec)(mask & (ivec)values); }

CT_INLINE void add_term(ct_mixed_metric metric, bool has_gaps, ct_kind kind, vec weight, vec x,
                        vec y, pair_sums *t) {
    vec difference = x - y;
    if (has_gaps) {
        ivec is_compared = (ivec)(difference == difference);
        if (kind == CT_ASYMMETRIC)
            is_compared = (ivec)(x + y > vsplat(0));
        difference = where(is_compared, difference);
        t->weight += where(is_compared, weight);
    }
    if (kind == CT_NOMINAL)
        t->sum += where(has_gaps ? (ivec)(difference != vsplat(0)) : (ivec)(x != y), weight);
    else if (has_gaps && kind == CT_ORDINAL)
        t->sum =
            vfma(vselect((ivec)(vabs(difference) > vsplat(REAL_MAX)), vsplat(1), vabs(difference)),
                 weight, t->sum);
    else
        t->sum =
            vfma(metric == CT_GOWER ? vabs(difference) : difference * difference, weight, t->sum);
}

CT_INLINE void add_column(ct_mixed_metric metric, bool has_gaps, ct_kind kind, int n_rows,
                          vec weight, const real *const *x, const real *strip, ptrdiff_t c,
                          pair_sums *sums) {
    UNROLL for (int s = 0; s < STRIP_VECTORS * n_rows; s++) {
        add_term(metric, has_gaps, kind, weight, vsplat(x[s / STRIP_VECTORS][c]),
                 vload(strip + c * STRIP + s % STRIP_VECTORS * LANES), &sums[s]);
    }
}

CT_INLINE void tile(ct_mixed_metric metric, bool has_gaps, int n_rows,
                    const ct_mixed_columns *columns, const real *const *x, const real *strip,
                    ptrdiff_t d, double *out, ptrdiff_t stride) {
    pair_sums t[TILE_SUMS];
    UNROLL for (int s = 0; s < STRIP_VECTORS * n_rows; s++)
        t[s] = (pair_sums){vsplat(0), vsplat(0)};
    vec total_weight = vsplat(0);
    for (ptrdiff_t c = 0; c < d; c++) {
        ct_kind kind = columns->kinds[c];
        vec weight = vsplat((real)columns->weights[c]);
        total_weight += weight;
        if (kind == CT_NOMINAL)
            add_column(metric, has_gaps, CT_NOMINAL, n_rows, weight, x, strip, c, t);
        else if (kind == CT_NUMERIC || !has_gaps || metric == CT_HUANG)
            add_column(metric, has_gaps, CT_NUMERIC, n_rows, weight, x, strip, c, t);
        else if (kind == CT_ORDINAL)
            add_column(metric, has_gaps, CT_ORDINAL, n_rows, weight, x, strip, c, t);
        else
            add_column(metric, has_gaps, CT_ASYMMETRIC, n_rows, weight, x, strip, c, t);
    }
    UNROLL for (int s = 0; s < STRIP_VECTORS * n_rows; s++) {
        vstore_doubles(out + s / STRIP_VECTORS * stride + s % STRIP_VECTORS * LANES,
                       metric == CT_HUANG ? t[s].sum
                                          : t[s].sum / (has_gaps ? t[s].weight : total_weight));
    }
}

CT_INLINE void sweep(ct_mixed_metric metric, bool has_gaps, int n_rows,
                     const ct_mixed_columns *columns, const ct_points *points, ct_rows rows,
                     const real *panel, ptrdiff_t count, double *out, ptrdiff_t stride) {
    ptrdiff_t d = points->d;
    const real *x[TILE_ROWS];
    UNROLL for (int r = 0; r < n_rows; r++) {
        x[r] = (const real *)points->values + ct_row(rows, r) * d;
    }
    for (ptrdiff_t j = 0; j < count; j += STRIP) {
        double edge[TILE_ROWS * STRIP];
        bool whole = j + STRIP <= count;
        tile(metric, has_gaps, n_rows, columns, x, panel + j * d, d, whole ? out + j : edge,
             whole ? stride : STRIP);
        for (int r = 0; !whole && r < n_rows; r++)
            memcpy(out + r * stride + j, edge + r * STRIP, (size_t)(count - j) * sizeof(double));
    }
}

CT_INLINE void block(ct_mixed_metric metric, bool has_gaps, const ct_mixed_columns *columns,
                     const ct_points *points, ct_rows rows, const real *panel, ptrdiff_t count,
                     double *out, ptrdiff_t stride) {
    ptrdiff_t i = 0;
    for (; i + TILE_ROWS <= rows.count; i += TILE_ROWS)
        sweep(metric, has_gaps, TILE_ROWS, columns, points, ct_slice(rows, i, TILE_ROWS), panel,
              count, out + i * stride, stride);
    for (; i < rows.count; i++)
        sweep(metric, has_gaps, 1, columns, points, ct_slice(rows, i, 1), panel, count,
              out + i * stride, stride);
}

static void distances(const ct_mixed_columns *columns, bool has_gaps, const ct_points *points,
                      ct_rows rows, const void *panel, ptrdiff_t count, double *out,
                      ptrdiff_t stride) {
    /* Unrolled, so that each case gets tiles of its own. */
    UNROLL for (int known = 0; known < 4; known++) {
        if (known == 2 * (int)columns->metric + has_gaps)
            block(known / 2, known % 2, columns, points, rows, panel, count, out, stride);
    }
}

const ct_mixed_kernels CT_VARIANT(ct_mixed_tiles) = {distances};
