/* `real`, its vectors, and the few intrinsics that vector extensions lack. For kernel files only.
 * The build defines CT_REAL_BITS and CT_SUFFIX. A file that is slower with 64-byte vectors defines
 * NARROW_VECTORS before it includes this one. */
#pragma once

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "base/arith.h"
#include "base/points.h"

#ifdef __AVX2__
#include <immintrin.h>
#elif defined(__x86_64__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#else
#error "The kernels need x86-64 or AArch64."
#endif

#if CT_REAL_BITS == 32
typedef float real;
typedef int32_t lane_int;
#define REAL_MAX FLT_MAX
#define BY_TYPE(for_float, for_double) for_float
#else
typedef double real;
typedef int64_t lane_int;
#define REAL_MAX DBL_MAX
#define BY_TYPE(for_float, for_double) for_double
#endif

#if defined(__AVX512F__) && !defined(NARROW_VECTORS)
#define VECTOR_BYTES 64
#define NATIVE(x86, neon) BY_TYPE(_mm512_##x86##_ps, _mm512_##x86##_pd)
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#define NATIVE(x86, neon) BY_TYPE(_mm256_##x86##_ps, _mm256_##x86##_pd)
#elif defined(__x86_64__)
#define VECTOR_BYTES 16
#define NATIVE(x86, neon) BY_TYPE(_mm_##x86##_ps, _mm_##x86##_pd)
#else
#define VECTOR_BYTES 16
#define NATIVE(x86, neon) BY_TYPE(neon##_f32, neon##_f64)
#endif

enum {
    LANES = VECTOR_BYTES / sizeof(real),
    DOUBLES = VECTOR_BYTES / sizeof(double),
    GROUP = 16 / sizeof(real), /* shuffles are cheap only within so many lanes */
    STRIP_VECTORS = VECTOR_BYTES == 64 ? 1 : 2,
    STRIP = STRIP_VECTORS * LANES, /* the rows that a panel holds side by side */
};

#define UNROLL _Pragma("GCC unroll 16")

typedef real vec __attribute__((vector_size(VECTOR_BYTES)));
typedef double dvec __attribute__((vector_size(VECTOR_BYTES)));
typedef lane_int ivec __attribute__((vector_size(VECTOR_BYTES))); /* also a comparison's mask */

CT_INLINE vec vload(const real *from) {
    vec v;
    memcpy(&v, from, sizeof v);
    return v;
}

CT_INLINE void vstore(real *to, vec v) { memcpy(to, &v, sizeof v); }
CT_INLINE vec vsplat(real x) { return NATIVE(set1, vdupq_n)(x); }
CT_INLINE vec vmin(vec a, vec b) { return NATIVE(min, vminq)(a, b); }
CT_INLINE vec vmax(vec a, vec b) { return NATIVE(max, vmaxq)(a, b); }
CT_INLINE vec vsqrt(vec a) { return NATIVE(sqrt, vsqrtq)(a); }
CT_INLINE vec vabs(vec a) { return (vec)((ivec)a & ~(ivec)vsplat(-(real)0)); }

/* a * b + c: one rounding where the instruction set has FMA, else two. */
CT_INLINE vec vfma(vec a, vec b, vec c) {
#ifdef __AVX2__
    return NATIVE(fmadd, )(a, b, c);
#elif defined(__x86_64__)
    return a * b + c;
#else
    return NATIVE(, vfmaq)(c, a, b);
#endif
}

CT_INLINE real vsum(vec v) {
#if VECTOR_BYTES == 64
    return NATIVE(reduce_add, )(v);
#else
    real sum = v[0];
    UNROLL for (int lane = 1; lane < LANES; lane++)
        sum += v[lane];
    return sum;
#endif
}

CT_INLINE ivec vlane_numbers(void) {
    ivec lanes = {0};
    UNROLL for (int lane = 0; lane < LANES; lane++)
        lanes[lane] = lane;
    return lanes;
}

/* The least of the lanes, none of which is NaN. */
CT_INLINE real vleast(vec v) {
#if VECTOR_BYTES == 64
    return NATIVE(reduce_min, )(v);
#elif defined(__aarch64__)
    return NATIVE(, vminvq)(v);
#elif CT_REAL_BITS == 64
    real least = v[0];
    UNROLL for (int lane = 1; lane < LANES; lane++)
        least = ct_lesser(least, v[lane]);
    return least;
#else
#if VECTOR_BYTES == 32
    __m128 four = _mm_min_ps(_mm256_castps256_ps128(v), _mm256_extractf128_ps(v, 1));
#else
    __m128 four = v;
#endif
    __m128 two = _mm_min_ps(four, _mm_movehl_ps(four, four));
    return _mm_min_ss(two, _mm_shuffle_ps(two, two, 1))[0];
#endif
}

CT_INLINE real vgreatest(vec v) { return -vleast(-v); }

CT_INLINE vec vselect(ivec mask, vec yes, vec no) {
#if VECTOR_BYTES == 32
    return NATIVE(blendv, )(no, yes, (vec)mask);
#else
    return (vec)((mask & (ivec)yes) | (~mask & (ivec)no));
#endif
}

/* Bit i is set where lane i of the mask is. */
CT_INLINE unsigned vbits(ivec mask) {
#if VECTOR_BYTES == 64
    return BY_TYPE(_mm512_movepi32_mask, _mm512_movepi64_mask)((__m512i)mask);
#elif defined(__x86_64__)
    return (unsigned)NATIVE(movemask, )((vec)mask);
#else
    unsigned bits = 0;
    UNROLL for (int i = 0; i < LANES; i++)
        bits |= (unsigned)(mask[i] & (1 << i));
    return bits;
#endif
}

