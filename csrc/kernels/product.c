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

CT_INLINE void multiply_rows(int height, const product *job, ptrdiff_t top) {
    const real *a = job->a + top * job->a_stride;
    real *c = job->c + top * job->c_stride;
    ptrdiff_t at = 0;
    for (; at + LANES < job->width; at += TILE_VECTORS * LANES)
        multiply_tile(height, TILE_VECTORS, job, a, job->b + at, c + at);
    if (at < job->width)
        multiply_tile(height, 1, job, a, job->b + at, c + at);
}

/* A function for each height: GCC spills registers where one function has many loops. */
#define DEFINE_ROW_BLOCK(height)                                                                   \
    static void row_block_##height(const product *job, ptrdiff_t top) {                            \
        multiply_rows(height, job, top);                                                           \
    }
DEFINE_ROW_BLOCK(1)
DEFINE_ROW_BLOCK(2)
DEFINE_ROW_BLOCK(3)
DEFINE_ROW_BLOCK(4)
DEFINE_ROW_BLOCK(5)
DEFINE_ROW_BLOCK(6)

void CT_VARIANT(ct_multiply)(const product *job) {
    static void (*const row_blocks[TILE_HEIGHT])(const product *, ptrdiff_t) = {
        row_block_1, row_block_2, row_block_3, row_block_4, row_block_5, row_block_6};
    for (ptrdiff_t top = 0, height; top < job->height; top += height) {
        /* A block of few rows has too few sums to hide the latency, so the last two blocks share
         * their rows evenly. */
        ptrdiff_t left = job->height - top;
        height = left <= TILE_HEIGHT ? left : ct_min(TILE_HEIGHT, (left + 1) / 2);
        row_blocks[height - 1](job, top);
    }
}
