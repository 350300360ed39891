/* The methods that stand on the spanning tree of mutual reachability. */
#include <math.h>

#include "algorithms/density/hdbscan.h"
#include "algorithms/density/lumbermark.h"
#include "algorithms/density/optics.h"
#include "algorithms/evaluation/dbcv.h"
#include "algorithms/hierarchy/hierarchy.h"
#include "scenarios.h"

enum { MIN_SIZE = 20 };

static bool run_hdbscan(run *r, const ct_tree_edge *edges, ptrdiff_t n) {
    ct_link *links = NEW(ct_link, n - 1);
    ct_link_edges(r->pool, edges, n - 1, links);
    if (!finish(r))
        return false;
    double *lambdas = NEW(double, n - 1), *row_lambdas = NEW(double, n);
    for (ptrdiff_t i = 0; i < n - 1; i++)
        lambdas[i] = 1 / (links[i].height + 1e-9);
    ct_condensed_cluster *clusters = NEW(ct_condensed_cluster, 1 + 2 * n / MIN_SIZE);
    ptrdiff_t *row_clusters = NEW(ptrdiff_t, n), *selected = NEW(ptrdiff_t, n);
    ptrdiff_t count =
        ct_condense_tree(r->pool, links, lambdas, n, MIN_SIZE, clusters, row_clusters, row_lambdas);
    if (!finish(r))
        return false;
    ct_select_clusters(r->pool, clusters, count,
                       (ct_selection){.max_size = INFINITY, .max_birth = INFINITY}, selected);
    if (!finish(r))
        return false;
    ABSORB(r, clusters, count);
    ABSORB(r, selected, count);
    ABSORB(r, row_lambdas, n);
    return true;
}

/* The clusters are the innermost of the valleys, so each has a valley with its ends. */
static bool run_xi(run *r, const double *plot, const ptrdiff_t *predecessors, ptrdiff_t n) {
    ptrdiff_t k = r->scenario->k, *labels = NEW(ptrdiff_t, n), *valleys = NEW(ptrdiff_t, 2 * n);
    ptrdiff_t n_clusters = ct_extract_xi(r->pool, plot, predecessors, n, 0.05, k, MIN_SIZE, labels);
    ptrdiff_t count = ct_xi_valleys(r->pool, plot, predecessors, n, 0.05, k, MIN_SIZE, n, valleys);
    ptrdiff_t *only_one = NEW(ptrdiff_t, 2), n_matched = 0;
    ptrdiff_t recount =
        ct_xi_valleys(r->pool, plot, predecessors, n, 0.05, k, MIN_SIZE, 1, only_one);
    if (!finish(r))
        return false;
    CHECK(count <= n && recount == count);
    for (ptrdiff_t v = 0; v < count; v++) {
        ptrdiff_t first = valleys[2 * v], last = valleys[2 * v + 1];
        CHECK(0 <= first && first + MIN_SIZE <= last + 1 && last < n);
        n_matched += labels[first] == n_matched && labels[last] == n_matched &&
                     (first == 0 || labels[first - 1] != n_matched) &&
                     (last + 1 == n || labels[last + 1] != n_matched);
    }
    CHECK(n_matched == n_clusters && (!wants(r, FINDS_BLOBS) || n_clusters >= N_BLOBS));
    ABSORB(r, labels, n);
    ABSORB(r, valleys, 2 * count);
    return true;
}

static bool run_optics(run *r, const ct_optics_input *pairs) {
    ptrdiff_t n = pairs->n, *order = NEW(ptrdiff_t, n), *predecessors = NEW(ptrdiff_t, n);
    double *reachability = NEW(double, n), *plot = NEW(double, n);
    ct_optics(r->pool, pairs, INFINITY, order, reachability, predecessors);
    if (!finish(r))
        return false;
    ABSORB(r, order, n);
    for (ptrdiff_t i = 0; i < n; i++)
        plot[i] = reachability[order[i]], predecessors[i] = i - 1;
    return run_xi(r, plot, predecessors, n);
}

static void run_lumbermark_and_dbcv(run *r, const ct_tree_edge *edges, ptrdiff_t n) {
    ptrdiff_t *groups = NEW(ptrdiff_t, n), *rows = NEW(ptrdiff_t, n), *labels = NEW(ptrdiff_t, n);
    ptrdiff_t k = ct_lumbermark(r->pool, edges, n, N_BLOBS, groups), starts[N_BLOBS + 1] = {0};
    if (!finish(r))
        return;
    CHECK(k == N_BLOBS);
    for (ptrdiff_t group = 0, label = 0, count = 0; group < n && label < k; group++) {
        for (ptrdiff_t row = 0; row < n; row++)
            if (groups[row] == group)
                rows[count++] = row, labels[row] = label;
        if (count > starts[label])
            starts[++label] = count;
    }
    absorb_labels(r, labels);
    double scores[2 * N_BLOBS];
    ct_dbcv(r->pool, &r->input->space, (ct_grouping){rows, starts, k, NULL}, 3, scores, scores + k);
    if (finish(r))
        ABSORB(r, scores, 2 * k);
}

static bool span(run *r, ct_neighbors nearest, ct_tree_edge *edges) {
    ct_index index;
    if (build_index(r, &index)) {
        ct_spanning_tree(r->pool, &index, nearest, edges);
        finish(r);
    }
    ct_index_free(&index);
    return r->status == CT_OK;
}

void drive_reachability(run *r) {
    ptrdiff_t n = r->input->space.n, k = r->scenario->k - 1;
    double *cores = NEW(double, n);
    ct_neighbors lists = {k, NEW(ptrdiff_t, (n * k)), NEW(double, (n * k)), .kth = cores};
    ct_tree_edge *edges = NEW(ct_tree_edge, n - 1);
    if (span(r, lists, edges) && run_hdbscan(r, edges, n) &&
        run_optics(r, &(ct_optics_input){n, cores, lists, edges}))
        run_lumbermark_and_dbcv(r, edges, n);
}
