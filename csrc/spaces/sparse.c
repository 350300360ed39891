#include "spaces/sparse.h"

#include <math.h>
#include <string.h>

#include "base/arith.h"
#include "kernels/scan.h"

enum { TASK_ROWS = 256 };

/* What a column adds to a pair's sum. */
CT_INLINE double term(ct_sparse_metric metric, double x, double y) {
    if (metric == CT_SPARSE_MANHATTAN || metric == CT_SPARSE_CHEBYSHEV)
        return fabs(x - y);
    return metric == CT_SPARSE_HAMMING ? x != y : (x - y) * (x - y);
}

typedef struct {
    const ct_csr *x, *y;
    ptrdiff_t p, p_end, q, q_end;
} row_merge;

static row_merge start_merge(const ct_csr *x, ptrdiff_t i, const ct_csr *y, ptrdiff_t j) {
    return (row_merge){x, y, x->starts[i], x->starts[i + 1], y->starts[j], y->starts[j + 1]};
}

/* The two values of the next column that either row has. */
CT_INLINE bool next_column(row_merge *m, double *x, double *y) {
    ptrdiff_t in_x = m->p < m->p_end ? m->x->columns[m->p] : PTRDIFF_MAX;
    ptrdiff_t in_y = m->q < m->q_end ? m->y->columns[m->q] : PTRDIFF_MAX;
    if (in_x == PTRDIFF_MAX && in_y == PTRDIFF_MAX)
        return false;
    *x = in_x <= in_y ? ct_csr_value(m->x, m->p++) : 0;
    *y = in_y <= in_x ? ct_csr_value(m->y, m->q++) : 0;
    return true;
}

static double largest_difference(row_merge m) {
    double largest = 0;
    for (double x, y; next_column(&m, &x, &y);)
        largest = ct_greater(largest, fabs(x - y));
    return largest;
}

CT_INLINE double direct_sum(ct_sparse_metric metric, row_merge m, double factor) {
    double sum = 0;
    for (double x, y; next_column(&m, &x, &y);)
        sum += term(metric, (x - y) * factor, 0);
    return sum;
}

static double direct_distance(ct_sparse_metric metric, row_merge m) {
    if (metric == CT_SPARSE_CHEBYSHEV)
        return largest_difference(m);
    double sum = direct_sum(metric, m, 1);
    if (metric != CT_SPARSE_EUCLIDEAN)
        return metric == CT_SPARSE_COSINE ? sum / 2 : sum;
    if (ct_squares_are_safe(sum))
        return sqrt(sum);
    double factor = sum > 1 ? 0x1p-600 : 0x1p600;
    return sqrt(direct_sum(metric, m, factor)) / factor;
}

static double merged_overlap(ct_sparse_metric metric, row_merge m) {
    double sum = 0;
    for (double x, y; next_column(&m, &x, &y);)
        sum += x == 0 ? 0 : ct_overlap(metric, x, y);
    return sum;
}

static ptrdiff_t panel_bytes(const ct_space *space, ptrdiff_t count) {
    const ct_sparse *sparse = (const ct_sparse *)space;
    return sparse->kernels->panel_bytes(&sparse->rows, count);
}

static void pack(const ct_space *space, ct_rows rows, void *packed) {
    const ct_sparse *sparse = (const ct_sparse *)space;
    sparse->kernels->pack(&sparse->rows, rows, packed);
}

/* Adds the offset columns to each pair's sum. The sum is the norms minus twice the overlap, so half
 * of each term is subtracted from the overlap. A term that overflows leaves NaN, which sends the
 * pair to direct differences. */
CT_INLINE void add_offset_columns(ct_sparse_metric metric, const ct_sparse *x, ptrdiff_t row,
                                  const ct_sparse *y, ct_rows others, double *restrict overlaps) {
    for (ptrdiff_t c = 0; c < x->offset.count; c++) {
        double value = x->offset.values[c * x->space.n + row];
        const double *column = y->offset.values + c * y->space.n;
        for (ptrdiff_t j = 0; j < others.count; j++) {
            double half = term(metric, value, column[ct_row(others, j)]) / 2;
            overlaps[j] -= half < 0x1p900 ? half : NAN;
        }
    }
}

static ct_csr whole_rows(const ct_sparse *sparse) {
    ct_csr rows = sparse->rows.csr;
    rows.values = sparse->offset.count ? sparse->offset.all_values : rows.values;
    return rows;
}

