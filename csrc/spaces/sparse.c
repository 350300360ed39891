#include "spaces/sparse.h"

#include <math.h>
#include <string.h>

#include "base/arith.h"
#include "kernels/scan.h"

enum { POLL_ROWS = 256 };

/* What a column adds to a pair's sum. */
CT_INLINE double term(ct_sparse_metric metric, double x, double y) {
    if (metric == CT_SPARSE_MANHATTAN || metric == CT_SPARSE_CHEBYSHEV)
        return fabs(x - y);
    return metric == CT_SPARSE_HAMMING ? x != y : (x - y) * (x - y);
}

/* Half of term(x, 0) + term(0, y) - term(x, y). It is 0 if either value is. */
CT_INLINE double overlap(ct_sparse_metric metric, double x, double y) {
    if (metric == CT_SPARSE_MANHATTAN)
        return ct_greater(ct_lesser(x, y), 0) - ct_lesser(ct_greater(x, y), 0);
    if (metric == CT_SPARSE_HAMMING)
        return y == 0 ? 0 : x == y ? 1 : 0.5;
    return x * y;
}

typedef struct {
    const ct_csr *x, *y;
    ptrdiff_t p, p_end, q, q_end;
} merge;

static merge start_merge(const ct_csr *x, ptrdiff_t i, const ct_csr *y, ptrdiff_t j) {
    return (merge){x, y, x->starts[i], x->starts[i + 1], y->starts[j], y->starts[j + 1]};
}

/* The two values of the next column that either row has. */
CT_INLINE bool next_column(merge *m, double *x, double *y) {
    ptrdiff_t in_x = m->p < m->p_end ? m->x->columns[m->p] : PTRDIFF_MAX;
    ptrdiff_t in_y = m->q < m->q_end ? m->y->columns[m->q] : PTRDIFF_MAX;
    if (in_x == PTRDIFF_MAX && in_y == PTRDIFF_MAX)
        return false;
    *x = in_x <= in_y ? ct_csr_value(m->x, m->p++) : 0;
    *y = in_y <= in_x ? ct_csr_value(m->y, m->q++) : 0;
    return true;
}

static double largest_difference(merge m) {
    double largest = 0;
    for (double x, y; next_column(&m, &x, &y);)
        largest = ct_greater(largest, fabs(x - y));
    return largest;
}

CT_INLINE double direct_sum(ct_sparse_metric metric, merge m, double factor) {
    double sum = 0;
    for (double x, y; next_column(&m, &x, &y);)
        sum += term(metric, (x - y) * factor, 0);
    return sum;
}

static inline bool squares_are_safe(double sum) { return sum > 0x1p-900 && sum < 0x1p900; }

static double direct_distance(ct_sparse_metric metric, merge m) {
    if (metric == CT_SPARSE_CHEBYSHEV)
        return largest_difference(m);
    double sum = direct_sum(metric, m, 1);
    if (metric != CT_SPARSE_EUCLIDEAN)
        return metric == CT_SPARSE_COSINE ? sum / 2 : sum;
    if (squares_are_safe(sum))
        return sqrt(sum);
    double factor = sum > 1 ? 0x1p-600 : 0x1p600;
    return sqrt(direct_sum(metric, m, factor)) / factor;
}

static double merged_overlap(ct_sparse_metric metric, merge m) {
    double sum = 0;
    for (double x, y; next_column(&m, &x, &y);)
        sum += x == 0 ? 0 : overlap(metric, x, y);
    return sum;
}

/* A panel is an inverted index: a hash table from each column to the rows that have it. */
typedef struct {
    ptrdiff_t column, start, length; /* length 0: vacant */
} slot;

typedef struct {
    ptrdiff_t row;
    double value;
} posting;

typedef struct {
    ptrdiff_t n_indexed; /* the first rows, as many as there is room for; the others are merged */
    ptrdiff_t n_slots;
    slot slots[]; /* then the postings */
} inverted;

/* A column that this share of the rows have is stored in full, and takes vector arithmetic. */
enum { FULL_SHARE = 6 };

static inline bool is_full(const inverted *index, const slot *column) {
    return column->length * FULL_SHARE >= index->n_indexed;
}

static ptrdiff_t most_entries(const ct_sparse *sparse, ptrdiff_t count) {
    const ct_csr *rows = &sparse->rows;
    ptrdiff_t mean = rows->starts[rows->n] / ct_max(rows->n, 1) + 1;
    return ct_min(ct_min(count * sparse->longest, 2 * (count * mean + sparse->longest)), 1 << 30);
}

