/* Jaccard and Hamming distances between rows of packed bits. */
#pragma once

#include "base/thread_pool.h"
#include "kernels/bits.h"
#include "spaces/space.h"

typedef struct {
    ct_space space;
    ct_bit_rows rows;
    const ct_bit_kernels *tiles;
} ct_bits;

/* Fills n x ceil(d / 64) words from n x d bytes, each of which is a set bit unless it is 0. */
void ct_pack_flags(ct_pool *pool, const uint8_t *flags, ptrdiff_t n, ptrdiff_t d, uint64_t *words);

void ct_bits_init(ct_bits *bits, ct_isa isa, ct_bit_rows rows, ct_type type);
