#include "kernels/long_rows.h"

#include <stdbool.h>

#include "kernels/strips.h"

/* A square of pairs advances by a run of columns at a time, whose strips are packed on the way. */
enum { SIDE = 48, STRIP_SUMS = 2 * TILE_ROWS, STRIP_ROWS = STRIP_SUMS / STRIP_VECTORS };

typedef vec strip_totals[STRIP_VECTORS * SIDE];

CT_INLINE void add_strip(ct_metric metric, const ct_points *points, ct_rows rows, ptrdiff_t first,
                         ptrdiff_t width, const real *strip, strip_totals totals) {
    for (ptrdiff_t i = 0; i < rows.count; i += STRIP_ROWS) {
        const real *x[STRIP_ROWS];
        vec sums[STRIP_SUMS] = {0}, *total = totals + STRIP_VECTORS * i;
        UNROLL for (int r = 0; r < STRIP_ROWS; r++)
            x[r] = row_or_last(points, rows, i + r) + first;
        add_columns(metric, STRIP_ROWS, STRIP_VECTORS, x, strip, width, 0, width, sums);
        UNROLL for (int s = 0; s < STRIP_SUMS; s++)
            total[s] = add_run(metric, total[s], sums[s]);
    }
}

/* Inlines a copy of the function for each kind of term. */
#define BY_TERM(metric, function, ...)                                                             \
    ((metric) == CT_MANHATTAN   ? function(CT_MANHATTAN, __VA_ARGS__)                              \
     : (metric) == CT_CHEBYSHEV ? function(CT_CHEBYSHEV, __VA_ARGS__)                              \
     : (metric) == CT_HAMMING   ? function(CT_HAMMING, __VA_ARGS__)                                \
                                : function(CT_SQEUCLIDEAN, __VA_ARGS__))

/* Not inlined, so that the tiles have the registers to themselves. */
__attribute__((noinline)) static void add_strip_by(ct_metric metric, const ct_points *x,
                                                   ct_rows rows, ptrdiff_t first, ptrdiff_t width,
                                                   const real *strip, strip_totals totals) {
    BY_TERM(metric, add_strip, x, rows, first, width, strip, totals);
}

/* Stores up to `count` lanes. The count may be 0 or negative. */
CT_INLINE void store_some(double *out, vec found, ptrdiff_t count) {
    if (count >= LANES)
        vstore_doubles(out, found);
    else
        for (ptrdiff_t lane = 0; lane < count; lane++)
            out[lane] = found[lane];
}

static void square(ct_metric metric, const ct_points *x, ct_rows rows, const ct_points *y,
                   ct_rows others, double *out, ptrdiff_t stride) {
    strip_totals totals[SIDE / STRIP];
    memset(totals, 0, (size_t)ct_ceil_div(others.count, STRIP) * sizeof *totals);
    _Alignas(64) real strip[CT_TILE_RUN * STRIP];
    for (ptrdiff_t first = 0; first < x->d; first += CT_TILE_RUN)
        for (ptrdiff_t j = 0; j < others.count; j += STRIP) {
            ptrdiff_t width = ct_min(CT_TILE_RUN, x->d - first);
            pack_strip(y, ct_slice(others, j, STRIP), first, width, strip);
            add_strip_by(metric, x, rows, first, width, strip, totals[j / STRIP]);
        }
    for (ptrdiff_t i = 0; i < rows.count; i++)
        for (ptrdiff_t j = 0; j < others.count; j += LANES)
            store_some(
                out + i * stride + j,
                finish(metric, totals[j / STRIP][STRIP_VECTORS * i + j % STRIP / LANES], x->d),
                others.count - j);
}

/* Few rows at a time, since each row's address takes a register. */
enum { WIDTH = LANES > 8 ? LANES : 8, VECTORS = WIDTH / LANES };

/* A single row uses each value of the others once, so those are transposed in registers and never
 * packed. */