static ptrdiff_t slots_for(const ct_sparse *sparse, ptrdiff_t entries) {
    return 2 * ct_min(entries, sparse->rows.d) + 1;
}

static ptrdiff_t panel_bytes(const ct_space *space, ptrdiff_t count) {
    const ct_sparse *sparse = (const ct_sparse *)space;
    ptrdiff_t entries = most_entries(sparse, count);
    return (ptrdiff_t)(sizeof(inverted) + (size_t)slots_for(sparse, entries) * sizeof(slot) +
                       (size_t)entries * FULL_SHARE * sizeof(double));
}

/* The place of the column's slot, or of the vacant one that it would take. */
static inline ptrdiff_t find(const inverted *index, ptrdiff_t column) {
    uint64_t hash = ((uint64_t)column * 0x9e3779b97f4a7c15u) >> 32;
    ptrdiff_t at = (ptrdiff_t)((hash * (uint64_t)index->n_slots) >> 32);
    while (index->slots[at].length && index->slots[at].column != column)
        at = at + 1 < index->n_slots ? at + 1 : 0;
    return at;
}

static inline void *stored(const inverted *index, ptrdiff_t start) {
    return (char *)(index->slots + index->n_slots) + start;
}

static void pack(const ct_space *space, ct_rows rows, void *packed) {
    const ct_sparse *sparse = (const ct_sparse *)space;
    const ct_csr *csr = &sparse->rows;
    inverted *index = packed;
    ptrdiff_t n = 0, entries = 0, room = most_entries(sparse, rows.count);
    while (n < rows.count && entries + ct_csr_length(csr, ct_row(rows, n)) <= room)
        entries += ct_csr_length(csr, ct_row(rows, n++));
    index->n_indexed = n;
    index->n_slots = slots_for(sparse, entries);
    memset(index->slots, 0, (size_t)index->n_slots * sizeof(slot));

    for (ptrdiff_t j = 0; j < n; j++)
        for (ptrdiff_t row = ct_row(rows, j), p = csr->starts[row]; p < csr->starts[row + 1]; p++) {
            slot *column = &index->slots[find(index, csr->columns[p])];
            column->column = csr->columns[p];
            column->length++;
        }

    /* A list of postings is filled from its end, which leaves `start` at its start. */
    ptrdiff_t used = 0;
    for (slot *column = index->slots; column < index->slots + index->n_slots; column++)
        if (column->length && is_full(index, column)) {
            column->start = used;
            memset(stored(index, used), 0, (size_t)n * sizeof(double));
            used += n * (ptrdiff_t)sizeof(double);
        } else {
            column->start = used += column->length * (ptrdiff_t)sizeof(posting);
        }

    for (ptrdiff_t j = 0; j < n; j++)
        for (ptrdiff_t row = ct_row(rows, j), p = csr->starts[row]; p < csr->starts[row + 1]; p++) {
            slot *column = &index->slots[find(index, csr->columns[p])];
            if (is_full(index, column)) {
                ((double *)stored(index, column->start))[j] = ct_csr_value(csr, p);
            } else {
                column->start -= (ptrdiff_t)sizeof(posting);
                *(posting *)stored(index, column->start) = (posting){j, ct_csr_value(csr, p)};
            }
        }
}

CT_INLINE void add_overlaps(ct_sparse_metric metric, const ct_csr *x, ptrdiff_t row,
                            const inverted *index, double *restrict sums) {
    for (ptrdiff_t p = x->starts[row]; p < x->starts[row + 1]; p++) {
        const slot *column = &index->slots[find(index, x->columns[p])];
        double value = ct_csr_value(x, p);
        if (is_full(index, column)) {
            const double *values = stored(index, column->start);
            for (ptrdiff_t j = 0; j < index->n_indexed; j++)
                sums[j] += overlap(metric, value, values[j]);
        } else {
            const posting *postings = stored(index, column->start);
            for (ptrdiff_t e = 0; e < column->length; e++)
                sums[postings[e].row] += overlap(metric, value, postings[e].value);
        }
    }
}

