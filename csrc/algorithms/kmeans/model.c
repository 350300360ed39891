#include "algorithms/kmeans/model.h"

#include <string.h>

#include "base/arith.h"

bool ct_model_init(ct_model *model, ct_pool *pool, const ct_sample *sample, ptrdiff_t capacity,
                   double trim, double *row_costs) {
    ptrdiff_t n = sample->rows.count, d = sample->points.d;
    int exponent;
    frexp(ct_greater(sample->largest, 0x1p-900), &exponent);
    *model = (ct_model){
        .pool = pool,
        .sample = *sample,
        .n = n,
        .d = d,
        .capacity = capacity,
        .scale = ldexp(1, 28 - exponent),
        .row_costs = row_costs,
        .trim = trim,
        .trim_cost = INFINITY,
        .full_weights = sample->weights,
    };
    ct_arena *arena = &model->arena;
    model->centers = CT_NEW(arena, double, capacity *d);
    model->sizes = CT_ZEROS(arena, ct_wide_sum, capacity);
    model->drifts = CT_NEW(arena, float, capacity);
    model->spare = CT_NEW(arena, double, pool->size *d);
    model->bounds = CT_NEW(arena, ct_bounds, n);
    model->moved = CT_NEW(arena, ptrdiff_t, n);
    model->left = CT_NEW(arena, int32_t, n);
    model->tallies = CT_NEW(arena, ct_tally, capacity);
    model->cluster_costs = CT_NEW(arena, double, capacity);
    model->kept_weights = trim > 0 ? CT_NEW(arena, double, n) : NULL;
    return ct_allocated(pool, arena);
}

void ct_model_free(ct_model *model) { ct_arena_free(&model->arena); }

void ct_model_clear(ct_model *model) {
    model->k = 0;
    model->labelled = model->tallied = model->measured = false;
    model->sample.weights = model->full_weights;
}

double ct_gap(const ct_model *model, const double *a, const double *b) {
    const ct_center_kernels *math = CT_KERNELS(ct_center_math, model->pool->isa, CT_FLOAT64);
    return math->cost(a, b, model->d, ct_is_absolute(&model->sample));
}

double ct_place(ct_model *model, ptrdiff_t j, const double *center) {
    ptrdiff_t d = model->d;
    double gap = 0;
    if (j == model->k) {
        model->k++;
        model->drifts[j] = CT_FAR;
        model->tallies[j] = (ct_tally){0};
        if (model->tallied && model->sums)
            memset(model->sums + 2 * j * d, 0, 2 * (size_t)d * sizeof(double));
    } else if (memcmp(ct_center(model, j), center, (size_t)d * sizeof(double))) {
        gap = ct_gap(model, ct_center(model, j), center);
        model->drifts[j] = (model->drifts[j] + ct_upper_bound(model, gap)) * (1 + 0x1p-22f);
    } else {
        return 0;
    }
    memcpy(ct_center(model, j), center, (size_t)d * sizeof(double));
    if (ct_is_sparse(&model->sample))
        model->sizes[j] = model->sample.math->size(center, d, ct_is_absolute(&model->sample));
    model->tallies[j].stale = true;
    if (model->measured)
        model->measured = false;
    return gap;
}

void ct_place_at_row(ct_model *model, ptrdiff_t j, ptrdiff_t i) {
    ct_copy_row(&model->sample, i, model->spare);
    ct_place(model, j, model->spare);
}

void ct_place_all(ct_model *model, const double *centers, ptrdiff_t k) {
    for (ptrdiff_t j = 0; j < k; j++)
        ct_place(model, j, centers + j * model->d);
}

void ct_remove(ct_model *model, ptrdiff_t j, ptrdiff_t heir) {
    ptrdiff_t last = --model->k;
    model->measured = false;
    ct_merge_tallies(model, j, heir);
    if (j != last) {
        ct_merge_tallies(model, last, j);
        memcpy(ct_center(model, j), ct_center(model, last), (size_t)model->d * sizeof(double));
        model->sizes[j] = model->sizes[last];
        /* Never 0: a change of number must reach whatever is kept by number. */
        model->drifts[j] = model->drifts[last] + 0x1p-100f;
    }
    for (ptrdiff_t i = 0; i < model->n && ct_goes_on(model->pool, i); i++) {
        ct_bounds *bounds = &model->bounds[i];
        if (bounds->label == j)
            *bounds = (ct_bounds){CT_FAR, 0, (int32_t)heir};
        if (bounds->label == last)
            bounds->label = (int32_t)j;
    }
}

int32_t ct_nearest_center(const ct_model *model, ptrdiff_t i, double *cost) {
    int32_t best = 0;
    *cost = INFINITY;
    for (int32_t j = 0; j < model->k; j++) {
        double other = ct_cost(model, i, j);
        if (other < *cost)
            *cost = other, best = j;
    }
    return best;
}

void ct_read_labels(const ct_model *model, ptrdiff_t *labels) {
    for (ptrdiff_t i = 0; i < model->n; i++)
        labels[i] = model->bounds[i].label;
}
