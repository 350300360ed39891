#include "algorithms/kmeans/sieve.h"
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
    float ruled_out[CT_WIDEST_BATCH];
} __attribute__((aligned(64))) desk;

struct ct_dense_search {
    desk *desks;
    ct_neighbour *everyone;
    ct_sieve *sieve;
    bool sifts; /* in this round */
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
        everyone[j] = (ct_neighbour){j, 0, 0};
    *search = (ct_dense_search){.desks = desks, .everyone = everyone};
    return search;
}

void ct_refresh_dense_search(const ct_round *round, ct_dense_search *search, ct_model *model) {
    search->sifts = ct_ok(model->team) && round->vicinities && round->vicinities->n_listed &&
                    !round->thorough && ct_sieve_suits(model, &search->desks->screen);
    if (search->sifts && !search->sieve)
        search->sieve = ct_sieve_new(model);
    if (search->sifts && ct_allocated(model->team, &model->arena))
        ct_refresh_sieve(search->sieve);
}

static void set_origin(const ct_model *model, const ct_dense_search *search, desk *at,
                       int32_t origin) {
    if (search->sifts)
        ct_restart_sieve(search->sieve, (int)(at - search->desks));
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
    if (search->sifts && order != search->everyone)
        count = ct_sift(round, search->sieve, (int)(at - search->desks), &at->screen, &at->batch,
                        &order, count, at->ruled_out);
    if (order != at->order)
        at->order = order, at->n_prepared = 0;
    for (; at->n_prepared < count; at->n_prepared++)
        round->kernels->prepare(&at->screen, ct_centre(model, order[at->n_prepared].centre),
                                at->candidates + at->n_prepared * (model->d + 1));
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
            ct_enter(&contest, model, i, at->order[p].centre);
    float outside = (float)ct_lesser(batch->upper[lane], batch->beyond[lane]);
    model->bounds[i] = ct_verdict(&contest, model, outside);
    return model->labelled && contest.label != old ? ct_exact_gain(&contest, model, i, old) : 0;
}

static void record_batch(const ct_round *round, const desk *at, const ptrdiff_t *positions,
                         int size, ptrdiff_t count, ct_pending *pending) {
    const ct_model *model = round->model;
    const ct_batch *batch = &at->batch;
    const ct_neighbour *order = at->order;
    ct_bounds *bounds = model->bounds;
    bool labelled = model->labelled;
    int32_t old[CT_WIDEST_BATCH];
    unsigned changed = 0;
    for (int lane = 0; lane < size; lane++) {
        ct_bounds *row = &bounds[positions[lane]];
        int32_t label = order[batch->best[lane]].centre;
        old[lane] = labelled ? row->label : label;
        changed |= (unsigned)(label != old[lane]) << lane;
        *row = (ct_bounds){batch->upper[lane], batch->lower[lane], label};
    }
    for (unsigned rest = changed | (batch->doubtful & ((1u << size) - 1)); rest; rest &= rest - 1) {
        int lane = __builtin_ctz(rest), width = round->kernels->width;
        ptrdiff_t i = positions[lane];
        const float *scores = at->scores + lane;
        double gain = batch->doubtful >> lane & 1
                          ? decide_exactly(round, at, i, lane, count, old[lane])
                          : scores[order[0].centre == old[lane] ? 0 : old[lane] * width] -
                                scores[batch->best[lane] * width];
        if (labelled && bounds[i].label != old[lane])
            ct_record_move(model, pending, i, old[lane], gain);
    }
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
    for (int lane = 0; search->sifts && at->order != search->everyone && lane < size; lane++) {
        batch->lower[lane] = (float)ct_lesser(batch->lower[lane], at->ruled_out[lane]);
        batch->beyond[lane] = (float)ct_lesser(batch->beyond[lane], at->ruled_out[lane]);
    }
    record_batch(round, at, positions, size, count, pending);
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
        set_origin(model, search, at, ct_nearest_centre(model, rows[count / 2], &cost));
    }
    for (ptrdiff_t start = 0, end; start < count; start = end) {
        end = ct_min(count, start + width);
        if (pending->sorted) {
            if (model->bounds[rows[start]].label != at->origin)
                set_origin(model, search, at, model->bounds[rows[start]].label);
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
