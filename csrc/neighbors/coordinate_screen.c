/* The screens that map each row to float coordinates: its own columns, a float32 copy, principal
 * components, or its distances to pivots. */
#include <float.h>
#include <string.h>

#include "base/random.h"
#include "neighbors/screen.h"
#include "neighbors/tuning.h"

/* Float32 coordinates are clamped to this: their squares stay in range, and lengths only shrink. */
static const double LARGEST_COORDINATE = 0x1p40;

static void new_batch(const ct_screen *screen, const ct_geometry *geometry, ct_arena *arena,
                      ct_screen_batch *batch) {
    ptrdiff_t bytes = CT_LEAF * ct_type_size(screen->type);
    batch->floats = (ct_radius_batch){.norm = screen->norm, .d = screen->d};
    batch->floats.rows = CT_NEW(arena, char, screen->leaf_bytes);
    batch->floats.limits = CT_ZEROS(arena, char, bytes);
    batch->floats.sums = CT_ZEROS(arena, char, (bytes * CT_LEAF));
    batch->buffer = CT_ZEROS(arena, char, screen->leaf_bytes);
    batch->scratch = CT_NEW(arena, double, 2 * CT_PROJECTED_ROWS * screen->axes.d);
}

/* NaN, from a row that has overflowed, is clamped too. */
static void clamp(const double *values, ptrdiff_t count, float *out) {
    for (ptrdiff_t i = 0; i < count; i++)
        out[i] = (float)ct_lesser(ct_greater(values[i], -LARGEST_COORDINATE), LARGEST_COORDINATE);
}

/* A row's norm is its distance from the axes' origin. */
static void encode_from_origin(const ct_screen *screen, const ct_geometry *geometry, ct_rows rows,
                               ct_screen_batch *batch) {
    const ct_axes *axes = &screen->axes;
    double scores[CT_PROJECTED_ROWS * CT_MAX_COMPONENTS], *centered = batch->scratch;
    for (ptrdiff_t first = 0; first < rows.count; first += CT_PROJECTED_ROWS) {
        ct_coordinates some = ct_coordinates_of(geometry, ct_slice(rows, first, CT_PROJECTED_ROWS),
                                                centered + CT_PROJECTED_ROWS * axes->d);
        ct_project(axes, &some.points, some.rows, centered, batch->norms + first, scores);
        for (ptrdiff_t i = 0; i < some.rows.count; i++) {
            batch->norms[first + i] = sqrt(batch->norms[first + i]);
            clamp(axes->count ? scores + i * axes->count : centered + i * axes->d, screen->d,
                  (float *)batch->floats.rows + (first + i) * screen->d);
        }
    }
}

/* A row's norm is its greatest distance to a pivot. Pivots give no bound for an irregular row, so
 * its norm is infinite. Its coordinates are below all others, so that a tree keeps such rows
 * together. */
static void encode_by_pivots(const ct_screen *screen, const ct_space *space, ct_rows rows,
                             ct_screen_batch *batch) {
    double distances[CT_LEAF * CT_N_PIVOTS];
    float *out = batch->floats.rows;
    ct_distances(space, rows, &screen->pivots, distances, CT_N_PIVOTS);
    for (ptrdiff_t i = 0; i < rows.count; i++) {
        bool is_irregular = ct_is_irregular(space, ct_row(rows, i));
        batch->norms[i] = is_irregular ? INFINITY : 0;
        for (ptrdiff_t at = i * CT_N_PIVOTS; at < (i + 1) * CT_N_PIVOTS; at++) {
            out[at] = is_irregular ? -FLT_MIN : (float)ct_lesser(distances[at], FLT_MAX);
            batch->norms[i] = ct_greater(batch->norms[i], distances[at]);
        }
    }
}

static void encode(const ct_screen *screen, const ct_geometry *geometry, ct_rows rows,
                   ct_screen_batch *batch) {
    size_t row_bytes = (size_t)screen->leaf_bytes / CT_LEAF;
    if (screen->kind == CT_PIVOTS)
        encode_by_pivots(screen, geometry->space, rows, batch);
    else if (screen->kind != CT_OWN_COLUMNS)
        encode_from_origin(screen, geometry, rows, batch);
    else
        for (ptrdiff_t i = 0; i < rows.count; i++)
            memcpy((char *)batch->floats.rows + (size_t)i * row_bytes,
                   ct_point(&geometry->points, ct_row(rows, i)), row_bytes);
}

static void pack(const ct_screen *screen, const ct_screen_batch *batch, ptrdiff_t count,
                 void *leaf) {
    CT_KERNELS(ct_tiles, screen->isa, screen->type)
        ->pack(&(ct_points){batch->floats.rows, count, screen->d, screen->type}, ct_range(0, count),
               leaf);
}

static double sum_of(const ct_screen *screen, double length) {
    return screen->norm == CT_SQEUCLIDEAN ? length * length : length;
}

static double error_of(const ct_screen *screen, double scaled_length, double row_norm) {
    return scaled_length * screen->relative_error + row_norm * screen->error_per_norm +
           screen->absolute_error;
}

static bool may_be_clamped(const ct_screen *screen, double scaled_length, double row_norm) {
    return screen->kind != CT_OWN_COLUMNS && !(scaled_length + row_norm < LARGEST_COORDINATE / 2);
}

