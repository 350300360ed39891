#include "kernels/product.h"

enum { TILE_HEIGHT = 6, TILE_VECTORS = 2 };

CT_INLINE void multiply_tile(int height, int vectors, const product *job, const real *a,
                             const real *b, real *c) {
    const ptrdiff_t a_stride = job->a_stride, a_step = job->a_step, b_stride = job->b_stride;
    const ptrdiff_t c_stride = job->c_stride;
    vec sums[TILE_HEIGHT][TILE_VECTORS] = {0};
    if (job->adds) UNROLL
        for (int s = 0; s < height * vectors; s++)
            sums[s / vectors][s % vectors] =
                vload(c + s / vectors * c_stride + s % vectors * LANES);
    for (ptrdiff_t left = job->depth; left; left--, a += a_step, b += b_stride) {
        vec row[TILE_VECTORS];
        UNROLL for (int v = 0; v < vectors; v++)
            row[v] = vload(b + v * LANES);
        UNROLL for (int i = 0; i < height; i++) {
            vec factor = vsplat(a[i * a_stride]);
            UNROLL for (int v = 0; v < vectors; v++)
                sums[i][v] = vfma(factor, row[v], sums[i][v]);
        }
    }
    UNROLL for (int s = 0; s < height * vectors; s++)
        vstore(c + s / vectors * c_stride + s % vectors * LANES, sums[s / vectors][s % vectors]);
}

CT_INLINE void multiply_band(int height, const product *job, ptrdiff_t top) {
    const real *a = job->a + top * job->a_stride;
    real *c = job->c + top * job->c_stride;
    ptrdiff_t at = 0;
    for (; at + LANES < job->width; at += TILE_VECTORS * LANES)
        multiply_tile(height, TILE_VECTORS, job, a, job->b + at, c + at);
    if (at < job->width)
        multiply_tile(height, 1, job, a, job->b + at, c + at);
}

/* A function for each height: GCC spills registers where one function has many loops. */
#define DEFINE_BAND(height)                                                                        \
    static void band_##height(const product *job, ptrdiff_t top) {                                 \
        multiply_band(height, job, top);                                                           \
    }
DEFINE_BAND(1)
DEFINE_BAND(2)
DEFINE_BAND(3)
DEFINE_BAND(4)
DEFINE_BAND(5)
DEFINE_BAND(6)

void CT_VARIANT(ct_multiply)(const product *job) {
    static void (*const bands[TILE_HEIGHT])(const product *, ptrdiff_t) = {band_1, band_2, band_3,
                                                                           band_4, band_5, band_6};
    for (ptrdiff_t top = 0, height; top < job->height; top += height) {
        /* A low band waits on its few sums, so the last two share their rows evenly. */
        ptrdiff_t left = job->height - top;
        height = left <= TILE_HEIGHT ? left : ct_min(TILE_HEIGHT, (left + 1) / 2);
        bands[height - 1](job, top);
    }
}
