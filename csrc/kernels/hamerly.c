#include "kernels/hamerly.h"

#define NARROW_VECTORS /* the look-up for each row limits the speed, so wider ones gain nothing */
#include "kernels/simd.h"

enum { BLOCK = 64, VECTORS = BLOCK / LANES };

typedef union {
    ivec vectors[VECTORS];
    int32_t each[BLOCK];
} block_ints;

/* As ct_ring. */
CT_INLINE ivec ring_of(vec distance, ivec first_bin) {
    ivec ring = ((ivec)distance >> CT_RING_SHIFT) - first_bin;
    ring &= ring > 0;
    return (ring | (ring >= CT_RINGS)) & (CT_RINGS - 1);
}

CT_INLINE void store_bounds(ct_row_bounds *bounds, vec upper, vec lower) {
    vec pairs[2];
    vinterleave(upper, lower, pairs);
    UNROLL for (int r = 0; r < LANES; r++) {
        memcpy(&bounds[r], (const float *)&pairs[r / 2 % 2] + r / 4 * 4 + r % 2 * 2,
               2 * sizeof(float));
    }
}

/* Loosens the bounds of BLOCK rows, and reads one row beyond them. Returns a bit for each row whose
 * test fails. Two passes let the look-ups of many rows overlap. */
CT_INLINE uint64_t loosen_block(const ct_center_neighbors *neighbors, ct_row_bounds *bounds,
                                block_ints *keys) {
    const float up = 1 + 0x1p-22f, down = 1 - 0x1p-22f;
    const int floats_per_center = sizeof *neighbors / sizeof(float);
    vec uppers[VECTORS], lowers[VECTORS], by_separation[VECTORS];
    block_ints drift_indices;
    for (int v = 0; v < VECTORS; v++) {
        const float *rows[LANES], *centers[LANES];
        UNROLL for (int r = 0; r < LANES; r++) {
            rows[r] = &bounds[v * LANES + r].upper;
            centers[r] = &neighbors[bounds[v * LANES + r].label].own_drift;
        }
        vec row[GROUP], center[GROUP];
        vload_columns(rows, 0, row);
        vload_columns(centers, 0, center);
        ivec label = (ivec)row[2], first_bin = (ivec)center[2];
        vec upper = (row[0] + center[0]) * up, lower = row[1];
        uppers[v] = upper, lowers[v] = lower, by_separation[v] = center[1] - upper;
        /* A centre more than upper + lower from this row's is still at least `lower` away. */
        drift_indices.vectors[v] =
            label * floats_per_center + ring_of((upper + lower) * up, first_bin);
        keys->vectors[v] = label * CT_RINGS + ring_of(2 * upper, first_bin);
    }
    const float *drifts =
        (const float *)((const char *)neighbors + offsetof(ct_center_neighbors, drift));
    uint64_t fails = 0;
    _Pragma("GCC unroll 1") for (int v = 0; v < VECTORS; v++) {
        vec drift = vsplat(0);
        UNROLL for (int r = 0; r < LANES; r++)
            drift[r] = drifts[drift_indices.each[v * LANES + r]];
        vec lower = vmax(lowers[v] - drift, by_separation[v]) * down;
        store_bounds(bounds + v * LANES, uppers[v], lower);
        fails |= (uint64_t)vbits((ivec)(uppers[v] >= lower)) << v * LANES;
    }
    return fails;
}

/* Failures are collected in a mask, so that no store has to wait for a comparison. */
static ptrdiff_t loosen(const ct_center_neighbors *neighbors, ct_row_bounds *bounds, int32_t count,
                        int32_t *failed, int32_t *keys) {
    ptrdiff_t n_failed = 0;
    for (int32_t first = 0; first < count; first += BLOCK) {
        size_t size = (size_t)ct_min(BLOCK, count - first);
        bool is_last = count - first <= BLOCK;
        ct_row_bounds padded[BLOCK + 1];
        if (is_last)
            memcpy(memset(padded, 0, sizeof padded), bounds + first, size * sizeof *bounds);
        block_ints block_keys;
        uint64_t fails = loosen_block(neighbors, is_last ? padded : bounds + first, &block_keys);
        if (is_last)
            memcpy(bounds + first, padded, size * sizeof *bounds);
        fails &= UINT64_MAX >> (BLOCK - size);
        for (; fails; fails &= fails - 1) {
            failed[n_failed] = first + __builtin_ctzll(fails);
            keys[n_failed++] = block_keys.each[__builtin_ctzll(fails)];
        }
    }
    return n_failed;
}

const ct_hamerly_kernels CT_VARIANT(ct_hamerly) = {loosen};
