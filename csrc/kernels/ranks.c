#include "kernels/ranks.h"

#include "kernels/simd.h"

enum { BISECTIONS = 8 }; /* between calls of `narrow`, which finds ties and skips empty stretches */

CT_INLINE void pad(double *values, ptrdiff_t count) {
    ptrdiff_t last = (count - 1) / LANES * LANES;
    vec places;
    UNROLL for (int lane = 0; lane < LANES; lane++)
        places[lane] = lane;
    ivec is_value = (ivec)(places < (double)(count - last));
    vstore(values + last, vselect(is_value, vload(values + last), vsplat(INFINITY)));
}

CT_INLINE ptrdiff_t count_within(const double *values, ptrdiff_t count, double limit) {
    ptrdiff_t total = 0;
#if VECTOR_BYTES == 64
    for (ptrdiff_t i = 0; i < count; i += LANES)
        total += __builtin_popcount(vbits_at_most(vload(values + i), vsplat(limit)));
#else
    ivec counts = {0};
    for (ptrdiff_t i = 0; i < count; i += LANES)
        counts -= (ivec)(vload(values + i) <= limit);
    UNROLL for (int lane = 0; lane < LANES; lane++)
        total += counts[lane];
#endif
    return total;
}

/* Narrows a range to the least value above its start and the greatest up to its end. */
CT_INLINE void narrow(const double *values, ptrdiff_t count, double range[2]) {
    vec least = vsplat(INFINITY), greatest = vsplat(0);
    for (ptrdiff_t i = 0; i < count; i += LANES) {
        vec value = vload(values + i);
        least = vmin(least, vselect((ivec)(value > range[0]), value, vsplat(INFINITY)));
        greatest = vmax(greatest, (vec)((ivec)(value <= range[1]) & (ivec)value));
    }
    range[0] = vleast(least), range[1] = vgreatest(greatest);
}

/* The k-th least is above range[0], and at most range[1]. */
static double bound_of_least(double *values, ptrdiff_t count, ptrdiff_t k, ptrdiff_t slack) {
    pad(values, count);
    double range[2] = {-1, DBL_MAX};
    for (bool is_found = count <= k + slack;;) {
        narrow(values, count, range);
        if (is_found || range[0] == range[1])
            return range[1];
        range[0] = range[0] * (1 - DBL_EPSILON) - DBL_TRUE_MIN;
        for (int step = 0; step < BISECTIONS && !is_found; step++) {
            double middle = range[0] + (range[1] - range[0]) / 2;
            ptrdiff_t excess = count_within(values, count, middle) - k;
            range[excess >= 0] = middle;
            is_found = (size_t)excess <= (size_t)slack;
        }
        if (is_found && slack)
            return range[1];
    }
}

static void ranks(double *values, ptrdiff_t count, int *out) {
    pad(values, count);
    for (ptrdiff_t first = 0; first < count; first += LANES) {
        vec own = vload(values + first);
        ivec n_less = {0};
        for (ptrdiff_t i = 0; i < count; i++)
            n_less -= (ivec)(vsplat(values[i]) < own);
        UNROLL for (int lane = 0; lane < LANES; lane++)
            out[first + lane] = (int)n_less[lane];
    }
}

const ct_rank_kernels CT_VARIANT(ct_ranks) = {bound_of_least, ranks};
