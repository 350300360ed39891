#include "neighbors/byte_screen.h"

#include "base/rows.h"
#include "neighbors/screen.h"

static ct_byte_screen with_columns(ct_byte_screen screen, ptrdiff_t d) {
    enum { CODE_GROUP = 16 }; /* the kernels read and write this many codes at once */
    screen.d = d;
    screen.row_bytes = (ptrdiff_t)sizeof(ct_byte_row) + ct_round_up(d, CODE_GROUP);
    screen.panel_bytes = screen.kernels->panel_bytes(d);
    return screen;
}

ct_byte_screen ct_byte_screen_fit(ct_pool *pool, ct_arena *arena, const ct_points *points,
                                  ct_rows rows, ptrdiff_t d) {
    double *origin = CT_NEW(arena, double, points->d);
    if (ct_allocated(pool, arena))
        ct_median_point(pool, points, rows, origin);
    ct_byte_screen screen = {
        .kernels = ct_byte_kernels_for(pool->isa),
        .origin = origin,
        .scale = ct_unit_scale(ct_typical_difference(pool, points, rows)),
    };
    return with_columns(screen, d);
}

/* --- As one of the screens of screen.h --- */

static void new_batch(const ct_screen *screen, const ct_geometry *geometry, ct_arena *arena,
                      ct_screen_batch *batch) {
    batch->bytes = CT_NEW(arena, ct_byte_batch, 1);
    batch->buffer = CT_NEW(arena, char, CT_LEAF * screen->bytes.row_bytes);
    batch->scratch = CT_NEW(arena, double, geometry->decode ? geometry->points.d : 0);
}

static void encode(const ct_screen *screen, const ct_geometry *geometry, ct_rows rows,
                   ct_screen_batch *batch) {
    for (ptrdiff_t i = 0; i < rows.count; i++) {
        ct_coordinates one = ct_coordinates_of(geometry, ct_slice(rows, i, 1), batch->scratch);
        ct_byte_row *row = ct_byte_row_at(&screen->bytes, batch->buffer, i);
        ct_encode(&screen->bytes, &one.points, ct_row(one.rows, 0), row);
        batch->bytes->rows[i] = row;
    }
}

static void pack(const ct_screen *screen, const ct_screen_batch *batch, ptrdiff_t count,
                 void *leaf) {
    screen->bytes.kernels->pack(&screen->bytes, batch->bytes->rows, count, leaf);
}

static void set_limit(const ct_screen *screen, ct_screen_batch *batch, int row, double length) {
    batch->bytes->radii[row] = ct_byte_radius(&screen->bytes, length);
}

static ct_mask within(const ct_screen *screen, ct_screen_batch *batch, ct_mask rows,
                      const void *leaf, ct_mask columns, const float *column_limits,
                      ct_mask *near) {
    return screen->bytes.kernels->within(&screen->bytes, batch->bytes, rows, leaf, columns,
                                         column_limits, near);
}

static void bounds(const ct_screen *screen, const ct_screen_batch *batch, int row, const void *leaf,
                   ct_mask columns, ct_interval *lengths) {
    CT_EACH_BIT(j, columns) {
        lengths[j] = ct_byte_bounds(&screen->bytes, batch->bytes, row, leaf, j);
    }
}

static ct_mask inside(const ct_screen *screen, const ct_screen_batch *batch, int row,
                      const void *leaf, ct_mask columns, double length) {
    ct_mask found = 0;
    CT_EACH_BIT(j, columns) {
        double upper = ct_byte_bounds(&screen->bytes, batch->bytes, row, leaf, j).upper;
        found |= (ct_mask)(upper < length) << j;
    }
    return found;
}

static const ct_screen_methods methods = {new_batch, encode, pack,  set_limit,
                                          within,    bounds, inside};

ct_screen ct_bytes_screen(ct_byte_screen bytes, ptrdiff_t d, const ct_geometry *geometry) {
    bytes = with_columns(bytes, d);
    return (ct_screen){
        .kind = CT_BYTES,
        .methods = &methods,
        .d = d,
        .leaf_bytes = bytes.panel_bytes,
        .pair_work = (double)d / bytes.kernels->speed + 8,
        .is_complete = d == geometry->points.d,
        .bytes = bytes,
    };
}