static void set_limit(const ct_screen *screen, ct_screen_batch *batch, int row, double length) {
    length *= screen->scale;
    double limit = sum_of(screen, length + error_of(screen, length, batch->norms[row]));
    ct_write(batch->floats.limits, screen->type, row, ct_lesser(limit, INFINITY)); /* never NaN */
}

static ct_mask within(const ct_screen *screen, ct_screen_batch *batch, ct_mask rows,
                      const void *leaf, ct_mask columns, const float *column_limits,
                      ct_mask *near) {
    return screen->kernels->near_rows(&batch->floats, rows, leaf, columns, near);
}

static void bounds(const ct_screen *screen, const ct_screen_batch *batch, int row, const void *leaf,
                   ct_mask columns, ct_interval *lengths) {
    double unit = 1 / screen->scale, row_norm = batch->norms[row];
    CT_EACH_BIT(j, columns) {
        double sum = ct_read(batch->floats.sums, screen->type, row * CT_LEAF + j);
        double length = screen->norm == CT_SQEUCLIDEAN ? sqrt(sum) : sum;
        double error =
            2 * error_of(screen, length, row_norm); /* as the true length may be greater */
        lengths[j] = may_be_clamped(screen, length, row_norm)
                         ? (ct_interval){0, INFINITY}
                         : (ct_interval){(length - error) * unit, (length + error) * unit};
    }
}

double ct_inner_limit(const ct_screen *screen, double length, double row_norm) {
    length *= screen->scale;
    double least = length - error_of(screen, length, row_norm);
    if (may_be_clamped(screen, length, row_norm) || !(least > 0))
        return -1;
    /* A sum that has overflowed proves nothing. */
    return ct_lesser(sum_of(screen, least), screen->type == CT_FLOAT32 ? FLT_MAX : DBL_MAX);
}

static ct_mask inside(const ct_screen *screen, const ct_screen_batch *batch, int row,
                      const void *leaf, ct_mask columns, double length) {
    double limit = ct_inner_limit(screen, length, batch->norms[row]);
    return columns & screen->kernels->at_most(&batch->floats, row, limit);
}

static const ct_screen_methods methods = {new_batch, encode, pack,  set_limit,
                                          within,    bounds, inside};

/* Besides the error of the sum, computed coordinates are off by `coordinate_error` times their
 * row's norm. The other row's norm is at most this one's plus the pair's length. */
static ct_screen new_screen(ct_screen_kind kind, ct_isa isa, ptrdiff_t d, ct_type type,
                            double coordinate_error) {
    return (ct_screen){
        .kind = kind,
        .methods = &methods,
        .d = d,
        .leaf_bytes = CT_LEAF * d * ct_type_size(type),
        .pair_work = (double)d + 8,
        .isa = isa,
        .kernels = CT_KERNELS(ct_radius, isa, type),
        .type = type,
        .norm = CT_SQEUCLIDEAN,
        .scale = 1,
        .relative_error = ct_sum_error(d, type) + coordinate_error,
        .error_per_norm = 2 * coordinate_error,
        .absolute_error = ct_underflow_error(d, type),
    };
}

ct_screen ct_own_columns_screen(ct_isa isa, const ct_geometry *geometry) {
    ct_screen screen =
        new_screen(CT_OWN_COLUMNS, isa, geometry->points.d, geometry->points.type, 0);
    screen.norm = geometry->norm;
    screen.is_complete = true;
    return screen;
}

ct_screen ct_projection_screen(const ct_axes *axes, ptrdiff_t d) {
    ct_screen screen = new_screen(CT_PROJECTION, axes->isa, d, CT_FLOAT32, FLT_EPSILON);
    screen.axes = *axes;
    screen.scale = axes->scale;
    return screen;
}

ct_screen ct_float32_screen(const ct_axes *axes) {
    ct_screen screen = ct_projection_screen(axes, axes->d);
    screen.kind = CT_FLOAT32_COPY;
    screen.axes.count = 0;
    screen.is_complete = true;
    return screen;
}

/* |d(x, p) - d(y, p)| <= d(x, y) for each pivot p, so the Chebyshev distance between the rows'
 * coordinates is a lower bound. */
ct_screen ct_pivot_screen(ct_pool *pool, ct_arena *arena, const ct_space *space) {
    ct_screen screen = new_screen(CT_PIVOTS, pool->isa, CT_N_PIVOTS, CT_FLOAT32,
                                  ct_relative_error(space) + FLT_EPSILON);
    screen.norm = CT_CHEBYSHEV;
    screen.pivots = ct_panel_new(arena, space, CT_N_PIVOTS);
    ptrdiff_t *rows = CT_NEW(arena, ptrdiff_t, CT_N_PIVOTS), count = 0;
    ct_random random = {0};
    for (int try = 0; try < 3 * CT_N_PIVOTS && count < CT_N_PIVOTS && rows; try++) {
        rows[count] = ct_random_below(&random, space->n);
        count += !ct_is_irregular(space, rows[count]);
    }
    if (!ct_allocated(pool, arena) || count < CT_N_PIVOTS)
        return (ct_screen){0};
    ct_pack(&screen.pivots, ct_listed(rows, CT_N_PIVOTS));
    return screen;
}
