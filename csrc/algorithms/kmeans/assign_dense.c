/* Batches of dense rows are scored in float32, relative to a centre near them. The few rows that
 * the scores leave undecided are computed in float64. */
#include "algorithms/kmeans/hamerly.h"
#include "base/arith.h"
#include "base/mask.h"

/* One worker's memory. Its candidates are relative to centre `origin`, in the order `order`. */
typedef struct {
    ct_local_frame frame;
    ct_row_batch batch;
    double *scaled_origin;
    float *candidates, *scores;
    int32_t origin;
    const ct_listed_center *order;
    ptrdiff_t n_prepared;
} __attribute__((aligned(64))) workspace;

struct ct_dense_search {
    const ct_model *model;
    const ct_score_kernels *kernels;
    workspace *workspaces;
    ct_listed_center *all_centers;
};

ct_dense_search *ct_dense_search_new(ct_model *model) {
    ct_arena *arena = &model->arena;
    ptrdiff_t d = model->d, room = model->capacity;
    workspace *workspaces = CT_NEW(arena, workspace, model->pool->size);
    for (int worker = 0; workspaces && worker < model->pool->size; worker++) {
        workspace *at = &workspaces[worker];
        at->scaled_origin = CT_NEW(arena, double, d);
        at->frame = ct_frame(d, ct_is_absolute(&model->sample), model->scale, at->scaled_origin);
        at->batch.block = CT_NEW(arena, float, (d * CT_WIDEST_BATCH));
        at->batch.row_bytes = d * ct_type_size(model->sample.points.type);
        at->candidates = CT_NEW(arena, float, (room * (d + 1)));
        at->scores = CT_NEW(arena, float, (room * CT_WIDEST_BATCH));
        at->order = NULL;
    }
    ct_listed_center *all_centers = CT_NEW(arena, ct_listed_center, room);
    ct_dense_search *search = CT_NEW(arena, ct_dense_search, 1);
    if (!search)
        return NULL;
    for (int32_t j = 0; j < room; j++)
        all_centers[j] = (ct_listed_center){j, 0};
    *search = (ct_dense_search){model, CT_KERNELS_OF(ct_center_scores, model->pool->isa, f32),
                                workspaces, all_centers};
    return search;
}

static void set_origin(const ct_model *model, workspace *at, int32_t origin) {
    for (ptrdiff_t c = 0; c < model->d; c++)
        at->scaled_origin[c] = ct_center(model, origin)[c] * model->scale;
    at->origin = origin;
    at->n_prepared = 0;
}

/* Scores and counts the centres that can be nearest to a row within `radius` of the origin. Without
 * the origin's `neighbors`, that is all of them. */
static ptrdiff_t score_candidates(const ct_dense_search *search, workspace *at,
                                  const ct_center_neighbors *neighbors, float radius) {
    const ct_model *model = search->model;
    const ct_listed_center *order = search->all_centers;
    ptrdiff_t count = model->k;
    float others = CT_FAR;
    if (neighbors) {
        float limit = 2.001f * radius;
        ptrdiff_t needed = CT_CANDIDATE_TILE;
        while (needed < neighbors->n_listed && neighbors->order[needed].rest_beyond <= limit)
            needed += CT_CANDIDATE_TILE;
        needed = ct_min(needed, neighbors->n_listed);
        if (needed == model->k || neighbors->order[needed].rest_beyond > limit) {
            order = neighbors->order;
            count = needed;
            others = order[needed].rest_beyond;
        }
    }
    if (order != at->order)
        at->order = order, at->n_prepared = 0;
    for (; at->n_prepared < count; at->n_prepared++)
        search->kernels->prepare(&at->frame, ct_center(model, order[at->n_prepared].center),
                                 at->candidates + at->n_prepared * (model->d + 1));
    search->kernels->rank(&at->frame, at->candidates, count, others, &at->batch, at->scores);
    return count;
}

