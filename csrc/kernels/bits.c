#include "kernels/bits.h"

#include "kernels/simd.h"

/* A strip holds STRIP rows word by word, and then the number of bits that each has set. */
enum { TILE_SUMS = 6, TILE_ROWS = TILE_SUMS / STRIP_VECTORS };

typedef uint64_t words __attribute__((vector_size(VECTOR_BYTES)));

#if VECTOR_BYTES == 64
enum { RUN = 1 << 30 };
CT_INLINE words partial_popcounts(words w) { return (words)_mm512_popcnt_epi64((__m512i)w); }
CT_INLINE words add_parts(words w) { return w; }
#else
enum { RUN = 255 / 8 }; /* words whose counts fit a byte */

/* The number of bits set in each byte. */
CT_INLINE words partial_popcounts(words w) {
#ifdef __AVX2__
    __m256i table =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    return (words)_mm256_shuffle_epi8(table, (__m256i)(w & 0x0f0f0f0f0f0f0f0fu)) +
           (words)_mm256_shuffle_epi8(table, (__m256i)(w >> 4 & 0x0f0f0f0f0f0f0f0fu));
#elif defined(__x86_64__)
    w -= w >> 1 & 0x5555555555555555u;
    w = (w & 0x3333333333333333u) + (w >> 2 & 0x3333333333333333u);
    return (w + (w >> 4)) & 0x0f0f0f0f0f0f0f0fu;
#else
    return (words)vcntq_u8((uint8x16_t)w);
#endif
}

/* The sum of each word's bytes. */
CT_INLINE words add_parts(words w) {
#ifdef __AVX2__
    return (words)_mm256_sad_epu8((__m256i)w, _mm256_setzero_si256());
#elif defined(__x86_64__)
    return (words)_mm_sad_epu8((__m128i)w, _mm_setzero_si128());
#else
    return (words)vpaddlq_u32(vpaddlq_u16(vpaddlq_u8((uint8x16_t)w)));
#endif
}
#endif

/* Exact below 2^52. Only AVX-512 has such a conversion on x86. */
CT_INLINE vec as_reals(words counts) { return (vec)(counts | (words)vsplat(0x1p52)) - 0x1p52; }

CT_INLINE words load_words(const uint64_t *from) {
    words w;
    memcpy(&w, from, sizeof w);
    return w;
}

static uint64_t popcount_row(const uint64_t *row, ptrdiff_t n_words) {
    uint64_t count = 0;
    for (ptrdiff_t c = 0; c < n_words; c++)
        count += (uint64_t)__builtin_popcountll(row[c]);
    return count;
}

static void pack(const ct_bit_rows *bits, ct_rows rows, void *panel) {
    ptrdiff_t d = bits->n_words;
    for (ptrdiff_t i = 0; i < ct_round_up(rows.count, STRIP); i++) {
        const uint64_t *row = bits->words + ct_row(rows, ct_min(i, rows.count - 1)) * d;
        uint64_t *lane = (uint64_t *)panel + i / STRIP * STRIP * (d + 1) + i % STRIP;
        for (ptrdiff_t c = 0; c < d; c++)
            lane[c * STRIP] = row[c];
        lane[d * STRIP] = popcount_row(row, d);
    }
}

CT_INLINE void tile(int n_rows, const uint64_t *const *x, const uint64_t *n_set,
                    const uint64_t *strip, ptrdiff_t d, double divisor, double *out,
                    ptrdiff_t stride) {
    words shared[TILE_SUMS] = {0};
    for (ptrdiff_t first = 0; first < d; first += RUN) {
        words parts[TILE_SUMS] = {0};
        for (ptrdiff_t c = first; c < ct_min(d, first + RUN); c++) {
            UNROLL for (int s = 0; s < STRIP_VECTORS * n_rows; s++) {
                parts[s] +=
                    partial_popcounts(load_words(strip + c * STRIP + s % STRIP_VECTORS * LANES) &
                                      x[s / STRIP_VECTORS][c]);
            }
        }
        UNROLL for (int s = 0; s < STRIP_VECTORS * n_rows; s++)
            shared[s] += add_parts(parts[s]);
    }
    UNROLL for (int s = 0; s < STRIP_VECTORS * n_rows; s++) {
        words either = load_words(strip + d * STRIP + s % STRIP_VECTORS * LANES) +
                       n_set[s / STRIP_VECTORS] - shared[s];
        vstore(out + s / STRIP_VECTORS * stride + s % STRIP_VECTORS * LANES,
               as_reals(either - shared[s]) /
                   (divisor ? vsplat(divisor) : vmax(as_reals(either), vsplat(1))));
    }
}

CT_INLINE void sweep(int n_rows, const ct_bit_rows *bits, ct_rows rows, const uint64_t *panel,
                     ptrdiff_t count, double *out, ptrdiff_t stride) {
    ptrdiff_t d = bits->n_words;
    const uint64_t *x[TILE_ROWS];
    uint64_t n_set[TILE_ROWS];
    UNROLL for (int r = 0; r < n_rows; r++) {
        x[r] = bits->words + ct_row(rows, r) * d;
        n_set[r] = popcount_row(x[r], d);
    }
    for (ptrdiff_t j = 0; j < count; j += STRIP) {
        double edge[TILE_ROWS * STRIP];
        int whole = j + STRIP <= count;
        tile(n_rows, x, n_set, panel + j * (d + 1), d, (double)bits->divisor,
             whole ? out + j : edge, whole ? stride : STRIP);
        for (int r = 0; !whole && r < n_rows; r++)
            memcpy(out + r * stride + j, edge + r * STRIP, (size_t)(count - j) * sizeof(double));
    }
}

static void distances(const ct_bit_rows *bits, ct_rows rows, const void *panel, ptrdiff_t count,
                      double *out, ptrdiff_t stride) {
    ptrdiff_t i = 0;
    for (; i + TILE_ROWS <= rows.count; i += TILE_ROWS)
        sweep(TILE_ROWS, bits, ct_slice(rows, i, TILE_ROWS), panel, count, out + i * stride,
              stride);
    for (; i < rows.count; i++)
        sweep(1, bits, ct_slice(rows, i, 1), panel, count, out + i * stride, stride);
}

const ct_bit_kernels CT_VARIANT(ct_bit_tiles) = {pack, distances};
