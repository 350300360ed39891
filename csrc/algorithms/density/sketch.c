#include "algorithms/density/sketch.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "algorithms/density/principal.h"
#include "base/arith.h"
#include "base/rows.h"
#include "kernels/radius.h"
#include "spaces/dense.h"
#include "spaces/sphere.h"

enum {
    FEW_ROWS = 512, /* do not pay for fitting a sketch */
    PIVOTS = 16,
};

/* Lengths below this have squares that underflow. */
static double least_length(ct_type type) { return type == CT_FLOAT32 ? 0x1p-60 : 0x1p-500; }

static ct_view view(ptrdiff_t d, double relative, double per_size, ct_type type, bool is_complete) {
    double floor = least_length(type) * sqrt((double)d);
    return (ct_view){d, relative + per_size, per_size, floor, is_complete};
}

static const ct_points *columns_of(const ct_space *space) {
    const ct_dense *dense = ct_as_dense(space);
    const ct_sphere *sphere = ct_as_sphere(space);
    if (dense)
        return dense->metric == CT_HAMMING ? NULL : &dense->points;
    return sphere ? &sphere->chords.points : NULL;
}

static void use_own_columns(ct_sketch *sketch) {
    ptrdiff_t d = sketch->columns.d;
    sketch->kind = CT_OWN_COLUMNS;
    sketch->type = sketch->columns.type;
    double unit = sketch->type == CT_FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
    /* A sphere's distances may be rounded to float32, and are not computed as plain chords. */
    double relative = ct_as_sphere(sketch->space) ? 1e-6 : (double)(d + 8) * unit;
    sketch->views[CT_COARSE] = view(d, relative, 0, sketch->type, true);
    if (ct_as_sphere(sketch->space))
        sketch->views[CT_COARSE].floor = 1e-14;
}

/* Rounding to float32 moves a row by 2^-24 of its size, in either view. */
static bool use_components(ct_pool *pool, ct_arena *arena, ct_sketch *sketch) {
    ptrdiff_t d = sketch->columns.d;
    ptrdiff_t count = ct_clamp(ct_round_up(d / 4, 4), ct_min(d, 12), CT_MOST_COMPONENTS);
    count = ct_min(count, ct_ceil_div(sketch->columns.n, 128)); /* few rows repay few components */
    double in_runs = (double)(ct_min(d, CT_TILE_RUN) + d / CT_TILE_RUN + 16) * FLT_EPSILON;
    sketch->kind = CT_PRINCIPAL;
    sketch->views[CT_COARSE] = view(count, in_runs, 2 * FLT_EPSILON, CT_FLOAT32, false);
    sketch->views[CT_FINE] = view(d, in_runs, 2 * FLT_EPSILON, CT_FLOAT32, true);
    if (!ct_principal_fit(pool, arena, sketch))
        return false;
    /* A distance that is a square underflows in the rows' own unit. */
    for (int v = 0; v < CT_VIEWS && ct_as_dense(sketch->space)->metric != CT_EUCLIDEAN; v++)
        sketch->views[v].floor += sketch->scale * least_length(sketch->columns.type) * (double)d;
    return true;
}

static bool use_pivots(ct_pool *pool, ct_arena *arena, ct_sketch *sketch) {
    sketch->kind = CT_PIVOTS;
    sketch->norm = CT_CHEBYSHEV;
    sketch->views[CT_COARSE] = view(PIVOTS, 1e-4, 1e-4, CT_FLOAT32, false);
    sketch->pivots = ct_panel_new(arena, sketch->space, PIVOTS);
    ptrdiff_t *rows = CT_NEW(arena, ptrdiff_t, PIVOTS);
    if (!ct_allocated(pool, arena))
        return false;
    ct_random random = {0};
    for (int i = 0; i < PIVOTS; i++)
        rows[i] = ct_random_below(&random, sketch->space->n);
    ct_pack(&sketch->pivots, ct_listed(rows, PIVOTS));
    return true;
}

