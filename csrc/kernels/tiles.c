#include "kernels/tiles.h"

#include "kernels/strips.h"

enum { TILE_WIDTH = 2 * LANES, MAX_SUMS = 2 * TILE_ROWS };

/* A panel is a sequence of strips (strips.h). */
static void pack(const ct_points *points, ct_rows rows, void *panel) {
    ct_points source = *points; /* a copy, which the stores cannot touch */
    real *strip = panel;
    ptrdiff_t i = 0, d = source.d;
    for (; !rows.index && i + STRIP <= rows.count; i += STRIP)
        pack_strip(&source, ct_range(rows.first + i, STRIP), 0, d, strip + i * d);
    for (; i < rows.count; i += STRIP)
        pack_strip(&source, ct_slice(rows, i, STRIP), 0, d, strip + i * d);
}

CT_INLINE void tile(ct_metric metric, int n_rows, int width, const real *const *x,
                    const real *strips, ptrdiff_t d, double *out, ptrdiff_t stride) {
    volatile vec earlier[MAX_SUMS]; /* volatile keeps them out of the registers, which are full */
    vec sums[MAX_SUMS];
    for (ptrdiff_t first = 0;; first += CT_TILE_RUN) {
        UNROLL for (int s = 0; s < n_rows * width; s++)
            sums[s] = vsplat(0);
        add_columns(metric, n_rows, width, x, strips, d, first, ct_min(d, first + CT_TILE_RUN),
                    sums);
        if (first > 0) UNROLL
            for (int s = 0; s < n_rows * width; s++) {
                sums[s] = add_run(metric, earlier[s], sums[s]);
            }
        if (first + CT_TILE_RUN >= d)
            break;
        UNROLL for (int s = 0; s < n_rows * width; s++)
            earlier[s] = sums[s];
    }
    UNROLL for (int s = 0; s < n_rows * width; s++) {
        vstore_doubles(out + s / width * stride + s % width * LANES, finish(metric, sums[s], d));
    }
}

enum { WIDEST_STAGGERED = 64 };

CT_INLINE void take_roots(real *strip) {
    vstore(strip, vsqrt(vload(strip)));
    vstore(strip + LANES, vsqrt(vload(strip + LANES)));
}

/* A tile's float64 square roots take as long as a dozen columns, but can run alongside the
 * additions. So each tile stores its squares, and the next tile takes their roots, one row after
 * every `pace` columns. */
CT_INLINE void staggered_tiles(int pace, real rows[][WIDEST_STAGGERED], const real *panel,
                               ptrdiff_t d, ptrdiff_t count, real *out, ptrdiff_t stride) {
    const real *x[TILE_ROWS];
    UNROLL for (int r = 0; r < TILE_ROWS; r++)
        x[r] = rows[r];
    for (ptrdiff_t j = 0; j < count; j += TILE_WIDTH) {
        vec sums[MAX_SUMS] = {0};
        ptrdiff_t c = 0;
        for (; j && c < pace * TILE_ROWS; c += pace) {
            take_roots(out + c / pace * stride + j - TILE_WIDTH);
            add_columns(CT_EUCLIDEAN, TILE_ROWS, 2, x, panel + j * d, d, c, c + pace, sums);
        }
        add_columns(CT_EUCLIDEAN, TILE_ROWS, 2, x, panel + j * d, d, c, d, sums);
        real *row = out + j;
        UNROLL for (int r = 0; r < TILE_ROWS; r++, row += stride) {
            vstore(row, sums[2 * r]);
            vstore(row + LANES, sums[2 * r + 1]);
        }
    }
    for (int r = 0; r < TILE_ROWS; r++)
        take_roots(out + r * stride + count - TILE_WIDTH);
}

