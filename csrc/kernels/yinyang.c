#include "kernels/yinyang.h"

#include "kernels/simd.h"

enum { VECTORS = CT_BYTE_BLOCK / LANES };

static float loosen(const ct_group_moves *moves, float *bounds, ptrdiff_t count) {
    vec least = vsplat(CT_FAR);
    for (ptrdiff_t g = 0; g < count; g += LANES) {
        vec bound = vfma(vload(bounds + g), vload(moves->shrink + g), -vload(moves->drift + g));
        bound = vmin(vmax(bound, vsplat(0)), vsplat(CT_FAR));
        vstore(bounds + g, bound);
        least = vmin(least, bound);
    }
    return vleast(least);
}

static float least_of(const float *bounds, ptrdiff_t count) {
    vec least = vsplat(CT_FAR);
    for (ptrdiff_t g = 0; g < count; g += LANES)
        least = vmin(least, vload(bounds + g));
    return vleast(least);
}

static uint64_t failing_groups(const float *bounds, ptrdiff_t count, float radius) {
    uint64_t bits = 0;
    for (ptrdiff_t g = 0; g < count; g += LANES)
        bits |= (uint64_t)vbits_at_most(vload(bounds + g), vsplat(radius)) << g;
    return bits;
}

/* Gives the bounds that are within the radius, and sets `others` to the least of the rest. */
CT_INLINE ct_mask split_at(float radius, const vec *lower, float *others) {
    ct_mask near = 0;
    vec least = vsplat(CT_FAR);
    UNROLL for (int v = 0; v < VECTORS; v++) {
        near |= vbits_at_most(lower[v], vsplat(radius)) << v * LANES;
        least = vmin(least, vselect((ivec)(lower[v] > radius), lower[v], least));
    }
    *others = vleast(least);
    return near;
}

/* Within a share of 2^-13 and 2^-50 of the square root. An infinite square may give NaN. */
CT_INLINE vec rough_root(vec square) {
    square = vmax(square, vsplat(0x1p-100f));
#if VECTOR_BYTES == 64
    return square * _mm512_rsqrt14_ps(square);
#else
    return vsqrt(square);
#endif
}

/* Two loops, so that no branch waits for a square root. */
static ct_mask find_candidates(ct_byte_batch *batch, ptrdiff_t count, const ct_byte_panel *panel,
                               const float *factors, ct_mask *near, float *others) {
    vec factor[VECTORS], errors[VECTORS], lower[VECTORS], least_uppers[CT_BYTE_BLOCK];
    UNROLL for (int v = 0; v < VECTORS; v++)
        factor[v] = vload(factors + v * LANES), errors[v] = vload(panel->errors + v * LANES);
    ct_mask any = 0;
    for (ptrdiff_t i = 0; i < count; i++) {
        vec least_upper = vsplat(INFINITY), own_error = vsplat(batch->rows[i]->error);
        UNROLL for (int v = 0; v < VECTORS; v++) {
            vec root = rough_root(vload(batch->squares[i] + v * LANES));
            vec error = vfma(root, vsplat(0x1p-13f), errors[v] + own_error);
            lower[v] = (root - error) * factor[v];
            least_upper = vmin((root + error) * factor[v], least_upper);
            vstore(batch->squares[i] + v * LANES, lower[v]);
        }
        least_uppers[i] = least_upper;
        any |= (ct_mask)(split_at(batch->radii[i], lower, &others[i]) != 0) << i;
    }
    CT_EACH_BIT(i, any) {
        UNROLL for (int v = 0; v < VECTORS; v++)
            lower[v] = vload(batch->squares[i] + v * LANES);
        batch->radii[i] = vleast(vmin(least_uppers[i], vsplat(batch->radii[i])));
        near[i] = split_at(batch->radii[i], lower, &others[i]);
    }
    return any;
}

const ct_yinyang_kernels CT_VARIANT(ct_yinyang_bounds) = {loosen, least_of, failing_groups,
                                                          find_candidates};
