#include "spaces/dense.h"

#include <math.h>

#include "base/arith.h"

enum { LONG_ROW_BYTES = 16 << 10 };

static ptrdiff_t panel_bytes(const ct_space *space, ptrdiff_t count) {
    const ct_points *points = &((const ct_dense *)space)->points;
    if (points->d * ct_type_size(points->type) > LONG_ROW_BYTES)
        return 0;
    return ct_packed_bytes(points, count);
}

static void pack(const ct_space *space, ct_rows rows, void *packed) {
    const ct_dense *dense = (const ct_dense *)space;
    dense->tiles->pack(&dense->points, rows, packed);
}

/* The Euclidean distance, scaled by the largest difference so that no square leaves the range. */
static double rescaled_distance(const ct_points *x, ptrdiff_t i, const ct_points *y, ptrdiff_t j) {
    double unit = 0, sum = 0;
    for (ptrdiff_t c = 0; c < x->d; c++)
        unit = ct_greater(unit, fabs(ct_coordinate(x, i, c) - ct_coordinate(y, j, c)));
    for (ptrdiff_t c = 0; unit > 0 && c < x->d; c++) {
        double difference = (ct_coordinate(x, i, c) - ct_coordinate(y, j, c)) / unit;
        sum += difference * difference;
    }
    return x->type == CT_FLOAT32 ? (float)(unit * sqrt(sum)) : unit * sqrt(sum);
}

static void correct_extremes(const ct_dense *x, ptrdiff_t row, const ct_dense *y, ct_rows others,
                             double *out) {
    double least_safe = x->points.type == CT_FLOAT32 ? 0x1p-48 : 0x1p-480;
    for (ptrdiff_t j = 0; j < others.count; j++)
        if (out[j] < least_safe || isinf(out[j]))
            out[j] = rescaled_distance(&x->points, row, &y->points, ct_row(others, j));
}

static void correct_zero_rows(const ct_dense *x, ptrdiff_t row, const ct_dense *y, ct_rows others,
                              double *out) {
    bool row_is_zero = x->is_zero && x->is_zero[row];
    for (ptrdiff_t j = 0; j < others.count; j++)
        if (row_is_zero != (y->is_zero && y->is_zero[ct_row(others, j)]))
            out[j] = 1;
}

static inline void correct(const ct_dense *x, ptrdiff_t row, const ct_dense *y, ct_rows others,
                           double *out) {
    if (x->extreme || y->extreme)
        correct_extremes(x, row, y, others, out);
    if (x->is_zero || y->is_zero)
        correct_zero_rows(x, row, y, others, out);
}

static void distances(const ct_space *space, ct_rows rows, const ct_panel *panel, double *out,
                      ptrdiff_t stride) {
    const ct_dense *x = (const ct_dense *)space, *y = (const ct_dense *)panel->space;
    if (!panel->packed)
        x->unpacked->distances(x->metric, &x->points, rows, &y->points, panel->rows, out, stride);
    else
        x->tiles->distances(x->metric, &x->points, rows, panel->packed, panel->rows.count, out,
                            stride);
    bool is_plain = !x->extreme && !y->extreme && !x->is_zero && !y->is_zero;
    for (ptrdiff_t i = 0; !is_plain && i < rows.count; i++)
        correct(x, ct_row(rows, i), y, panel->rows, out + i * stride);
}

static void pair_distances(const ct_space *space, const ptrdiff_t *rows, const ct_space *other,
                           const ptrdiff_t *others, ptrdiff_t count, double *out) {
    const ct_dense *x = (const ct_dense *)space, *y = (const ct_dense *)other;
    x->unpacked->pairs(x->metric, &x->points, rows, &y->points, others, count, out);
    for (ptrdiff_t i = 0; i < count; i++)
        correct(x, rows[i], y, ct_range(others[i], 1), out + i);
}

static bool is_zero_row(const ct_space *space, ptrdiff_t row) {
    return ((const ct_dense *)space)->is_zero[row];
}

static const ct_space_methods methods = {panel_bytes, pack, distances};

void ct_dense_init(ct_dense *dense, ct_isa isa, ct_points points, ct_metric metric,
                   const uint8_t *is_zero, bool extreme) {
    *dense = (ct_dense){
        .space = {.methods = &methods,
                  .n = points.n,
                  .type = points.type,
                  .pair_work = (double)points.d + 8,
                  .obeys_triangle = metric != CT_SQEUCLIDEAN && metric != CT_COSINE,
                  .reads_unpacked = true,
                  .is_irregular = is_zero ? is_zero_row : NULL,
                  .pair_distances = pair_distances},
        .points = points,
        .metric = metric,
        .tiles = CT_KERNELS(ct_tiles, isa, points.type),
        .unpacked = CT_KERNELS(ct_long_rows, isa, points.type),
        .is_zero = is_zero,
        .extreme = extreme && metric == CT_EUCLIDEAN,
    };
}

const ct_dense *ct_as_dense(const ct_space *space) {
    return space->methods == &methods ? (const ct_dense *)space : NULL;
}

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
