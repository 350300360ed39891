#include "neighbors/byte_screen.h"

#include "base/rows.h"

ct_byte_screen ct_byte_screen_fit(ct_pool *pool, ct_arena *arena, const ct_points *points,
                                  ct_rows rows, ptrdiff_t d) {
    enum { CODE_GROUP = 16 }; /* the kernels read and write so many codes at once */
    double *origin = CT_NEW(arena, double, points->d);
    ct_byte_screen screen = {
        .kernels = CT_KERNELS_OF(ct_bytes, pool->isa, f32),
        .d = d,
        .origin = origin,
        .scale = ct_unit_scale(ct_typical_difference(pool, points, rows)),
        .row_bytes = (ptrdiff_t)sizeof(ct_byte_row) + ct_round_up(d, CODE_GROUP),
    };
    screen.panel_bytes = screen.kernels->panel_bytes(d);
    if (ct_allocated(pool, arena))
        ct_middle_point(pool, points, rows, origin);
    return screen;
}
