/* Distances that the caller computes. */
#pragma once

#include "spaces/space.h"

/* Fills `out` as ct_distances does, and keeps the promises of space.h. `x` and `y` are the contexts
 * of the two spaces. */
typedef void (*ct_measure)(void *x, ct_rows rows, void *y, ct_rows others, double *out,
                           ptrdiff_t stride);

typedef struct {
    ct_space space;
    ct_measure measure;
    void *context;
} ct_function;

void ct_function_init(ct_function *function, ptrdiff_t n, ct_type type, ct_measure measure,
                      void *context);
