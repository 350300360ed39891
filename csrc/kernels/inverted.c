#include "kernels/inverted.h"

#include "kernels/simd.h"

typedef struct {
    ptrdiff_t column, start, length; /* length 0: vacant */
} slot;

typedef struct {
    ptrdiff_t row;
    double value;
} posting;

/* A table from each column to the rows that have it: hashed, unless every column has a slot. */
typedef struct {
    ptrdiff_t count, n_indexed, n_slots, n_words;
    bool hashed;
    ptrdiff_t table_columns; /* above 0 if a table takes the place of the slots: see pack_table */
    double norms[];          /* then the filter, the slots, then what they point to */
} inverted_index;

/* A column that at least one row in DENSE_SHARE has is stored densely, for vector arithmetic. */
enum { DENSE_SHARE = 6, MAX_VECTORS = 4 };

static inline bool is_dense(const inverted_index *index, const slot *column) {
    return column->length * DENSE_SHARE >= index->n_indexed;
}

/* A Bloom filter with one hash: it rejects most absent columns without a branch. */
static inline uint64_t *filter(const inverted_index *index) {
    return (uint64_t *)(index->norms + index->count);
}

static inline uint64_t *filter_word(const inverted_index *index, ptrdiff_t column) {
    return filter(index) + (column >> 6 & (index->n_words - 1));
}

static inline slot *slots(const inverted_index *index) {
    return (slot *)(filter(index) + index->n_words);
}

static inline void *stored(const inverted_index *index, ptrdiff_t start) {
    return (char *)(slots(index) + index->n_slots) + start;
}

static inline ptrdiff_t home_slot(const inverted_index *index, ptrdiff_t column) {
    if (!index->hashed)
        return ct_min(column, index->n_slots - 1);
    uint64_t hash = ((uint64_t)column * 0x9e3779b97f4a7c15u) >> 32;
    return (ptrdiff_t)((hash * (uint64_t)index->n_slots) >> 32);
}

/* The column's slot, or the vacant one that it would take. */
static inline slot *find(const inverted_index *index, ptrdiff_t column) {
    slot *table = slots(index);
    ptrdiff_t at = home_slot(index, column);
    while (index->hashed && table[at].length && table[at].column != column)
        at = at + 1 < index->n_slots ? at + 1 : 0;
    return &table[at];
}

/* The slot of entry p. That of a later entry, before `end`, is prefetched. */
CT_INLINE slot *find_and_prefetch(const inverted_index *index, const ct_csr *y, ptrdiff_t p,
                                  ptrdiff_t end) {
    __builtin_prefetch(slots(index) + home_slot(index, y->columns[ct_min(p + 12, end - 1)]));
    return find(index, y->columns[p]);
}

static ptrdiff_t max_entries(const ct_normed_rows *y, ptrdiff_t count) {
    ptrdiff_t mean = y->csr.starts[y->csr.n] / ct_max(y->csr.n, 1) + 1;
    return ct_min(ct_min(count * y->longest, 2 * (count * mean + y->longest)), 1 << 30);
}

/* One slot is always vacant, to end a probe. A small table gets a lower load factor. */
static ptrdiff_t slots_for(const ct_normed_rows *y, ptrdiff_t entries) {
    return ct_min(ct_min(12 * entries, 2 * entries + 8192), y->csr.d) + 1;
}

static ptrdiff_t words_for(const ct_normed_rows *y, ptrdiff_t entries) {
    ptrdiff_t n_words = 1;
    while (n_words < entries && 64 * n_words < y->csr.d)
        n_words *= 2;
    return n_words;
}

static ptrdiff_t panel_bytes(const ct_normed_rows *y, ptrdiff_t count) {
    ptrdiff_t entries = max_entries(y, count);
    return (ptrdiff_t)(sizeof(inverted_index) + (size_t)slots_for(y, entries) * sizeof(slot) +
                       (size_t)(count + words_for(y, entries) + entries * DENSE_SHARE) *
                           sizeof(double));
}

