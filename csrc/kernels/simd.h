/* `real`, its vectors, and the few intrinsics that vector extensions lack. For kernel files only.
 * The build defines CT_REAL_BITS and CT_SUFFIX. */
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

#ifdef __AVX2__
#define VECTOR_BYTES 32
#define NATIVE(x86, neon) BY_TYPE(_mm256_##x86##_ps, _mm256_##x86##_pd)
#elif defined(__x86_64__)
#define VECTOR_BYTES 16
#define NATIVE(x86, neon) BY_TYPE(_mm_##x86##_ps, _mm_##x86##_pd)
#else
#define VECTOR_BYTES 16
#define NATIVE(x86, neon) BY_TYPE(neon##_f32, neon##_f64)
#endif

enum { LANES = VECTOR_BYTES / sizeof(real), DOUBLES = VECTOR_BYTES / sizeof(double) };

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
    real sum = v[0];
    UNROLL for (int lane = 1; lane < LANES; lane++)
        sum += v[lane];
    return sum;
}

CT_INLINE vec vselect(ivec mask, vec yes, vec no) {
#ifdef __AVX2__
    return NATIVE(blendv, )(no, yes, (vec)mask);
#else
    return (vec)((mask & (ivec)yes) | (~mask & (ivec)no));
#endif
}

/* Bit i is set where lane i of the mask is. */
CT_INLINE unsigned vbits(ivec mask) {
#ifdef __x86_64__
    return (unsigned)NATIVE(movemask, )((vec)mask);
#else
    unsigned bits = 0;
    UNROLL for (int i = 0; i < LANES; i++)
        bits |= (unsigned)(mask[i] & (1 << i));
    return bits;
#endif
}

/* The same, for a mask over doubles. */
CT_INLINE unsigned vdouble_bits(dvec mask) {
#ifdef __AVX2__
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
#ifdef __AVX2__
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
#elif defined(__AVX2__)
    return _mm256_cvtps_pd(_mm_loadu_ps(from));
#else
    return (dvec){from[0], from[1]};
#endif
}

/* Writes LANES doubles. */
CT_INLINE void vstore_doubles(double *to, vec v) {
#if CT_REAL_BITS == 64
    vstore(to, v);
#elif defined(__AVX2__)
    _mm256_storeu_pd(to, _mm256_cvtps_pd(_mm256_castps256_ps128(v)));
    _mm256_storeu_pd(to + 4, _mm256_cvtps_pd(_mm256_extractf128_ps(v, 1)));
#else
    UNROLL for (int i = 0; i < LANES; i++)
        to[i] = v[i];
#endif
}

#if CT_REAL_BITS == 32
/* Within each group of four lanes: a0 b0 a1 b1, and a2 b2 a3 b3. */
CT_INLINE void vinterleave(vec a, vec b, vec out[2]) {
    out[0] = NATIVE(unpacklo, vzip1q)(a, b);
    out[1] = NATIVE(unpackhi, vzip2q)(a, b);
}

/* Turns four vectors so that each group of four lanes is transposed. */
CT_INLINE void vtranspose4(vec v[4]) {
    UNROLL for (int round = 0; round < 2; round++) {
        vec b = v[1], d = v[3];
        vinterleave(v[0], v[2], v);
        vinterleave(b, d, v + 2);
    }
}

/* Four values at `low` and, if there are eight lanes, four at `high`. */
CT_INLINE vec vload_halves(const void *low, const void *high) {
#ifdef __AVX2__
    return _mm256_loadu2_m128(high, low);
#else
    return vload(low);
#endif
}

/* (x - origin) * scale, taken in float64, of four values at `low` and, if there are eight lanes,
 * four at `high`. `scaled` is origin * scale. */
CT_INLINE vec vload_relative(const void *low, const void *high, ct_type type,
                             const double *low_scaled, const double *high_scaled, double scale) {
#ifdef __AVX2__
    __m256d a = type == CT_FLOAT32 ? _mm256_cvtps_pd(_mm_loadu_ps(low)) : _mm256_loadu_pd(low);
    __m256d b = type == CT_FLOAT32 ? _mm256_cvtps_pd(_mm_loadu_ps(high)) : _mm256_loadu_pd(high);
    a = _mm256_fmsub_pd(a, _mm256_set1_pd(scale), _mm256_loadu_pd(low_scaled));
    b = _mm256_fmsub_pd(b, _mm256_set1_pd(scale), _mm256_loadu_pd(high_scaled));
    return _mm256_set_m128(_mm256_cvtpd_ps(b), _mm256_cvtpd_ps(a));
#else
    vec v = {0};
    UNROLL for (int i = 0; i < 4; i++)
        v[i] = (float)(ct_read(low, type, i) * scale - low_scaled[i]);
    return v;
#endif
}
#endif