CT_INLINE void single_row_strip(ct_metric term, ct_metric metric, const real *x,
                                const ct_points *points, ct_rows others, double *out) {
    const real *y[WIDTH];
    UNROLL for (int lane = 0; lane < WIDTH; lane++)
        y[lane] = row_or_last(points, others, lane);
    /* The next rows are prefetched, since the hardware loses track of many short streams. */
    bool fetch_ahead = !others.index && points->d < 4096;
    vec totals[VECTORS] = {0};
    for (ptrdiff_t c = 0, d = points->d; c < d;) {
        vec sums[VECTORS] = {0}, group[GROUP];
        ptrdiff_t end = ct_min(d, c + CT_TILE_RUN);
        for (; c + GROUP <= end; c += GROUP) {
            UNROLL for (int v = 0; v < VECTORS; v++) {
                vload_columns(y + v * LANES, c, group);
                UNROLL for (int i = 0; i < GROUP; i++)
                    sums[v] = add_term(term, sums[v], vsplat(x[c + i]), group[i]);
            }
            if (fetch_ahead) {
                uintptr_t ahead = (uintptr_t)y[0] + (size_t)(d + c) * WIDTH * sizeof(real);
                __builtin_prefetch((const void *)ahead);
                __builtin_prefetch((const void *)(ahead + 64));
            }
        }
        for (; c < end; c++) {
            UNROLL for (int v = 0; v < VECTORS; v++)
                sums[v] = add_term(term, sums[v], vsplat(x[c]), load_column(y + v * LANES, c));
        }
        UNROLL for (int v = 0; v < VECTORS; v++)
            totals[v] = add_run(term, totals[v], sums[v]);
    }
    UNROLL for (int v = 0; v < VECTORS; v++)
        store_some(out + v * LANES, finish(metric, totals[v], points->d), others.count - v * LANES);
}

CT_INLINE void single_row(ct_metric term, ct_metric metric, const real *x, ct_points y,
                          ct_rows others, double *out) {
    ptrdiff_t j = 0;
    for (; !others.index && j + WIDTH <= others.count; j += WIDTH)
        single_row_strip(term, metric, x, &y, ct_range(others.first + j, WIDTH), out + j);
    for (; j < others.count; j += WIDTH)
        single_row_strip(term, metric, x, &y, ct_slice(others, j, WIDTH), out + j);
}

static void distances(ct_metric metric, const ct_points *x, ct_rows rows, const ct_points *y,
                      ct_rows others, double *out, ptrdiff_t stride) {
    if (rows.count == 1)
        return BY_TERM(metric, single_row, metric, ct_point(x, ct_row(rows, 0)), *y, others, out);
    for (ptrdiff_t i = 0; i < rows.count; i += SIDE)
        for (ptrdiff_t j = 0; j < others.count; j += SIDE)
            square(metric, x, ct_slice(rows, i, SIDE), y, ct_slice(others, j, SIDE),
                   out + i * stride + j, stride);
}

/* A different pair in each lane. */
CT_INLINE void pair_lanes(ct_metric term, ct_metric metric, const ct_points *xs, ct_rows rows,
                          const ct_points *ys, ct_rows others, double *out) {
    const real *x[LANES], *y[LANES];
    UNROLL for (int lane = 0; lane < LANES; lane++) {
        x[lane] = row_or_last(xs, rows, lane);
        y[lane] = row_or_last(ys, others, lane);
    }
    vec total = {0};
    for (ptrdiff_t c = 0, d = xs->d; c < d;) {
        vec sum = {0}, x_columns[GROUP], y_columns[GROUP];
        ptrdiff_t end = ct_min(d, c + CT_TILE_RUN);
        for (; c + GROUP <= end; c += GROUP) {
            vload_columns(x, c, x_columns);
            vload_columns(y, c, y_columns);
            UNROLL for (int i = 0; i < GROUP; i++)
                sum = add_term(term, sum, x_columns[i], y_columns[i]);
        }
        for (; c < end; c++)
            sum = add_term(term, sum, load_column(x, c), load_column(y, c));
        total = add_run(term, total, sum);
    }
    store_some(out, finish(metric, total, xs->d), rows.count);
}

static void pairs(ct_metric metric, const ct_points *x, const ptrdiff_t *rows, const ct_points *y,
                  const ptrdiff_t *others, ptrdiff_t count, double *out) {
    for (ptrdiff_t i = 0; i < count; i += LANES)
        BY_TERM(metric, pair_lanes, metric, x, ct_listed(rows + i, count - i), y,
                ct_listed(others + i, count - i), out + i);
}

const ct_long_row_kernels CT_VARIANT(ct_long_rows) = {distances, pairs};
