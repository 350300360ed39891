/* The one instruction that the 8-bit screen needs, for each instruction set.
 *
 * Each 32-bit lane holds four codes. `add_products` multiplies a row's four, which are raised by
 * OFFSET where the instruction wants one side unsigned, with those in each lane of a panel. Each
 * sum starts at minus what the offset will add, and may wrap around on the way.
 *
 * Without a dot-product instruction, a lane keeps two 16-bit sums, one for each pair of codes, and
 * widens them only after a RUN of columns. That is twice as fast as widening each product. It is
 * exact as long as the codes that go into one sum are, as a vector, no longer than 181: by Cauchy
 * and Schwarz the sum is then at most 181^2 < 2^15. */
#pragma once

#include "kernels/bytes.h"
#include "kernels/simd.h"

typedef uint32_t words __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t halves __attribute__((vector_size(VECTOR_BYTES)));
typedef int16_t signed_halves __attribute__((vector_size(VECTOR_BYTES)));
typedef uint8_t octets __attribute__((vector_size(VECTOR_BYTES)));

#if VECTOR_BYTES == 64

#define SHORT_SUMS 0
enum { LARGEST_CODE = 127, OFFSET = 128, TILE_ROWS = 8, TILE_VECTORS = 2, SPEED = 7 };
typedef words sums;

CT_INLINE sums add_products(sums total, words row, words panel) {
    return (sums)_mm512_dpbusd_epi32((__m512i)total, (__m512i)row, (__m512i)panel);
}

#elif VECTOR_BYTES == 32

/* The instruction saturates on a pair of products, which 2 * (90 + 90) * 90 < 2^15 rules out. */
#define SHORT_SUMS 1
enum { LARGEST_CODE = 90, OFFSET = 90, TILE_ROWS = 6, TILE_VECTORS = 2, SPEED = 5 };
typedef halves sums;

CT_INLINE sums add_products(sums total, words row, words panel) {
    return total + (sums)_mm256_maddubs_epi16((__m256i)row, (__m256i)panel);
}

#elif defined(__ARM_FEATURE_DOTPROD)

#define SHORT_SUMS 0
enum { LARGEST_CODE = 127, OFFSET = 0, TILE_ROWS = 4, TILE_VECTORS = 4, SPEED = 7 };
typedef words sums;

CT_INLINE sums add_products(sums total, words row, words panel) {
    return (sums)vdotq_s32((int32x4_t)total, (int8x16_t)row, (int8x16_t)panel);
}

#else

#define SHORT_SUMS 1
enum { LARGEST_CODE = 127, OFFSET = 0, TILE_ROWS = 4, TILE_VECTORS = 2, SPEED = 2 };
typedef halves sums;

CT_INLINE halves high_codes(halves pairs) { return (halves)((signed_halves)pairs >> 8); }

CT_INLINE sums add_products(sums total, words row, words panel) {
    halves x = (halves)row, y = (halves)panel;
    return total + high_codes(x) * high_codes(y) + high_codes(x << 8) * high_codes(y << 8);
}

#endif

enum {
    RUN = SHORT_SUMS ? 128 : CT_BYTE_COLUMNS,
    LONGEST_SHORT_SUM = 176, /* before rounding RUN / 2 codes, which can add sqrt(RUN / 2) / 2 */
};

/* Each lane's whole sum. */
CT_INLINE ivec widened(sums total) {
    return SHORT_SUMS ? ((ivec)total >> 16) + ((ivec)((words)total << 16) >> 16) : (ivec)total;
}
