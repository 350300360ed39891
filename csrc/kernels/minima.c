#include "kernels/minima.h"

#include "kernels/simd.h"

/* A new least value is rare, so vectors only tell which stretches need a closer look. */
enum { STRETCH = 4 * LANES };

static ptrdiff_t least(const void *values, const void *barred, ptrdiff_t count) {
    const real *x = values, *bar = barred;
    real best = INFINITY;
    ptrdiff_t at = -1;
    for (ptrdiff_t first = 0; first < count; first += STRETCH) {
        if (first + STRETCH <= count) {
            ivec lower = {0};
            UNROLL for (int j = 0; j < STRETCH; j += LANES) {
                lower |= (ivec)(vload(x + first + j) + vload(bar + first + j) < vsplat(best));
            }
            if (!vbits(lower))
                continue;
        }
        for (ptrdiff_t j = first; j < ct_min(count, first + STRETCH); j++)
            if (x[j] + bar[j] < best)
                best = x[j], at = j;
    }
    return at;
}

static ptrdiff_t fold(const void *values, ptrdiff_t count, ptrdiff_t row, void *column_least,
                      ptrdiff_t *owners) {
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

const ct_minima_kernels CT_VARIANT(ct_minima) = {least, fold};
