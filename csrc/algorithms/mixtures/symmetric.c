#include "algorithms/mixtures/symmetric.h"

#include <math.h>
#include <string.h>

#include "base/arith.h"

static void add_multiple(double *restrict to, double factor, const double *restrict from,
                         ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i++)
        to[i] += factor * from[i];
}

/* A step costs up to d x d operations, so only those of large matrices poll. */
static bool poll_if_large(ct_pool *pool, int worker, ptrdiff_t d) {
    return d < 128 || ct_poll(pool, worker);
}

void ct_cholesky(ct_pool *pool, int worker, double *matrix, ptrdiff_t d, const double *floors) {
    for (ptrdiff_t c = 0; c < d && poll_if_large(pool, worker, d); c++) {
        double *row = matrix + c * d, pivot = ct_greater(row[c], floors[c]);
        row[c] = pivot;
        for (ptrdiff_t i = c + 1; i < d; i++) {
            double factor = row[i] / pivot;
            add_multiple(matrix + i * d + i, -factor, row + i, d - i);
            row[i] = factor;
        }
    }
}

void ct_invert_factors(ct_pool *pool, int worker, double *factors, ptrdiff_t d, double *scratch) {
    double *lower = memset(scratch, 0, d * d * sizeof(double)); /* the inverse of U' */
    for (ptrdiff_t c = 0; c < d && poll_if_large(pool, worker, d); c++) {
        lower[c * d + c] = 1;
        for (ptrdiff_t i = c + 1; i < d; i++)
            add_multiple(lower + i * d, -factors[c * d + i], lower + c * d, c + 1);
    }
    for (ptrdiff_t c = 0; c < d && poll_if_large(pool, worker, d); c++) {
        double inverse_pivot = 1 / factors[c * d + c];
        memset(factors + c * d, 0, (c + 1) * sizeof(double));
        for (ptrdiff_t a = 0; a <= c; a++)
            add_multiple(factors + a * d, lower[c * d + a] * inverse_pivot, lower + c * d, a + 1);
    }
    for (ptrdiff_t a = 0; a < d && poll_if_large(pool, worker, d); a++)
        for (ptrdiff_t b = 0; b < a; b++)
            factors[b * d + a] = factors[a * d + b];
}

static void rotate(double *restrict x, double *restrict y, ptrdiff_t d, double cosine,
                   double sine) {
    for (ptrdiff_t i = 0; i < d; i++) {
        double first = x[i], second = y[i];
        x[i] = cosine * first + sine * second;
        y[i] = cosine * second - sine * first;
    }
}

/* Makes entry (a, b) zero. The larger diagonal entry grows. */
static void annihilate(double *matrix, double *vectors, ptrdiff_t d, ptrdiff_t a, ptrdiff_t b) {
    double *x = matrix + a * d, *y = matrix + b * d, half_difference = (x[a] - y[b]) / 2;
    double tangent =
        x[b] / (half_difference +
                copysign(sqrt(half_difference * half_difference + x[b] * x[b]), half_difference));
    double cosine = 1 / sqrt(1 + tangent * tangent);
    double first = x[a] + tangent * x[b], second = y[b] - tangent * x[b];
    rotate(x, y, d, cosine, tangent * cosine);
    rotate(vectors + a * d, vectors + b * d, d, cosine, tangent * cosine);
    x[a] = first, y[b] = second, x[b] = y[a] = 0;
    for (ptrdiff_t i = 0; i < d; i++)
        matrix[i * d + a] = x[i], matrix[i * d + b] = y[i];
}

void ct_large_eigenvalues(ct_pool *pool, int worker, double *matrix, ptrdiff_t d, double *vectors) {
    enum { MAX_SWEEPS = 30 };
    memset(vectors, 0, d * d * sizeof(double));
    for (ptrdiff_t a = 0; a < d; a++)
        vectors[a * d + a] = 1;
    for (int sweep = 0, rotated = true; rotated && sweep < MAX_SWEEPS; sweep++) {
        rotated = false;
        for (ptrdiff_t a = 0; a < d && poll_if_large(pool, worker, d); a++)
            for (ptrdiff_t b = a + 1; b < d; b++)
                if (fabs(matrix[a * d + b]) > 1e-10 &&
                    matrix[a * d + a] + matrix[b * d + b] > 0.1 / d) {
                    annihilate(matrix, vectors, d, a, b);
                    rotated = true;
                }
    }
}
