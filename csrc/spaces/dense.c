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
