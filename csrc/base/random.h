/* SplitMix64 (Steele, Lea and Flood, 2014). Any 64 bits are a good seed. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} ct_random;

static inline uint64_t ct_random_bits(ct_random *random) {
    uint64_t z = random->state += 0x9e3779b97f4a7c15u;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9u;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebu;
    return z ^ (z >> 31);
}

/* Uniform in [0, 1). */
static inline double ct_random_unit(ct_random *random) {
    return (double)(ct_random_bits(random) >> 11) * 0x1p-53;
}

static inline ptrdiff_t ct_random_below(ct_random *random, ptrdiff_t n) {
    return (ptrdiff_t)(ct_random_bits(random) % (uint64_t)n);
}