/* From the sum of two rows' sizes and their overlap. Negative if it takes direct differences. */
CT_INLINE double quick_distance(ct_sparse_metric metric, double sizes, double shared, ptrdiff_t d) {
    double sum = sizes - 2 * shared;
    switch (metric) {
    case CT_SPARSE_CHEBYSHEV:
        return -1;
    case CT_SPARSE_HAMMING:
        return sum / (double)d;
    case CT_SPARSE_JACCARD:
        return sum / ct_greater(sizes - shared, 1);
    case CT_SPARSE_COSINE: /* a zero row's size is 0, and any other's 1 */
        return sizes == 0 ? 0 : shared > 15.0 / 16 ? -1 : ct_lesser(1 - shared, 2);
    default:
        if (!squares_are_safe(sizes) || 16 * sum < sizes)
            return -1;
        return metric == CT_SPARSE_EUCLIDEAN ? sqrt(sum) : sum;
    }
}

CT_INLINE void row_distances(ct_sparse_metric metric, const ct_sparse *x, ptrdiff_t row,
                             const ct_panel *panel, double *out) {
    const ct_sparse *y = (const ct_sparse *)panel->space;
    const inverted *index = panel->packed;
    ct_rows others = panel->rows;
    memset(out, 0, (size_t)others.count * sizeof(double));
    if (metric != CT_SPARSE_CHEBYSHEV) {
        add_overlaps(metric, &x->rows, row, index, out);
        for (ptrdiff_t j = index->n_indexed; j < others.count; j++)
            out[j] =
                merged_overlap(metric, start_merge(&x->rows, row, &y->rows, ct_row(others, j)));
    }
    for (ptrdiff_t j = 0; j < others.count; j++) {
        ptrdiff_t other = ct_row(others, j);
        double found = quick_distance(metric, x->sizes[row] + y->sizes[other], out[j], x->rows.d);
        if (found < 0)
            found = direct_distance(metric, start_merge(&x->rows, row, &y->rows, other));
        out[j] = ct_rounded(&x->space, found);
    }
}

static void distances(const ct_space *space, ct_rows rows, const ct_panel *panel, double *out,
                      ptrdiff_t stride) {
    const ct_sparse *x = (const ct_sparse *)space;
    /* Unrolled, so that each metric gets loops of its own. */
    _Pragma("GCC unroll 8") for (int known = 0; known <= CT_SPARSE_JACCARD; known++) {
        for (ptrdiff_t i = 0; (ct_sparse_metric)known == x->metric && i < rows.count; i++)
            row_distances((ct_sparse_metric)known, x, ct_row(rows, i), panel, out + i * stride);
    }
}

static const ct_space_methods methods = {panel_bytes, pack, distances};

void ct_sparse_init(ct_team *team, ct_sparse *sparse, ct_csr rows, ct_sparse_metric metric,
                    double *sizes) {
    ptrdiff_t longest = 0;
    for (ptrdiff_t i = 0; i < rows.n && (i % POLL_ROWS || ct_poll(team, 0)); i++) {
        double size = 0;
        for (ptrdiff_t p = rows.starts[i]; p < rows.starts[i + 1]; p++)
            size += term(metric, ct_csr_value(&rows, p), 0);
        sizes[i] = metric == CT_SPARSE_COSINE ? size > 0 : size;
        longest = ct_max(longest, ct_csr_length(&rows, i));
    }
    double mean = (double)rows.starts[rows.n] / (double)ct_max(rows.n, 1);
    *sparse = (ct_sparse){
        .space = {.methods = &methods,
                  .n = rows.n,
                  .type = rows.type,
                  .pair_work = 32 + mean * (metric == CT_SPARSE_CHEBYSHEV ? 32 : 1),
                  .obeys_triangle = metric != CT_SPARSE_SQEUCLIDEAN && metric != CT_SPARSE_COSINE},
        .rows = rows,
        .metric = metric,
        .sizes = sizes,
        .longest = longest,
    };
}

void ct_sparse_unit_rows(ct_team *team, const ct_csr *rows, void *out, uint8_t *is_zero) {
    const ct_scan_kernels *scans = CT_KERNELS(ct_scans, team->isa, rows->type);
    for (ptrdiff_t i = 0; i < rows->n && (i % POLL_ROWS || ct_poll(team, 0)); i++) {
        ptrdiff_t offset = rows->starts[i] * ct_type_size(rows->type);
        is_zero[i] = !scans->unit_row((const char *)rows->values + offset, ct_csr_length(rows, i),
                                      false, (char *)out + offset);
    }
}
