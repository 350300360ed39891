#include "algorithms/density/dbscan.h"
#include "scenarios.h"

static ct_min_samples min_samples_of(const run *r) {
    const input *in = r->input;
    int64_t *weights = in->weights ? NEW(int64_t, in->space.n) : NULL;
    for (ptrdiff_t i = 0; weights && i < in->space.n; i++)
        weights[i] = (int64_t)in->weights[i];
    return (ct_min_samples){weights, r->scenario->k, r->scenario->k};
}

/* Makes the first row core, and some others not, unless it is to find the blobs. */
static double choose_eps(const run *r, const double *k_distances) {
    return k_distances[0] * (wants(r, FINDS_BLOBS) ? 5 : 1);
}

static void absorb_clusters(run *r, const double *k_distances, const uint8_t *is_core,
                            const ptrdiff_t *labels) {
    for (ptrdiff_t i = 0; i < r->input->space.n; i++)
        CHECK(is_core[i] == (k_distances[i] <= choose_eps(r, k_distances)));
    ABSORB(r, k_distances, r->input->space.n);
    absorb_labels(r, labels);
}

static void cluster(run *r, ct_index *index) {
    ptrdiff_t n = index->space->n, *labels = NEW(ptrdiff_t, n);
    ct_min_samples min_samples = min_samples_of(r);
    double *k_distances = NEW(double, n);
    uint8_t *is_core = NEW(uint8_t, n);
    ct_regions regions = ct_regions_of(index, ZEROS(ct_mask, ct_region_masks(index)));
    ct_k_distances(r->pool, index, &min_samples, k_distances);
    if (!finish(r))
        return;
    double eps = choose_eps(r, k_distances);
    ct_find_cores(r->pool, index, eps, &min_samples, is_core, regions);
    if (!finish(r))
        return;
    ct_join_cores(r->pool, index, eps, is_core, regions, labels);
    if (!finish(r))
        return;
    ct_attach_borders(r->pool, index, eps, is_core, regions, labels);
    if (finish(r))
        absorb_clusters(r, k_distances, is_core, labels);
}

void drive_dbscan(run *r) {
    ct_index index;
    if (build_index(r, &index))
        cluster(r, &index);
    ct_index_free(&index);
}

/* The input is a square sparse matrix, and is taken as the graph. */
void drive_graph_dbscan(run *r) {
    const ct_csr *graph = &r->input->csr;
    ptrdiff_t n = graph->n, *labels = NEW(ptrdiff_t, n), *nearest = NEW(ptrdiff_t, n);
    ct_min_samples min_samples = min_samples_of(r);
    double *k_distances = NEW(double, n);
    uint8_t *is_core = NEW(uint8_t, n);
    ct_graph_k_distances(r->pool, graph, &min_samples, k_distances);
    if (!finish(r))
        return;
    double eps = choose_eps(r, k_distances);
    ct_graph_find_cores(r->pool, graph, eps, &min_samples, is_core);
    if (!finish(r))
        return;
    ct_graph_join_cores(r->pool, graph, eps, is_core, labels);
    if (!finish(r))
        return;
    ct_graph_nearest_cores(r->pool, graph, eps, is_core, nearest);
    if (!finish(r))
        return;
    absorb_clusters(r, k_distances, is_core, labels);
    ABSORB(r, nearest, n);
}
