#include "kernels/tally.h"

#include "kernels/simd.h"

enum { CHAINS = 8, TALLY_VECTORS = CT_TALLY_STRIP / LANES, TILE_MEANS = 8 / TALLY_VECTORS };

/* n_rows rows from i on. */
CT_INLINE void sum_some_rows(int n_rows, ct_block b, ptrdiff_t i, const double *weights,
                             double *sums) {
    const double *values = b.values + i * b.stride;
    double totals[CHAINS / 2] = {0};
    ptrdiff_t j = 0;
    if (b.width >= 2 * LANES) {
        vec chains[CHAINS] = {0};
        for (; j + 2 * LANES <= b.width; j += 2 * LANES) UNROLL
            for (int c = 0; c < 2 * n_rows; c++) {
                ptrdiff_t at = j + c % 2 * LANES;
                chains[c] =
                    vfma(vload(values + c / 2 * b.stride + at), vload(weights + at), chains[c]);
            }
        UNROLL for (int r = 0; r < n_rows; r++)
            totals[r] = vsum(chains[2 * r] + chains[2 * r + 1]);
    }
    for (; j < b.width; j++) UNROLL
        for (int r = 0; r < n_rows; r++)
            totals[r] += values[r * b.stride + j] * weights[j];
    UNROLL for (int r = 0; r < n_rows; r++)
        sums[i + r] = totals[r];
}

static void sum_rows(const ct_block *block, const double *weights, double *sums) {
    ct_block b = *block;
    ptrdiff_t i = 0;
    for (; i + CHAINS / 2 <= b.n_rows; i += CHAINS / 2)
        sum_some_rows(CHAINS / 2, b, i, weights, sums);
    for (; i < b.n_rows; i++)
        sum_some_rows(1, b, i, weights, sums);
}

/* Adds the weighted rows to `out`, from column j on. Returns the first column that is not done. */
CT_INLINE ptrdiff_t add_vectors(int n_vectors, ct_block b, ptrdiff_t j, const double *weights,
                                double *out) {
    for (; j + n_vectors * LANES <= b.width; j += n_vectors * LANES) {
        vec chains[CHAINS];
        UNROLL for (int c = 0; c < n_vectors; c++)
            chains[c] = vload(out + j + c * LANES);
        for (ptrdiff_t i = 0; i < b.n_rows; i++) UNROLL
            for (int c = 0; c < n_vectors; c++) {
                vec x = vload(b.values + i * b.stride + j + c * LANES);
                chains[c] = vfma(x, vsplat(weights[i]), chains[c]);
            }
        UNROLL for (int c = 0; c < n_vectors; c++)
            vstore(out + j + c * LANES, chains[c]);
    }
    return j;
}

static void add_columns(const ct_block *block, const double *weights, double *sums) {
    ct_block b = *block;
    ptrdiff_t j = add_vectors(CHAINS, b, 0, weights, sums);
    for (j = add_vectors(2, b, j, weights, sums); j < b.width; j++)
        for (ptrdiff_t i = 0; i < b.n_rows; i++) {
            double x = b.values[i * b.stride + j];
            sums[j] = vfma(vsplat(x), vsplat(weights[i]), vsplat(sums[j]))[0];
        }
}

/* LANES columns from j on, or only column j. */
CT_INLINE void describe(int whole, ct_block b, ptrdiff_t j, const double *weights, vec typical,
                        double *statistics) {
    vec kept[CT_PAIR_STATISTICS];
    UNROLL for (int s = 0; s < CT_PAIR_STATISTICS; s++) {
        const double *from = statistics + s * b.stride + j;
        kept[s] = whole ? vload(from) : vsplat(*from);
    }
    for (ptrdiff_t i = 0; i < b.n_rows; i++) {
        const double *from = b.values + i * b.stride + j;
        vec x = whole ? vload(from) : vsplat(*from);
        vec weight = vsplat(weights[i]), weighted = weight * x, deviation = x - typical;
        kept[CT_PAIR_SUM] += weighted;
        kept[CT_PAIR_SQUARES] = vfma(weighted, x, kept[CT_PAIR_SQUARES]);
        kept[CT_PAIR_DEVIATIONS] = vfma(weight * deviation, deviation, kept[CT_PAIR_DEVIATIONS]);
        kept[CT_PAIR_LEAST] = vmin(kept[CT_PAIR_LEAST], x);
        kept[CT_PAIR_MOST] = vmax(kept[CT_PAIR_MOST], x);
    }
    UNROLL for (int s = 0; s < CT_PAIR_STATISTICS; s++) {
        if (whole)
            vstore(statistics + s * b.stride + j, kept[s]);
        else
            statistics[s * b.stride + j] = kept[s][0];
    }
}

static void describe_columns(const ct_block *block, const double *weights, double typical,
                             double *statistics) {
    ct_block b = *block;
    ptrdiff_t j = 0;
    for (; j + LANES <= b.width; j += LANES)
        describe(1, b, j, weights, vsplat(typical), statistics);
    for (; j < b.width; j++)
        describe(0, b, j, weights, vsplat(typical), statistics);
}

CT_INLINE void means_tile(int k, const double *strip, ptrdiff_t d, const double *anchors,
                          const double *offsets, double *out) {
    vec sums[TILE_MEANS * TALLY_VECTORS] = {0};
    for (ptrdiff_t c = 0; c < d; c++) UNROLL
        for (int s = 0; s < k * TALLY_VECTORS; s++) {
            ptrdiff_t at = s / TALLY_VECTORS * d + c;
            vec x = vload(strip + c * CT_TALLY_STRIP + s % TALLY_VECTORS * LANES);
            vec difference = (x - vsplat(anchors[at])) - vsplat(offsets[at]);
            sums[s] = vfma(difference, difference, sums[s]);
        }
    UNROLL for (int s = 0; s < k * TALLY_VECTORS; s++)
        vstore(out + s * LANES, sums[s]);
}

static void squares_to_means(const double *strip, ptrdiff_t d, const double *anchors,
                             const double *offsets, ptrdiff_t k, double *out) {
    ptrdiff_t j = 0;
    for (; j + TILE_MEANS <= k; j += TILE_MEANS)
        means_tile(TILE_MEANS, strip, d, anchors + j * d, offsets + j * d,
                   out + j * CT_TALLY_STRIP);
    for (; j < k; j++)
        means_tile(1, strip, d, anchors + j * d, offsets + j * d, out + j * CT_TALLY_STRIP);
}

const ct_tally_kernels CT_VARIANT(ct_tallies) = {sum_rows, add_columns, describe_columns,
                                                 squares_to_means};
