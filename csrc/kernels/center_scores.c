#include "kernels/center_scores.h"

#include "kernels/simd.h"

enum { WIDTH = 2 * LANES };
static const float CLIP = 1024 * CT_SCORED_RANGE;

CT_INLINE vec add_to_norm(vec sum, vec x, bool absolute) {
    return absolute ? sum + vabs(x) : vfma(x, x, sum);
}

CT_INLINE vec to_distance(vec cost, bool absolute) { return absolute ? cost : vsqrt(cost); }

CT_INLINE vec radius_bound(const ct_local_frame *frame, vec norm) {
    return to_distance(norm * (1 + 3 * frame->kappa) + frame->floor, frame->absolute);
}

CT_INLINE vec error_bound(const ct_local_frame *frame, vec norm) {
    return norm * (9 * frame->kappa) + frame->floor;
}

/* x * scale - origin, taken in float64, of two vectors of each. */
CT_INLINE vec relative(const dvec x[2], const dvec origin[2], double scale) {
    return vnarrow(dfma(scale, x[0], -origin[0]), dfma(scale, x[1], -origin[1]));
}

/* A vector takes columns c..c + 4 of rows[0], then of rows[4], and so on. This is half of one. */
CT_INLINE dvec load_half(int half, const void *const *rows, ct_type type, ptrdiff_t c) {
    const void *at =
        (const char *)rows[half * DOUBLES / 4 * 4] + (c + half * DOUBLES % 4) * ct_type_size(type);
#if VECTOR_BYTES == 64
    const void *next = (const char *)rows[half * DOUBLES + 4] + c * ct_type_size(type);
    return type == CT_FLOAT32 ? _mm512_cvtps_pd(_mm256_loadu2_m128(next, at))
                              : _mm512_insertf64x4(_mm512_castpd256_pd512(_mm256_loadu_pd(at)),
                                                   _mm256_loadu_pd(next), 1);
#else
    return type == CT_FLOAT32 ? vload_doubles(at) : dload(at);
#endif
}

CT_INLINE vec gather_lanes(const ct_local_frame *frame, const void *const *rows, ct_type type,
                           float *block) {
    ptrdiff_t d = frame->d, c = 0;
    const double *origin = frame->origin;
    double scale = frame->scale;
    bool absolute = frame->absolute;
    vec norm = vsplat(0), second_norm = norm;
    for (; c + 4 <= d; c += 4) {
        const void *origins[LANES];
        UNROLL for (int r = 0; r < LANES; r++)
            origins[r] = origin;
        dvec from[] = {load_half(0, origins, CT_FLOAT64, c), load_half(1, origins, CT_FLOAT64, c)};
        vec v[4];
        UNROLL for (int r = 0; r < 4; r++) {
            dvec x[] = {load_half(0, rows + r, type, c), load_half(1, rows + r, type, c)};
            v[r] = relative(x, from, scale);
        }
        vtranspose(v);
        UNROLL for (int i = 0; i < 4; i++)
            vstore(block + (c + i) * WIDTH, v[i]);
        norm = add_to_norm(add_to_norm(norm, v[0], absolute), v[1], absolute);
        second_norm = add_to_norm(add_to_norm(second_norm, v[2], absolute), v[3], absolute);
    }
    for (; c < d; c++) {
        double column[LANES];
        UNROLL for (int r = 0; r < LANES; r++)
            column[r] = ct_read(rows[r], type, c);
        dvec from = origin[c] - (dvec){0};
        vec v =
            relative((dvec[]){dload(column), dload(column + DOUBLES)}, (dvec[]){from, from}, scale);
        vstore(block + c * WIDTH, v);
        norm = add_to_norm(norm, v, absolute);
    }
    return norm + second_norm;
}

static float gather(const ct_local_frame *frame, const void *const *rows, ct_type type,
                    ct_row_batch *batch) {
    vec greatest = vsplat(0);
    for (int lane = 0; lane < WIDTH; lane += LANES) {
        vec norm = type == CT_FLOAT32
                       ? gather_lanes(frame, rows + lane, CT_FLOAT32, batch->block + lane)
                       : gather_lanes(frame, rows + lane, CT_FLOAT64, batch->block + lane);
        vstore(batch->norms + lane, norm);
        greatest = vmax(greatest, norm);
    }
    return vgreatest(radius_bound(frame, greatest));
}

/* For a whole vector of columns or half of one. Returns `norms` with their squares added. */
CT_INLINE vec prepare_columns(const ct_local_frame *frame, const double *center, ptrdiff_t first,
                              int count, float factor, vec norms, float *candidate) {
    dvec x[2] = {0}, origin[2] = {0};
    UNROLL for (int half = 0; half < count / DOUBLES; half++) {
        x[half] = dload(center + first + half * DOUBLES);
        origin[half] = dload(frame->origin + first + half * DOUBLES);
    }
    vec e = vmax(vmin(relative(x, origin, frame->scale), vsplat(CLIP)), vsplat(-CLIP));
    vec scaled = e * factor;
    memcpy(candidate + first, &scaled, count * sizeof(float));
    return vfma(e, e, norms);
}