/* Returns how many of the panel's rows it has done. The caller does the rest. */
__attribute__((noinline)) static ptrdiff_t staggered(const real *const *x, const real *panel,
                                                     ptrdiff_t d, ptrdiff_t count, real *out,
                                                     ptrdiff_t stride) {
    if (d < ct_max(TILE_ROWS, LANES) || d > WIDEST_STAGGERED || count < 32)
        return 0;
    count -= count % TILE_WIDTH;
    real copies[TILE_ROWS][WIDEST_STAGGERED]; /* so that one register addresses all the rows */
    for (ptrdiff_t c = 0; c < d; c += LANES) UNROLL
        for (int r = 0; r < TILE_ROWS; r++)
            vstore(copies[r] + ct_min(c, d - LANES), vload(x[r] + ct_min(c, d - LANES)));
    if (d < 2 * TILE_ROWS)
        staggered_tiles(1, copies, panel, d, count, out, stride);
    else
        staggered_tiles(2, copies, panel, d, count, out, stride);
    return count;
}

/* n_rows rows against the whole panel. */
CT_INLINE void sweep(ct_metric metric, int n_rows, const ct_points *points, ct_rows rows,
                     const real *panel, ptrdiff_t count, double *out, ptrdiff_t stride) {
    ptrdiff_t d = points->d, j = 0;
    const real *x[TILE_ROWS];
    UNROLL for (int r = 0; r < n_rows; r++) {
        x[r] = (const real *)points->values + ct_row(rows, r) * d;
    }
    if (CT_REAL_BITS == 64 && metric == CT_EUCLIDEAN && n_rows == TILE_ROWS)
        j = staggered(x, panel, d, count, (real *)out, stride);
    /* A single row needs a longer tile to keep the adders busy. */
    for (; n_rows == 1 && j + WIDEST_TILE * LANES <= count; j += WIDEST_TILE * LANES)
        tile(metric, 1, WIDEST_TILE, x, panel + j * d, d, out + j, stride);
    for (; STRIP_VECTORS == 1 && j + TILE_WIDTH <= count; j += TILE_WIDTH)
        tile(metric, n_rows, 2, x, panel + j * d, d, out + j, stride);
    for (; j < count; j += STRIP) {
        double edge[TILE_ROWS * STRIP];
        int whole = j + STRIP <= count;
        tile(metric, n_rows, STRIP_VECTORS, x, panel + j * d, d, whole ? out + j : edge,
             whole ? stride : STRIP);
        for (ptrdiff_t lane = 0; !whole && lane < count - j; lane++) UNROLL
            for (int r = 0; r < n_rows; r++)
                out[r * stride + j + lane] = edge[r * STRIP + lane];
    }
}

CT_INLINE void block(ct_metric metric, const ct_points *points, ct_rows rows, const real *panel,
                     ptrdiff_t count, double *out, ptrdiff_t stride) {
    ptrdiff_t i = 0;
    for (; i + TILE_ROWS <= rows.count; i += TILE_ROWS)
        sweep(metric, TILE_ROWS, points, ct_slice(rows, i, TILE_ROWS), panel, count,
              out + i * stride, stride);
    for (; i < rows.count; i++)
        sweep(metric, 1, points, ct_slice(rows, i, 1), panel, count, out + i * stride, stride);
}

/* One function for each metric: in one large function the compiler spills the tiles' registers. */
#define BLOCK_FOR(name, metric)                                                                    \
    static void name(const ct_points *points, ct_rows rows, const real *panel, ptrdiff_t count,    \
                     double *out, ptrdiff_t stride) {                                              \
        block(metric, points, rows, panel, count, out, stride);                                    \
    }
BLOCK_FOR(euclidean, CT_EUCLIDEAN)
BLOCK_FOR(sqeuclidean, CT_SQEUCLIDEAN)
BLOCK_FOR(manhattan, CT_MANHATTAN)
BLOCK_FOR(chebyshev, CT_CHEBYSHEV)
BLOCK_FOR(hamming, CT_HAMMING)
BLOCK_FOR(cosine, CT_COSINE)

static void distances(ct_metric metric, const ct_points *points, ct_rows rows, const void *panel,
                      ptrdiff_t count, double *out, ptrdiff_t stride) {
    static __typeof__(euclidean) *const blocks[] = {euclidean, sqeuclidean, manhattan,
                                                    chebyshev, hamming,     cosine};
    blocks[metric](points, rows, panel, count, out, stride);
}

const ct_tile_kernels CT_VARIANT(ct_tiles) = {pack, distances};
