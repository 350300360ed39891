/* A threshold tree for the input's blobs. The last column holds categories, and some are gaps. */
#include "algorithms/evaluation/splits.h"
#include "scenarios.h"

enum { K = N_BLOBS };

/* Splits the first `count` positions in two, and gives the size of the left side, or 0. */
static ptrdiff_t split_once(run *r, const ct_sorted_table *table, ptrdiff_t count) {
    double *weights = filled(K, 1), totals[K] = {0};
    for (ptrdiff_t i = 0; i < count; i++)
        totals[table->cells[i].label]++;
    ct_split split = ct_best_split(r->pool, table, 0, count, weights, totals);
    if (!finish(r) || split.gain == 0)
        return 0;
    ABSORB(r, &split.gain, 1);
    ABSORB(r, split.rows, split.n_rows);

    /* Any division must keep the columns in order, so this one need not be the best. */
    uint8_t *goes_left = ZEROS(uint8_t, table->n);
    for (ptrdiff_t i = 0; i < count / 2; i++)
        goes_left[table->cells[split.column * table->n + i].row] = 1;
    ct_split_node(r->pool, table, 0, count, goes_left);
    if (!finish(r))
        return 0;
    for (ptrdiff_t c = 0; c < table->d; c++)
        for (ptrdiff_t i = 0; i < count; i++)
            CHECK(goes_left[table->cells[c * table->n + i].row] == (i < count / 2));
    return count / 2;
}

static void check_order(const ct_cell *cells, const double *values, ptrdiff_t count) {
    for (ptrdiff_t i = 1; i < count; i++) {
        double before = values[cells[i - 1].row], value = values[cells[i].row];
        CHECK(cells[i].is_gap == (bool)isnan(value) && (cells[i].is_gap || before <= value));
        CHECK(cells[i].is_new == !is_near(value, before, 0));
    }
}

void drive_splits(run *r) {
    const input *in = r->input;
    ptrdiff_t n = in->points.n, d = in->points.d;
    uint8_t *is_categorical = ZEROS(uint8_t, d);
    is_categorical[d - 1] = 1;
    ct_sorted_table table = {NEW(ct_cell, (d * n)), n, d, is_categorical, K};
    double *values = NEW(double, (d * n)), *separations = NEW(double, (d * K)), sizes[K] = {0};
    for (ptrdiff_t c = 0; c < d; c++) {
        for (ptrdiff_t i = 0; i < n; i++) {
            double value = ct_read(in->points.values, in->points.type, i * d + c);
            values[c * n + i] = (i + c) % 17 == 0 ? NAN : c < d - 1 ? value : round(value);
        }
        ct_sort_column(r->pool, values + c * n, in->blobs, n, table.cells + c * n);
        if (!finish(r))
            return;
    }
    for (ptrdiff_t i = 0; i < n; i++)
        sizes[in->blobs[i]]++;
    ct_separations(r->pool, &table, sizes, separations);
    if (!finish(r))
        return;
    for (ptrdiff_t at = 0; at < d * K; at++)
        CHECK(separations[at] >= 0 && separations[at] <= 1 + 1e-12);
    ABSORB(r, separations, d * K);

    for (ptrdiff_t count = n, depth = 0; depth < 2 && count; depth++) {
        count = split_once(r, &table, count);
        for (ptrdiff_t c = 0; c < d; c++)
            check_order(table.cells + c * n, values + c * n, count);
    }
}
