/* Reading compact values as `real`, which holds them exactly. */
#pragma once

#include "kernels/simd.h"

/* `values` are float16 or int8. */
CT_INLINE void widen(const void *values, ct_type type, ptrdiff_t count, real *restrict out) {
    ptrdiff_t i = 0;
    if (type == CT_INT8) {
        for (; i < count; i++)
            out[i] = ((const int8_t *)values)[i];
        return;
    }
    const uint16_t *bits = values;
#ifdef __AVX2__
    for (; i + 8 <= count; i += 8) {
        __m256 wide = _mm256_cvtph_ps(_mm_loadu_si128((const void *)(bits + i)));
#if CT_REAL_BITS == 32
        _mm256_storeu_ps(out + i, wide);
#else
        _mm256_storeu_pd(out + i, _mm256_cvtps_pd(_mm256_castps256_ps128(wide)));
        _mm256_storeu_pd(out + i + 4, _mm256_cvtps_pd(_mm256_extractf128_ps(wide, 1)));
#endif
    }
#endif
    for (; i < count; i++)
        out[i] = ct_from_half(bits[i]);
}
