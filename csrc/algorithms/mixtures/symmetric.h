/* Positive definite d x d matrices. Safe inside a task. */
#pragma once

#include "base/thread_pool.h"

/* Cholesky's factorisation without square roots, in place, as U' D U with U unit upper triangular:
 * D on the diagonal, and U above it. D[c] is the variance of column c given those before it, but no
 * less than floors[c]. */
void ct_cholesky(ct_pool *pool, int worker, double *matrix, ptrdiff_t d, const double *floors);

/* Replaces the factors by the inverse of their product. `scratch` holds d x d values. */
void ct_invert_factors(ct_pool *pool, int worker, double *factors, ptrdiff_t d, double *scratch);

/* Jacobi's eigenvalue method. It stops once each eigenvalue that is not negligible beside 1 is on
 * the diagonal, with its eigenvector in that row of `vectors`, so it is quick if there are few. */
void ct_large_eigenvalues(ct_pool *pool, int worker, double *matrix, ptrdiff_t d, double *vectors);
