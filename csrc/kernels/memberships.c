#include "kernels/memberships.h"

#include "kernels/exponentials.h"

CT_INLINE vec vpow(vec x, double exponent) {
    vec log = vlog2(x) * exponent;
    return vselect((ivec)(log > -1000) & (ivec)(x >= DBL_MIN), vexp2(log), vsplat(0));
}

/* Ratios to the least cost lie in [0, 1], so no power of them overflows, however near 1 m is. */
static double find_memberships(const double *costs, const double *weights, ptrdiff_t k,
                               ptrdiff_t count, double m, double *memberships,
                               double *fuzzy_weights) {
    vec objective = vsplat(0);
    for (ptrdiff_t r = 0; r < count; r += LANES) {
        vec least = vsplat(INFINITY), total = vsplat(0);
        for (ptrdiff_t at = r; at < k * count; at += count)
            least = vmin(least, vload(costs + at));
        for (ptrdiff_t at = r; at < k * count; at += count) {
            vec cost = vload(costs + at);
            vec ratio = vselect((ivec)(cost == least), vsplat(1), least / cost);
            vec share = m == 2 ? ratio : vpow(ratio, 1 / (m - 1));
            vstore(memberships + at, share);
            vstore(fuzzy_weights + at, share * ratio);
            total += share;
        }
        vec inverse = 1 / total;
        vec factor = (m == 2 ? inverse * inverse : vpow(inverse, m)) * vload(weights + r);
        for (ptrdiff_t at = r; at < k * count; at += count) {
            vstore(memberships + at, vload(memberships + at) * inverse);
            vstore(fuzzy_weights + at, vload(fuzzy_weights + at) * factor);
        }
        objective += least * total * factor;
    }
    return vsum(objective);
}

enum { CHAINS = 8, COLUMNS = CHAINS / STRIP_VECTORS };

CT_INLINE void add_columns(int n_columns, const double *panel, const double *fuzzy_weights,
                           ptrdiff_t count, ptrdiff_t d, const double *center, double *sum) {
    vec sums[CHAINS] = {0};
    for (ptrdiff_t r = 0; r < count; r += STRIP) UNROLL
        for (int s = 0; s < STRIP_VECTORS * n_columns; s++) {
            vec difference = vload(panel + r * d + s * LANES) - center[s / STRIP_VECTORS];
            sums[s] =
                vfma(vload(fuzzy_weights + r + s % STRIP_VECTORS * LANES), difference, sums[s]);
        }
    UNROLL for (int c = 0; c < n_columns; c++)
        sum[c] += vsum(STRIP_VECTORS == 1 ? sums[c] : sums[2 * c] + sums[2 * c + 1]);
}

static void add_differences(const double *panel, const double *fuzzy_weights, ptrdiff_t count,
                            ptrdiff_t d, const double *center, double *sum) {
    ptrdiff_t c = 0;
    for (; c + COLUMNS <= d; c += COLUMNS)
        add_columns(COLUMNS, panel + c * STRIP, fuzzy_weights, count, d, center + c, sum + c);
    for (; c < d; c++)
        add_columns(1, panel + c * STRIP, fuzzy_weights, count, d, center + c, sum + c);
    vec total = vsplat(0);
    for (ptrdiff_t r = 0; r < count; r += LANES)
        total += vload(fuzzy_weights + r);
    sum[d] += vsum(total);
}

const ct_membership_kernels CT_VARIANT(ct_memberships) = {find_memberships, add_differences};
