/* Jaccard and Hamming distances between rows of packed bits. There is only a float64 variant. */
#pragma once

#include <stdint.h>

#include "kernels/dispatch.h"

/* A borrowed, C-ordered n x n_words array. */
typedef struct {
    const uint64_t *words;
    ptrdiff_t n, n_words;
    /* What the number of differing bits is divided by: for Hamming's distance, a row's length in
     * bits. If 0, Jaccard's number of bits that either row has set. */
    ptrdiff_t divisor;
} ct_bit_rows;

typedef struct {
    /* A panel takes n_words + 1 words a row, for a multiple of CT_PANEL_STRIP rows. */
    void (*pack)(const ct_bit_rows *bits, ct_rows rows, void *panel);
    void (*distances)(const ct_bit_rows *bits, ct_rows rows, const void *panel, ptrdiff_t count,
                      double *out, ptrdiff_t stride);
} ct_bit_kernels;

CT_DECLARE_KERNELS(ct_bit_kernels, ct_bit_tiles);
