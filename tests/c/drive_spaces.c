#include "algorithms/pairwise.h"
#include "algorithms/tables/layout.h"
#include "algorithms/tables/rescale.h"
#include "algorithms/tables/row_hashes.h"
#include "algorithms/tables/summary.h"
#include "base/rows.h"
#include "scenarios.h"
#include "spaces/bits.h"
#include "spaces/directions.h"
#include "spaces/kd_tree.h"
#include "spaces/whitening.h"

void drive_sort(run *r) {
    const double *values = r->input->points.values;
    ptrdiff_t n = r->input->points.n, *order = NEW(ptrdiff_t, n);
    ct_argsort(r->pool, values, n, order);
    if (!finish(r))
        return;
    ABSORB(r, order, n);
    ct_keyed *items = NEW(ct_keyed, n);
    for (ptrdiff_t i = 0; i < n; i++) {
        items[i] = (ct_keyed){ct_key_of(values[i]), i};
        CHECK(i == 0 || values[order[i - 1]] < values[order[i]] ||
              (values[order[i - 1]] == values[order[i]] && order[i - 1] < order[i]));
    }
    ct_select(r->pool, 0, items, n, n / 3);
    if (!finish(r))
        return;
    CHECK(ct_value_of(items[n / 3].key) == values[order[n / 3]]);
    int64_t *integers = NEW(int64_t, n);
    for (ptrdiff_t i = 0; i < n; i++)
        integers[i] = n / 2 - i;
    ct_argsort_integers(r->pool, integers, n, order);
    if (finish(r))
        CHECK(order[0] == n - 1 && order[n - 1] == 0);
}

void drive_kd_tree(run *r) {
    const ct_points *points = &r->input->points;
    ct_arena arena = {0};
    ct_kd_tree tree;
    ct_kd_build(r->pool, &arena, points, ct_range(0, points->n), CT_PANEL_STRIP, &tree);
    if (finish(r)) {
        ABSORB(r, tree.order, tree.n);
        ABSORB(r, tree.boxes, 2 * points->d * tree.n_nodes);
    }
    ct_arena_free(&arena);
}

static void scan_sparse_rows(run *r, const ct_csr *csr) {
    ptrdiff_t bytes = csr->starts[csr->n] * ct_type_size(csr->type);
    char *units = NEW(char, bytes);
    uint8_t *is_zero = NEW(uint8_t, csr->n);
    double *norms = NEW(double, csr->n);
    ct_sparse_unit_rows(r->pool, csr, units, is_zero);
    ct_sparse_init(r->pool, NEW(ct_sparse, 1), *csr, CT_SPARSE_MANHATTAN, norms);
    bool are_sorted = ct_columns_are_sorted(r->pool, csr->columns, csr->starts, csr->n, csr->d);
    if (!finish(r))
        return;
    CHECK(are_sorted);
    ABSORB(r, units, bytes);
    ABSORB(r, is_zero, csr->n);
    ABSORB(r, norms, csr->n);
}

static void scan_dense_rows(run *r, const ct_points *points) {
    enum { BLOCKS = 5 };
    ptrdiff_t bytes = points->n * points->d * ct_type_size(points->type);
    char *units = NEW(char, bytes);
    uint8_t *is_zero = NEW(uint8_t, points->n);
    double *summary = NEW(double, (BLOCKS * CT_STATISTICS * points->d));
    ct_magnitudes found = ct_scan_magnitudes(r->pool, points);
    ct_unit_rows(r->pool, points, true, units, is_zero);
    ct_summarize(r->pool, points, r->input->weights, BLOCKS, summary);
    double *steps = NEW(double, 3 * points->d);
    for (ptrdiff_t c = 0; c < 3 * points->d; c++)
        steps[c] = (double)c + 1;
    double *quartiles = NEW(double, 6 * points->d);
    ct_order_statistics(r->pool, points, NULL, summary, r->input->weights, steps, steps, quartiles);
    char *scaled = NEW(char, bytes);
    ct_transpose_points(r->pool, points, scaled);
    ct_rescale(r->pool, points, NULL, steps, scaled);
    char *whitened = NEW(char, bytes);
    ct_whiten(r->pool, points,
              random_values(&(ct_random){1}, CT_FLOAT64, points->d * points->d, -1, 1), whitened);
    double *totals = NEW(double, points->n);
    ct_termwise_init(r->pool, NEW(ct_termwise, 1),
                     (ct_termwise_rows){CT_CANBERRA, 1, *points, totals}, points->type);
    ct_pack_flags(r->pool, points->values, points->n, points->d,
                  NEW(uint64_t, points->n *ct_ceil_div(points->d, 64)));
    if (!finish(r))
        return;
    ABSORB(r, scaled, bytes);
    ABSORB(r, whitened, bytes);
    ABSORB(r, totals, points->n);
    ABSORB(r, ((double[]){found.finite, found.largest, found.smallest}), 3);
    ABSORB(r, units, bytes);
    ABSORB(r, is_zero, points->n);
    ABSORB(r, summary, BLOCKS * CT_STATISTICS * points->d);
    ABSORB(r, quartiles, 6 * points->d);
}