static void row_distances(const ct_sparse *x, ptrdiff_t row, const ct_panel *panel, double *out) {
    const ct_sparse *y = (const ct_sparse *)panel->space;
    ct_sparse_metric metric = x->rows.metric;
    ct_rows others = panel->rows;
    bool all_direct = metric == CT_SPARSE_CHEBYSHEV || x->offset.count != y->offset.count;
    if (!all_direct) {
        memset(out, 0, (size_t)others.count * sizeof(double));
        ptrdiff_t n_indexed = x->kernels->add_overlaps(&x->rows, row, panel->packed, out);
        for (ptrdiff_t j = n_indexed; j < others.count; j++)
            out[j] = merged_overlap(
                metric, start_merge(&x->rows.csr, row, &y->rows.csr, ct_row(others, j)));
        if (metric == CT_SPARSE_MANHATTAN)
            add_offset_columns(CT_SPARSE_MANHATTAN, x, row, y, others, out);
        else
            add_offset_columns(CT_SPARSE_SQEUCLIDEAN, x, row, y, others, out);
        if (!x->kernels->finish(&x->rows, row, panel->packed, out))
            return;
    }
    ct_csr mine = whole_rows(x), theirs = whole_rows(y);
    for (ptrdiff_t j = 0; j < others.count; j++)
        if (all_direct || out[j] < 0) {
            row_merge pair = start_merge(&mine, row, &theirs, ct_row(others, j));
            out[j] = ct_rounded(&x->space, direct_distance(metric, pair));
        }
}

static void squares_to_cosine(bool is_zero, const ct_panel *panel, double *out) {
    const ct_sparse *y = (const ct_sparse *)panel->space;
    for (ptrdiff_t j = 0; j < panel->rows.count; j++)
        out[j] = is_zero != y->is_zero[ct_row(panel->rows, j)] ? 1 : ct_lesser(out[j] / 2, 2);
}

static void distances(const ct_space *space, ct_rows rows, const ct_panel *panel, double *out,
                      ptrdiff_t stride) {
    const ct_sparse *x = (const ct_sparse *)space;
    for (ptrdiff_t i = 0; i < rows.count; i++) {
        row_distances(x, ct_row(rows, i), panel, out + i * stride);
        if (x->is_zero)
            squares_to_cosine(x->is_zero[ct_row(rows, i)], panel, out + i * stride);
    }
}

static const ct_space_methods methods = {panel_bytes, pack, distances};

typedef struct {
    const ct_csr *rows;
    ct_sparse_metric metric;
    const ct_scan_kernels *scans;
    void *out;
    uint8_t *is_zero;
} row_scan;

static void scan_rows(ct_pool *pool, ct_task task, row_scan *scan) {
    const ct_csr *rows = scan->rows;
    ct_parallel(pool, ct_ceil_div(rows->n, TASK_ROWS), 16.0 * (double)rows->starts[rows->n], task,
                scan);
}

static void norms_task(void *context, ptrdiff_t task, int worker) {
    const row_scan *scan = context;
    const ct_csr *rows = scan->rows;
    for (ptrdiff_t i = task * TASK_ROWS; i < ct_min(rows->n, (task + 1) * TASK_ROWS); i++) {
        double norm = 0;
        for (ptrdiff_t p = rows->starts[i]; p < rows->starts[i + 1]; p++)
            norm += term(scan->metric, ct_csr_value(rows, p), 0);
        ((double *)scan->out)[i] = scan->metric == CT_SPARSE_COSINE ? norm > 0 : norm;
    }
}

void ct_sparse_init(ct_pool *pool, ct_sparse *sparse, ct_csr rows, ct_sparse_metric metric,
                    double *norms) {
    scan_rows(pool, norms_task, &(row_scan){.rows = &rows, .metric = metric, .out = norms});
    ptrdiff_t longest = 0;
    for (ptrdiff_t i = 0; i < rows.n; i++)
        longest = ct_max(longest, ct_csr_length(&rows, i));
    double mean = (double)rows.starts[rows.n] / (double)ct_max(rows.n, 1);
    *sparse = (ct_sparse){
        .space = {.methods = &methods,
                  .n = rows.n,
                  .type = rows.type,
                  .pair_work = 32 + mean * (metric == CT_SPARSE_CHEBYSHEV ? 32 : 1),
                  .obeys_triangle = metric != CT_SPARSE_SQEUCLIDEAN && metric != CT_SPARSE_COSINE,
                  .prefers_long_panels = metric != CT_SPARSE_CHEBYSHEV},
        .rows = {rows, metric, norms, longest},
        .kernels = CT_KERNELS(ct_inverted, pool->isa, rows.type),
    };
}

static void unit_rows_task(void *context, ptrdiff_t task, int worker) {
    const row_scan *scan = context;
    const ct_csr *rows = scan->rows;
    for (ptrdiff_t i = task * TASK_ROWS; i < ct_min(rows->n, (task + 1) * TASK_ROWS); i++) {
        ptrdiff_t start = rows->starts[i] * ct_type_size(rows->type);
        scan->is_zero[i] =
            !scan->scans->unit_row((const char *)rows->values + start, ct_csr_length(rows, i),
                                   false, (char *)scan->out + start);
    }
}

void ct_sparse_unit_rows(ct_pool *pool, const ct_csr *rows, void *out, uint8_t *is_zero) {
    const ct_scan_kernels *scans = CT_KERNELS(ct_scans, pool->isa, rows->type);
    scan_rows(pool, unit_rows_task,
              &(row_scan){.rows = rows, .scans = scans, .out = out, .is_zero = is_zero});
}
