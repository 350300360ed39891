/* Coordinates for the rows of any space, in which rows that are far apart can be told cheaply.
 *
 * The coarse view has few columns, and carries the tree. Wide rows also have a fine view. Distances
 * in a view only screen: what a view cannot prove is asked of the space. */
#pragma once

#include "base/thread_pool.h"
#include "kernels/tiles.h"
#include "spaces/axes.h"
#include "spaces/space.h"

enum { CT_COARSE, CT_FINE, CT_VIEWS };

typedef enum {
    CT_NO_SKETCH, /* no columns: every pair is asked of the space */
    CT_OWN_COLUMNS,
    CT_PRINCIPAL, /* leading principal components; finely, the centred row in float32 */
    CT_PIVOTS,    /* the distances to a few rows, which bound others by the triangle inequality */
} ct_sketch_kind;

/* A view's error on a length l from a row of size s is under l * relative + s * per_size + floor.
 */
typedef struct {
    ptrdiff_t d;
    double relative, per_size, floor;
    bool is_complete; /* else it may also understate a length, by any amount */
} ct_view;

typedef struct {
    ct_sketch_kind kind;
    const ct_space *space;
    ct_metric norm;
    ct_type type;
    ct_view views[CT_VIEWS];
    double scale; /* of lengths */

    ct_points columns; /* of the space, if it has any */
    ct_axes axes;
    ct_panel pivots;
} ct_sketch;

/* Chooses a kind that suits the space. The sketch lives in `arena`. */
bool ct_sketch_fit(ct_pool *pool, ct_arena *arena, const ct_space *space, ct_sketch *sketch);

/* Where rows are written. Of principal components' two views, either may be NULL. */
typedef struct {
    void *coarse;
    float *fine;
    double *sizes;
    double *spare; /* ct_spare_length values to work in */
} ct_sketched;

static inline ptrdiff_t ct_spare_length(const ct_sketch *sketch) {
    return CT_PROJECTED_ROWS * sketch->views[CT_FINE].d;
}

/* Writes up to CT_LEAF rows of `space`, which may be another over the same columns. */
void ct_sketch_rows(const ct_sketch *sketch, const ct_space *space, ct_rows rows, ct_sketched out);

/* The length, in the views, that a distance of the space stands for. */
double ct_sketch_length(const ct_sketch *sketch, double distance);

/* A pair whose sum in the view is above the outer limit is farther apart than `length`; one at or
 * below the inner limit is not. */
double ct_outer_limit(const ct_sketch *sketch, const ct_view *view, double length, double size);
double ct_inner_limit(const ct_sketch *sketch, const ct_view *view, double length, double size);