/* With e = centre - origin, a candidate is -2e and then |e|^2. For absolute differences it is e and
 * then 0. */
static void prepare(const ct_local_frame *frame, const double *center, float *candidate) {
    ptrdiff_t d = frame->d, c = 0;
    const double *origin = frame->origin;
    float factor = frame->absolute ? 1 : -2, norm = 0;
    vec norms = vsplat(0);
    for (; c + LANES <= d; c += LANES)
        norms = prepare_columns(frame, center, c, LANES, factor, norms, candidate);
    if (c + DOUBLES <= d) {
        norms = prepare_columns(frame, center, c, DOUBLES, factor, norms, candidate);
        c += DOUBLES;
    }
    if (c > 0)
        norm = vsum(norms);
    for (; c < d; c++) {
        float e = (float)ct_greater(ct_lesser(center[c] * frame->scale - origin[c], CLIP), -CLIP);
        norm += e * e;
        candidate[c] = e * factor;
    }
    candidate[d] = frame->absolute ? 0 : norm;
}

CT_INLINE void score_tile(int count, bool absolute, const float *block, ptrdiff_t d,
                          const float *candidates, float *scores) {
    vec sums[CT_CANDIDATE_TILE][2];
    UNROLL for (int j = 0; j < count; j++) {
        sums[j][0] = sums[j][1] = vsplat(candidates[j * (d + 1) + d]);
    }
    for (ptrdiff_t c = 0; c < d; c++) {
        vec y[2] = {vload(block + c * WIDTH), vload(block + c * WIDTH + LANES)};
        UNROLL for (int j = 0; j < count; j++) {
            vec e = vsplat(candidates[j * (d + 1) + c]);
            UNROLL for (int v = 0; v < 2; v++) {
                sums[j][v] = absolute ? sums[j][v] + vabs(y[v] - e) : vfma(y[v], e, sums[j][v]);
            }
        }
    }
    UNROLL for (int s = 0; s < 2 * count; s++)
        vstore(scores + s * LANES, sums[s / 2][s % 2]);
}

CT_INLINE void score_all(bool absolute, const ct_row_batch *batch, ptrdiff_t d,
                         const float *candidates, ptrdiff_t count, float *scores) {
    const float *block = batch->block;
    ptrdiff_t j = 0, fetched = 0;
    for (; j + CT_CANDIDATE_TILE <= count; j += CT_CANDIDATE_TILE) {
        /* The prefetches are spread over the tiles, since all at once would stall. */
        for (; fetched * count < batch->n_upcoming * (j + CT_CANDIDATE_TILE); fetched++)
            ct_prefetch(batch->upcoming[fetched], batch->row_bytes);
        score_tile(CT_CANDIDATE_TILE, absolute, block, d, candidates + j * (d + 1),
                   scores + j * WIDTH);
    }
    for (; fetched < batch->n_upcoming; fetched++)
        ct_prefetch(batch->upcoming[fetched], batch->row_bytes);
    UNROLL for (int rest = 1; rest < CT_CANDIDATE_TILE; rest++) {
        if (count - j == rest)
            score_tile(rest, absolute, block, d, candidates + j * (d + 1), scores + j * WIDTH);
    }
}

static void rank(const ct_local_frame *frame, const float *candidates, ptrdiff_t count,
                 float others, ct_row_batch *batch, float *scores) {
    bool absolute = frame->absolute;
    if (absolute)
        score_all(true, batch, frame->d, candidates, count, scores);
    else
        score_all(false, batch, frame->d, candidates, count, scores);

    vec first[2] = {vsplat(REAL_MAX), vsplat(REAL_MAX)}, second[2] = {first[0], first[1]};
    ivec best[2] = {{0}, {0}}, position = {0};
    for (ptrdiff_t j = 0; j < count; j++, position += 1) UNROLL
        for (int v = 0; v < 2; v++) {
            vec score = vload(scores + j * WIDTH + v * LANES);
            best[v] = (ivec)vselect((ivec)(score < first[v]), (vec)position, (vec)best[v]);
            second[v] = vmin(second[v], vmax(score, first[v]));
            first[v] = vmin(first[v], score);
        }

    batch->undecided = 0;
    float up = 1 + 3 * frame->kappa, down = 1 - 3 * frame->kappa;
    UNROLL for (int v = 0; v < 2; v++) {
        int lane = v * LANES;
        vec norm = vload(batch->norms + lane), base = absolute ? vsplat(0) : norm;
        vec error = error_bound(frame, norm);
        vec upper_cost = (first[v] + base + error) * up;
        vec least = vmax((second[v] + base - error) * down, vsplat(0));
        vec upper = to_distance(upper_cost, absolute), lower = to_distance(least, absolute);
        vec radius = radius_bound(frame, norm), beyond = (others - radius) * down;
        ivec out_of_range = (ivec)(radius >= vsplat(CT_SCORED_RANGE));
        batch->undecided |= vbits((ivec)(upper >= lower) | out_of_range) << lane;
        vstore(batch->upper + lane, upper);
        vstore(batch->lower + lane, vmin(lower, beyond));
        vstore(batch->beyond + lane, beyond);
        vstore(batch->limit + lane,
               vselect(out_of_range, vsplat(INFINITY), upper_cost * (up * up) + error - base));
        memcpy(batch->best + lane, &best[v], sizeof(ivec));
    }
}

