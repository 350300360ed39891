#include "algorithms/evaluation/best_nodes.h"
#include "algorithms/hierarchy/hierarchy.h"
#include "scenarios.h"

enum { MOST_COPHENETIC_ROWS = 400 };

static ct_link *new_links(const run *r) { return NEW(ct_link, r->input->space.n - 1); }

static bool match_blobs(run *r, const ct_link *links, ptrdiff_t n) {
    ptrdiff_t *children = NEW(ptrdiff_t, 2 * (n - 1)), sizes[N_BLOBS] = {0}, nodes[N_BLOBS];
    double scores[N_BLOBS] = {0};
    for (ptrdiff_t i = 0; i < 2 * (n - 1); i++)
        children[i] = (ptrdiff_t)(i % 2 ? links[i / 2].right : links[i / 2].left);
    for (ptrdiff_t i = 0; i < n; i++)
        sizes[r->input->blobs[i]]++;
    ct_best_nodes(r->pool, children, n, r->input->blobs, sizes, N_BLOBS, nodes, scores);
    if (!finish(r))
        return false;
    ABSORB(r, nodes, N_BLOBS);
    ABSORB(r, scores, N_BLOBS);
    return true;
}

/* Ends the call that made the tree, and asks it every question. */
static void examine(run *r, const ct_link *links) {
    if (!finish(r))
        return;
    ptrdiff_t n = r->input->space.n, *labels = NEW(ptrdiff_t, n);
    CHECK(ct_tree_check(r->pool, links, n, labels) == CT_VALID_LINK);
    ABSORB(r, links, n - 1);
    ct_tree_cut(r->pool, links, n, n - N_BLOBS, INFINITY, labels);
    if (!finish(r))
        return;
    absorb_labels(r, labels);
    if (!match_blobs(r, links, n) || n > MOST_COPHENETIC_ROWS)
        return;
    double *heights = NEW(double, (n * (n - 1) / 2));
    ct_cophenetic(r->pool, links, n, heights);
    if (!finish(r))
        return;
    double correlation = ct_cophenetic_correlation(r->pool, links, &r->input->space);
    if (!finish(r))
        return;
    ABSORB(r, heights, n * (n - 1) / 2);
    ABSORB(r, &correlation, 1);
}

static void average(void *context, double a, double b, const double *sizes, ptrdiff_t count,
                    ct_coefficients *out) {
    for (ptrdiff_t q = 0; q < count; q++)
        out[q] = (ct_coefficients){a / (a + b), b / (a + b), 0, 0};
}

void drive_matrix_linkage(run *r) {
    ct_link *links = new_links(r);
    ct_linkage linkage = {.method = r->scenario->k};
    linkage.coefficients_for = linkage.method == CT_CUSTOM ? average : NULL;
    ct_link_matrix(r->pool, &r->input->space, &linkage, wants(r, HEAP_ONLY), links);
    examine(r, links);
}

static void link_centers(run *r, const ct_points *points) {
    ct_link *links = new_links(r);
    ptrdiff_t n_distances;
    CHECK(ct_link_centers(r->pool, points, NULL, r->scenario->k, links, &n_distances) ||
          !ct_ok(r->pool));
    examine(r, links);
}

void drive_center_linkage(run *r) { link_centers(r, &r->input->points); }

/* One row on each axis, and the rest at the origin, which is nearest to all and moves away with
 * each merge. That spends the heap's budget. */
void drive_receding_hub(run *r) {
    ct_points points = r->input->points;
    double *values = ZEROS(double, (points.n * points.d));
    for (ptrdiff_t c = 0; c < points.d; c++)
        values[c * points.d + c] = 1 + 1e-9 * ct_coordinate(&points, c, c);
    link_centers(r, &(ct_points){values, points.n, points.d, CT_FLOAT64});
}

/* Each row is adjacent to the next and to one far ahead, but for gaps that leave a few pieces. */
void drive_connected_linkage(run *r) {
    ptrdiff_t n = r->input->space.n, piece = n / 4;
    ptrdiff_t *starts = NEW(ptrdiff_t, n + 1), *columns = NEW(ptrdiff_t, 2 * n), count = 0;
    double *ones = NEW(double, 2 * n);
    for (ptrdiff_t i = 0; i <= n; i++) {
        starts[i] = count;
        for (ptrdiff_t j = i + 1; j < n && j <= i + 10 && j / piece == i / piece; j += 9)
            ones[count] = 1, columns[count++] = j;
    }
    ct_arena arena = {0};
    ct_graph graph;
    ct_link *links = new_links(r);
    const ct_points *points = r->scenario->k == CT_WARD ? &r->input->points : NULL;
    if (ct_graph_from_matrix(r->pool, &arena, &(ct_csr){ones, columns, starts, n, n, CT_FLOAT64}, 1,
                             &graph))
        ct_link_connected(r->pool, &r->input->space, points, &graph, r->scenario->k, links);
    ct_arena_free(&arena);
    examine(r, links);
}

void drive_leaf_order(run *r) {
    ct_link *links = new_links(r);
    ct_link_matrix(r->pool, &r->input->space, &(ct_linkage){.method = CT_WARD}, false, links);
    if (!finish(r))
        return;
    ct_order_leaves(r->pool, &r->input->space, links);
    examine(r, links);
}

void drive_single_linkage(run *r) {
    ct_link *links = new_links(r);
    ct_link_single(r->pool, &r->input->space, links);
    examine(r, links);
}

void drive_diana(run *r) {
    ct_link *links = new_links(r);
    ct_diana(r->pool, &r->input->space, links);
    examine(r, links);
}
