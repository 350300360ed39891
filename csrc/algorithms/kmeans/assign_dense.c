#include "algorithms/kmeans/search.h"
#include "base/arith.h"
#include "base/mask.h"

/* One worker's memory. Its candidates are relative to centre `origin`, in the order `order`. */
typedef struct {
    ct_points rows, centers; /* or their shadows */
    ct_rows selection;
    ct_screen screen;
    ct_batch batch;
    double *scaled_origin;
    float *candidates, *scores;
    int32_t origin;
    const ct_neighbor *order;
    ptrdiff_t n_prepared;
    unsigned *marks;
} __attribute__((aligned(64))) desk;

struct ct_dense_search {
    desk *desks;
    ct_neighbor *everyone;
};

ct_dense_search *ct_dense_search_new(ct_model *model) {
    ct_arena *arena = &model->arena;
    ptrdiff_t d = model->d, room = model->capacity;
    desk *desks = CT_NEW(arena, desk, model->pool->size);
    for (int worker = 0; desks && worker < model->pool->size; worker++) {
        desk *at = &desks[worker];
        at->scaled_origin = CT_NEW(arena, double, d);
        at->batch.block = CT_NEW(arena, float, d *CT_WIDEST_BATCH);
        at->marks = CT_NEW(arena, unsigned, room);
        at->candidates = CT_NEW(arena, float, room *(d + 1));
        at->scores = CT_NEW(arena, float, room *CT_WIDEST_BATCH);
    }
    ct_neighbor *everyone = CT_NEW(arena, ct_neighbor, room);
    ct_dense_search *search = CT_NEW(arena, ct_dense_search, 1);
    if (!search)
        return NULL;
    for (int32_t j = 0; j < room; j++)
        everyone[j] = (ct_neighbor){j, 0};
    *search = (ct_dense_search){.desks = desks, .everyone = everyone};
    return search;
}

static void clear_desk(const ct_round *round, desk *at) {
    const ct_model *model = round->model;
    const ct_shadows *shadows = round->shadows;
    at->rows = shadows ? shadows->rows : model->sample.points;
    at->selection = shadows ? ct_range(0, model->n) : model->sample.rows;
    at->centers =
        shadows ? shadows->centers : (ct_points){model->centers, model->k, model->d, CT_FLOAT64};
    ptrdiff_t d = at->rows.d;
    double kappa = (1.25 * (double)d + 32) * 0x1p-24;
    at->screen = (ct_screen){d,
                             ct_is_absolute(&model->sample),
                             shadows ? 1 : model->scale,
                             at->scaled_origin,
                             (float)kappa,
                             (float)(d + 1) * 0x1p-100f};
    if (kappa > 0.05) /* rows this long leave every decision to float64 */
        at->screen.kappa = 0.05f, at->screen.floor = 0x1p110f;
    at->batch.row_bytes = d * ct_type_size(at->rows.type);
    at->origin = -1;
}

static void set_origin(desk *at, int32_t origin) {
    const double *center = ct_point(&at->centers, origin);
    for (ptrdiff_t c = 0; c < at->centers.d; c++)
        at->scaled_origin[c] = center[c] * at->screen.scale;
    at->origin = origin;
    at->n_prepared = 0;
}

/* Ranks and counts the centres that can matter to rows within `radius` of the origin. */
static ptrdiff_t rank_candidates(const ct_round *round, const ct_dense_search *search, desk *at,
                                 bool sorted, float radius) {
    const ct_model *model = round->model;
    const ct_neighbor *order = search->everyone;
    ptrdiff_t count = model->k;
    float others = CT_FAR;
    if (sorted) {
        const ct_vicinity *vicinity = &round->vicinities[at->origin];
        float reach = 2.001f * radius + (round->thorough ? 1.001f * vicinity->nearest : 0);
        ptrdiff_t needed = CT_CANDIDATE_TILE;
        while (needed < vicinity->n_listed && vicinity->order[needed].onward <= reach)
            needed += CT_CANDIDATE_TILE;
        needed = ct_min(needed, vicinity->n_listed);
        if (needed == model->k || vicinity->order[needed].onward > reach) {
            order = vicinity->order;
            count = needed;
            others = order[needed].onward;
        }
    }
    if (order != at->order)
        at->order = order, at->n_prepared = 0;
    for (; at->n_prepared < count; at->n_prepared++)
        round->kernels->prepare(&at->screen, ct_point(&at->centers, order[at->n_prepared].center),
                                at->candidates + at->n_prepared * (at->screen.d + 1));
    round->kernels->rank(&at->screen, at->candidates, count, others, &at->batch, at->scores);
    return count;
}

/* Decides a row that the screen left in doubt, and returns its gain. */
static double decide_exactly(const ct_round *round, const desk *at, ptrdiff_t i, int lane,
                             ptrdiff_t count, int32_t old) {
    const ct_model *model = round->model;
    const ct_batch *batch = &at->batch;
    ct_contest contest = CT_NEW_CONTEST;
    for (ptrdiff_t p = 0; p < count; p++)
        if (at->scores[p * round->kernels->width + lane] <= batch->limit[lane])
            ct_enter(&contest, model, i, at->order[p].center);
    float outside = (float)ct_lesser(batch->upper[lane], batch->beyond[lane]);
    model->bounds[i] = ct_verdict(&contest, model, outside);
    return model->labelled && contest.label != old ? ct_exact_gain(&contest, model, i, old) : 0;
}

