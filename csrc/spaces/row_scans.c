#include "spaces/row_scans.h"

#include <math.h>

#include "base/arith.h"

enum { SCAN_VALUES = 1 << 16 };

typedef struct {
    const ct_points *points;
    const ct_scan_kernels *scans;
    ptrdiff_t task_rows;
    ct_magnitudes *found; /* per worker */
    bool center;
    char *out;
    uint8_t *is_zero;
} row_scan;

static void scan_rows(ct_pool *pool, ct_task task, double value_work, row_scan *scan) {
    const ct_points *points = scan->points;
    scan->scans =
        CT_KERNELS(ct_scans, pool->isa, ct_is_compact(points->type) ? CT_FLOAT32 : points->type);
    scan->task_rows = ct_ceil_div(SCAN_VALUES, ct_max(points->d, 1));
    ct_parallel(pool, ct_ceil_div(points->n, scan->task_rows), value_work * points->n * points->d,
                task, scan);
}

static ct_magnitudes combine(ct_magnitudes a, ct_magnitudes b) {
    return (ct_magnitudes){a.finite && b.finite, ct_greater(a.largest, b.largest),
                           ct_lesser(a.smallest, b.smallest)};
}

static ct_magnitudes magnitudes_of(const ct_scan_kernels *scans, const char *values, ct_type type,
                                   ptrdiff_t count) {
    if (!ct_is_compact(type))
        return scans->magnitudes(values, count);
    enum { AT_ONCE = 2048 };
    float widened[AT_ONCE];
    ct_magnitudes all = {true, 0, INFINITY};
    for (ptrdiff_t at = 0; at < count; at += AT_ONCE) {
        scans->widen(values + at * ct_type_size(type), type, ct_min(AT_ONCE, count - at), widened);
        all = combine(all, scans->magnitudes(widened, ct_min(AT_ONCE, count - at)));
    }
    return all;
}

static void magnitudes_task(void *context, ptrdiff_t task, int worker) {
    row_scan *scan = context;
    const ct_points *points = scan->points;
    ptrdiff_t first = task * scan->task_rows, count = ct_min(scan->task_rows, points->n - first);
    ct_magnitudes part =
        magnitudes_of(scan->scans, ct_point(points, first), points->type, count * points->d);
    scan->found[worker] = combine(scan->found[worker], part);
}

ct_magnitudes ct_scan_magnitudes(ct_pool *pool, const ct_points *points) {
    ct_magnitudes found[CT_MAX_THREADS], all = {true, 0, INFINITY};
    for (int worker = 0; worker < pool->size; worker++)
        found[worker] = all;
    scan_rows(pool, magnitudes_task, 4, &(row_scan){.points = points, .found = found});
    for (int worker = 0; worker < pool->size; worker++)
        all = combine(all, found[worker]);
    return all;
}

static void unit_rows_task(void *context, ptrdiff_t task, int worker) {
    row_scan *scan = context;
    const ct_points *points = scan->points;
    ptrdiff_t first = task * scan->task_rows, row_bytes = points->d * ct_type_size(points->type);
    scan->scans->unit_rows(ct_point(points, first), ct_min(scan->task_rows, points->n - first),
                           points->d, scan->center, scan->out + first * row_bytes,
                           scan->is_zero + first);
}

void ct_unit_rows(ct_pool *pool, const ct_points *points, bool center, void *out,
                  uint8_t *is_zero) {
    scan_rows(pool, unit_rows_task, 16,
              &(row_scan){.points = points, .center = center, .out = out, .is_zero = is_zero});
}
