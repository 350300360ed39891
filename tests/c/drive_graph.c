#include "algorithms/graph/laplacian.h"
#include "algorithms/graph/leiden.h"
#include "algorithms/graph/neighbor_graph.h"
#include "scenarios.h"

/* Each row lists the next k rows of its own blob, going round, and row 0 as a hub. */
static ct_neighbor_lists lists_of(const run *r) {
    const input *in = r->input;
    ptrdiff_t n = in->points.n, k = r->scenario->k, *rows = NEW(ptrdiff_t, n *k);
    double *distances = NEW(double, n *k);
    for (ptrdiff_t i = 0; i < n; i++)
        for (ptrdiff_t place = 0, j = i; place < k; place++) {
            do
                j = (j + 1) % n;
            while (in->blobs[j] != in->blobs[i]);
            bool is_hub = place == k - 1 && !wants(r, FINDS_BLOBS) && i < n / 2;
            rows[i * k + place] = is_hub ? 0 : j;
            distances[i * k + place] = 1 + (double)((i + place) % 3);
        }
    return (ct_neighbor_lists){n, k, rows, distances};
}

static void on_graph(run *r, void (*drive)(run *, ct_arena *, const ct_graph *)) {
    ct_arena arena = {0};
    ct_graph graph;
    ct_neighbor_graph(r->pool, &arena, lists_of(r), 1, NULL, &graph);
    if (finish(r))
        drive(r, &arena, &graph);
    ct_arena_free(&arena);
}

static void find_communities(run *r, ct_arena *arena, const ct_graph *graph) {
    ptrdiff_t n = graph->n, *labels = counted_from(0, n), *winners = NEW(ptrdiff_t, n);
    ct_leiden_options options = {wants(r, FINDS_BLOBS) ? 0 : 1, 2, 7};
    double modularity = ct_leiden(r->pool, graph, r->input->weights, &options, labels);
    if (!finish(r))
        return;
    CHECK(modularity > 0.5);
    ABSORB(r, &modularity, 1);
    absorb_labels(r, labels);

    ct_neighbor_lists lists = lists_of(r);
    ptrdiff_t *starts = NEW(ptrdiff_t, n + 1);
    for (ptrdiff_t i = 0; i <= n; i++)
        starts[i] = i * lists.k;
    ct_vote(r->pool, &(ct_csr){lists.distances, lists.rows, starts, n, n, CT_FLOAT64}, labels, n,
            winners);
    if (finish(r))
        absorb_labels(r, winners);
}

static void apply_laplacian(run *r, ct_arena *arena, const ct_graph *graph) {
    enum { WIDTH = 5 };
    ptrdiff_t n = graph->n;
    ct_node_order order = {NEW(ptrdiff_t, n), NEW(double, n)};
    ct_laplacian *laplacian = ct_laplacian_new(r->pool, arena, graph, r->input->weights, order);
    if (!finish(r))
        return;
    double *x = random_values(&(ct_random){1}, CT_FLOAT64, n * WIDTH, -1, 1);
    double *out = NEW(double, n *WIDTH);
    for (ptrdiff_t i = 0; i < n; i++)
        x[i * WIDTH + WIDTH - 1] = sqrt(order.strengths[i]);
    ct_laplacian_product(r->pool, laplacian, x, WIDTH, out);
    if (!finish(r))
        return;
    for (ptrdiff_t i = 0; i < n; i++)
        CHECK(is_near(out[i * WIDTH + WIDTH - 1], 0, 1e-9)); /* the vector of eigenvalue 0 */
    ABSORB(r, out, n * WIDTH);

    ct_laplacian_precondition(r->pool, laplacian, 1e-3, x, WIDTH, out);
    if (!finish(r))
        return;
    double first_second = 0, second_first = 0, first_first = 0;
    for (ptrdiff_t at = 0; at < n * WIDTH; at += WIDTH) {
        first_second += x[at] * out[at + 1];
        second_first += x[at + 1] * out[at];
        first_first += x[at] * out[at];
    }
    CHECK(is_near(first_second, second_first, 1e-9) && first_first > 0);
    ABSORB(r, out, n * WIDTH);
}

void drive_leiden(run *r) { on_graph(r, find_communities); }
void drive_laplacian(run *r) { on_graph(r, apply_laplacian); }
