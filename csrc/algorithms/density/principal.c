#include "algorithms/density/principal.h"

#include <math.h>

#include "base/arith.h"
#include "base/random.h"
#include "base/sort.h"

enum { FEW_ROWS = 15, MOST_ROWS = 256 };

double ct_typical_difference(ct_pool *pool, const ct_points *points) {
    ct_random random = {0};
    ct_keyed items[FEW_ROWS];
    ptrdiff_t count = 0;
    for (int pair = 0; pair < MOST_ROWS && count < FEW_ROWS && ct_poll(pool, 0); pair++) {
        ptrdiff_t a = ct_random_below(&random, points->n), b = ct_random_below(&random, points->n);
        double largest = 0;
        for (ptrdiff_t c = 0; c < points->d; c++)
            largest = ct_greater(largest,
                                 fabs(ct_coordinate(points, a, c) - ct_coordinate(points, b, c)));
        if (largest > 0)
            items[count++] = (ct_keyed){ct_key_of(largest), 0};
    }
    ct_select(pool, 0, items, count, count / 2);
    return count ? ct_value_of(items[count / 2].key) : 0;
}

bool ct_principal_fit(ct_pool *pool, ct_arena *arena, ct_sketch *sketch) {
    const ct_points *points = &sketch->columns;
    int exponent;
    frexp(ct_typical_difference(pool, points), &exponent);
    sketch->scale = ldexp(1, (int)ct_min(-exponent, 1000));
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
