#include "algorithms/kmeans/vicinity.h"

#include "base/arith.h"
#include "kernels/tiles.h"

enum { STEP = 6, LISTED_IN_ALL = 1 << 21, LEAST_LISTED = 96 };

struct ct_vicinities {
    const ct_model *model;
    const ct_tile_kernels *tiles;
    const ct_shadows *shadows;
    ct_points centers; /* or their shadows */
    ct_vicinity *each;
    ptrdiff_t most_listed;
    void *panel;
    double *gaps;     /* STEP x capacity a worker */
    float *distances; /* capacity a worker */
};

/* Centres of sparse rows are long and all about as far apart. And with few rows to a centre, the
 * k^2 distances take longer than the search that they would spare. */
static bool worth_measuring(const ct_model *model) {
    return !ct_is_sparse(&model->sample) &&
           (double)model->n * (model->d + 8) > (double)model->capacity * (6 * model->d + 480);
}

ct_vicinities *ct_vicinities_new(ct_model *model) {
    ct_arena *arena = &model->arena;
    ptrdiff_t room = model->capacity, workers = model->pool->size;
    ct_vicinities plan = {
        .model = model,
        .tiles = CT_KERNELS(ct_tiles, model->pool->isa, CT_FLOAT64),
        .each = CT_NEW(arena, ct_vicinity, room),
    };
    if (worth_measuring(model)) {
        plan.most_listed = ct_min(room, ct_max(LEAST_LISTED, LISTED_IN_ALL / room));
        plan.panel = CT_NEW(arena, double, ct_round_up(room, CT_PANEL_STRIP) * model->d);
        plan.gaps = CT_NEW(arena, double, workers * STEP * room);
        plan.distances = CT_NEW(arena, float, workers *room);
    }
    ct_neighbor *orders = CT_NEW(arena, ct_neighbor, room * (plan.most_listed + 1));
    ct_vicinities *vicinities = CT_NEW(arena, ct_vicinities, 1);
    if (!vicinities)
        return NULL;
    for (ptrdiff_t j = 0; j < room; j++)
        plan.each[j].order = orders + j * (plan.most_listed + 1);
    *vicinities = plan;
    return vicinities;
}

static inline float lesser(float a, float b) { return a < b ? a : b; }
static inline float greater(float a, float b) { return a > b ? a : b; }

/* A counting sort by ring. Whole rings are listed, as many as there is room for. */
static void describe(const ct_vicinities *plan, int32_t own, const float *distances) {
    const ct_model *model = plan->model;
    ct_vicinity *vicinity = &plan->each[own];
    float nearest = CT_FAR;
    for (int32_t j = 0; j < model->k; j++)
        nearest = lesser(nearest, distances[j]);
    *vicinity = (ct_vicinity){model->drifts[own], nearest, ct_ring_code(nearest) - 1, 1,
                              vicinity->order,    {0}};

    int32_t places[CT_RINGS] = {0}, n_rings = 0;
    for (int32_t j = 0; j < model->k; j++) {
        int32_t ring = ct_ring(vicinity, distances[j]);
        places[ring] += j != own;
        vicinity->drift[ring] = greater(vicinity->drift[ring], j != own ? model->drifts[j] : 0);
    }
    for (int ring = 1; ring < CT_RINGS; ring++)
        vicinity->drift[ring] = greater(vicinity->drift[ring], vicinity->drift[ring - 1]);
    for (; n_rings < CT_RINGS && vicinity->n_listed + places[n_rings] <= plan->most_listed;
         n_rings++) {
        vicinity->n_listed += places[n_rings];
        places[n_rings] = vicinity->n_listed - places[n_rings];
    }

    ct_neighbor *order = vicinity->order;
    float unlisted = CT_FAR;
    for (int32_t j = 0; j < model->k; j++) {
        int32_t ring = ct_ring(vicinity, distances[j]);
        if (ring < n_rings && j != own)
            order[places[ring]++] = (ct_neighbor){j, distances[j]};
        else
            unlisted = lesser(unlisted, distances[j]);
    }
    order[0] = (ct_neighbor){own, 0};
    order[vicinity->n_listed].onward = unlisted;
    for (int32_t p = vicinity->n_listed - 1; p > 0; p--)
        order[p].onward = unlisted = lesser(unlisted, order[p].onward);
}

static void describe_some(void *context, ptrdiff_t task, int worker) {
    const ct_vicinities *plan = context;
    const ct_model *model = plan->model;
    ptrdiff_t k = model->k;
    bool absolute = ct_is_absolute(&model->sample);
    ct_rows rows = ct_slice(ct_range(0, k), task * STEP, STEP);
    double *gaps = plan->gaps + worker * STEP * model->capacity;
    float *distances = plan->distances + worker * model->capacity;
    plan->tiles->distances(absolute ? CT_MANHATTAN : CT_EUCLIDEAN, &plan->centers, rows,
                           plan->panel, k, gaps, k);
    for (ptrdiff_t r = 0; r < rows.count; r++) {
        const ct_shadows *shadows = plan->shadows;
        for (ptrdiff_t j = 0; j < k; j++) {
            double gap = gaps[r * k + j];
            gap = shadows ? ct_shadow_bound(shadows, gap, shadows->sizes[rows.first + r])
                          : gap * model->scale;
            distances[j] = (float)(gap * (1 - 0x1p-22));
        }
        distances[rows.first + r] = CT_FAR;
        describe(plan, (int32_t)(rows.first + r), distances);
    }
}

/* All the others share one ring, and none is listed. */
static void describe_without_distances(const ct_vicinities *plan) {
    const ct_model *model = plan->model;
    float most = 0, second = 0;
    for (ptrdiff_t j = 0; j < model->k; j++) {
        second = greater(second, lesser(most, model->drifts[j]));
        most = greater(most, model->drifts[j]);
    }
    for (ptrdiff_t j = 0; j < model->k; j++) {
        plan->each[j] = (ct_vicinity){.own_drift = model->drifts[j], .first_code = INT16_MAX};
        plan->each[j].drift[0] = model->drifts[j] == most ? second : most;
    }
}

const ct_vicinity *ct_find_vicinities(ct_vicinities *plan, const ct_shadows *shadows) {
    const ct_model *model = plan->model;
    ptrdiff_t k = model->k;
    if (!plan->most_listed) {
        describe_without_distances(plan);
    } else {
        plan->shadows = shadows;
        plan->centers =
            shadows ? shadows->centers : (ct_points){model->centers, k, model->d, CT_FLOAT64};
        plan->tiles->pack(&plan->centers, ct_range(0, k), plan->panel);
        ct_parallel(model->pool, ct_ceil_div(k, STEP), (double)k * k * (plan->centers.d + 64),
                    describe_some, plan);
    }
    return plan->each;
}