/* The same values in float64 must have the same hashes, and only equal rows an equal one. */
static void hash_rows(run *r, const ct_points *points) {
    ptrdiff_t n = points->n, d = points->d;
    double *doubles = NEW(double, (n * d));
    for (ptrdiff_t at = 0; at < n * d; at++)
        doubles[at] = ct_read(points->values, points->type, at);
    uint64_t *hashes = NEW(uint64_t, n), *of_doubles = NEW(uint64_t, n);
    ct_hash_rows(r->pool, points, hashes);
    ct_hash_rows(r->pool, &(ct_points){doubles, n, d, CT_FLOAT64}, of_doubles);
    if (!finish(r))
        return;
    for (ptrdiff_t i = 0; i < n; i++)
        CHECK(hashes[i] == of_doubles[i] &&
              (hashes[i] == hashes[i / 2]) == ct_points_equal(points, i, points, i / 2));
    ABSORB(r, hashes, n);
}

/* The passes that prepare an input. */
void drive_scans(run *r) {
    const input *in = r->input;
    if (in->recipe.form == SPARSE) {
        scan_sparse_rows(r, &in->csr);
    } else if (in->recipe.form == DENSE) {
        scan_dense_rows(r, &in->points);
        if (r->status == CT_OK)
            hash_rows(r, &in->points);
    } else {
        ptrdiff_t fault = ct_matrix_fault(r->pool, &in->matrix);
        if (finish(r))
            CHECK(fault == -1);
    }
}

/* The first few rows against all, from either side. */
void drive_directions(run *r) {
    enum { FEW = 5 };
    ct_points all = r->input->points, few = all;
    few.n = FEW;
    char *units = NEW(char, (FEW * all.d * ct_type_size(all.type)));
    ct_unit_rows(r->pool, &few, false, units, NEW(uint8_t, FEW));
    few.values = units;
    ct_dense dense;
    ct_directions directions;
    ct_dense_init(&dense, r->pool->isa, few, CT_COSINE, NULL, false);
    ct_directions_init(&directions, r->pool->isa, all, false, NEW(uint8_t, all.n));
    ptrdiff_t bytes = FEW * all.n * ct_type_size(all.type);
    char *wide = NEW(char, bytes), *tall = NEW(char, bytes);
    ct_cdist(r->pool, &dense.space, &directions.dense.space, wide);
    ct_cdist(r->pool, &directions.dense.space, &dense.space, tall);
    if (!finish(r))
        return;
    for (ptrdiff_t at = 0; at < FEW * all.n; at++)
        CHECK(ct_read(wide, all.type, at) ==
              ct_read(tall, all.type, at % all.n * FEW + at / all.n));
    ABSORB(r, wide, bytes);
}

void drive_distances(run *r) {
    const ct_space *space = &r->input->space;
    ptrdiff_t n = space->n, size = ct_type_size(space->type);
    char *condensed = NEW(char, (n * (n - 1) / 2 * size)), *square = NEW(char, (n * n * size));
    ct_pdist(r->pool, space, condensed);
    if (!finish(r))
        return;
    ct_cdist(r->pool, space, space, square);
    if (!finish(r))
        return;
    ABSORB(r, condensed, n * (n - 1) / 2 * size);
    ABSORB(r, square, n * n * size);
}