static void mark(const ct_local_frame *frame, const float *scores, ptrdiff_t count,
                 const float *radii, ct_row_batch *batch, unsigned *marks) {
    float up = 1 + 3 * frame->kappa, down = 1 - 3 * frame->kappa;
    vec base[2], limit[2], least[2];
    UNROLL for (int v = 0; v < 2; v++) {
        vec norm = vload(batch->norms + v * LANES), within = vload(radii + v * LANES);
        base[v] = norm - error_bound(frame, norm);
        limit[v] = within * within * (up * up) - base[v];
        least[v] = vsplat(REAL_MAX);
    }
    for (ptrdiff_t j = 0; j < count; j++) {
        unsigned bits = 0;
        UNROLL for (int v = 0; v < 2; v++) {
            vec score = vload(scores + j * WIDTH + v * LANES);
            ivec near = (ivec)(score <= limit[v]);
            least[v] = vmin(least[v], vselect(near, vsplat(REAL_MAX), score));
            bits |= vbits(near) << v * LANES;
        }
        marks[j] = bits;
    }
    UNROLL for (int v = 0; v < 2; v++) {
        vec lower = vsqrt(vmax((least[v] + base[v]) * down, vsplat(0)));
        vstore(batch->lower + v * LANES, vmin(lower, vload(batch->beyond + v * LANES)));
    }
}

enum { MAX_VECTORS = 8 };

/* Returns the row's norm. */
CT_INLINE double sparse_tile(int n_vectors, bool absolute, const ct_csr *rows, ptrdiff_t row,
                             double scale, const float *table, ptrdiff_t stride, float *scores) {
    vec sums[MAX_VECTORS];
    double norm = 0;
    UNROLL for (int v = 0; v < n_vectors; v++)
        sums[v] = vsplat(0);
    for (ptrdiff_t e = rows->starts[row]; e < rows->starts[row + 1]; e++) {
        double value = ct_csr_value(rows, e) * scale;
        norm += absolute ? fabs(value) : value * value;
        vec x = vsplat((float)value);
        const float *column = table + rows->columns[e] * stride;
        UNROLL for (int v = 0; v < n_vectors; v++) {
            vec c = vload(column + v * LANES);
            sums[v] = absolute ? sums[v] + (vabs(x - c) - vabs(c)) : vfma(x, c, sums[v]);
        }
    }
    UNROLL for (int v = 0; v < n_vectors; v++)
        vstore(scores + v * LANES, absolute ? sums[v] : -2 * sums[v]);
    return norm;
}

static double sparse_scores(const ct_local_frame *frame, const ct_csr *rows, ptrdiff_t row,
                            const float *table, ptrdiff_t stride, float *scores) {
    double scale = frame->scale, norm = 0;
    for (ptrdiff_t j = 0; j < stride; j += MAX_VECTORS * LANES) {
        ptrdiff_t n_vectors = ct_min(MAX_VECTORS, (stride - j) / LANES);
        UNROLL for (int known = 1; known <= MAX_VECTORS; known++) {
            if (known == n_vectors && frame->absolute)
                norm = sparse_tile(known, true, rows, row, scale, table + j, stride, scores + j);
            else if (known == n_vectors)
                norm = sparse_tile(known, false, rows, row, scale, table + j, stride, scores + j);
        }
    }
    return norm;
}

static ct_least_scores add_norms(float *scores, const float *norms, float factor,
                                 ptrdiff_t stride) {
    vec first = vsplat(INFINITY), second = first;
    ivec starts = {0}; /* of the vector in which each lane found its first */
    for (int32_t j = 0; j < stride; j += LANES) {
        vec score = vfma(vload(norms + j), vsplat(factor), vload(scores + j));
        vstore(scores + j, score);
        starts = (ivec)vselect((ivec)(score < first), (vec)((ivec){0} + j), (vec)starts);
        second = vmin(second, vmax(score, first));
        first = vmin(first, score);
    }
    float least = vleast(first);
    int lane =
        __builtin_ctz(vbits_at_most(first, vsplat(least)) | 1u << (LANES - 1)); /* even with NaN */
    vec rest = vselect(vlane_numbers() == lane, second, first);
    return (ct_least_scores){least, vleast(rest), starts[lane] + lane};
}

const ct_score_kernels CT_VARIANT(ct_center_scores) = {WIDTH, gather,        prepare,  rank,
                                                       mark,  sparse_scores, add_norms};
