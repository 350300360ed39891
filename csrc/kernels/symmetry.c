#include "kernels/symmetry.h"

#include "kernels/simd.h"

enum {
    TILE = CT_SYMMETRY_TILE,
    LINE = 64 / sizeof(real),
    PITCH = TILE + LINE, /* so that a column does not fall in one set of the cache */
    ROWS_AHEAD = 2,
};

CT_INLINE ivec within(vec v) {
    return (ivec)(v >= vsplat(0)) & (ivec)(v <= vsplat(BY_TYPE(FLT_MAX, CT_LARGEST_DISTANCE)));
}

static bool in_range(const void *values, ptrdiff_t count) {
    const real *x = values;
    ivec good = ~(ivec){0};
    ptrdiff_t i = 0;
    for (; i + LANES <= count; i += LANES)
        good &= within(vload(x + i));
    for (; i < count; i++)
        good &= within(vsplat(x[i]));
    return !vbits(~good);
}

CT_INLINE ivec agree(vec a, vec b, vec tolerance) {
    return within(a) & within(b) & (ivec)(vabs(a - b) <= tolerance * a);
}

/* A tile's rows are too short for the processor to see the next one coming. */
CT_INLINE void prefetch_row(const real *row, ptrdiff_t count) {
    for (ptrdiff_t j = 0; j < count; j += LINE)
        __builtin_prefetch(row + j);
}

static bool mirrored(const void *values, ptrdiff_t n, ptrdiff_t top, ptrdiff_t left,
                     double tolerance, void *scratch) {
    const real *upper = (const real *)values + top * n + left;
    const real *lower = (const real *)values + left * n + top;
    ptrdiff_t height = ct_min(TILE, n - top), width = ct_min(TILE, n - left);
    real *mirror = scratch;
    for (ptrdiff_t j = 0; j < width; j++) {
        if (j + ROWS_AHEAD < width)
            prefetch_row(lower + (j + ROWS_AHEAD) * n, height);
        memcpy(mirror + j * PITCH, lower + j * n, (size_t)height * sizeof(real));
    }
    vec slack = vsplat((real)tolerance);
    ivec good = ~(ivec){0};
    for (ptrdiff_t i = 0; i < height; i++) {
        if (i + ROWS_AHEAD < height)
            prefetch_row(upper + (i + ROWS_AHEAD) * n, width);
        ptrdiff_t j = 0;
        for (; j + LANES <= width; j += LANES) {
            vec column = {0};
            UNROLL for (int lane = 0; lane < LANES; lane++)
                column[lane] = mirror[(j + lane) * PITCH + i];
            good &= agree(vload(upper + i * n + j), column, slack);
        }
        for (; j < width; j++)
            good &= agree(vsplat(upper[i * n + j]), vsplat(mirror[j * PITCH + i]), slack);
    }
    return !vbits(~good);
}

const ct_symmetry_kernels CT_VARIANT(ct_symmetry) = {in_range, mirrored};
