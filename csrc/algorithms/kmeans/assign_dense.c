/* Batches of dense rows are scored in float32, relative to a centre near them. The few rows that
 * the scores leave undecided are computed in float64. */
#include "algorithms/kmeans/hamerly.h"
#include "base/arith.h"
#include "base/mask.h"

/* One worker's memory. Its candidates are relative to centre `origin`, in the order `order`. */
typedef struct {
    const ct_projections *projections; /* if not NULL, these stand in for the rows and centres */
    ct_points rows, centers;
    ct_local_frame frame;
    ct_row_batch batch;
    double *scaled_origin;
    float *candidates, *scores;
    float *widened; /* a batch of compact rows */
    int32_t origin;
    const ct_listed_center *order;
    ptrdiff_t n_prepared;
    unsigned *marks; /* for each candidate, the lanes that must compute it */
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
        at->batch.block = CT_NEW(arena, float, (d * CT_WIDEST_BATCH));
        at->widened = ct_is_compact(model->sample.points.type)
                          ? CT_NEW(arena, float, (d * CT_WIDEST_BATCH))
                          : NULL;
        at->marks = CT_NEW(arena, unsigned, room);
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

static void prepare_workspace(const ct_model *model, const ct_projections *projections,
                              workspace *at) {
    at->projections = projections;
    at->rows = projections ? projections->rows : model->sample.points;
    at->centers = projections ? projections->centers : ct_center_points(model);
    at->frame = ct_frame(at->rows.d, ct_is_absolute(&model->sample), projections ? 1 : model->scale,
                         at->scaled_origin);
    at->batch.row_bytes = at->rows.d * ct_type_size(at->rows.type);
    at->origin = -1;
}

static void set_origin(workspace *at, int32_t origin) {
    const double *center = ct_point(&at->centers, origin);
    for (ptrdiff_t c = 0; c < at->centers.d; c++)
        at->scaled_origin[c] = center[c] * at->frame.scale;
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
        search->kernels->prepare(&at->frame, ct_point(&at->centers, order[at->n_prepared].center),
                                 at->candidates + at->n_prepared * (at->frame.d + 1));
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
    bool labeled = search->model->labeled;
    int32_t old[CT_WIDEST_BATCH];
    unsigned changed = 0;
    for (int lane = 0; lane < size; lane++) {
        ct_row_bounds *row = &bounds[positions[lane]];
        int32_t label = order[batch->best[lane]].center;
        old[lane] = labeled ? row->label : label;
        changed |= (unsigned)(label != old[lane]) << lane;
        *row = (ct_row_bounds){batch->upper[lane], batch->lower[lane], label};
    }
    CT_EACH_BIT(lane, changed | (batch->undecided & ct_first_bits(size))) {
        ptrdiff_t i = positions[lane];
        if (batch->undecided >> lane & 1)
            decide_exactly(search, at, i, lane, count);
        if (labeled && bounds[i].label != old[lane])
            ct_note_move(pending, i, old[lane]);
    }
}

/* What is known of each row of a batch whose projections are scored. */
typedef struct {
    ct_two_nearest nearest[CT_WIDEST_BATCH];
    double norm[CT_WIDEST_BATCH];  /* a bound on the row's distance from the axes' origin */
    float radius[CT_WIDEST_BATCH]; /* a nearer centre's projection is within this of the row's */
} lanes;

static void offer_to_lane(const ct_model *model, const workspace *at, lanes *rows, int lane,
                          ptrdiff_t i, int32_t j) {
    ct_two_nearest *nearest = &rows->nearest[lane];
    ct_offer_center(nearest, model, i, j);
    double upper = ct_bound_above(ct_scaled_distance(model, nearest->first));
    rows->norm[lane] = at->projections->norms[nearest->label] + upper;
    rows->radius[lane] =
        (float)(upper + ct_projection_error(at->projections, upper, rows->norm[lane]));
}

/* Projections only rule centres out. A row's own centre, and the one whose projection is nearest,
 * set the distance to beat; then every centre whose projection is within it is computed. */
static void decide_by_projections(const ct_dense_search *search, workspace *at,
                                  const ct_center_neighbors *neighbors, const ptrdiff_t *positions,
                                  int size, float radius, ct_pending *pending) {
    const ct_model *model = search->model;
    ct_row_batch *batch = &at->batch;
    int32_t own = neighbors ? at->origin : -1;
    lanes rows = {0};
    for (int lane = 0; lane < size; lane++) {
        rows.nearest[lane] = CT_NONE_NEAREST;
        if (own >= 0)
            offer_to_lane(model, at, &rows, lane, positions[lane], own);
        radius = (float)ct_greater(radius, rows.radius[lane]);
    }
    ptrdiff_t count = score_candidates(search, at, neighbors, radius);
    for (int lane = 0; lane < size; lane++)
        if (at->order[batch->best[lane]].center != own)
            offer_to_lane(model, at, &rows, lane, positions[lane],
                          at->order[batch->best[lane]].center);
    search->kernels->mark(&at->frame, at->scores, count, rows.radius, batch, at->marks);
    for (ptrdiff_t p = 0; p < count; p++)
        CT_EACH_BIT(lane, at->marks[p] & ct_first_bits(size)) {
            if (at->order[p].center != own && p != batch->best[lane])
                ct_offer_center(&rows.nearest[lane], model, positions[lane], at->order[p].center);
        }
    for (int lane = 0; lane < size; lane++) {
        ptrdiff_t i = positions[lane];
        if (model->labeled && rows.nearest[lane].label != model->bounds[i].label)
            ct_note_move(pending, i, model->bounds[i].label);
        double others = ct_unprojected(at->projections, batch->lower[lane], rows.norm[lane]);
        model->bounds[i] = ct_bounds_of(&rows.nearest[lane], model, (float)others);
    }
}

/* Returns a bound on the rows' distance from the origin. */
static float gather_batch(const ct_dense_search *search, workspace *at, const void *const *rows,
                          int size) {
    const void *padded[CT_WIDEST_BATCH];
    if (at->widened) {
        for (int lane = 0; lane < size; lane++)
            padded[lane] =
                ct_widen_row(&search->model->sample, rows[lane], at->widened + lane * at->rows.d);
        rows = padded;
    }
    if (size < search->kernels->width) {
        for (int lane = 0; lane < search->kernels->width; lane++)
            padded[lane] = rows[lane < size ? lane : 0];
        rows = padded;
    }
    return search->kernels->gather(&at->frame, rows, at->widened ? CT_FLOAT32 : at->rows.type,
                                   &at->batch);
}

void ct_search_dense(ct_dense_search *search, const ct_center_neighbors *neighbors,
                     const ct_projections *projections, ct_pending *pending, int worker) {
    const ct_model *model = search->model;
    const ptrdiff_t *rows = pending->rows, count = pending->count, width = search->kernels->width;
    workspace *at = &search->workspaces[worker];
    prepare_workspace(model, projections, at);
    ptrdiff_t ahead = at->rows.d <= 32 ? 2 * width : width;
    const ct_points points = at->rows;
    const ct_rows selection = projections ? ct_range(0, model->n) : model->sample.rows;
    const void *addresses[CT_LONGEST_SLICE];
    for (ptrdiff_t p = 0; p < count; p++)
        addresses[p] = ct_point(&points, ct_row(selection, rows[p]));
    if (count && !pending->sorted) {
        double cost;
        set_origin(at, ct_nearest_center(model, rows[count / 2], &cost));
    }
    for (ptrdiff_t start = 0, end; start < count; start = end) {
        end = ct_min(count, start + width);
        if (pending->sorted) { /* a batch holds rows of one cluster, whose centre is the origin */
            if (model->bounds[rows[start]].label != at->origin)
                set_origin(at, model->bounds[rows[start]].label);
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
        const ct_center_neighbors *around = pending->sorted ? &neighbors[at->origin] : NULL;
        if (projections)
            decide_by_projections(search, at, around, rows + start, size, radius, pending);
        else
            record_batch(search, at, rows + start, size,
                         score_candidates(search, at, around, radius), pending);
    }
}