/* Counts each column's rows and reserves room for them. Postings are filled in from the end. */
static void reserve_postings(const ct_csr *y, ct_rows rows, inverted_index *index) {
    memset(filter(index), 0, (size_t)index->n_words * sizeof(uint64_t));
    memset(slots(index), 0, (size_t)index->n_slots * sizeof(slot));
    for (ptrdiff_t j = 0; j < index->n_indexed; j++)
        for (ptrdiff_t row = ct_row(rows, j), p = y->starts[row]; p < y->starts[row + 1]; p++) {
            slot *column = find_and_prefetch(index, y, p, y->starts[row + 1]);
            column->column = y->columns[p];
            column->length++;
            *filter_word(index, y->columns[p]) |= (uint64_t)1 << (y->columns[p] & 63);
        }
    ptrdiff_t used = 0, dense_bytes = index->n_indexed * (ptrdiff_t)sizeof(double);
    for (slot *column = slots(index); column < slots(index) + index->n_slots; column++)
        if (is_dense(index, column)) {
            memset(stored(index, column->start = used), 0, (size_t)dense_bytes);
            used += dense_bytes;
        } else {
            column->start = used += column->length * (ptrdiff_t)sizeof(posting);
        }
}

/* Rows that have most columns, such as centres, are better kept whole, column by column. A last
 * column of zeros stands for any that lie beyond. Vectors may read past the end of a column. */
static ptrdiff_t table_bytes(const ct_csr *y, ptrdiff_t count) {
    return ((y->d + 1) * count + DOUBLES) * (ptrdiff_t)sizeof(double);
}

static void pack_table(const ct_csr *y, ct_rows rows, inverted_index *index) {
    double *table = memset(index->norms + rows.count, 0, (size_t)table_bytes(y, rows.count));
    for (ptrdiff_t j = 0; j < rows.count; j++)
        for (ptrdiff_t row = ct_row(rows, j), p = y->starts[row]; p < y->starts[row + 1]; p++)
            table[y->columns[p] * rows.count + j] = ((const real *)y->values)[p];
    index->table_columns = y->d + 1;
}

CT_INLINE void add_table_products(int n_vectors, const ct_csr *x, ptrdiff_t row,
                                  const inverted_index *index, ptrdiff_t first, double *sums) {
    const double *table = index->norms + index->count + first;
    dvec products[MAX_VECTORS] = {0};
    for (ptrdiff_t p = x->starts[row]; p < x->starts[row + 1]; p++) {
        const double *column =
            table + ct_min(x->columns[p], index->table_columns - 1) * index->count;
        UNROLL for (int v = 0; v < n_vectors; v++)
            products[v] += (double)((const real *)x->values)[p] * dload(column + v * DOUBLES);
    }
    double found[MAX_VECTORS * DOUBLES];
    UNROLL for (int v = 0; v < n_vectors; v++)
        memcpy(found + v * DOUBLES, &products[v], sizeof(dvec));
    for (ptrdiff_t j = 0; j < ct_min(n_vectors * DOUBLES, index->count - first); j++)
        sums[first + j] += found[j];
}

static void add_table(const ct_csr *x, ptrdiff_t row, const inverted_index *index, double *sums) {
    for (ptrdiff_t first = 0; first < index->count; first += MAX_VECTORS * DOUBLES) UNROLL
        for (int known = 1; known <= MAX_VECTORS; known++) {
            if (known == ct_min(MAX_VECTORS, ct_ceil_div(index->count - first, DOUBLES)))
                add_table_products(known, x, row, index, first, sums);
        }
}

static bool suits_table(const ct_normed_rows *y, const inverted_index *index, ptrdiff_t entries) {
    double capacity =
        (double)entries * DENSE_SHARE + (double)index->n_slots * sizeof(slot) / sizeof(double);
    return y->metric != CT_SPARSE_MANHATTAN && y->metric != CT_SPARSE_HAMMING &&
           index->n_indexed == index->count &&
           ((double)y->csr.d + 1) * index->count + DOUBLES <= capacity;
}

static void pack(const ct_normed_rows *normed, ct_rows rows, void *panel) {
    const ct_csr *y = &normed->csr;
    ptrdiff_t n = 0, entries = 0, capacity = max_entries(normed, rows.count);
    while (n < rows.count && entries + ct_csr_length(y, ct_row(rows, n)) <= capacity)
        entries += ct_csr_length(y, ct_row(rows, n++));
    inverted_index *index = panel;
    ptrdiff_t n_slots = slots_for(normed, entries);
    *index =
        (inverted_index){rows.count, n, n_slots, words_for(normed, entries), n_slots <= y->d, 0};
    for (ptrdiff_t j = 0; j < rows.count; j++)
        index->norms[j] = normed->norms[ct_row(rows, j)];
    if (suits_table(normed, index, entries))
        return pack_table(y, rows, index);

    reserve_postings(y, rows, index);
    for (ptrdiff_t j = 0; j < n; j++)
        for (ptrdiff_t row = ct_row(rows, j), p = y->starts[row]; p < y->starts[row + 1]; p++) {
            slot *column = find_and_prefetch(index, y, p, y->starts[row + 1]);
            double value = ((const real *)y->values)[p];
            if (is_dense(index, column))
                ((double *)stored(index, column->start))[j] = value;
            else
                *(posting *)stored(index, column->start -= sizeof(posting)) = (posting){j, value};
        }
}

