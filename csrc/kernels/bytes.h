/* The 8-bit screen: proved bounds on Euclidean distances, from products of small integers.
 *
 * A row x is first moved and scaled, to (x - origin) * scale; all lengths here are in those units.
 * It is then rounded to x' = step * codes, and keeps an `error` e(x) of at least |x - x'|. By the
 * triangle inequality,
 *
 *     | |x - y| - |x' - y'| |  <=  e(x) + e(y).
 *
 * The *square* of a pair is |x'|^2 + |y'|^2 - 2 step(x) step(y) codes(x).codes(y). The product of
 * the codes is exact. The rest is float32, whose roundings (u = 2^-24) add up to at most
 * 4u (|x'| + |y'|)^2, so they move the square's root by at most 2^-11 (|x'| + |y'|). Each error
 * includes its row's share of that, and of the roundings in encoding it. So
 *
 *     sqrt(square) - e(x) - e(y)  <=  |x - y|  <=  sqrt(square) + e(x) + e(y),
 *
 * where a negative square counts as 0. A row too large for float32 has an infinite error.
 *
 * Two things make the errors smaller:
 *
 * - Rows that vary mostly along one *axis*, as images do in brightness, would spend their codes on
 *   it. So a row's part `along` the axis is taken out, which changes no distance, and kept in
 *   float32. The square gains (along(x) - along(y))^2.
 * - The step is fitted to the codes by least squares, so the `residual` x - x' is at right angles
 *   to x'. yinyang.c draws a tighter bound from that.
 *
 * The codes differ between instruction sets, so only these bounds may be relied on. */
#pragma once

#include "base/mask.h"
#include "kernels/dispatch.h"

enum {
    CT_BYTE_BLOCK = 32,     /* rows in a batch or a panel */
    CT_BYTE_COLUMNS = 8192, /* the most that are encoded */
};

typedef struct ct_byte_kernels ct_byte_kernels;

/* Built by neighbors/byte_screen.h. With fewer columns than the rows have, the leading ones are
 * encoded, and only the lower bound holds. */
typedef struct {
    const ct_byte_kernels *kernels;
    ptrdiff_t d;
    const double *origin;
    double scale;                     /* a power of two */
    ptrdiff_t row_bytes, panel_bytes; /* of a ct_byte_row and a ct_byte_panel */
    const float *axis; /* NULL, or zeros, or a unit vector; zeros pad it to a multiple of 16 */
} ct_byte_screen;

typedef struct {
    float step, along;
    float square;          /* |x'|^2, without the part along the axis */
    float error, residual; /* the error includes the residual's length */
    uint8_t codes[];
} ct_byte_row;

/* A copy that stores cannot alias. GCC would pass a copy of the whole struct through the stack. */
static inline ct_byte_row ct_byte_row_head(const ct_byte_row *row) {
    return (ct_byte_row){row->step, row->along, row->square, row->error, row->residual};
}

/* Encoded rows side by side. */
typedef struct {
    float steps[CT_BYTE_BLOCK], alongs[CT_BYTE_BLOCK], squares[CT_BYTE_BLOCK],
        errors[CT_BYTE_BLOCK];
    uint8_t codes[];
} ct_byte_panel;

/* The query rows, and their squares with the rows of a panel. */
typedef struct {
    const ct_byte_row *rows[CT_BYTE_BLOCK];
    float radii[CT_BYTE_BLOCK]; /* not negative; may be infinite */
    float squares[CT_BYTE_BLOCK][CT_BYTE_BLOCK];
} ct_byte_batch;

struct ct_byte_kernels {
    double speed; /* roughly, in multiples of the float32 tiles' */

    ptrdiff_t (*panel_bytes)(ptrdiff_t d);

    /* `values` are finite, and of any type. */
    void (*encode)(const ct_byte_screen *screen, const void *values, ct_type type,
                   ct_byte_row *row);

    /* Packs 1 to CT_BYTE_BLOCK rows. */
    void (*pack)(const ct_byte_screen *screen, const ct_byte_row *const *rows, ptrdiff_t count,
                 ct_byte_panel *panel);

    /* Fills the squares of the batch's first `count` rows. */
    void (*find_squares)(const ct_byte_screen *screen, ct_byte_batch *batch, ptrdiff_t count,
                         const ct_byte_panel *panel);

    /* For each i of `rows`, fills squares[i] and sets near[i] to those of the panel's `columns`
     * whose lower bound is within row i's radius, or within their own if there are `column_radii`.
     * Gives the rows that have any. The screen must have no axis. */
    ct_mask (*within)(const ct_byte_screen *screen, ct_byte_batch *batch, ct_mask rows,
                      const ct_byte_panel *panel, ct_mask columns, const float *column_radii,
                      ct_mask *near);
};

CT_DECLARE_KERNELS(ct_byte_kernels, ct_bytes);

static inline const ct_byte_kernels *ct_byte_kernels_for(ct_isa isa) {
#ifdef CT_OPTIONAL_DOTPROD
    extern const ct_byte_kernels ct_bytes_f32_dotprod;
    if (isa == CT_DOTPROD)
        return &ct_bytes_f32_dotprod;
#endif
    return CT_KERNELS_OF(ct_bytes, isa, f32);
}