/* They also bring rows whose squares leave the range of their type back into it. */
static bool wants_components(ct_pool *pool, const ct_sketch *sketch) {
    const ct_dense *dense = ct_as_dense(sketch->space);
    const ct_points *points = &sketch->columns;
    bool pays = points->n >= (points->d > CT_TILE_RUN ? 2 * CT_LEAF : FEW_ROWS);
    if (!dense || sketch->norm != CT_SQEUCLIDEAN || !pays || points->d > 1 << 18)
        return false;
    /* Rows of float64 gain sooner, from the narrower type. */
    bool is_wide = points->d > (points->type == CT_FLOAT32 ? 16 : 10);
    if (is_wide || !dense->extreme)
        return is_wide;
    double typical = ct_typical_difference(pool, points, ct_range(0, points->n)),
           least = 0x1p20 * least_length(points->type);
    return typical > 1 / least || (typical > 0 && typical < least);
}

bool ct_sketch_fit(ct_pool *pool, ct_arena *arena, const ct_space *space, ct_sketch *sketch) {
    *sketch = (ct_sketch){.space = space, .norm = CT_SQEUCLIDEAN, .type = CT_FLOAT32, .scale = 1};
    if (!columns_of(space))
        return space->obeys_triangle && space->n >= FEW_ROWS ? use_pivots(pool, arena, sketch)
                                                             : true;
    const ct_dense *dense = ct_as_dense(space);
    sketch->columns = *columns_of(space);
    if (dense && (dense->metric == CT_MANHATTAN || dense->metric == CT_CHEBYSHEV))
        sketch->norm = dense->metric;
    if (wants_components(pool, sketch))
        return use_components(pool, arena, sketch);
    use_own_columns(sketch);
    return ct_ok(pool);
}

static void pivot_rows(const ct_sketch *sketch, const ct_space *space, ct_rows rows, float *coarse,
                       double *sizes) {
    double distances[CT_LEAF * PIVOTS];
    ct_distances(space, rows, &sketch->pivots, distances, PIVOTS);
    for (ptrdiff_t i = 0; i < rows.count; i++) {
        sizes[i] = space->obeys_triangle ? 0 : INFINITY;
        for (ptrdiff_t at = i * PIVOTS; at < (i + 1) * PIVOTS; at++) {
            coarse[at] = (float)ct_lesser(distances[at], FLT_MAX);
            sizes[i] = ct_greater(sizes[i], distances[at]);
        }
    }
}

void ct_sketch_rows(const ct_sketch *sketch, const ct_space *space, ct_rows rows, ct_sketched out) {
    const ct_points *points = columns_of(space);
    ptrdiff_t bytes = sketch->views[CT_COARSE].d * ct_type_size(sketch->type);
    if (sketch->kind == CT_PIVOTS)
        pivot_rows(sketch, space, rows, out.coarse, out.sizes);
    if (sketch->kind == CT_PRINCIPAL)
        ct_principal_rows(sketch, points, rows, out);
    for (ptrdiff_t i = 0; sketch->kind == CT_OWN_COLUMNS && i < rows.count; i++) {
        memcpy((char *)out.coarse + i * bytes, ct_point(points, ct_row(rows, i)), (size_t)bytes);
        out.sizes[i] = 0;
    }
}

double ct_sketch_length(const ct_sketch *sketch, double distance) {
    const ct_dense *dense = ct_as_dense(sketch->space);
    const ct_sphere *sphere = ct_as_sphere(sketch->space);
    if (sphere)
        return 2 * sin(ct_lesser(distance / sphere->radius, M_PI) / 2);
    if (dense && (dense->metric == CT_SQEUCLIDEAN || dense->metric == CT_COSINE))
        distance = sqrt(dense->metric == CT_COSINE ? 2 * distance : distance);
    return distance * sketch->scale;
}

static double limit(const ct_sketch *sketch, double length) {
    return sketch->norm == CT_SQEUCLIDEAN ? length * length : length;
}

double ct_outer_limit(const ct_sketch *sketch, const ct_view *view, double length, double size) {
    return limit(sketch, length * (1 + view->relative) + size * view->per_size + view->floor);
}

double ct_inner_limit(const ct_sketch *sketch, const ct_view *view, double length, double size) {
    double least = length * (1 - view->relative) - size * view->per_size - view->floor;
    bool may_be_clamped = sketch->kind == CT_PRINCIPAL && length + size > CT_SKETCH_EDGE / 2;
    if (!view->is_complete || may_be_clamped || !(least > 0))
        return -1;
    /* A sum that has overflowed proves nothing. */
    return ct_lesser(limit(sketch, least), sketch->type == CT_FLOAT32 ? FLT_MAX : DBL_MAX);
}
