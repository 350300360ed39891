#include "kernels/bounds.h"

#define NARROW_VECTORS /* the look-ups set the pace, one a row */
#include "kernels/simd.h"

enum { BLOCK = 64, VECTORS = BLOCK / LANES };

typedef union {
    ivec vectors[VECTORS];
    int32_t each[BLOCK];
} block_ints;

/* As ct_ring. */
CT_INLINE ivec ring_of(vec distance, ivec first_code) {
    ivec ring = ((ivec)distance >> CT_RING_SHIFT) - first_code;
    ring &= ring > 0;
    return (ring | (ring >= CT_RINGS)) & (CT_RINGS - 1);
}

CT_INLINE void store_bounds(ct_bounds *bounds, vec upper, vec lower) {
    vec pairs[2];
    vinterleave(upper, lower, pairs);
    UNROLL for (int r = 0; r < LANES; r++) {
        memcpy(&bounds[r], (const float *)&pairs[r / 2 % 2] + r / 4 * 4 + r % 2 * 2,
               2 * sizeof(float));
    }
}

/* Of BLOCK rows, with one more readable behind them. Returns a bit for each that fails. It takes
 * two passes, since in one the processor could not see past the look-ups to the next rows. */
CT_INLINE uint64_t loosen_block(const ct_vicinity *vicinities, ct_bounds *bounds,
                                block_ints *keys) {
    const float up = 1 + 0x1p-22f, down = 1 - 0x1p-22f;
    const int floats_a_vicinity = sizeof *vicinities / sizeof(float);
    vec uppers[VECTORS], lowers[VECTORS], gaps[VECTORS];
    block_ints places;
    for (int v = 0; v < VECTORS; v++) {
        const float *rows[LANES], *around[LANES];
        UNROLL for (int r = 0; r < LANES; r++) {
            rows[r] = &bounds[v * LANES + r].upper;
            around[r] = &vicinities[bounds[v * LANES + r].label].own_drift;
        }
        vec row[GROUP], vicinity[GROUP];
        vload_columns(rows, 0, row);
        vload_columns(around, 0, vicinity);
        ivec label = (ivec)row[2], first_code = (ivec)vicinity[2];
        vec upper = (row[0] + vicinity[0]) * up, lower = row[1];
        uppers[v] = upper, lowers[v] = lower, gaps[v] = vicinity[1] - upper;
        /* A centre more than upper + lower from this row's is still at least `lower` away. */
        places.vectors[v] = label * floats_a_vicinity + ring_of((upper + lower) * up, first_code);
        keys->vectors[v] = label * CT_RINGS + ring_of(2 * upper, first_code);
    }
    const float *drifts = (const float *)((const char *)vicinities + offsetof(ct_vicinity, drift));
    uint64_t fails = 0;
    _Pragma("GCC unroll 1") for (int v = 0; v < VECTORS; v++) {
        vec drift = vsplat(0);
        UNROLL for (int r = 0; r < LANES; r++)
            drift[r] = drifts[places.each[v * LANES + r]];
        vec lower = vmax(lowers[v] - drift, gaps[v]) * down;
        store_bounds(bounds + v * LANES, uppers[v], lower);
        fails |= (uint64_t)vbits((ivec)(uppers[v] >= lower)) << v * LANES;
    }
    return fails;
}

/* Failures go through a mask: a store whose address awaits the test would hold up the next rows. */
static ptrdiff_t loosen(const ct_vicinity *vicinities, ct_bounds *bounds, int32_t count, bool all,
                        int32_t *failed, int32_t *keys) {
    ptrdiff_t n_failed = 0;
    for (int32_t first = 0; first < count; first += BLOCK) {
        size_t size = (size_t)ct_min(BLOCK, count - first);
        bool is_last = count - first <= BLOCK;
        ct_bounds padded[BLOCK + 1];
        if (is_last)
            memcpy(memset(padded, 0, sizeof padded), bounds + first, size * sizeof *bounds);
        block_ints block_keys;
        uint64_t fails = loosen_block(vicinities, is_last ? padded : bounds + first, &block_keys);
        if (is_last)
            memcpy(bounds + first, padded, size * sizeof *bounds);
        fails = (all ? UINT64_MAX : fails) & UINT64_MAX >> (BLOCK - size);
        for (; fails; fails &= fails - 1) {
            failed[n_failed] = first + __builtin_ctzll(fails);
            keys[n_failed++] = block_keys.each[__builtin_ctzll(fails)];
        }
    }
    return n_failed;
}

const ct_bound_kernels CT_VARIANT(ct_bound_tests) = {loosen};
