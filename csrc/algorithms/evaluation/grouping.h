/* Rows listed cluster by cluster. */
#pragma once

#include <stddef.h>

/* Cluster j is rows[starts[j]..starts[j + 1]), in ascending order. None is empty. */
typedef struct {
    const ptrdiff_t *rows, *starts;
    ptrdiff_t k;
    const double *weights; /* by row of the space; NULL stands for ones */
} ct_grouping;

static inline double ct_weight_at(const double *weights, ptrdiff_t row) {
    return weights ? weights[row] : 1;
}
