#include "algorithms/kmeans/search.h"
#include "base/arith.h"

/* One worker's memory. Its candidates are relative to centre `origin`, in the order `order`. */
typedef struct {
    ct_screen screen;
    ct_batch batch;
    double *scaled_origin;
    float *candidates, *scores;
    int32_t origin;
    const ct_neighbour *order;
    ptrdiff_t n_prepared;
} __attribute__((aligned(64))) desk;

struct ct_dense_search {
    desk *desks;
    ct_neighbour *everyone;
};

ct_dense_search *ct_dense_search_new(ct_model *model) {
    ct_arena *arena = &model->arena;
    ptrdiff_t d = model->d, room = model->capacity;
    double kappa = (1.25 * (double)d + 32) * 0x1p-24;
    ct_screen screen = {d,
                        ct_is_absolute(&model->sample),
                        model->scale,
                        NULL,
                        (float)kappa,
                        (float)(d + 1) * 0x1p-100f};
    if (kappa > 0.05) /* rows this long leave every decision to float64 */
        screen.kappa = 0.05f, screen.floor = 0x1p110f;

    desk *desks = CT_NEW(arena, desk, model->team->size);
    for (int worker = 0; desks && worker < model->team->size; worker++) {
        desk *at = &desks[worker];
        at->screen = screen;
        at->screen.origin = at->scaled_origin = CT_NEW(arena, double, d);
        at->batch.block = CT_NEW(arena, float, d *CT_WIDEST_BATCH);
        at->batch.row_bytes = d * ct_type_size(model->sample.points.type);
        at->candidates = CT_NEW(arena, float, room *(d + 1));
        at->scores = CT_NEW(arena, float, room *CT_WIDEST_BATCH);
    }
    ct_neighbour *everyone = CT_NEW(arena, ct_neighbour, room);
    ct_dense_search *search = CT_NEW(arena, ct_dense_search, 1);
    if (!search)
        return NULL;
    for (int32_t j = 0; j < room; j++)
        everyone[j] = (ct_neighbour){j, 0};
    *search = (ct_dense_search){desks, everyone};
    return search;
}

static void set_origin(const ct_model *model, desk *at, int32_t origin) {
    for (ptrdiff_t c = 0; c < model->d; c++)
        at->scaled_origin[c] = ct_centre(model, origin)[c] * model->scale;
    at->origin = origin;
    at->n_prepared = 0;
}

/* Prepares and counts the centres that can matter to rows within `radius` of the origin. */
static ptrdiff_t call_candidates(const ct_round *round, const ct_dense_search *search, desk *at,
                                 bool sorted, float radius, float *others) {
    const ct_model *model = round->model;
    const ct_neighbour *order = search->everyone;
    ptrdiff_t count = model->k;
    *others = CT_FAR;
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
            *others = order[needed].onward;
        }
    }
    if (order != at->order)
        at->order = order, at->n_prepared = 0;
    for (; at->n_prepared < count; at->n_prepared++)
        round->kernels->prepare(&at->screen, ct_centre(model, order[at->n_prepared].centre),
                                at->candidates + at->n_prepared * (model->d + 1));
    return count;
}

static ct_contest hold_contest(const ct_round *round, const desk *at, ptrdiff_t i, int lane,
                               ptrdiff_t count) {
    ct_contest contest = CT_NEW_CONTEST;
    for (ptrdiff_t p = 0; p < count; p++)
        if (at->scores[p * round->kernels->width + lane] <= at->batch.limit[lane])
            ct_enter(&contest, round->model, i, at->order[p].centre);
    return contest;
}

static void search_batch(const ct_round *round, const ct_dense_search *search, desk *at,
                         const ptrdiff_t *positions, int size, ct_pending *pending) {
    const ct_model *model = round->model;
    const ct_sample *sample = &model->sample;
    ct_batch *batch = &at->batch;
    const void *rows[CT_WIDEST_BATCH];
    for (int lane = 0; lane < round->kernels->width; lane++)
        rows[lane] =
            ct_point(&sample->points, ct_row(sample->rows, positions[lane < size ? lane : 0]));
    float others, radius = round->kernels->gather(&at->screen, rows, sample->points.type, batch);
    ptrdiff_t count = call_candidates(round, search, at, pending->sorted, radius, &others);
    round->kernels->rank(&at->screen, at->candidates, count, others, batch, at->scores);

    ct_pending progress = *pending; /* a local copy stays in registers */
    int width = round->kernels->width;
    for (int lane = 0; lane < size; lane++) {
        ptrdiff_t i = positions[lane];
        int32_t best = batch->best[lane];
        int32_t old = progress.sorted ? at->origin : model->labelled ? model->bounds[i].label : 0;
        ct_bounds bounds = {batch->upper[lane], batch->lower[lane], at->order[best].centre};
        const float *scores = at->scores + lane;
        double gain = scores[progress.sorted ? 0 : old * width] - scores[best * width];
        if (bounds.upper >= bounds.lower) {
            ct_contest contest = hold_contest(round, at, i, lane, count);
            bounds = ct_verdict(&contest, model, bounds.upper);
            gain = ct_exact_gain(&contest, model, i, old);
        }
        bounds.lower = bounds.lower < batch->beyond[lane] ? bounds.lower : batch->beyond[lane];
        ct_record(model, &progress, i, old, bounds, gain);
    }
    *pending = progress;
}

void ct_search_dense(const ct_round *round, ct_dense_search *search, ct_pending *pending,
                     int worker) {
    const ct_model *model = round->model;
    const ptrdiff_t *rows = pending->rows, count = pending->count, width = round->kernels->width;
    desk *at = &search->desks[worker];
    ptrdiff_t ahead = model->d <= 32 ? 2 * width : width;
    const ct_points points = model->sample.points;
    const ct_rows selection = model->sample.rows;
    at->origin = -1;
    if (count && !pending->sorted) {
        double cost;
        set_origin(model, at, ct_nearest_centre(model, rows[count / 2], &cost));
    }
    for (ptrdiff_t start = 0, end; start < count; start = end) {
        end = ct_min(count, start + width);
        if (pending->sorted) {
            if (model->bounds[rows[start]].label != at->origin)
                set_origin(model, at, model->bounds[rows[start]].label);
            while (model->bounds[rows[end - 1]].label != at->origin)
                end--;
        }
        ptrdiff_t n_coming = ct_min(count, end + ahead) - (start + ahead);
        for (ptrdiff_t r = 0; r < n_coming; r++) {
            ptrdiff_t i = rows[start + ahead + r];
            at->batch.coming[r] = ct_point(&points, ct_row(selection, i));
            __builtin_prefetch(&model->bounds[i], 1);
        }
        at->batch.n_coming = n_coming;
        search_batch(round, search, at, rows + start, (int)(end - start), pending);
    }
}
