#include "algorithms/density/principal.h"

#include <math.h>

#include "base/arith.h"
#include "base/rows.h"

enum { MOST_ROWS = 256 };

bool ct_principal_fit(ct_pool *pool, ct_arena *arena, ct_sketch *sketch) {
    const ct_points *points = &sketch->columns;
    sketch->scale = ct_unit_scale(ct_typical_difference(pool, points, ct_range(0, points->n)));
    sketch->axes = ct_find_axes(
        pool, arena, points, ct_range(0, points->n), ct_clamp(points->n / 16, 1, MOST_ROWS),
        ct_round_up(sketch->views[CT_COARSE].d, CT_AXIS_GROUP), sketch->scale);
    return ct_ok(pool);
}

/* NaN, from a row that has overflowed, goes to an edge too. */
static void clamp(const double *values, ptrdiff_t count, float *out) {
    for (ptrdiff_t i = 0; i < count; i++)
        out[i] = (float)ct_lesser(ct_greater(values[i], -CT_SKETCH_EDGE), CT_SKETCH_EDGE);
}

void ct_principal_rows(const ct_sketch *sketch, const ct_points *points, ct_rows rows,
                       ct_sketched out) {
    ptrdiff_t d = points->d, count = sketch->views[CT_COARSE].d;
    ct_axes axes = sketch->axes;
    axes.count = out.coarse ? axes.count : 0;
    double parts[CT_PROJECTED_ROWS * CT_MOST_COMPONENTS];
    for (ptrdiff_t first = 0; first < rows.count; first += CT_PROJECTED_ROWS) {
        ct_rows some = ct_slice(rows, first, CT_PROJECTED_ROWS);
        ct_project(&axes, points, some, out.spare, out.sizes + first, parts);
        if (out.fine)
            clamp(out.spare, some.count * d, out.fine + first * d);
        for (ptrdiff_t i = 0; i < some.count; i++) {
            out.sizes[first + i] = sqrt(out.sizes[first + i]);
            if (out.coarse)
                clamp(parts + i * axes.count, count, (float *)out.coarse + (first + i) * count);
        }
    }
}
