#include "spaces/bits.h"

#include <string.h>

#include "base/arith.h"
#include "kernels/tiles.h"

static ptrdiff_t panel_bytes(const ct_space *space, ptrdiff_t count) {
    return ct_round_up(count, CT_PANEL_STRIP) * (((const ct_bits *)space)->rows.n_words + 1) * 8;
}

static void pack(const ct_space *space, ct_rows rows, void *packed) {
    const ct_bits *bits = (const ct_bits *)space;
    bits->tiles->pack(&bits->rows, rows, packed);
}

static void distances(const ct_space *space, ct_rows rows, const ct_panel *panel, double *out,
                      ptrdiff_t stride) {
    const ct_bits *bits = (const ct_bits *)space;
    bits->tiles->distances(&bits->rows, rows, panel->packed, panel->rows.count, out, stride);
    for (ptrdiff_t i = 0; space->type == CT_FLOAT32 && i < rows.count; i++)
        for (ptrdiff_t j = 0; j < panel->rows.count; j++)
            out[i * stride + j] = (float)out[i * stride + j];
}

static const ct_space_methods methods = {panel_bytes, pack, distances};

/* Bit i is set if byte i is not 0. The product gathers the bytes' top bits. */
static inline uint64_t eight_flags(const uint8_t *flags) {
    const uint64_t low = 0x7f7f7f7f7f7f7f7f;
    uint64_t bytes;
    memcpy(&bytes, flags, sizeof bytes);
    return ((((bytes & low) + low) | bytes) & ~low) * 0x0002040810204081 >> 56;
}

void ct_pack_flags(ct_pool *pool, const uint8_t *flags, ptrdiff_t n, ptrdiff_t d, uint64_t *words) {
    ptrdiff_t poll_mask = d < 4096 ? 1023 : 0;
    for (ptrdiff_t i = 0; i < n && (i & poll_mask || ct_poll(pool, 0)); i++, flags += d)
        for (ptrdiff_t first = 0; first < d; first += 64) {
            uint64_t word = 0;
            ptrdiff_t c = 0, width = ct_min(64, d - first);
            for (; c + 8 <= width; c += 8)
                word |= eight_flags(flags + first + c) << c;
            for (; c < width; c++)
                word |= (uint64_t)(flags[first + c] != 0) << c;
            *words++ = word;
        }
}

void ct_bits_init(ct_bits *bits, ct_isa isa, ct_bit_rows rows, ct_type type) {
    *bits = (ct_bits){
        .space = {.methods = &methods,
                  .n = rows.n,
                  .type = type,
                  .pair_work = 4.0 * (double)rows.n_words + 8,
                  .obeys_triangle = true},
        .rows = rows,
        .tiles = CT_KERNELS_OF(ct_bit_tiles, isa, f64),
    };
}
