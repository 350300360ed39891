/* A set of up to 32 rows, a bit for each. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef uint32_t ct_mask;

static inline ct_mask ct_bit(int i) { return (ct_mask)1 << i; }
static inline ct_mask ct_first_bits(ptrdiff_t count) { return (ct_mask)((1ull << count) - 1); }
static inline int ct_lowest(ct_mask mask) { return __builtin_ctz(mask); }

#define CT_EACH_BIT(i, mask)                                                                       \
    for (ct_mask i##_left = (mask), i; i##_left && (i = ct_lowest(i##_left), 1);                   \
         i##_left &= i##_left - 1)
