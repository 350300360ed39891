#include "kernels/yinyang.h"

#include "kernels/simd.h"

enum { VECTORS = CT_BYTE_BLOCK / LANES };

static void loosen(const ct_group_bounds *block, const ct_group_moves *moves) {
    const ct_group_bounds b = *block;
    for (ptrdiff_t g = 0; g < b.n_groups; g++) {
        float *bounds = b.bounds + g * b.stride;
        vec shrink = vsplat(moves->shrink[g]), drift = vsplat(moves->drift[g]);
        for (ptrdiff_t r = 0; r < b.stride; r += LANES) {
            vec bound = vmax(vfma(vload(bounds + r), shrink, -drift), vsplat(0));
            ivec is_known = (ivec)(vmax(vload(b.radii + r), drift) < CT_FAR);
            vstore(bounds + r, (vec)((ivec)bound & is_known));
        }
    }
}

static void least_bounds(const ct_group_bounds *block, float *out) {
    const ct_group_bounds b = *block;
    for (ptrdiff_t r = 0; r < b.stride; r += LANES) {
        vec least = vsplat(CT_FAR);
        for (ptrdiff_t g = 0; g < b.n_groups; g++)
            least = vmin(least, vload(b.bounds + g * b.stride + r));
        vstore(out + r, least);
    }
}

static int list_rows(const ct_group_bounds *block, int32_t group, bool own, int16_t *out) {
    const ct_group_bounds b = *block;
    const float *bounds = b.bounds + group * b.stride;
    int count = 0;
    for (ptrdiff_t first = 0; first < b.stride; first += CT_GROUP_STRIP) {
        ct_mask owners = 0, failing = 0;
        UNROLL for (int lane = 0; lane < CT_GROUP_STRIP; lane += LANES) {
            ptrdiff_t r = first + lane;
            owners |= vbits((ivec)vload((const float *)(b.own_groups + r)) == group) << lane;
            failing |= vbits_at_most(vload(bounds + r), vload(b.radii + r)) << lane;
        }
        ct_mask rows = own ? owners : failing & ~owners;
#if VECTOR_BYTES == 64
        UNROLL for (int lane = 0; lane < CT_GROUP_STRIP; lane += LANES) {
            __mmask16 some = (__mmask16)(rows >> lane);
            __m512i listed = _mm512_maskz_compress_epi32(
                some, (__m512i)(vlane_numbers() + (int32_t)first + lane));
            _mm256_storeu_si256((void *)(out + count), _mm512_cvtepi32_epi16(listed));
            count += __builtin_popcount(some);
        }
#else
        CT_EACH_BIT(r, rows) { out[count++] = (int16_t)(first + r); }
#endif
    }
    return count;
}

/* out[i] = vleast(v[i]), four at a time, so both arrays are padded. */
CT_INLINE void least_of_each(vec *v, int count, float *out) {
    UNROLL for (int i = 0; i < 3; i++)
        v[count + i] = vsplat(0);
    for (int i = 0; i < count; i += 4) {
        vec even[2], odd[2], all[2];
        vinterleave(v[i], v[i + 2], even);
        vinterleave(v[i + 1], v[i + 3], odd);
        vinterleave(vmin(even[0], even[1]), vmin(odd[0], odd[1]), all);
        vec least = vmin(all[0], all[1]);
#if VECTOR_BYTES == 64
        least = vmin(least, _mm512_shuffle_f32x4(least, least, 0x4e));
        least = vmin(least, _mm512_shuffle_f32x4(least, least, 0xb1));
#elif VECTOR_BYTES == 32
        least = vmin(least, _mm256_permute2f128_ps(least, least, 1));
#endif
        memcpy(out + i, &least, 4 * sizeof *out);
    }
}

/* 1 / sqrt(square), to within a share of ROOT_ERROR. */
#if VECTOR_BYTES == 64
static const float ROOT_ERROR = 0x1p-13f;
CT_INLINE vec inverse_root(vec square) { return _mm512_rsqrt14_ps(square); }
#elif VECTOR_BYTES == 32
static const float ROOT_ERROR = 0x1p-11f;
CT_INLINE vec inverse_root(vec square) { return _mm256_rsqrt_ps(square); }
#else
static const float ROOT_ERROR = 0x1p-13f;
CT_INLINE vec inverse_root(vec square) { return 1 / vsqrt(square); }
#endif

/* The distance lies within `error` of `root`. */
typedef struct {
    vec root, error;
} estimate;