static void decide_exactly(const ct_dense_search *search, const workspace *at, ptrdiff_t i,
                           int lane, ptrdiff_t count) {
    const ct_model *model = search->model;
    const ct_row_batch *batch = &at->batch;
    ct_two_nearest nearest = CT_NONE_NEAREST;
    for (ptrdiff_t p = 0; p < count; p++)
        if (!(at->scores[p * search->kernels->width + lane] > batch->limit[lane]))
            ct_offer_center(&nearest, model, i, at->order[p].center);
    float others = (float)ct_lesser(batch->upper[lane], batch->beyond[lane]);
    model->bounds[i] = ct_bounds_of(&nearest, model, others);
}

static void record_batch(const ct_dense_search *search, const workspace *at,
                         const ptrdiff_t *positions, int size, ptrdiff_t count,
                         ct_pending *pending) {
    const ct_row_batch *batch = &at->batch;
    const ct_listed_center *order = at->order;
    ct_row_bounds *bounds = search->model->bounds;
    bool labelled = search->model->labelled;
    int32_t old[CT_WIDEST_BATCH];
    unsigned changed = 0;
    for (int lane = 0; lane < size; lane++) {
        ct_row_bounds *row = &bounds[positions[lane]];
        int32_t label = order[batch->best[lane]].center;
        old[lane] = labelled ? row->label : label;
        changed |= (unsigned)(label != old[lane]) << lane;
        *row = (ct_row_bounds){batch->upper[lane], batch->lower[lane], label};
    }
    CT_EACH_BIT(lane, changed | (batch->undecided & ct_first_bits(size))) {
        ptrdiff_t i = positions[lane];
        if (batch->undecided >> lane & 1)
            decide_exactly(search, at, i, lane, count);
        if (labelled && bounds[i].label != old[lane])
            ct_note_move(pending, i, old[lane]);
    }
}

/* Returns a bound on the rows' distance from the origin. */
static float gather_batch(const ct_dense_search *search, workspace *at, const void *const *rows,
                          int size) {
    const void *padded[CT_WIDEST_BATCH];
    if (size < search->kernels->width) {
        for (int lane = 0; lane < search->kernels->width; lane++)
            padded[lane] = rows[lane < size ? lane : 0];
        rows = padded;
    }
    return search->kernels->gather(&at->frame, rows, search->model->sample.points.type, &at->batch);
}

void ct_search_dense(ct_dense_search *search, const ct_center_neighbors *neighbors,
                     ct_pending *pending, int worker) {
    const ct_model *model = search->model;
    const ptrdiff_t *rows = pending->rows, count = pending->count, width = search->kernels->width;
    workspace *at = &search->workspaces[worker];
    at->origin = -1;
    ptrdiff_t ahead = model->d <= 32 ? 2 * width : width;
    const ct_points points = model->sample.points;
    const ct_rows selection = model->sample.rows;
    const void *addresses[CT_LONGEST_SLICE];
    for (ptrdiff_t p = 0; p < count; p++)
        addresses[p] = ct_point(&points, ct_row(selection, rows[p]));
    if (count && !pending->sorted) {
        double cost;
        set_origin(model, at, ct_nearest_center(model, rows[count / 2], &cost));
    }
    for (ptrdiff_t start = 0, end; start < count; start = end) {
        end = ct_min(count, start + width);
        if (pending->sorted) { /* a batch holds rows of one cluster, whose centre is the origin */
            if (model->bounds[rows[start]].label != at->origin)
                set_origin(model, at, model->bounds[rows[start]].label);
            while (model->bounds[rows[end - 1]].label != at->origin)
                end--;
        }
        ptrdiff_t coming = ct_min(count, start + ahead);
        at->batch.coming = addresses + coming;
        at->batch.n_coming = ct_min(count, end + ahead) - coming;
        for (ptrdiff_t p = coming; p < coming + at->batch.n_coming; p++)
            __builtin_prefetch(&model->bounds[rows[p]], 1);
        int size = (int)(end - start);
        float radius = gather_batch(search, at, addresses + start, size);
        ptrdiff_t n_candidates =
            score_candidates(search, at, pending->sorted ? &neighbors[at->origin] : NULL, radius);
        record_batch(search, at, rows + start, size, n_candidates, pending);
    }
}
