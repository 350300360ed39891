/* A screen encodes rows so that bounds on their lengths (spaces/geometry.h) come cheaply, for a
 * batch of rows against a leaf. The space computes the pairs that a screen cannot decide, so a
 * screen changes the time of a search and never its answer. */
#pragma once

#include "base/thread_pool.h"
#include "kernels/bytes.h"
#include "kernels/radius.h"
#include "spaces/axes.h"
#include "spaces/geometry.h"

_Static_assert((int)CT_LEAF == (int)CT_BYTE_BLOCK, "a leaf is one panel of the 8-bit screen");

typedef enum {
    CT_NO_SCREEN,
    CT_OWN_COLUMNS,
    CT_PROJECTION, /* on the leading principal components */
    CT_FLOAT32_COPY,
    CT_PIVOTS, /* the distances to a few rows, which bound others by the triangle inequality */
    CT_BYTES,
} ct_screen_kind;

typedef struct ct_screen ct_screen;

/* Up to CT_LEAF encoded rows, to be compared with leaves. */
typedef struct {
    ct_radius_batch floats;
    double norms[CT_LEAF]; /* of the encoded rows; the rounding error grows with them */
    ct_byte_batch *bytes;
    void *buffer;    /* for the packed floats, or the codes */
    double *scratch; /* for decoded and centred rows */
} ct_screen_batch;

typedef struct {
    /* Allocates, for rows of this geometry. */
    void (*new_batch)(const ct_screen *screen, const ct_geometry *geometry, ct_arena *arena,
                      ct_screen_batch *batch);
    void (*encode)(const ct_screen *screen, const ct_geometry *geometry, ct_rows rows,
                   ct_screen_batch *batch);
    void (*pack)(const ct_screen *screen, const ct_screen_batch *batch, ptrdiff_t count,
                 void *leaf);

    /* From now on, `within` may leave out the pairs of this row that are longer than `length`. */
    void (*set_limit)(const ct_screen *screen, ct_screen_batch *batch, int row, double length);

    /* Sets near[i], for each of `rows`, to those of the leaf's `columns` that may be within its
     * limit, and returns the rows that have any. Only CT_BYTES takes limits for the columns too. */
    ct_mask (*within)(const ct_screen *screen, ct_screen_batch *batch, ct_mask rows,
                      const void *leaf, ct_mask columns, const float *column_limits, ct_mask *near);

    /* After `within`, for a complete screen: bounds on the lengths of a row's pairs, by column. */
    void (*bounds)(const ct_screen *screen, const ct_screen_batch *batch, int row, const void *leaf,
                   ct_mask columns, ct_interval *lengths);
    /* Likewise: the `columns` whose pair with the row is certainly no longer than `length`. */
    ct_mask (*inside)(const ct_screen *screen, const ct_screen_batch *batch, int row,
                      const void *leaf, ct_mask columns, double length);
} ct_screen_methods;

struct ct_screen {
    ct_screen_kind kind;
    const ct_screen_methods *methods;
    ptrdiff_t d, leaf_bytes;
    double pair_work; /* as a space's */
    bool is_complete; /* it gives upper bounds too; otherwise only lower ones */

    ct_byte_screen bytes;

    /* All other kinds are coordinates. For a row of norm s, a length l comes out as l * scale, to
     * within l * scale * relative_error + s * error_per_norm + absolute_error. */
    ct_isa isa;
    const ct_radius_kernels *kernels;
    ct_type type;
    ct_metric norm;
    double scale, relative_error, error_per_norm, absolute_error;
    ct_axes axes;
    ct_panel pivots;
};

ct_screen ct_own_columns_screen(ct_isa isa, const ct_geometry *geometry);

/* On the first d of the axes, at most CT_MAX_COMPONENTS. */
enum { CT_MAX_COMPONENTS = 32 };
ct_screen ct_projection_screen(const ct_axes *axes, ptrdiff_t d);

/* The rows in float32, less the axes' origin, so that an offset costs no precision. */
ct_screen ct_float32_screen(const ct_axes *axes);

/* Of kind CT_NO_SCREEN if the space has too few rows that obey the triangle inequality. */
ct_screen ct_pivot_screen(ct_pool *pool, ct_arena *arena, const ct_space *space);

/* On the first d of the columns that `bytes` was fitted to. */
ct_screen ct_bytes_screen(ct_byte_screen bytes, ptrdiff_t d, const ct_geometry *geometry);

/* For a coordinate screen: the greatest sum of terms that proves a pair to be within `length`, or
 * -1 if none does. */
double ct_inner_limit(const ct_screen *screen, double length, double row_norm);
