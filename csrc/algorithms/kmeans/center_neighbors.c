#include "algorithms/kmeans/center_neighbors.h"

#include "base/arith.h"
#include "kernels/tiles.h"

enum { STEP = 6, MAX_LISTED_IN_ALL = 1 << 21, MIN_LISTED = 96 };

struct ct_center_graph {
    const ct_model *model;
    const ct_tile_kernels *tiles;
    const ct_projections *projections;
    ct_points centers; /* or their projections */
    ct_center_neighbors *each;
    ptrdiff_t most_listed;
    void *panel;
    double *separations; /* STEP x capacity a worker */
    float *distances;    /* capacity a worker */
};

/* Centres of sparse rows are long and all about as far apart. And with few rows to a centre, the
 * k^2 distances take longer than the search that they would save. */
static bool worth_listing(const ct_model *model) {
    return !ct_is_sparse(&model->sample) &&
           (double)model->n * (model->d + 8) > (double)model->capacity * (6 * model->d + 480);
}

ct_center_graph *ct_center_graph_new(ct_model *model) {
    ct_arena *arena = &model->arena;
    ptrdiff_t capacity = model->capacity, workers = model->pool->size;
    ct_center_graph graph = {
        .model = model,
        .tiles = CT_KERNELS(ct_tiles, model->pool->isa, CT_FLOAT64),
        .each = CT_NEW(arena, ct_center_neighbors, capacity),
    };
    if (worth_listing(model)) {
        graph.most_listed = ct_min(capacity, ct_max(MIN_LISTED, MAX_LISTED_IN_ALL / capacity));
        graph.panel = CT_NEW(arena, double, ct_round_up(capacity, CT_PANEL_STRIP) * model->d);
        graph.separations = CT_NEW(arena, double, workers * STEP * capacity);
        graph.distances = CT_NEW(arena, float, workers *capacity);
    }
    ct_listed_center *orders = CT_NEW(arena, ct_listed_center, capacity * (graph.most_listed + 1));
    ct_center_graph *kept = CT_NEW(arena, ct_center_graph, 1);
    if (!kept)
        return NULL;
    for (ptrdiff_t j = 0; j < capacity; j++)
        graph.each[j].order = orders + j * (graph.most_listed + 1);
    *kept = graph;
    return kept;
}

/* A counting sort by ring. Whole rings are listed, as many as there is room for. */
static void list_by_ring(const ct_center_graph *graph, int32_t own, const float *distances) {
    const ct_model *model = graph->model;
    ct_center_neighbors *around = &graph->each[own];
    float nearest = CT_FAR;
    for (int32_t j = 0; j < model->k; j++)
        nearest = ct_lesserf(nearest, distances[j]);
    *around = (ct_center_neighbors){model->drifts[own], nearest, ct_distance_bin(nearest) - 1, 1,
                                    around->order,      {0}};

    int32_t starts[CT_RINGS] = {0}, n_rings = 0;
    for (int32_t j = 0; j < model->k; j++) {
        int32_t ring = ct_ring(around, distances[j]);
        starts[ring] += j != own;
        around->drift[ring] = ct_greaterf(around->drift[ring], j != own ? model->drifts[j] : 0);
    }
    for (int ring = 1; ring < CT_RINGS; ring++)
        around->drift[ring] = ct_greaterf(around->drift[ring], around->drift[ring - 1]);
    for (; n_rings < CT_RINGS && around->n_listed + starts[n_rings] <= graph->most_listed;
         n_rings++) {
        around->n_listed += starts[n_rings];
        starts[n_rings] = around->n_listed - starts[n_rings];
    }

    ct_listed_center *order = around->order;
    float unlisted = CT_FAR;
    for (int32_t j = 0; j < model->k; j++) {
        int32_t ring = ct_ring(around, distances[j]);
        if (ring < n_rings && j != own)
            order[starts[ring]++] = (ct_listed_center){j, distances[j]};
        else
            unlisted = ct_lesserf(unlisted, distances[j]);
    }
    order[0] = (ct_listed_center){own, 0};
    order[around->n_listed].min_distance = unlisted;
    for (int32_t p = around->n_listed - 1; p > 0; p--)
        order[p].min_distance = unlisted = ct_lesserf(unlisted, order[p].min_distance);
}

static void list_neighbors(void *context, ptrdiff_t task, int worker) {
    const ct_center_graph *graph = context;
    const ct_model *model = graph->model;
    ptrdiff_t k = model->k;
    bool absolute = ct_is_absolute(&model->sample);
    ct_rows rows = ct_slice(ct_range(0, k), task * STEP, STEP);
    double *separations = graph->separations + worker * STEP * model->capacity;
    float *distances = graph->distances + worker * model->capacity;
    graph->tiles->distances(absolute ? CT_MANHATTAN : CT_EUCLIDEAN, &graph->centers, rows,
                            graph->panel, k, separations, k);
    for (ptrdiff_t r = 0; r < rows.count; r++) {
        const ct_projections *projections = graph->projections;
        for (ptrdiff_t j = 0; j < k; j++) {
            double separation = separations[r * k + j];
            separation = projections ? ct_bound_from_projections(projections, separation,
                                                                 projections->norms[rows.first + r])
                                     : separation * model->scale;
            distances[j] = (float)ct_lesser(separation * (1 - 0x1p-22), CT_FAR);
        }
        distances[rows.first + r] = CT_FAR;
        list_by_ring(graph, (int32_t)(rows.first + r), distances);
    }
}

/* Hamerly's original rule: all the other centres are in one ring, and none is listed. */
static void find_drifts_only(const ct_center_graph *graph) {
    const ct_model *model = graph->model;
    float most = 0, second = 0;
    for (ptrdiff_t j = 0; j < model->k; j++) {
        second = ct_greaterf(second, ct_lesserf(most, model->drifts[j]));
        most = ct_greaterf(most, model->drifts[j]);
    }
    for (ptrdiff_t j = 0; j < model->k; j++) {
        graph->each[j] =
            (ct_center_neighbors){.own_drift = model->drifts[j], .first_bin = INT16_MAX};
        graph->each[j].drift[0] = model->drifts[j] == most ? second : most;
    }
}

const ct_center_neighbors *ct_find_center_neighbors(ct_center_graph *graph,
                                                    const ct_projections *projections) {
    const ct_model *model = graph->model;
    ptrdiff_t k = model->k;
    if (!graph->most_listed) {
        find_drifts_only(graph);
    } else {
        graph->projections = projections;
        graph->centers = projections ? projections->centers : ct_center_points(model);
        graph->tiles->pack(&graph->centers, ct_range(0, k), graph->panel);
        ct_parallel(model->pool, ct_ceil_div(k, STEP), (double)k * k * (graph->centers.d + 64),
                    list_neighbors, graph);
    }
    return graph->each;
}
