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

static void multiply(ct_strided left, const double *right, ptrdiff_t width, double *out) {
    const double *rows[CT_PROJECTED_ROWS];
    UNROLL for (int r = 0; r < CT_PROJECTED_ROWS; r++)
        rows[r] = left.values + ct_min(r, left.n_rows - 1) * left.row_step;
    for (ptrdiff_t j = 0; j < width; j += 2 * DOUBLES) {
        dvec sums[CT_PROJECTED_ROWS][2] = {0};
        for (ptrdiff_t c = 0; c < left.n_columns; c++) {
            dvec y[2] = {dload(right + c * width + j), dload(right + c * width + j + DOUBLES)};
            UNROLL for (int s = 0; s < 2 * CT_PROJECTED_ROWS; s++) {
                sums[s / 2][s % 2] =
                    dfma(rows[s / 2][c * left.column_step], y[s % 2], sums[s / 2][s % 2]);
            }
        }
        UNROLL for (int s = 0; s < 2 * CT_PROJECTED_ROWS; s++) {
            dvec sum = sums[s / 2][s % 2];
            if (s / 2 < left.n_rows)
                memcpy(out + s / 2 * width + j + s % 2 * DOUBLES, &sum, sizeof sum);
        }
    }
}

const ct_projection_kernels CT_VARIANT(ct_projection) = {relative, multiply};
