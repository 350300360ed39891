/* Reading values of any stored type as float32, which holds float16 and int8 exactly. */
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
        UNROLL for (int lane = 0; lane < 8; lane++)
            out[i + lane] = wide[lane];
    }
#endif
    for (; i < count; i++)
        out[i] = ct_from_half(bits[i]);
}
