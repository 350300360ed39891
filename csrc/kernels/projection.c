#include "kernels/projection.h"

#include "kernels/simd.h"

static double relative(const void *row, const double *origin, double scale, ptrdiff_t d,
                       double *out) {
    const real *x = row;
    dvec squares = {0};
    double total = 0;
    ptrdiff_t c = 0;
    for (; c + DOUBLES <= d; c += DOUBLES) {
        dvec y = (vload_doubles(x + c) - dload(origin + c)) * scale;
        memcpy(out + c, &y, sizeof y);
        squares += y * y;
    }
    for (; c < d; c++) {
        out[c] = (x[c] - origin[c]) * scale;
        total += out[c] * out[c];
    }
    for (int lane = 0; lane < DOUBLES; lane++)
        total += squares[lane];
    return total;
}

CT_INLINE void multiply_tile(int n_vectors, ct_strided left, const double *right, ptrdiff_t width,
                             double *out) {
    const double *rows[CT_PROJECTED_ROWS];
    UNROLL for (int r = 0; r < CT_PROJECTED_ROWS; r++)
        rows[r] = left.values + ct_min(r, left.n_rows - 1) * left.row_step;
    dvec sums[CT_PROJECTED_ROWS][2] = {0};
    for (ptrdiff_t c = 0; c < left.n_columns; c++) UNROLL
        for (int s = 0; s < n_vectors * CT_PROJECTED_ROWS; s++) {
            int r = s / n_vectors, v = s % n_vectors;
            sums[r][v] = dfma(rows[r][c * left.column_step], dload(right + c * width + v * DOUBLES),
                              sums[r][v]);
        }
    UNROLL for (int s = 0; s < n_vectors * CT_PROJECTED_ROWS; s++) {
        dvec sum = sums[s / n_vectors][s % n_vectors];
        if (s / n_vectors < left.n_rows)
            memcpy(out + s / n_vectors * width + s % n_vectors * DOUBLES, &sum, sizeof sum);
    }
}

static void multiply(ct_strided left, const double *right, ptrdiff_t width, double *out) {
    ptrdiff_t j = 0;
    for (; j + 2 * DOUBLES <= width; j += 2 * DOUBLES)
        multiply_tile(2, left, right + j, width, out + j);
    if (j < width)
        multiply_tile(1, left, right + j, width, out + j);
}

const ct_projection_kernels CT_VARIANT(ct_projection) = {relative, multiply};
