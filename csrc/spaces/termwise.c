#include "spaces/termwise.h"

#include "kernels/tiles.h"

enum { TASK_VALUES = 1 << 16 };

static ptrdiff_t panel_bytes(const ct_space *space, ptrdiff_t count) {
    ct_points with_totals = ((const ct_termwise *)space)->rows.points;
    with_totals.d++;
    return ct_packed_bytes(&with_totals, count);
}

static void pack(const ct_space *space, ct_rows rows, void *packed) {
    const ct_termwise *termwise = (const ct_termwise *)space;
    termwise->tiles->pack(&termwise->rows, rows, packed);
}

static void report_undefined(const ct_termwise *x, ptrdiff_t row, const ct_panel *panel,
                             double *out) {
    for (ptrdiff_t j = 0; j < panel->rows.count; j++)
        if (out[j] >= ct_least_undefined(x->rows.points.type)) {
            out[j] = 0;
            if (x->undefined)
                x->undefined(x->context, row,
                             panel->space == &x->space ? ct_row(panel->rows, j) : -1);
        }
}

static void distances(const ct_space *space, ct_rows rows, const ct_panel *panel, double *out,
                      ptrdiff_t stride) {
    const ct_termwise *x = (const ct_termwise *)space;
    ptrdiff_t count = panel->rows.count;
    if (!x->tiles->distances(&x->rows, rows, panel->packed, count, out, stride))
        for (ptrdiff_t i = 0; i < rows.count; i++)
            report_undefined(x, ct_row(rows, i), panel, out + i * stride);
    for (ptrdiff_t i = 0; space->type != x->rows.points.type && i < rows.count; i++)
        for (ptrdiff_t j = 0; j < count; j++)
            out[i * stride + j] = ct_rounded(space, out[i * stride + j]);
}

static const ct_space_methods methods = {panel_bytes, pack, distances};

static ptrdiff_t task_rows(const ct_points *points) {
    return ct_ceil_div(TASK_VALUES, ct_max(points->d, 1));
}

static void totals_task(void *context, ptrdiff_t task, int worker) {
    const ct_termwise *termwise = context;
    const ct_points *points = &termwise->rows.points;
    ptrdiff_t count = task_rows(points);
    termwise->tiles->find_totals(&termwise->rows,
                                 ct_slice(ct_range(0, points->n), task * count, count));
}

typedef struct {
    double term_work; /* in multiply-adds */
    bool obeys_triangle;
} traits;

static traits traits_of(ct_termwise_rows rows) {
    switch (rows.metric) {
    case CT_MINKOWSKI:
        return (traits){16, rows.p >= 1};
    case CT_CANBERRA:
        return (traits){3, true};
    case CT_BRAY_CURTIS:
        return (traits){2, false};
    case CT_JENSEN_SHANNON:
        return (traits){16, true};
    }
    __builtin_unreachable();
}

void ct_termwise_init(ct_pool *pool, ct_termwise *termwise, ct_termwise_rows rows, ct_type type) {
    ct_points points = rows.points;
    *termwise = (ct_termwise){
        .space = {.methods = &methods,
                  .n = points.n,
                  .type = type,
                  .pair_work = traits_of(rows).term_work * (double)(points.d + 4),
                  .obeys_triangle = traits_of(rows).obeys_triangle},
        .rows = rows,
        .tiles = CT_KERNELS(ct_termwise_tiles, pool->isa, points.type),
    };
    ct_parallel(pool, ct_ceil_div(points.n, task_rows(&points)), 8.0 * points.n * points.d,
                totals_task, termwise);
}
