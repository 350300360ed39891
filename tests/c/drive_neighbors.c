/* Searches for near rows, each held against the distances by the definition. */
#include "neighbors/pairs_within.h"
#include "neighbors/spanning_tree.h"
#include "scenarios.h"
#include "spaces/compact.h"

enum { ROWS_BETWEEN_CHECKS = 61 };

bool build_index(run *r, ct_index *index) {
    ct_path path = r->scenario->path;
    ct_index_build(r->pool, &r->input->space, (ct_search_hint){.k = r->scenario->k, .path = path},
                   index);
    if (!finish(r))
        return false;
    CHECK(!path || index->plan.path == path);
    CHECK(!wants(r, GRID) || index->is_grid);
    return true;
}

static ct_neighbors new_lists(const run *r) {
    ptrdiff_t k = r->scenario->k, count = r->input->points.n * k;
    return (ct_neighbors){k, NEW(ptrdiff_t, count), NEW(double, count), .kth = NULL};
}

/* A query finds the row that it is a copy of, which a search among the index's own rows skips. */
static void examine(run *r, ct_neighbors lists, bool skips_itself) {
    const input *in = r->input;
    ptrdiff_t n = in->points.n, k = lists.k;
    double tolerance = tolerance_of(in->recipe.type);
    for (ptrdiff_t i = 0; i < n; i += ROWS_BETWEEN_CHECKS) {
        double last = lists.distances[(i + 1) * k - 1];
        ptrdiff_t n_nearer = 0;
        for (ptrdiff_t at = i * k; at < (i + 1) * k; at++)
            CHECK(is_near(lists.distances[at], plain_distance(in, i, lists.rows[at]), tolerance));
        for (ptrdiff_t j = 0; j < n; j++)
            n_nearer += !(skips_itself && j == i) && plain_distance(in, i, j) < last * (1 - 1e-4);
        CHECK(n_nearer < k);
    }
    ABSORB(r, lists.rows, n * k);
    ABSORB(r, lists.distances, n * k);
}

static void find_pairs(run *r, const ct_index *index, double radius) {
    ptrdiff_t count = ct_count_pairs_within(r->pool, index, NULL, radius, 1, PTRDIFF_MAX);
    if (!finish(r))
        return;
    ct_pairs pairs = {count, NEW(ptrdiff_t, count), NEW(ptrdiff_t, count), NEW(double, count)};
    ptrdiff_t written = ct_pairs_within(r->pool, index, NULL, radius, pairs);
    if (!finish(r))
        return;
    CHECK(written == count && count >= r->scenario->k);
    for (ptrdiff_t p = 0; p < count; p++)
        CHECK(pairs.rows[p] < pairs.columns[p] && pairs.distances[p] <= radius);
    ABSORB(r, pairs.columns, count);
}

static void search(run *r, const ct_index *index) {
    ct_neighbors own = new_lists(r), asked = new_lists(r);
    ct_k_nearest(r->pool, index, NULL, INFINITY, own);
    if (!finish(r))
        return;
    examine(r, own, true);
    ct_k_nearest(r->pool, index, index->space, INFINITY, asked);
    if (!finish(r))
        return;
    examine(r, asked, false);
    find_pairs(r, index, own.distances[own.k - 1]);
}

void drive_neighbors(run *r) {
    ct_index index;
    if (build_index(r, &index))
        search(r, &index);
    ct_index_free(&index);
}

/* The queries are the input's first rows. */
void drive_few_queries(run *r) {
    enum { N_QUERIES = 14 };
    ct_dense queries = r->input->dense;
    queries.space.n = queries.points.n = N_QUERIES;
    ct_neighbors lists = new_lists(r);
    ct_find_k_nearest(r->pool, &r->input->space, &queries.space, r->scenario->path, lists);
    if (!finish(r))
        return;
    for (ptrdiff_t i = 0; i < N_QUERIES; i++)
        CHECK(lists.distances[i * lists.k] == 0);
    ABSORB(r, lists.rows, N_QUERIES * lists.k);
}

/* The input holds small whole numbers. */
void drive_compact_neighbors(run *r) {
    const ct_points *points = &r->input->points;
    int8_t *values = NEW(int8_t, (points->n * points->d));
    for (ptrdiff_t at = 0; at < points->n * points->d; at++)
        values[at] = (int8_t)ct_read(points->values, points->type, at);
    ct_compact compact;
    ct_compact_init(&compact, r->pool->isa, (ct_points){values, points->n, points->d, CT_INT8},
                    CT_EUCLIDEAN, false);
    ct_neighbors lists = new_lists(r);
    ct_find_k_nearest(r->pool, &compact.space, NULL, r->scenario->path, lists);
    if (finish(r))
        examine(r, lists, true);
}

/* The input is a square sparse matrix, and is taken as the distances. */
void drive_stored_neighbors(run *r) {
    const ct_csr *graph = &r->input->csr;
    ct_neighbors lists = new_lists(r);
    ct_stored_k_nearest(r->pool, graph, true, lists);
    if (!finish(r))
        return;
    ABSORB(r, lists.rows, graph->n * lists.k);
    ct_tree_edge *edges = NEW(ct_tree_edge, graph->n - 1);
    ct_stored_spanning_tree(r->pool, graph, NULL, edges);
    if (finish(r))
        ABSORB(r, edges, graph->n - 1);
}
