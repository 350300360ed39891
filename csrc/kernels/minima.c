#include "kernels/minima.h"

#include "kernels/simd.h"

/* Each lane's least value so far, and the position at which its vector began. */
typedef struct {
    vec value, first;
} lane_minima;

CT_INLINE void take(lane_minima *best, vec values, vec first) {
    best->first = vselect((ivec)(values < best->value), first, best->first);
    best->value = vmin(values, best->value);
}

/* The first position of the least of all lanes, whose value goes to `least`. */
CT_INLINE ptrdiff_t across_lanes(lane_minima best, real *least) {
    *least = vleast(best.value);
    ptrdiff_t at = PTRDIFF_MAX;
    for (unsigned lanes = vbits_at_most(best.value, vsplat(*least)); lanes; lanes &= lanes - 1)
        at = ct_min(at, (ptrdiff_t)best.first[__builtin_ctz(lanes)] + __builtin_ctz(lanes));
    return at;
}

enum { AHEAD = 384 }; /* the processor's own prefetching stops at the end of each page */

static ptrdiff_t least(const void *values, const void *penalties, ptrdiff_t count) {
    const real *x = values, *penalty = penalties;
    lane_minima lanes = {vsplat(INFINITY), vsplat(0)};
    ptrdiff_t j = 0;
    for (vec first = vsplat(0); j + LANES <= count; j += LANES, first += (real)LANES) {
        __builtin_prefetch(x + ct_min(j + AHEAD, count));
        take(&lanes, vload(x + j) + vload(penalty + j), first);
    }
    real best;
    ptrdiff_t at = across_lanes(lanes, &best);
    for (; j < count; j++)
        if (x[j] + penalty[j] < best)
            best = x[j] + penalty[j], at = j;
    return best < INFINITY ? at : -1;
}

static ptrdiff_t update_columns(const void *values, ptrdiff_t count, ptrdiff_t row,
                                void *column_least, ptrdiff_t *owners) {
    const real *x = values;
    real *columns = column_least;
    lane_minima lanes = {vsplat(INFINITY), vsplat(0)};
    ptrdiff_t j = 0;
    for (vec first = vsplat(0); j + LANES <= count; j += LANES, first += (real)LANES) {
        __builtin_prefetch(x + ct_min(j + AHEAD, count));
        vec v = vload(x + j), so_far = vload(columns + j);
        take(&lanes, v, first);
        ivec is_lower = (ivec)(v < so_far);
        if (vbits(is_lower)) {
            vec owner = vload((real *)(owners + j));
            vstore((real *)(owners + j), vselect(is_lower, (vec)((ivec){0} + row), owner));
            vstore(columns + j, vmin(v, so_far));
        }
    }
    real best;
    ptrdiff_t at = across_lanes(lanes, &best);
    for (; j < count; j++) {
        if (x[j] < best)
            best = x[j], at = j;
        if (x[j] < columns[j])
            columns[j] = x[j], owners[j] = row;
    }
    return at;
}

static bool any_below(const void *values, ptrdiff_t count, double limit) {
    const real *x = values;
    ivec below = {0};
    ptrdiff_t j = 0;
    for (; j + LANES <= count; j += LANES)
        below |= (ivec)(vabs(vload(x + j)) < vsplat(limit));
    bool any = vbits(below);
    for (; j < count; j++)
        any |= fabs(x[j]) < limit;
    return any;
}

static void lower_each(void *values, const void *others, ptrdiff_t count) {
    real *x = values;
    const real *y = others;
    ptrdiff_t j = 0;
    for (; j + LANES <= count; j += LANES)
        vstore(x + j, vmin(vload(x + j), vload(y + j)));
    for (; j < count; j++)
        x[j] = ct_lesser(x[j], y[j]);
}

enum { TILE_ROWS = 4, TILE_VECTORS = 2, TILE_WIDTH = TILE_VECTORS * LANES };

static void min_plus_tile(const real *a, const real *b, real *out, ptrdiff_t stride,
                          ptrdiff_t n_terms) {
    vec best[TILE_ROWS][TILE_VECTORS];
    UNROLL for (int i = 0; i < TILE_ROWS; i++) UNROLL
        for (int v = 0; v < TILE_VECTORS; v++)
            best[i][v] = vsplat(INFINITY);
    for (ptrdiff_t k = 0; k < n_terms; k++) UNROLL
        for (int i = 0; i < TILE_ROWS; i++) UNROLL
            for (int v = 0; v < TILE_VECTORS; v++) {
                vec sum = vsplat(a[i * stride + k]) + vload(b + k * stride + v * LANES);
                best[i][v] = vmin(best[i][v], sum);
            }
    UNROLL for (int i = 0; i < TILE_ROWS; i++) UNROLL
        for (int v = 0; v < TILE_VECTORS; v++)
            vstore(out + i * stride + v * LANES, best[i][v]);
}

/* Reads b along its rows, which suits a product of few rows or few columns. */
static void min_plus_by_rows(const real *a, const real *restrict b, real *restrict out,
                             ptrdiff_t stride, ptrdiff_t n_rows, ptrdiff_t n_terms,
                             ptrdiff_t n_columns) {
    for (ptrdiff_t i = 0; i < n_rows; i++)
        for (ptrdiff_t j = 0; j < n_columns; j++)
            out[i * stride + j] = INFINITY;
    for (ptrdiff_t k = 0; k < n_terms; k++)
        for (ptrdiff_t i = 0; i < n_rows; i++)
            for (ptrdiff_t j = 0; j < n_columns; j++)
                out[i * stride + j] =
                    ct_lesser(a[i * stride + k] + b[k * stride + j], out[i * stride + j]);
}

static void min_plus(const real *a, const real *b, real *out, ptrdiff_t stride, ptrdiff_t n_rows,
                     ptrdiff_t n_terms, ptrdiff_t n_columns) {
    if (n_rows < TILE_ROWS || n_columns < TILE_WIDTH) {
        min_plus_by_rows(a, b, out, stride, n_rows, n_terms, n_columns);
        return;
    }
    /* The last tile of each direction overlaps the one before. */
    for (ptrdiff_t column = 0; column < n_columns; column += TILE_WIDTH)
        for (ptrdiff_t row = 0; row < n_rows; row += TILE_ROWS) {
            ptrdiff_t i = ct_min(row, n_rows - TILE_ROWS),
                      j = ct_min(column, n_columns - TILE_WIDTH);
            min_plus_tile(a + i * stride, b + j, out + i * stride + j, stride, n_terms);
        }
}

const ct_minima_kernels CT_VARIANT(ct_minima) = {least, update_columns, any_below, lower_each,
                                                 min_plus};
