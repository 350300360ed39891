/* Batches of dense rows are scored in float32, relative to a centre near them. The few rows that
 * the scores leave undecided are computed in float64. */
#include "algorithms/kmeans/hamerly.h"
#include "base/arith.h"
#include "base/mask.h"

/* One worker's memory. Its `candidates` are the centres listed in `order`, relative to centre
 * `origin`. */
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
    ptrdiff_t
        n_deferred;  /* rows after the batch's `upcoming` ones, which record_batch prefetches */
    unsigned *marks; /* for each candidate, the lanes that need its exact cost */
} __attribute__((aligned(64))) workspace;

struct ct_dense_search {
    const ct_model *model;
    const ct_score_kernels *kernels;
    workspace *workspaces;
    ct_listed_center *all_centers;
};

ct_dense_search *ct_dense_search_new(ct_model *model) {
    ct_arena *arena = &model->arena;
    ptrdiff_t d = model->d, capacity = model->capacity;
    workspace *workspaces = CT_NEW(arena, workspace, model->pool->size);
    for (int worker = 0; workspaces && worker < model->pool->size; worker++) {
        workspace *ws = &workspaces[worker];
        ws->scaled_origin = CT_NEW(arena, double, d);
        ws->batch.block = CT_NEW(arena, float, (d * CT_WIDEST_BATCH));
        ws->widened = ct_is_compact(model->sample.points.type)
                          ? CT_NEW(arena, float, (d * CT_WIDEST_BATCH))
                          : NULL;
        ws->marks = CT_NEW(arena, unsigned, capacity);
        ws->candidates = CT_NEW(arena, float, (capacity * (d + 1)));
        ws->scores = CT_NEW(arena, float, (capacity * CT_WIDEST_BATCH));
        ws->order = NULL;
    }
    ct_listed_center *all_centers = CT_NEW(arena, ct_listed_center, capacity);
    ct_dense_search *search = CT_NEW(arena, ct_dense_search, 1);
    if (!search)
        return NULL;
    for (int32_t j = 0; j < capacity; j++)
        all_centers[j] = (ct_listed_center){j, 0};
    *search = (ct_dense_search){model, CT_KERNELS_OF(ct_center_scores, model->pool->isa, f32),
                                workspaces, all_centers};
    return search;
}

static void prepare_workspace(const ct_model *model, const ct_projections *projections,
                              workspace *ws) {
    ws->projections = projections;
    ws->rows = projections ? projections->rows : model->sample.points;
    ws->centers = projections ? projections->centers : ct_center_points(model);
    ws->frame = ct_frame(ws->rows.d, ct_is_absolute(&model->sample), projections ? 1 : model->scale,
                         ws->scaled_origin);
    ws->batch.row_bytes = ws->rows.d * ct_type_size(ws->rows.type);
    ws->origin = -1;
}

static void set_origin(workspace *ws, int32_t origin) {
    const double *center = ct_point(&ws->centers, origin);
    for (ptrdiff_t c = 0; c < ws->centers.d; c++)
        ws->scaled_origin[c] = center[c] * ws->frame.scale;
    ws->origin = origin;
    ws->n_prepared = 0;
}

/* Scores the centres that can be nearest to a row within `radius` of the origin, and returns their
 * number. Without the origin's `neighbors`, that is all of them. */
static ptrdiff_t score_candidates(const ct_dense_search *search, workspace *ws,
                                  const ct_center_neighbors *neighbors, float radius) {
    const ct_model *model = search->model;
    const ct_listed_center *order = search->all_centers;
    ptrdiff_t count = model->k;
    float others = CT_FAR;
    if (neighbors) {
        float limit = 2.001f * radius;
        ptrdiff_t needed = CT_CANDIDATE_TILE;
        while (needed < neighbors->n_listed && neighbors->order[needed].min_distance <= limit)
            needed += CT_CANDIDATE_TILE;
        needed = ct_min(needed, neighbors->n_listed);
        if (needed == model->k || neighbors->order[needed].min_distance > limit) {
            order = neighbors->order;
            count = needed;
            others = order[needed].min_distance;
        }
    }
    if (order != ws->order)
        ws->order = order, ws->n_prepared = 0;
    for (; ws->n_prepared < count; ws->n_prepared++)
        search->kernels->prepare(&ws->frame, ct_point(&ws->centers, order[ws->n_prepared].center),
                                 ws->candidates + ws->n_prepared * (ws->frame.d + 1));
    search->kernels->rank(&ws->frame, ws->candidates, count, others, &ws->batch, ws->scores);
    return count;
}