/* Bit i is set where a[i] <= b[i]. AVX-512 compares straight into bits. */
CT_INLINE unsigned vbits_at_most(vec a, vec b) {
#if VECTOR_BYTES == 64
    return BY_TYPE(_mm512_cmp_ps_mask, _mm512_cmp_pd_mask)(a, b, _CMP_LE_OQ);
#else
    return vbits((ivec)(a <= b));
#endif
}

/* As vbits, for a mask over doubles. */
CT_INLINE unsigned vdouble_bits(dvec mask) {
#if VECTOR_BYTES == 64
    return _mm512_movepi64_mask((__m512i)mask);
#elif VECTOR_BYTES == 32
    return (unsigned)_mm256_movemask_pd(mask);
#else
    return (signbit(mask[0]) ? 1u : 0u) | (signbit(mask[1]) ? 2u : 0u);
#endif
}

CT_INLINE dvec dload(const double *from) {
    dvec v;
    memcpy(&v, from, sizeof v);
    return v;
}

/* As vfma, of doubles, with `a` in every lane. */
CT_INLINE dvec dfma(double a, dvec b, dvec c) {
#if VECTOR_BYTES == 64
    return _mm512_fmadd_pd(_mm512_set1_pd(a), b, c);
#elif VECTOR_BYTES == 32
    return _mm256_fmadd_pd(_mm256_set1_pd(a), b, c);
#elif defined(__x86_64__)
    return a * b + c;
#else
    return vfmaq_n_f64(c, b, a);
#endif
}

/* Reads DOUBLES values. */
CT_INLINE dvec vload_doubles(const real *from) {
#if CT_REAL_BITS == 64
    return vload(from);
#elif VECTOR_BYTES == 64
    return _mm512_cvtps_pd(_mm256_loadu_ps(from));
#elif VECTOR_BYTES == 32
    return _mm256_cvtps_pd(_mm_loadu_ps(from));
#else
    return (dvec){from[0], from[1]};
#endif
}

/* Writes LANES doubles. */
CT_INLINE void vstore_doubles(double *to, vec v) {
#if CT_REAL_BITS == 64
    vstore(to, v);
#elif VECTOR_BYTES == 64
    _mm512_storeu_pd(to, _mm512_cvtps_pd(_mm512_castps512_ps256(v)));
    _mm512_storeu_pd(to + 8, _mm512_cvtps_pd(_mm512_extractf32x8_ps(v, 1)));
#elif VECTOR_BYTES == 32
    _mm256_storeu_pd(to, _mm256_cvtps_pd(_mm256_castps256_ps128(v)));
    _mm256_storeu_pd(to + 4, _mm256_cvtps_pd(_mm256_extractf128_ps(v, 1)));
#else
    UNROLL for (int i = 0; i < LANES; i++)
        to[i] = v[i];
#endif
}

#if CT_REAL_BITS == 32
CT_INLINE vec vnarrow(dvec low, dvec high) {
#if VECTOR_BYTES == 64
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(low)), _mm512_cvtpd_ps(high),
                              1);
#elif VECTOR_BYTES == 32
    return _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
#else
    return (vec){(float)low[0], (float)low[1], (float)high[0], (float)high[1]};
#endif
}
#endif

/* Within each group of lanes: a0 b0 a1 b1, and a2 b2 a3 b3. */
CT_INLINE void vinterleave(vec a, vec b, vec out[2]) {
    out[0] = NATIVE(unpacklo, vzip1q)(a, b);
    out[1] = NATIVE(unpackhi, vzip2q)(a, b);
}

/* Transposes each GROUP x GROUP square of lanes. */
CT_INLINE void vtranspose(vec v[GROUP]) {
    UNROLL for (int round = 1; round < GROUP; round *= 2) {
        vec turned[GROUP];
        UNROLL for (int i = 0; i < GROUP / 2; i++)
            vinterleave(v[i], v[i + GROUP / 2], turned + 2 * i);
        UNROLL for (int i = 0; i < GROUP; i++)
            v[i] = turned[i];
    }
}

/* Columns c..c + GROUP of LANES rows, a column in each vector. */
CT_INLINE void vload_columns(const real *const *x, ptrdiff_t c, vec v[GROUP]) {
    UNROLL for (int i = 0; i < GROUP; i++) {
#if VECTOR_BYTES == 16
        v[i] = vload(x[i] + c);
#else
        __m256 low = _mm256_loadu2_m128((void *)(x[i + GROUP] + c), (void *)(x[i] + c));
#if VECTOR_BYTES == 32
        v[i] = (vec)low;
#else
        __m256 high =
            _mm256_loadu2_m128((void *)(x[i + 3 * GROUP] + c), (void *)(x[i + 2 * GROUP] + c));
        v[i] = (vec)_mm512_insertf32x8(_mm512_castps256_ps512(low), high, 1);
#endif
#endif
    }
    vtranspose(v);
}

/* Where a panel of d columns keeps the first value of row i. Its values are STRIP apart. */
CT_INLINE const real *panel_lane(const void *panel, ptrdiff_t d, ptrdiff_t i) {
    return (const real *)panel + i / STRIP * STRIP * d + i % STRIP;
}
