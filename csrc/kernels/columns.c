#include "kernels/columns.h"

#include "kernels/simd.h"

CT_INLINE void add_value(ct_column_pass pass, ct_column_sums *restrict sums, ptrdiff_t c,
                         double value, double weight) {
    if (pass == CT_EXTREMES_PASS) {
        sums->least[c] = ct_lesser(value, sums->least[c]);
        sums->most[c] = ct_greater(value, sums->most[c]);
        sums->count[c] += value == value ? 1.0 : 0.0;
        sums->weight[c] += value == value ? weight : 0.0;
    } else {
        double scaled = (value - sums->least[c]) * sums->factor[c];
        if (pass == CT_MEAN_PASS) /* ct_greater turns NaN into 0 */
            sums->mean[c] += weight * ct_greater(scaled, 0);
        else
            sums->squares[c] +=
                weight * ct_greater((scaled - sums->mean[c]) * (scaled - sums->mean[c]), 0);
    }
}

static void add_rows(ct_column_pass pass, const void *values, ptrdiff_t n, ptrdiff_t stride,
                     ptrdiff_t width, const double *weights, ct_column_sums *restrict sums) {
    /* Unrolled, so that each pass gets a loop of its own. */
    UNROLL for (ct_column_pass known = 0; known <= CT_SQUARES_PASS; known++) {
        for (ptrdiff_t i = 0; known == pass && i < n; i++) {
            const real *row = (const real *)values + i * stride;
            double weight = weights ? weights[i] : 1;
            if (weight > 0)
                for (ptrdiff_t c = 0; c < width; c++)
                    add_value(known, sums, c, row[c], weight);
        }
    }
}

static void rescale(const void *values, const double *fine, ptrdiff_t n, ptrdiff_t d,
                    const double *steps, void *out) {
    /* Short rows are taken several at a time, as one row that fills the vectors. */
    double repeated[3 * CT_CHUNK];
    ptrdiff_t width = d * (n < CT_CHUNK ? 1 : ct_max(1, CT_CHUNK / d));
    for (ptrdiff_t c = 0; width > d && c < 3 * width; c++)
        repeated[c] = steps[c / width * d + c % d];
    const double *origin = width > d ? repeated : steps;
    const double *center = origin + width, *divisor = center + width;
    for (ptrdiff_t first = 0; first < n * d; first += width) {
        const real *x = (const real *)values + first;
        real *restrict scaled = (real *)out + first;
        for (ptrdiff_t c = 0, count = ct_min(width, n * d - first); c < count; c++)
            scaled[c] =
                (real)((x[c] - origin[c] + (fine ? fine[first + c] : 0) - center[c]) / divisor[c]);
    }
}

const ct_column_kernels CT_VARIANT(ct_columns) = {add_rows, rescale};
