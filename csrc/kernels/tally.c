#include "kernels/tally.h"

#include "kernels/simd.h"

enum { CHAINS = 4, STRIP_VECTORS = CT_TALLY_STRIP / LANES, TILE_MEANS = 8 / STRIP_VECTORS };

static void sum_rows(const ct_block *block, double *sums) {
    for (ptrdiff_t i = 0; i < block->n_rows; i++) {
        const double *row = block->values + i * block->stride;
        vec chains[CHAINS] = {0};
        ptrdiff_t j = 0;
        for (; j + CHAINS * LANES <= block->width; j += CHAINS * LANES) UNROLL
            for (int c = 0; c < CHAINS; c++)
                chains[c] += vload(row + j + c * LANES);
        vec all = (chains[0] + chains[1]) + (chains[2] + chains[3]);
        double sum = 0;
        for (; j < block->width; j++)
            sum += row[j];
        UNROLL for (int lane = 0; lane < LANES; lane++)
            sum += all[lane];
        sums[i] = sum;
    }
}

static void add_columns(const ct_block *block, double *sums) {
    ct_block b = *block;
    ptrdiff_t j = 0;
    for (; j + CHAINS * LANES <= b.width; j += CHAINS * LANES) {
        vec chains[CHAINS];
        UNROLL for (int c = 0; c < CHAINS; c++)
            chains[c] = vload(sums + j + c * LANES);
        for (ptrdiff_t i = 0; i < b.n_rows; i++) UNROLL
            for (int c = 0; c < CHAINS; c++)
                chains[c] += vload(b.values + i * b.stride + j + c * LANES);
        UNROLL for (int c = 0; c < CHAINS; c++)
            vstore(sums + j + c * LANES, chains[c]);
    }
    for (; j < b.width; j++)
        for (ptrdiff_t i = 0; i < b.n_rows; i++)
            sums[j] += b.values[i * b.stride + j];
}

/* LANES columns from j on, or only column j. */
CT_INLINE void describe(int whole, ct_block b, ptrdiff_t j, vec typical, double *statistics) {
    vec kept[CT_STATISTICS];
    UNROLL for (int s = 0; s < CT_STATISTICS; s++) {
        const double *from = statistics + s * b.stride + j;
        kept[s] = whole ? vload(from) : vsplat(*from);
    }
    for (ptrdiff_t i = 0; i < b.n_rows; i++) {
        const double *from = b.values + i * b.stride + j;
        vec x = whole ? vload(from) : vsplat(*from);
        kept[CT_SUM] += x;
        kept[CT_SQUARES] = vfma(x, x, kept[CT_SQUARES]);
        kept[CT_DEVIATIONS] = vfma(x - typical, x - typical, kept[CT_DEVIATIONS]);
        kept[CT_LEAST] = vmin(kept[CT_LEAST], x);
        kept[CT_MOST] = vmax(kept[CT_MOST], x);
    }
    UNROLL for (int s = 0; s < CT_STATISTICS; s++) {
        if (whole)
            vstore(statistics + s * b.stride + j, kept[s]);
        else
            statistics[s * b.stride + j] = kept[s][0];
    }
}

static void describe_columns(const ct_block *block, double typical, double *statistics) {
    ct_block b = *block;
    ptrdiff_t j = 0;
    for (; j + LANES <= b.width; j += LANES)
        describe(1, b, j, vsplat(typical), statistics);
    for (; j < b.width; j++)
        describe(0, b, j, vsplat(typical), statistics);
}

CT_INLINE void means_tile(int k, const double *strip, ptrdiff_t d, const double *anchors,
                          const double *offsets, double *out) {
    vec sums[TILE_MEANS * STRIP_VECTORS] = {0};
    for (ptrdiff_t c = 0; c < d; c++) UNROLL
        for (int s = 0; s < k * STRIP_VECTORS; s++) {
            ptrdiff_t at = s / STRIP_VECTORS * d + c;
            vec x = vload(strip + c * CT_TALLY_STRIP + s % STRIP_VECTORS * LANES);
            vec difference = (x - vsplat(anchors[at])) - vsplat(offsets[at]);
            sums[s] = vfma(difference, difference, sums[s]);
        }
    UNROLL for (int s = 0; s < k * STRIP_VECTORS; s++)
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