static void decide_exactly(const ct_dense_search *search, const workspace *ws, ptrdiff_t i,
                           int lane, ptrdiff_t count) {
    const ct_model *model = search->model;
    const ct_row_batch *batch = &ws->batch;
    ct_two_nearest nearest = CT_NONE_NEAREST;
    for (ptrdiff_t p = 0; p < count; p++)
        if (!(ws->scores[p * search->kernels->width + lane] > batch->limit[lane]))
            ct_try_center(&nearest, model, i, ws->order[p].center);
    float others = (float)ct_lesser(batch->upper[lane], batch->beyond[lane]);
    model->bounds[i] = ct_bounds_of(&nearest, model, others);
}

static void record_batch(const ct_dense_search *search, const workspace *ws,
                         const ptrdiff_t *positions, int size, ptrdiff_t count,
                         ct_pending *pending) {
    const ct_row_batch *batch = &ws->batch;
    const ct_listed_center *order = ws->order;
    ct_row_bounds *bounds = search->model->bounds;
    bool labeled = search->model->labeled;
    const void *const *deferred = batch->upcoming + batch->n_upcoming;
    ptrdiff_t n_deferred = ws->n_deferred, row_bytes = batch->row_bytes;
    int32_t old[CT_WIDEST_BATCH];
    unsigned changed = 0;
    for (int lane = 0; lane < size; lane++) {
        if (lane % 2 == 0 && lane / 2 < n_deferred)
            ct_prefetch(deferred[lane / 2], row_bytes);
        ct_row_bounds *row = &bounds[positions[lane]];
        int32_t label = order[batch->best[lane]].center;
        old[lane] = labeled ? row->label : label;
        changed |= (unsigned)(label != old[lane]) << lane;
        *row = (ct_row_bounds){batch->upper[lane], batch->lower[lane], label};
    }
    CT_EACH_BIT(lane, changed | (batch->undecided & ct_first_bits(size))) {
        ptrdiff_t i = positions[lane];
        if (batch->undecided >> lane & 1)
            decide_exactly(search, ws, i, lane, count);
        if (labeled && bounds[i].label != old[lane])
            ct_record_move(pending, i, old[lane]);
    }
}

/* What is known of each row of a batch whose projections are scored. */
typedef struct {
    ct_two_nearest nearest[CT_WIDEST_BATCH];
    double norm[CT_WIDEST_BATCH];  /* a bound on the row's distance from the axes' origin */
    float radius[CT_WIDEST_BATCH]; /* a nearer centre's projection is within this of the row's */
} projected_batch;

static void try_in_lane(const ct_model *model, const workspace *ws, projected_batch *rows, int lane,
                        ptrdiff_t i, int32_t j) {
    ct_two_nearest *nearest = &rows->nearest[lane];
    ct_try_center(nearest, model, i, j);
    double upper = ct_bound_above(ct_scaled_distance(model, nearest->first));
    rows->norm[lane] = ws->projections->norms[nearest->label] + upper;
    rows->radius[lane] =
        (float)(upper + ct_projection_error(ws->projections, upper, rows->norm[lane]));
}

/* Projections only rule centres out. A row's own centre, and the one whose projection is nearest,
 * set the distance to beat; then every centre whose projection is within it is computed. */
