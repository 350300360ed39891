/* Distances that the user has computed: a square or condensed matrix, borrowed. */
#pragma once

#include "base/arith.h"
#include "base/thread_pool.h"
#include "spaces/space.h"

typedef struct {
    ct_space space;
    const void *values;
    bool condensed;
    bool allows_infinity; /* false after ct_matrix_init. Only the density methods can take it */
} ct_matrix;

void ct_matrix_init(ct_matrix *matrix, const void *values, ct_type type, ptrdiff_t n,
                    bool condensed);

/* The offset at which row i's column 0 would be. A condensed row stores only columns above i. */
static inline ptrdiff_t ct_matrix_row_start(const ct_matrix *matrix, ptrdiff_t i) {
    return matrix->condensed ? ct_condensed_index(matrix->space.n, i, 0) : i * matrix->space.n;
}

/* Looks for an entry that is negative, NaN or too large, or that breaks the symmetry or the zero
 * diagonal by more than rounding. Returns row * n + column, with row <= column, or -1. */
ptrdiff_t ct_matrix_fault(ct_pool *pool, const ct_matrix *matrix);
