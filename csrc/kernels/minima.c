#include "kernels/minima.h"

#include "kernels/simd.h"

/* A new least value is rare, so vectors only tell which stretches need a closer look. */
enum { STRETCH = 4 * LANES };

static ptrdiff_t least(const void *values, const void *excluded, ptrdiff_t count) {
    const real *x = values, *penalty = excluded;
    real best = INFINITY;
    ptrdiff_t at = -1;
    for (ptrdiff_t first = 0; first < count; first += STRETCH) {
        if (first + STRETCH <= count) {
            ivec lower = {0};
            UNROLL for (int j = 0; j < STRETCH; j += LANES) {
                lower |= (ivec)(vload(x + first + j) + vload(penalty + first + j) < vsplat(best));
            }
            if (!vbits(lower))
                continue;
        }
        for (ptrdiff_t j = first; j < ct_min(count, first + STRETCH); j++)
            if (x[j] + penalty[j] < best)
                best = x[j], at = j;
    }
    return at;
}

static ptrdiff_t update_columns(const void *values, ptrdiff_t count, ptrdiff_t row,
                                void *column_least, ptrdiff_t *owners) {
    const real *x = values;
    real *columns = column_least, best = INFINITY;
    ptrdiff_t at = 0;
    for (ptrdiff_t first = 0; first < count; first += STRETCH) {
        if (first + STRETCH <= count) {
            ivec lower = {0};
            UNROLL for (int j = 0; j < STRETCH; j += LANES) {
                vec limit = vmax(vload(columns + first + j), vsplat(best));
                lower |= (ivec)(vload(x + first + j) < limit);
            }
            if (!vbits(lower))
                continue;
        }
        for (ptrdiff_t j = first; j < ct_min(count, first + STRETCH); j++) {
            if (x[j] < best)
                best = x[j], at = j;
            if (x[j] < columns[j])
                columns[j] = x[j], owners[j] = row;
        }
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

const ct_minima_kernels CT_VARIANT(ct_minima) = {least, update_columns, any_below, lower_each};
