#include "spaces/mixed.h"

#include <math.h>

#include "base/arith.h"
#include "base/rows.h"

static ptrdiff_t panel_bytes(const ct_space *space, ptrdiff_t count) {
    return ct_packed_bytes(&((const ct_mixed *)space)->points, count);
}

static void pack(const ct_space *space, ct_rows rows, void *packed) {
    const ct_mixed *mixed = (const ct_mixed *)space;
    mixed->packer->pack(&mixed->points, rows, packed);
}

/* Handles a pair with no column in common. It is at 0 if it is one row twice, or a row and the copy
 * that a result keeps of it. Otherwise it is NaN, or is reported as an error. */
static double undefined_distance(const ct_mixed *x, ptrdiff_t i, const ct_mixed *y, ptrdiff_t j) {
    if (x == y ? i == j : x->undefined && ct_points_equal(&x->points, i, &y->points, j))
        return 0;
    if (!x->undefined)
        return NAN;
    x->undefined(x->context, i, x == y ? j : -1);
    return 0;
}

static void distances(const ct_space *space, ct_rows rows, const ct_panel *panel, double *out,
                      ptrdiff_t stride) {
    const ct_mixed *x = (const ct_mixed *)space, *y = (const ct_mixed *)panel->space;
    bool has_gaps = x->has_gaps || y->has_gaps;
    ct_rows others = panel->rows;
    x->tiles->distances(&x->columns, has_gaps, &x->points, rows, panel->packed, others.count, out,
                        stride);
    for (ptrdiff_t i = 0; x->takes_root && i < rows.count; i++)
        for (ptrdiff_t j = 0; j < others.count; j++)
            out[i * stride + j] = sqrt(out[i * stride + j]);
    for (ptrdiff_t i = 0; has_gaps && x->columns.metric == CT_GOWER && i < rows.count; i++)
        for (ptrdiff_t j = 0; j < others.count; j++)
            if (isnan(out[i * stride + j]))
                out[i * stride + j] = undefined_distance(x, ct_row(rows, i), y, ct_row(others, j));
}

/* Gower's distance is a metric only among rows for which every column counts. */
static bool may_lack_a_column(const ct_space *space, ptrdiff_t row) {
    const ct_mixed *mixed = (const ct_mixed *)space;
    for (ptrdiff_t c = 0; c < mixed->points.d; c++)
        if (mixed->columns.kinds[c] == CT_ASYMMETRIC ||
            !isfinite(ct_coordinate(&mixed->points, row, c)))
            return true;
    return false;
}

static const ct_space_methods methods = {panel_bytes, pack, distances};

void ct_mixed_init(ct_mixed *mixed, ct_isa isa, ct_points points, ct_mixed_columns columns,
                   bool has_gaps) {
    *mixed = (ct_mixed){
        .space = {.methods = &methods,
                  .n = points.n,
                  .type = points.type,
                  .pair_work = (has_gaps ? 4.0 : 2.0) * (double)points.d + 8,
                  .obeys_triangle = columns.metric == CT_GOWER && !has_gaps,
                  .is_irregular =
                      columns.metric == CT_GOWER && has_gaps ? may_lack_a_column : NULL},
        .points = points,
        .columns = columns,
        .has_gaps = has_gaps,
        .packer = CT_KERNELS(ct_tiles, isa, points.type),
        .tiles = CT_KERNELS(ct_mixed_tiles, isa, points.type),
    };
}
