#include "algorithms/mixtures/cholesky.h"

#include <string.h>

#include "base/arith.h"

static void add_multiple(double *restrict to, double factor, const double *restrict from,
                         ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i++)
        to[i] += factor * from[i];
}

/* A step costs up to d x d operations, so only those of large matrices poll. */
static bool goes_on(ct_pool *pool, int worker, ptrdiff_t d) {
    return d < 128 || ct_poll(pool, worker);
}

void ct_cholesky(ct_pool *pool, int worker, double *matrix, ptrdiff_t d, const double *floors) {
    for (ptrdiff_t c = 0; c < d && goes_on(pool, worker, d); c++) {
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
    for (ptrdiff_t c = 0; c < d && goes_on(pool, worker, d); c++) {
        lower[c * d + c] = 1;
        for (ptrdiff_t i = c + 1; i < d; i++)
            add_multiple(lower + i * d, -factors[c * d + i], lower + c * d, c + 1);
    }
    for (ptrdiff_t c = 0; c < d && goes_on(pool, worker, d); c++) {
        double inverse_pivot = 1 / factors[c * d + c];
        memset(factors + c * d, 0, (c + 1) * sizeof(double));
        for (ptrdiff_t a = 0; a <= c; a++)
            add_multiple(factors + a * d, lower[c * d + a] * inverse_pivot, lower + c * d, a + 1);
    }
    for (ptrdiff_t a = 0; a < d && goes_on(pool, worker, d); a++)
        for (ptrdiff_t b = 0; b < a; b++)
            factors[b * d + a] = factors[a * d + b];
}
