/* Sparse rows. */
#pragma once

#include "base/points.h"

/* A borrowed n x d matrix. Row i has the entries starts[i] .. starts[i + 1], whose columns are
 * strictly ascending and below d. */
typedef struct {
    const void *values;
    const ptrdiff_t *columns, *starts;
    ptrdiff_t n, d;
    ct_type type;
} ct_csr;

static inline double ct_csr_value(const ct_csr *rows, ptrdiff_t entry) {
    return ct_read(rows->values, rows->type, entry);
}

static inline ptrdiff_t ct_csr_length(const ct_csr *rows, ptrdiff_t row) {
    return rows->starts[row + 1] - rows->starts[row];
}
