/* The product of two small matrices, for other kernels of the same type and instruction set. */
#pragma once

#include "kernels/dispatch.h"
#include "kernels/simd.h"

typedef struct {
    ptrdiff_t height, depth, width; /* `width` is rounded up to whole vectors */
    const real *a;                  /* height x depth: (i, p) is at a[i * a_stride + p * a_step] */
    ptrdiff_t a_stride, a_step;
    const real *b; /* depth x width */
    ptrdiff_t b_stride;
    real *c; /* height x width */
    ptrdiff_t c_stride;
    bool adds; /* c += a b, and not c = a b */
} product;

/* Each entry is summed in the order of p, so its bits do not depend on its place. */
void CT_VARIANT(ct_multiply)(const product *job);
