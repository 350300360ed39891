/* Jaccard distances between rows of packed bits. */
#pragma once

#include "kernels/bits.h"
#include "spaces/space.h"

typedef struct {
    ct_space space;
    ct_bit_rows rows;
    const ct_bit_kernels *tiles;
} ct_bits;

void ct_bits_init(ct_bits *bits, ct_isa isa, ct_bit_rows rows, ct_type type);
