#include "kernels/scan.h"

#include "kernels/simd.h"

typedef struct {
    vec largest, smallest;
    ivec finite;
} extremes;

CT_INLINE void meet(extremes *e, vec values) {
    vec size = vabs(values);
    e->finite &= (ivec)(size <= vsplat(REAL_MAX));
    e->largest = vmax(e->largest, size);
    e->smallest = vmin(e->smallest, vselect((ivec)(size > vsplat(0)), size, vsplat(INFINITY)));
}

static ct_magnitudes magnitudes(const void *values, ptrdiff_t count) {
    const real *x = values;
    extremes e = {vsplat(0), vsplat(INFINITY), ~(ivec){0}};
    ptrdiff_t i = 0;
    for (; i + LANES <= count; i += LANES)
        meet(&e, vload(x + i));
    for (; i < count; i++)
        meet(&e, vsplat(x[i]));
    ct_magnitudes found = {vbits(~e.finite) == 0, 0, INFINITY};
    for (int lane = 0; lane < LANES; lane++) {
        found.largest = ct_greater(found.largest, e.largest[lane]);
        found.smallest = ct_lesser(found.smallest, e.smallest[lane]);
    }
    return found;
}

/* The float64 sum of x * factor - first - mean, or of its squares. Split, so that it vectorises. */
CT_INLINE double sum(const real *x, ptrdiff_t d, double factor, double first, double mean,
                     bool squares) {
    enum { PARTS = 8 };
    double parts[PARTS] = {0}, total = 0;
    ptrdiff_t c = 0;
    for (; c + PARTS <= d; c += PARTS)
        for (int p = 0; p < PARTS; p++) {
            double value = x[c + p] * factor - first - mean;
            parts[p] += squares ? value * value : value;
        }
    for (; c < d; c++) {
        double value = x[c] * factor - first - mean;
        total += squares ? value * value : value;
    }
    for (int p = 0; p < PARTS; p++)
        total += parts[p];
    return total;
}

static bool unit_row(const void *row, ptrdiff_t d, bool centre, void *out) {
    const real *x = row;
    double largest = magnitudes(x, d).largest;
    /* Equal ratios round alike, so multiples of a row get its bits. Narrowing does that for floats.
     */
    if (sizeof(real) == sizeof(double) && !centre && largest > 0) {
        for (ptrdiff_t c = 0; c < d; c++)
            ((real *)out)[c] = (real)(x[c] / largest);
        x = out;
        largest = 1;
    }
    /* A power of two is exact, and keeps the squares in range. */
    double factor = largest > 0x1p300 ? 0x1p-600 : largest < 0x1p-300 ? 0x1p600 : 1;
    /* Taking the first value off first leaves nothing of an offset or of a constant row. */
    double first = centre ? x[0] * factor : 0;
    double mean = centre ? sum(x, d, factor, first, 0, false) / (double)d : 0;
    double length = sqrt(sum(x, d, factor, first, mean, true));
    double divisor = length > 0 ? length : 1;
    for (ptrdiff_t c = 0; c < d; c++)
        ((real *)out)[c] = (real)((x[c] * factor - first - mean) / divisor);
    return length > 0;
}

const ct_scan_kernels CT_VARIANT(ct_scans) = {magnitudes, unit_row};
