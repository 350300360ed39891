#include "kernels/swap_gains.h"

#include "kernels/simd.h"

enum {
    CHUNK = CT_SWAP_CHUNK,
    MIN_VECTORIZED = 12, /* rows of one cluster in a chunk that repay vector code */
    MAX_CLUSTERS = 4,    /* in a chunk that are tried for that */
    AHEAD = 12 * CHUNK,
};

typedef int32_t labels __attribute__((vector_size(VECTOR_BYTES)));

/* Clears the lanes whose bits are clear. */
CT_INLINE vec keep_lanes(uint64_t bits, vec values) {
#if VECTOR_BYTES == 64
    return _mm512_maskz_mov_pd((__mmask8)bits, values);
#else
#if VECTOR_BYTES == 32
#define FOUR_MASKS(c, d)                                                                           \
    {0, 0, c, d}, {-1, 0, c, d}, {0, -1, c, d}, { -1, -1, c, d }
    static const ivec MASKS[] = {FOUR_MASKS(0, 0), FOUR_MASKS(-1, 0), FOUR_MASKS(0, -1),
                                 FOUR_MASKS(-1, -1)};
#else
    static const ivec MASKS[] = {{0, 0}, {-1, 0}, {0, -1}, {-1, -1}};
#endif
    return (vec)((ivec)values & MASKS[bits % (1 << LANES)]);
#endif
}

CT_INLINE unsigned label_bits(labels mask) {
#if VECTOR_BYTES == 64
    return _mm512_movepi32_mask((__m512i)mask);
#elif VECTOR_BYTES == 32
    return (unsigned)_mm256_movemask_ps((__m256)mask);
#else
    return (unsigned)((mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8));
#endif
}

CT_INLINE uint64_t below(const double *distances, const double *limits) {
    uint64_t bits = 0;
    UNROLL for (int j = 0; j < CHUNK; j += LANES)
        bits |= (uint64_t)vbits((ivec)(vload(distances + j) < vload(limits + j))) << j;
    return bits;
}

CT_INLINE uint64_t nearest_to(const int32_t *nearest, int32_t medoid) {
    uint64_t bits = 0;
    UNROLL for (int j = 0; j < CHUNK; j += 2 * LANES) {
        labels some;
        memcpy(&some, nearest + j, sizeof some);
        bits |= (uint64_t)label_bits(some == medoid) << j;
    }
    return bits;
}

/* For the chosen rows of a chunk: adds to the gains, and returns the loss recovered. */
CT_INLINE double add_chosen(const ct_nearest_medoids *c, ptrdiff_t at, const double *distances,
                            uint64_t chosen, vec gains[2]) {
    vec parts[2] = {vsplat(0), vsplat(0)};
    UNROLL for (int v = 0; v < CHUNK / LANES; v++, chosen >>= LANES) {
        ptrdiff_t o = at + v * LANES;
        vec first = vload(c->first + o), second = vload(c->second + o);
        vec weight = keep_lanes(chosen, vload(c->weight + o));
        vec distance = vmin(vload(distances + v * LANES), second), kept = vmax(distance, first);
        gains[v % 2] = vfma(weight, kept - distance, gains[v % 2]);
        parts[v % 2] = vfma(weight, second - kept, parts[v % 2]);
    }
    return vsum(parts[0] + parts[1]);
}

static double add_gains(const ct_nearest_medoids *medoids, ptrdiff_t start, ptrdiff_t count,
                        const double *distances, double *restrict recovered) {
    const ct_nearest_medoids c = *medoids;
    vec gains[2] = {vsplat(0), vsplat(0)};
    double gain = 0;
    for (ptrdiff_t at = start; at < start + count; at += CHUNK, distances += CHUNK) {
        UNROLL for (int line = 0; line < CHUNK; line += 8)
            __builtin_prefetch((void *)((uintptr_t)distances + (AHEAD + line) * sizeof(double)));
        uint64_t hits = below(distances, c.second + at), unseen = hits;
        for (int i = 0; i < MAX_CLUSTERS && __builtin_popcountll(unseen) >= MIN_VECTORIZED; i++) {
            int32_t medoid = c.nearest[at + __builtin_ctzll(unseen)];
            uint64_t cluster = hits & nearest_to(c.nearest + at, medoid);
            unseen &= ~cluster;
            if (__builtin_popcountll(cluster) >= MIN_VECTORIZED) {
                recovered[medoid] += add_chosen(&c, at, distances, cluster, gains);
                hits &= ~cluster;
            }
        }
        for (; hits; hits &= hits - 1) {
            int j = __builtin_ctzll(hits);
            ptrdiff_t o = at + j;
            double kept = ct_greater(distances[j], c.first[o]), weight = c.weight[o];
            gain += weight * (kept - distances[j]);
            recovered[c.nearest[o]] += weight * (c.second[o] - kept);
        }
    }
    return gain + vsum(gains[0] + gains[1]);
}

const ct_swap_gain_kernels CT_VARIANT(ct_swap_gains) = {add_gains};