CT_INLINE void add_overlaps_by(ct_sparse_metric metric, const ct_csr *x, ptrdiff_t row,
                               const inverted_index *index, double *restrict sums) {
    enum { AHEAD = 32 }; /* looked up together, so that their cache misses overlap */
    for (ptrdiff_t p = x->starts[row], end = x->starts[row + 1]; p < end;) {
        const slot *columns[AHEAD];
        ptrdiff_t entries[AHEAD];
        int found = 0;
        for (; p < end && found < AHEAD; p++) {
            entries[found] = p;
            found += *filter_word(index, x->columns[p]) >> (x->columns[p] & 63) & 1;
        }
        for (int f = 0; f < found; f++) {
            columns[f] = find(index, x->columns[entries[f]]);
            __builtin_prefetch(stored(index, columns[f]->start));
        }
        for (int f = 0; f < found; f++) {
            double value = ((const real *)x->values)[entries[f]];
            const double *dense = stored(index, columns[f]->start);
            const posting *postings = stored(index, columns[f]->start);
            if (is_dense(index, columns[f]))
                for (ptrdiff_t j = 0; j < index->n_indexed; j++)
                    sums[j] += ct_overlap(metric, value, dense[j]);
            else
                for (ptrdiff_t e = 0; e < columns[f]->length; e++)
                    sums[postings[e].row] += ct_overlap(metric, value, postings[e].value);
        }
    }
}

static ptrdiff_t add_overlaps(const ct_normed_rows *x, ptrdiff_t row, const void *panel,
                              double *sums) {
    if (((const inverted_index *)panel)->table_columns)
        add_table(&x->csr, row, panel, sums);
    else if (x->metric == CT_SPARSE_MANHATTAN)
        add_overlaps_by(CT_SPARSE_MANHATTAN, &x->csr, row, panel, sums);
    else if (x->metric == CT_SPARSE_HAMMING)
        add_overlaps_by(CT_SPARSE_HAMMING, &x->csr, row, panel, sums);
    else
        add_overlaps_by(CT_SPARSE_SQEUCLIDEAN, &x->csr, row, panel, sums);
    return ((const inverted_index *)panel)->n_indexed;
}

/* From the sum of two rows' norms and their overlap. */
CT_INLINE double distance(ct_sparse_metric metric, double norms, double shared, double d) {
    double sum = norms - 2 * shared;
    switch (metric) {
    case CT_SPARSE_HAMMING:
        return sum / d;
    case CT_SPARSE_JACCARD:
        return sum / ct_greater(norms - shared, 1);
    case CT_SPARSE_COSINE:
        return ((norms == 0) | (shared > 15.0 / 16)) ? -1 : ct_lesser(1 - shared, 2);
    default: {
        double found = metric == CT_SPARSE_EUCLIDEAN ? sqrt(fabs(sum)) : sum;
        return (ct_squares_are_safe(norms) & (16 * sum >= norms)) ? found : -1;
    }
    }
}

CT_INLINE bool finish_by(ct_sparse_metric metric, double norm, double d,
                         const inverted_index *index, double *restrict sums) {
    int64_t signs = 0;
    for (ptrdiff_t j = 0; j < index->count; j++) {
        double found = (real)distance(metric, norm + index->norms[j], sums[j], d);
        int64_t bits;
        memcpy(&bits, &found, sizeof bits);
        signs |= bits;
        sums[j] = found;
    }
    return signs < 0;
}

static bool finish(const ct_normed_rows *x, ptrdiff_t row, const void *panel, double *sums) {
    /* Unrolled, so that each metric gets a loop of its own. */
    UNROLL for (int known = 0; known <= CT_SPARSE_JACCARD; known++) {
        if ((ct_sparse_metric)known == x->metric)
            return finish_by((ct_sparse_metric)known, x->norms[row], (double)x->csr.d, panel, sums);
    }
    return false;
}

const ct_inverted_kernels CT_VARIANT(ct_inverted) = {panel_bytes, pack, add_overlaps, finish};
