/* The centres are kept column by column in float32, so that each non-zero of a row is multiplied
 * with all of them in one contiguous pass. */
#include "algorithms/kmeans/hamerly.h"
#include "base/arith.h"

enum { TABLE_COLUMNS = 128, TASK_COLUMNS = 16 * TABLE_COLUMNS, PADDING = 16 };

/* Centres' values are clipped to this. For a row within CT_SCORED_RANGE of zero, that changes a
 * score by less than its error bound, which grows with the centre's norm. */
static const double CLIP = 0x1p64;

struct ct_sparse_search {
    const ct_model *model;
    const ct_score_kernels *kernels;
    ptrdiff_t stride;
    float *table;
    float *norms;  /* of the centres, scaled; infinite in the padding */
    float *scores; /* PADDING apart, so that workers share no cache line */
};

/* Few centres get narrower vectors, since padding would push the table out of the cache. */
static const ct_score_kernels *fitting_kernels(const ct_model *model) {
    ct_isa enough = model->capacity <= 4 ? CT_BASELINE : model->capacity <= 8 ? CT_AVX2 : CT_AVX512;
    return CT_KERNELS_OF(ct_center_scores, ct_min(enough, model->pool->isa), f32);
}

ct_sparse_search *ct_sparse_search_new(ct_model *model) {
    const ct_score_kernels *kernels = fitting_kernels(model);
    ct_arena *arena = &model->arena;
    ptrdiff_t stride = ct_round_up(model->capacity, kernels->width / 2);
    ct_sparse_search search = {model,
                               kernels,
                               stride,
                               CT_ZEROS(arena, float, model->d *stride),
                               CT_NEW(arena, float, stride),
                               CT_NEW(arena, float, model->pool->size *(stride + PADDING))};
    ct_sparse_search *kept = CT_NEW(arena, ct_sparse_search, 1);
    if (kept)
        *kept = search;
    return kept;
}

static void copy_columns(void *context, ptrdiff_t task, int worker) {
    const ct_sparse_search *search = context;
    const ct_model *model = search->model;
    ptrdiff_t end = ct_min(model->d, (task + 1) * TASK_COLUMNS);
    for (ptrdiff_t first = task * TASK_COLUMNS; first < end; first += TABLE_COLUMNS)
        for (ptrdiff_t j = 0; j < model->k; j++) {
            if (model->drifts[j] == 0)
                continue;
            const double *center = ct_center(model, j);
            if (first + 2 * TABLE_COLUMNS <= end)
                ct_prefetch((const char *)(center + first + TABLE_COLUMNS),
                            TABLE_COLUMNS * sizeof *center);
            for (ptrdiff_t c = first; c < ct_min(end, first + TABLE_COLUMNS); c++)
                search->table[c * search->stride + j] =
                    (float)ct_greater(ct_lesser(center[c] * model->scale, CLIP), -CLIP);
        }
}

void ct_refresh_sparse_search(ct_sparse_search *search) {
    const ct_model *model = search->model;
    double factor = ct_is_absolute(&model->sample) ? 1 : model->scale;
    for (ptrdiff_t j = 0; j < search->stride; j++)
        search->norms[j] = j < model->k
                               ? (float)(ct_wide_value(model->norms[j]) * model->scale * factor)
                               : INFINITY;
    ct_parallel(model->pool, ct_ceil_div(model->d, TASK_COLUMNS), 16.0 * model->k * model->d,
                copy_columns, search);
}

static inline float as_distance(const ct_model *model, double cost, double margin) {
    double distance = ct_cost_to_distance(&model->sample, ct_greater(cost, 0));
    return (float)ct_lesser(distance * margin, CT_FAR);
}

static ct_row_bounds search_row(const ct_sparse_search *search, ptrdiff_t i, float *scores) {
    const ct_model *model = search->model;
    const ct_sample *sample = &model->sample;
    ct_local_frame frame = {.absolute = ct_is_absolute(sample), .scale = model->scale};
    ptrdiff_t row = ct_row(sample->rows, i);
    double row_norm = search->kernels->sparse_scores(&frame, &sample->csr, row, search->table,
                                                     search->stride, scores);
    /* Centre j's cost is within kappa (row_norm + norms[j]) of its estimate. That covers a
     * rounding for each non-zero, and those of adding the norm. */
    double kappa = (double)(ct_csr_length(&sample->csr, row) + 12) * 0x1p-23;
    double base = frame.absolute ? 0 : row_norm, error = kappa * row_norm + 0x1p-80;
    ct_least_scores least =
        search->kernels->add_norms(scores, search->norms, (float)(1 - kappa), search->stride);
    /* A norm that overflowed float32 rules its centre out only if the best is far below it. */
    bool in_range = row_norm < ct_distance_to_cost(sample, CT_SCORED_RANGE) && kappa < 0.5 &&
                    least.first < 0x1p120f;
    double limit =
        in_range ? least.first + 2 * (kappa * search->norms[least.best] + error) : INFINITY;
    float upper = as_distance(model, limit + base - error, 1 + 0x1p-22);
    if (least.second > limit)
        return (ct_row_bounds){upper, as_distance(model, least.second + base - error, 1 - 0x1p-22),
                               least.best};
    ct_two_nearest nearest = CT_NONE_NEAREST;
    for (int32_t j = 0; j < model->k; j++)
        if (!(scores[j] > limit))
            ct_try_center(&nearest, model, i, j);
    return ct_bounds_of(&nearest, model, upper * (1 - 0x1p-20f));
}

void ct_search_sparse(ct_sparse_search *search, ct_pending *pending, int worker) {
    const ct_model *model = search->model;
    for (ptrdiff_t p = 0; p < pending->count; p++) {
        ptrdiff_t i = pending->rows[p];
        if (p + 2 < pending->count)
            ct_prefetch_row(&model->sample, pending->rows[p + 2]);
        ct_row_bounds found =
            search_row(search, i, search->scores + worker * (search->stride + PADDING));
        if (model->labeled && found.label != model->bounds[i].label)
            ct_record_move(pending, i, model->bounds[i].label);
        model->bounds[i] = found;
    }
}