static void record_batch(const ct_round *round, const desk *at, const ptrdiff_t *positions,
                         int size, ptrdiff_t count, ct_pending *pending) {
    const ct_model *model = round->model;
    const ct_batch *batch = &at->batch;
    const ct_neighbor *order = at->order;
    ct_bounds *bounds = model->bounds;
    bool labelled = model->labelled;
    int32_t old[CT_WIDEST_BATCH];
    unsigned changed = 0;
    for (int lane = 0; lane < size; lane++) {
        ct_bounds *row = &bounds[positions[lane]];
        int32_t label = order[batch->best[lane]].center;
        old[lane] = labelled ? row->label : label;
        changed |= (unsigned)(label != old[lane]) << lane;
        *row = (ct_bounds){batch->upper[lane], batch->lower[lane], label};
    }
    CT_EACH_BIT(lane, changed | (batch->doubtful & ct_first_bits(size))) {
        int width = round->kernels->width;
        ptrdiff_t i = positions[lane];
        const float *scores = at->scores + lane;
        double gain = batch->doubtful >> lane & 1
                          ? decide_exactly(round, at, i, lane, count, old[lane])
                          : scores[order[0].center == old[lane] ? 0 : old[lane] * width] -
                                scores[batch->best[lane] * width];
        if (labelled && bounds[i].label != old[lane])
            ct_note_move(model, pending, i, old[lane], gain);
    }
}

/* A row's contest, and how far from its shadow that of a better centre can be. */
typedef struct {
    ct_contest contest[CT_WIDEST_BATCH];
    double size[CT_WIDEST_BATCH];
    float reach[CT_WIDEST_BATCH];
} heats;

static void enter_lane(const ct_round *round, heats *lanes, int lane, ptrdiff_t i, int32_t j) {
    ct_contest *contest = &lanes->contest[lane];
    ct_enter(contest, round->model, i, j);
    double upper = ct_upper_bound(round->model, contest->first);
    lanes->size[lane] = round->shadows->sizes[contest->label] + upper;
    lanes->reach[lane] = (float)ct_shadow_reach(round->shadows, upper, lanes->size[lane]);
}

/* Shadows only rule centres out. A row's own centre, and the one whose shadow is nearest, set the
 * distance to beat; then every centre whose shadow is within it is computed exactly. */
static void decide_by_shadows(const ct_round *round, const ct_dense_search *search, desk *at,
                              const ptrdiff_t *positions, int size, float radius,
                              ct_pending *pending) {
    const ct_model *model = round->model;
    ct_batch *batch = &at->batch;
    int32_t own = pending->sorted ? at->origin : -1;
    heats lanes = {0};
    for (int lane = 0; lane < size; lane++) {
        lanes.contest[lane] = CT_NEW_CONTEST;
        if (own >= 0)
            enter_lane(round, &lanes, lane, positions[lane], own);
        radius = (float)ct_greater(radius, lanes.reach[lane]);
    }
    ptrdiff_t count = rank_candidates(round, search, at, pending->sorted, radius);
    for (int lane = 0; lane < size; lane++)
        if (at->order[batch->best[lane]].center != own)
            enter_lane(round, &lanes, lane, positions[lane], at->order[batch->best[lane]].center);
    round->kernels->mark(&at->screen, at->scores, count, lanes.reach, batch, at->marks);
    for (ptrdiff_t p = 0; p < count; p++)
        CT_EACH_BIT(lane, at->marks[p] & ct_first_bits(size)) {
            if (at->order[p].center != own && p != batch->best[lane])
                ct_enter(&lanes.contest[lane], model, positions[lane], at->order[p].center);
        }
    for (int lane = 0; lane < size; lane++) {
        const ct_contest *contest = &lanes.contest[lane];
        ptrdiff_t i = positions[lane];
        int32_t old = model->labelled ? model->bounds[i].label : contest->label;
        double outside = ct_shadow_bound(round->shadows, batch->lower[lane], lanes.size[lane]);
        model->bounds[i] = ct_verdict(contest, model, (float)outside);
        if (contest->label != old)
            ct_note_move(model, pending, i, old, ct_exact_gain(contest, model, i, old));
    }
}

static void search_batch(const ct_round *round, const ct_dense_search *search, desk *at,
                         const void *const *rows, const ptrdiff_t *positions, int size,
                         ct_pending *pending) {
    const void *padded[CT_WIDEST_BATCH];
    if (size < round->kernels->width) {
        for (int lane = 0; lane < round->kernels->width; lane++)
            padded[lane] = rows[lane < size ? lane : 0];
        rows = padded;
    }
    float radius = round->kernels->gather(&at->screen, rows, at->rows.type, &at->batch);
    if (round->shadows)
        decide_by_shadows(round, search, at, positions, size, radius, pending);
    else
        record_batch(round, at, positions, size,
                     rank_candidates(round, search, at, pending->sorted, radius), pending);
}

void ct_search_dense(const ct_round *round, ct_dense_search *search, ct_pending *pending,
                     int worker) {
    const ct_model *model = round->model;
    const ptrdiff_t *rows = pending->rows, count = pending->count, width = round->kernels->width;
    desk *at = &search->desks[worker];
    clear_desk(round, at);
    ptrdiff_t ahead = at->rows.d <= 32 ? 2 * width : width;
    const ct_points points = at->rows;
    const ct_rows selection = at->selection;
    const void *addresses[CT_LONGEST_SLICE];
    for (ptrdiff_t p = 0; p < count; p++)
        addresses[p] = ct_point(&points, ct_row(selection, rows[p]));
    if (count && !pending->sorted) {
        double cost;
        set_origin(at, ct_nearest_center(model, rows[count / 2], &cost));
    }
    for (ptrdiff_t start = 0, end; start < count; start = end) {
        end = ct_min(count, start + width);
        if (pending->sorted) {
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
        search_batch(round, search, at, addresses + start, rows + start, (int)(end - start),
                     pending);
    }
}