static void decide_by_projections(const ct_dense_search *search, workspace *ws,
                                  const ct_center_neighbors *neighbors, const ptrdiff_t *positions,
                                  int size, float radius, ct_pending *pending) {
    const ct_model *model = search->model;
    ct_row_batch *batch = &ws->batch;
    int32_t own = neighbors ? ws->origin : -1;
    projected_batch rows = {0};
    for (int lane = 0; lane < size; lane++) {
        rows.nearest[lane] = CT_NONE_NEAREST;
        if (own >= 0)
            try_in_lane(model, ws, &rows, lane, positions[lane], own);
        radius = (float)ct_greater(radius, rows.radius[lane]);
    }
    ptrdiff_t count = score_candidates(search, ws, neighbors, radius);
    for (int lane = 0; lane < size; lane++)
        if (ws->order[batch->best[lane]].center != own)
            try_in_lane(model, ws, &rows, lane, positions[lane],
                        ws->order[batch->best[lane]].center);
    search->kernels->mark(&ws->frame, ws->scores, count, rows.radius, batch, ws->marks);
    for (ptrdiff_t p = 0; p < count; p++)
        CT_EACH_BIT(lane, ws->marks[p] & ct_first_bits(size)) {
            if (ws->order[p].center != own && p != batch->best[lane])
                ct_try_center(&rows.nearest[lane], model, positions[lane], ws->order[p].center);
        }
    for (int lane = 0; lane < size; lane++) {
        ptrdiff_t i = positions[lane];
        if (model->labeled && rows.nearest[lane].label != model->bounds[i].label)
            ct_record_move(pending, i, model->bounds[i].label);
        double others =
            ct_bound_from_projections(ws->projections, batch->lower[lane], rows.norm[lane]);
        model->bounds[i] = ct_bounds_of(&rows.nearest[lane], model, (float)others);
    }
}

/* Returns a bound on the rows' distance from the origin. */
static float gather_batch(const ct_dense_search *search, workspace *ws, const void *const *rows,
                          int size) {
    const void *padded[CT_WIDEST_BATCH];
    if (ws->widened) {
        for (int lane = 0; lane < size; lane++)
            padded[lane] =
                ct_widen_row(&search->model->sample, rows[lane], ws->widened + lane * ws->rows.d);
        rows = padded;
    }
    if (size < search->kernels->width) {
        for (int lane = 0; lane < search->kernels->width; lane++)
            padded[lane] = rows[lane < size ? lane : 0];
        rows = padded;
    }
    return search->kernels->gather(&ws->frame, rows, ws->widened ? CT_FLOAT32 : ws->rows.type,
                                   &ws->batch);
}

void ct_search_dense(ct_dense_search *search, const ct_center_neighbors *neighbors,
                     const ct_projections *projections, ct_pending *pending, int worker) {
    const ct_model *model = search->model;
    const ptrdiff_t *rows = pending->rows, count = pending->count, width = search->kernels->width;
    workspace *ws = &search->workspaces[worker];
    prepare_workspace(model, projections, ws);
    bool is_short = ws->rows.d <= 32;
    ptrdiff_t ahead = is_short ? 2 * width : width;
    const ct_points points = ws->rows;
    const ct_rows selection = projections ? ct_range(0, model->n) : model->sample.rows;
    const void *addresses[CT_LONGEST_SLICE];
    for (ptrdiff_t p = 0, row_bytes = ws->batch.row_bytes; p < count; p++)
        addresses[p] = (const char *)points.values + ct_row(selection, rows[p]) * row_bytes;
    if (count && !pending->sorted) {
        double cost;
        set_origin(ws, ct_nearest_center(model, rows[count / 2], &cost));
    }
    for (ptrdiff_t start = 0, end; start < count; start = end) {
        end = ct_min(count, start + width);
        if (pending->sorted) { /* a batch holds rows of one cluster, whose centre is the origin */
            if (model->bounds[rows[start]].label != ws->origin)
                set_origin(ws, model->bounds[rows[start]].label);
            while (model->bounds[rows[end - 1]].label != ws->origin)
                end--;
        }
        ptrdiff_t upcoming = ct_min(count, start + ahead),
                  n_upcoming = ct_min(count, end + ahead) - upcoming;
        for (ptrdiff_t p = upcoming; pending->sorted && p < upcoming + n_upcoming; p++)
            __builtin_prefetch(&model->bounds[rows[p]], 1);
        /* Short rows are scored too quickly to hide all the prefetches, so half of those wait. Rows
         * of less than a cache line need few. */
        bool defers = is_short && ws->batch.row_bytes >= 64 && !projections;
        ws->n_deferred = defers ? n_upcoming / 2 : 0;
        ws->batch.upcoming = addresses + upcoming;
        ws->batch.n_upcoming = n_upcoming - ws->n_deferred;
        int size = (int)(end - start);
        float radius = gather_batch(search, ws, addresses + start, size);
        const ct_center_neighbors *around = pending->sorted ? &neighbors[ws->origin] : NULL;
        if (projections)
            decide_by_projections(search, ws, around, rows + start, size, radius, pending);
        else
            record_batch(search, ws, rows + start, size,
                         score_candidates(search, ws, around, radius), pending);
    }
}
