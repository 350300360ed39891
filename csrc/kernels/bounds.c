#include "kernels/bounds.h"

#include "kernels/simd.h"

/* The first four 32-bit fields of each lane's record, a vector a field. */
CT_INLINE void load_fields(const void *const *records, vec fields[4]) {
    UNROLL for (int r = 0; r < 4; r++)
        fields[r] = vload_halves(records[r], records[r + LANES - 4]);
    vtranspose4(fields);
}

/* Of LANES rows, with one more readable behind them. Returns a bit for each that fails. */
CT_INLINE unsigned loosen_lanes(const ct_vicinity *vicinities, ct_bounds *bounds) {
    const float up = 1 + 0x1p-22f, down = 1 - 0x1p-22f;
    const void *rows[LANES], *around[LANES];
    UNROLL for (int r = 0; r < LANES; r++)
        rows[r] = &bounds[r], around[r] = &vicinities[bounds[r].label];
    vec row[4], vicinity[4];
    load_fields(rows, row);
    load_fields(around, vicinity);
    vec own_drift = vicinity[0], nearest = vicinity[1];
    vec upper = (row[0] + own_drift) * up, lower = row[1];

    /* A centre more than upper + lower from this row's is still at least `lower` away. */
    ivec ring = ((ivec)((upper + lower) * up) >> CT_RING_SHIFT) - (ivec)vicinity[2];
    ring &= ring > 0;
    ring = (ring | (ring >= CT_RINGS)) & (CT_RINGS - 1);
    volatile ivec rings = ring; /* lanes are cheaper to load than to extract */
    vec drift = vsplat(0);
    UNROLL for (int r = 0; r < LANES; r++)
        drift[r] = ((const ct_vicinity *)around[r])->drift[rings[r]];
    lower = vmax(lower - drift, nearest - upper) * down;

    vec pairs[2];
    vinterleave(upper, lower, pairs);
    UNROLL for (int r = 0; r < LANES; r++) {
        memcpy(&bounds[r], (const float *)&pairs[r / 2 % 2] + r / 4 * 4 + r % 2 * 2,
               2 * sizeof(float));
    }
    return vbits((ivec)(upper >= lower));
}

static unsigned loosen_last(const ct_vicinity *vicinities, ct_bounds *bounds, int32_t count) {
    ct_bounds padded[LANES + 1] = {0};
    memcpy(padded, bounds, (size_t)count * sizeof *bounds);
    unsigned fails = loosen_lanes(vicinities, padded);
    memcpy(bounds, padded, (size_t)count * sizeof *bounds);
    return fails;
}

/* Failures go through a mask: a store whose address awaits the test would hold up the next rows. */
static ptrdiff_t loosen(const ct_vicinity *vicinities, ct_bounds *bounds, int32_t count, bool all,
                        int32_t *failed) {
    ptrdiff_t n_failed = 0;
    for (int32_t first = 0; first < count; first += 64) {
        int32_t size = (int32_t)ct_min(64, count - first);
        uint64_t mask = all ? UINT64_MAX : 0;
        for (int32_t i = first; i < first + size; i += LANES)
            mask |= (uint64_t)(i + LANES < count ? loosen_lanes(vicinities, bounds + i)
                                                 : loosen_last(vicinities, bounds + i, count - i))
                    << (i - first);
        for (mask &= UINT64_MAX >> (64 - size); mask; mask &= mask - 1)
            failed[n_failed++] = first + __builtin_ctzll(mask);
    }
    return n_failed;
}

const ct_bound_kernels CT_VARIANT(ct_bound_tests) = {loosen};
