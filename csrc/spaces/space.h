/* The one distance interface: pack some rows into a panel, then ask for the distances from any
 * rows to the panel's.
 *
 * A pair's distance has the same bits however it is asked for, and from either side (a square
 * matrix of the user's may differ from its transpose by rounding). It is finite and not negative,
 * and 0 from a row to itself. A space that cannot give a distance fails the pool and returns 0.
 * Spaces and packed panels are only read, so that all workers can share them. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "base/points.h"

typedef struct ct_space ct_space;

typedef struct {
    const ct_space *space;
    ct_rows rows; /* borrowed: an index must outlive the panel's use */
    void *packed; /* NULL if the rows are read where they are */
} ct_panel;

typedef struct {
    /* Both are NULL for a space that packs nothing. */
    ptrdiff_t (*panel_bytes)(const ct_space *space, ptrdiff_t count);
    void (*pack)(const ct_space *space, ct_rows rows, void *packed);
    /* NULL for a space that can only be the panel's side. Only ct_cdist accepts such a space. */
    void (*distances)(const ct_space *space, ct_rows rows, const ct_panel *panel, double *out,
                      ptrdiff_t stride);
} ct_space_methods;

/* The first member of each kind of space. */
struct ct_space {
    const ct_space_methods *methods;
    ptrdiff_t n;
    ct_type type;             /* holds any of its distances exactly */
    double pair_work;         /* the rough cost of one distance, in multiply-adds */
    bool obeys_triangle;      /* up to rounding */
    bool prefers_long_panels; /* a row's cost hardly depends on the panel's length */
    bool reads_unpacked;      /* accepts unpacked panels, which suits a single row */
    bool may_be_asymmetric;   /* by rounding, so d(i, j) must not stand in for d(j, i) */

    /* For stored distances: how many rows are best read together, and optionally a function that
     * points to a row's distances in place. It returns NULL if it cannot. */
    int rows_at_once;
    const double *(*stored_row)(const ct_space *space, ptrdiff_t row);

    /* Optional. No screen's bounds hold for an irregular row, such as a zero row under the cosine
     * distance, or one with a gap under Gower's. They hold among all the other rows. */
    bool (*is_irregular)(const ct_space *space, ptrdiff_t row);

    /* Optional. out[i] = the distance from rows[i] to others[i], of the space `other`. */
    void (*pair_distances)(const ct_space *space, const ptrdiff_t *rows, const ct_space *other,
                           const ptrdiff_t *others, ptrdiff_t count, double *out);
};

/* Reports two rows that have no distance, and must fail the pool. Any worker may call it. `other`
 * is -1 if it belongs to another space. */
typedef void (*ct_undefined)(void *context, ptrdiff_t row, ptrdiff_t other);

/* Rounds a distance that was computed in float64 to the space's type. */
static inline double ct_rounded(const ct_space *space, double distance) {
    return space->type == CT_FLOAT32 ? (float)distance : distance;
}

static inline bool ct_is_irregular(const ct_space *space, ptrdiff_t row) {
    return space->is_irregular && space->is_irregular(space, row);
}

/* A bound on the relative rounding error of a distance. A sum has no more terms than its
 * `pair_work`, and each adds one rounding at most. The constant covers the float64 sums of sparse
 * rows, which may lose four bits to cancellation. */
static inline double ct_relative_error(const ct_space *space) {
    return (space->pair_work + 8) * (space->type == CT_FLOAT32 ? 0x1p-23 : 0x1p-52) + 0x1p-26;
}

/* An empty panel with room for `capacity` rows. */
ct_panel ct_panel_new(ct_arena *arena, const ct_space *space, ptrdiff_t capacity);

/* One for each of `count` workers or blocks. */
ct_panel *ct_panels_new(ct_arena *arena, const ct_space *space, ptrdiff_t capacity,
                        ptrdiff_t count);

static inline void ct_pack(ct_panel *panel, ct_rows rows) {
    panel->rows = rows;
    if (panel->packed)
        panel->space->methods->pack(panel->space, rows, panel->packed);
}

/* out[i * stride + j] = the distance from the i-th of `rows` to the j-th row of the panel, which
 * may be of another space over the same columns. Multiples of 6 rows and 32 panel rows are best. */
static inline void ct_distances(const ct_space *space, ct_rows rows, const ct_panel *panel,
                                double *out, ptrdiff_t stride) {
    space->methods->distances(space, rows, panel, out, stride);
}

/* The side of a square block of pairs that suits the cache and takes well under a millisecond. */
ptrdiff_t ct_block_side(const ct_space *space);
