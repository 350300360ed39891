/* Powers of two and their logarithms, to within a few roundings. For kernel files only. */
#pragma once

#include "kernels/simd.h"

typedef BY_TYPE(uint32_t, uint64_t) lane_bits;
typedef lane_bits uvec __attribute__((vector_size(VECTOR_BYTES)));

enum { FRACTION_BITS = BY_TYPE(23, 52), EXPONENT_BIAS = BY_TYPE(127, 1023) };

static const double LN2 = 0.6931471805599453;

/* Adding it leaves the nearest integer in the low bits. */
static const real ROUNDER = BY_TYPE(0x1.8p23f, 0x1.8p52);

/* Several vectors at once hide the latency of a polynomial's steps. */
enum { MAX_POWERS = 6 };

/* Keeps interleaved steps interleaved: GCC would put one vector's after another's. */
CT_INLINE vec in_this_order(vec x) {
#ifdef __x86_64__
    __asm__ volatile("" : "+v"(x));
#else
    __asm__ volatile("" : "+w"(x));
#endif
    return x;
}

/* For normal x > 0: x = 2^e f with f near 1, and ln f = 2 atanh((f - 1) / (f + 1)). */
CT_INLINE void vlog2_each(int count, vec *x) {
    static const real terms[] = {1,        1.0 / 3,  1.0 / 5,  1.0 / 7,  1.0 / 9, 1.0 / 11,
                                 1.0 / 13, 1.0 / 15, 1.0 / 17, 1.0 / 19, 1.0 / 21};
    enum { LAST = BY_TYPE(4, 10) };
    vec e[MAX_POWERS], s[MAX_POWERS], square[MAX_POWERS];
    UNROLL for (int v = 0; v < count; v++) {
        uvec biased =
            ((uvec)x[v] + ((uvec)vsplat(1) - (uvec)vsplat(0.7071067811865476))) >> FRACTION_BITS;
        vec f = (vec)((uvec)x[v] - ((biased - EXPONENT_BIAS) << FRACTION_BITS));
        e[v] = (vec)(biased + (uvec)vsplat(ROUNDER)) - (ROUNDER + EXPONENT_BIAS);
        s[v] = (f - 1) / (f + 1);
        square[v] = s[v] * s[v];
        x[v] = vsplat(terms[LAST]);
    }
#pragma GCC unroll 1 /* or GCC would put one vector's steps after another's */
    for (int i = LAST - 1; i >= 0; i--) {
        UNROLL for (int v = 0; v < count; v++)
            x[v] = vfma(x[v], square[v], vsplat(terms[i]));
    }
    UNROLL for (int v = 0; v < count; v++)
        x[v] = vfma(s[v] * x[v], vsplat(2 / LN2), e[v]);
}

CT_INLINE vec vlog2(vec x) {
    vlog2_each(1, &x);
    return x;
}

/* For x whose power is a normal number: 2^n 2^r, with n whole. The polynomial equals 2^r at 0 and
 * at Chebyshev's nodes in [-1/2, 1/2]. */
CT_INLINE void vexp2_each(int count, vec *x) {
#if CT_REAL_BITS == 32
    static const real terms[] = {
        0.000154531629, 0.00133908634, 0.00961808256, 0.0555035711, 0.240226508, 0.693147188, 1};
#else
    static const real terms[] = {
        4.4549605981865186e-10, 7.072585949269223e-09, 1.0178062445845774e-07,
        1.321544258792169e-06,  1.525273382983612e-05, 0.0001540353044173605,
        0.0013333558146416936,  0.009618129107606888,  0.0555041086648216,
        0.24022650695910097,    0.6931471805599453,    1.0};
#endif
    vec shifted[MAX_POWERS], r[MAX_POWERS];
    UNROLL for (int v = 0; v < count; v++) {
        shifted[v] = x[v] + ROUNDER;
        r[v] = x[v] - (shifted[v] - ROUNDER);
        x[v] = vsplat(terms[0]);
    }
    UNROLL for (size_t i = 1; i < sizeof terms / sizeof *terms; i++) {
        UNROLL for (int v = 0; v < count; v++)
            x[v] = in_this_order(vfma(x[v], r[v], vsplat(terms[i])));
    }
    UNROLL for (int v = 0; v < count; v++)
        x[v] = (vec)((uvec)x[v] + ((uvec)shifted[v] << FRACTION_BITS));
}

CT_INLINE vec vexp2(vec x) {
    vexp2_each(1, &x);
    return x;
}
