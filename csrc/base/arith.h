#pragma once

#include <stddef.h>

#define CT_INLINE static inline __attribute__((always_inline))

static inline ptrdiff_t ct_min(ptrdiff_t a, ptrdiff_t b) { return a < b ? a : b; }
static inline ptrdiff_t ct_max(ptrdiff_t a, ptrdiff_t b) { return a > b ? a : b; }
static inline ptrdiff_t ct_clamp(ptrdiff_t x, ptrdiff_t low, ptrdiff_t high) {
    return ct_max(low, ct_min(x, high));
}
static inline ptrdiff_t ct_ceil_div(ptrdiff_t a, ptrdiff_t b) { return (a + b - 1) / b; }
static inline ptrdiff_t ct_round_up(ptrdiff_t a, ptrdiff_t b) { return ct_ceil_div(a, b) * b; }

/* Unlike fmin and fmax, these compile to one instruction. With a NaN they give b. */
static inline double ct_lesser(double a, double b) { return a < b ? a : b; }
static inline double ct_greater(double a, double b) { return a > b ? a : b; }

/* Prefetches the first kilobyte and the end of a row. It is always inlined, because GCC drops a
 * call that only prefetches. */
CT_INLINE void ct_prefetch(const char *row, ptrdiff_t bytes) {
    for (ptrdiff_t at = 0; at < ct_min(bytes, 1024); at += 64)
        __builtin_prefetch(row + at);
    __builtin_prefetch(row + bytes - 1);
}

/* The index of the pair i < j of n rows in SciPy's condensed order. */
static inline ptrdiff_t ct_condensed_index(ptrdiff_t n, ptrdiff_t i, ptrdiff_t j) {
    return i * (2 * n - i - 3) / 2 + j - 1;
}