/* Tighter than the bound of bytes.h where a centre c is shorter than its distance D from the row x,
 * as the means of noisy rows are. The residual r = x - x' is at right angles to x', so
 *
 *     |x - c|^2 - |x' - c|^2  =  |r|^2 - 2 r.c,
 *
 * and the two distances differ by at most |r| (|c| + |r| / 2) / (D - E), with E = e(x) + e(c).
 * Where that is below |r|, it is at most |r| (|c| + |r| / 2 + E) / D. So the residual counts only
 * by the share (|c'| + 2 E) / D. `lengths` holds |c'| + 2 e(c), with a margin for the root. */
CT_INLINE estimate estimate_of(const ct_byte_row *row, vec square, vec errors, vec lengths) {
    square = vmax(square, vsplat(0x1p-100f));
    vec inverse = inverse_root(square), root = square * inverse;
    vec numerator = vfma(vsplat(row->error), vsplat(2), lengths);
    vec share_less_1 = vmin(vfma(numerator, inverse, vsplat(-1)), vsplat(0));
    vec error = vfma(share_less_1, vsplat(row->residual), errors + row->error);
    return (estimate){root, vfma(root, vsplat(ROOT_ERROR), error)};
}

/* Rows are independent within each loop, so their long chains of steps overlap. Most rows have no
 * candidate in a panel, and need only the first. */
static ct_mask find_candidates(ct_byte_batch *batch, int count, const int32_t *own,
                               const ct_center_panel *centers, ct_mask *near, float *others) {
    vec errors[VECTORS], lengths[VECTORS], joining[VECTORS], leaving[VECTORS];
    UNROLL for (int v = 0; v < VECTORS; v++) {
        errors[v] = vload(centers->panel->errors + v * LANES);
        lengths[v] = vsqrt(vload(centers->panel->squares + v * LANES));
        lengths[v] = (lengths[v] + 2 * errors[v]) * (1 + 4 * ROOT_ERROR);
        joining[v] = vload(centers->joining + v * LANES);
        leaving[v] = vload(centers->leaving + v * LANES);
    }
    vec by_lane[CT_BYTE_BLOCK + 3];
    float least[CT_BYTE_BLOCK];
    ct_mask any = 0;
    UNROLL for (int i = 0; i < CT_BYTE_BLOCK; i += LANES)
        any |= vbits(((ivec)vload((const float *)(own + i)) & -CT_BYTE_BLOCK) == 0) << i;
    any &= ct_first_bits(count);
    if (any != ct_first_bits(count)) {
        for (int i = 0; i < count; i++) {
            vec lower = vsplat(CT_FAR);
            UNROLL for (int v = 0; v < VECTORS; v++) {
                estimate e = estimate_of(batch->rows[i], vload(batch->squares[i] + v * LANES),
                                         errors[v], lengths[v]);
                lower = vmin(lower, (e.root - e.error) * joining[v]);
            }
            by_lane[i] = lower;
        }
        least_of_each(by_lane, count, others);
        UNROLL for (int i = 0; i < CT_BYTE_BLOCK; i += LANES)
            any |= vbits_at_most(vload(others + i), vload(batch->radii + i)) << i;
        any &= ct_first_bits(count);
    }

    int n = 0;
    CT_EACH_BIT(i, any) {
        const ct_byte_row row = ct_byte_row_head(batch->rows[i]);
        vec upper = vsplat(batch->radii[i]);
        UNROLL for (int v = 0; v < VECTORS; v++) {
            estimate e =
                estimate_of(&row, vload(batch->squares[i] + v * LANES), errors[v], lengths[v]);
            vec factor = vselect(vlane_numbers() + v * LANES == own[i], leaving[v], joining[v]);
            vstore(batch->squares[i] + v * LANES, vmax(e.root - e.error, vsplat(0)) * factor);
            upper = vmin(upper, (e.root + e.error) * factor);
        }
        by_lane[n++] = upper;
    }
    least_of_each(by_lane, n, least);
    n = 0;
    CT_EACH_BIT(i, any) {
        vec radius = vsplat(batch->radii[i] = least[n]), rest = vsplat(CT_FAR);
        ct_mask found = 0;
        UNROLL for (int v = 0; v < VECTORS; v++) {
            vec lower = vload(batch->squares[i] + v * LANES);
            lower = (vec)((ivec)lower & (vlane_numbers() + v * LANES != own[i]));
            found |= vbits_at_most(lower, radius) << v * LANES;
            rest = vmin(rest, vselect((ivec)(lower > radius), lower, rest));
        }
        near[i] = found & ct_first_bits(centers->count);
        by_lane[n++] = rest;
    }
    least_of_each(by_lane, n, least);
    n = 0;
    CT_EACH_BIT(i, any) { others[i] = least[n++]; }
    return any;
}

const ct_yinyang_kernels CT_VARIANT(ct_yinyang_bounds) = {loosen, least_bounds, list_rows,
                                                          find_candidates};
