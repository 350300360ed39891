#include "algorithms/kmeans/model.h"

#include <string.h>

#include "algorithms/kmeans/center_codes.h"
#include "base/rows.h"

/* The float32 scores handle distances from 2^-40 to 2^40. Other rows are decided in float64, which
 * is slow. The scale is therefore set by typical rows, so that a few outliers do not slow down the
 * rest. */
static double choose_scale(ct_pool *pool, const ct_sample *sample) {
    ct_points points = sample->points;
    ct_rows rows = sample->rows;
    if (ct_is_sparse(sample)) { /* its values, as one column */
        points = (ct_points){sample->csr.values, sample->csr.starts[points.n], 1, points.type};
        rows = ct_range(0, points.n);
    }
    double length = rows.count > 1 ? ct_typical_difference(pool, &points, rows) : 0;
    length = length > 0 ? ct_greater(length, sample->largest * 0x1p-400) : sample->largest;
    return ldexp(1, -8 - ilogb(ct_greater(length, 0x1p-900)));
}

bool ct_model_init(ct_model *model, ct_pool *pool, const ct_sample *sample, ptrdiff_t capacity,
                   double trim, double *row_costs) {
    ptrdiff_t n = sample->rows.count, d = sample->points.d;
    *model = (ct_model){
        .pool = pool,
        .sample = *sample,
        .n = n,
        .d = d,
        .capacity = capacity,
        .scale = choose_scale(pool, sample),
        .cost = INFINITY,
        .screened = n >= CT_MIN_SCREENED && ct_suits_screen(sample, capacity, true),
        .row_costs = row_costs,
        .trim = trim,
        .trim_cost = INFINITY,
        .full_weights = sample->weights,
    };
    ct_arena *arena = &model->arena;
    model->centers = CT_NEW(arena, double, capacity *d);
    model->norms = CT_ZEROS(arena, ct_wide_sum, capacity);
    model->drifts = CT_NEW(arena, float, capacity);
    model->scratch = CT_NEW(arena, double, pool->size *d);
    model->bounds = CT_NEW(arena, ct_row_bounds, n);
    model->moved = CT_NEW(arena, ptrdiff_t, n);
    model->old_labels = CT_NEW(arena, int32_t, n);
    model->clusters = CT_NEW(arena, ct_cluster_total, capacity);
    model->cluster_costs = CT_NEW(arena, double, capacity);
    model->kept_weights = trim > 0 ? CT_NEW(arena, double, n) : NULL;
    return ct_allocated(pool, arena);
}

void ct_model_free(ct_model *model) { ct_arena_free(&model->arena); }

void ct_model_clear(ct_model *model) {
    model->k = 0;
    model->transport = NULL;
    model->cost = INFINITY;
    model->labeled = model->summed = model->measured = false;
    model->sample.weights = model->full_weights;
}

double ct_center_cost(const ct_model *model, const double *a, const double *b) {
    const ct_center_kernels *math = ct_center_kernels_for(model->pool->isa);
    return math->cost(a, b, model->d, ct_is_absolute(&model->sample));
}

double ct_set_center(ct_model *model, ptrdiff_t j, const double *center) {
    ptrdiff_t d = model->d;
    double shift = 0;
    if (j == model->k) {
        model->k++;
        model->drifts[j] = CT_FAR;
        model->clusters[j] = (ct_cluster_total){0};
        if (model->summed && model->sums)
            memset(model->sums + 2 * j * d, 0, 2 * (size_t)d * sizeof(double));
    } else if (memcmp(ct_center(model, j), center, (size_t)d * sizeof(double))) {
        shift = ct_center_cost(model, ct_center(model, j), center);
        model->drifts[j] =
            (model->drifts[j] + ct_bound_above(ct_scaled_distance(model, shift))) * (1 + 0x1p-22f);
    } else {
        return 0;
    }
    memcpy(ct_center(model, j), center, (size_t)d * sizeof(double));
    if (ct_is_sparse(&model->sample))
        model->norms[j] = model->sample.math->norm(center, d, ct_is_absolute(&model->sample));
    model->clusters[j].stale = true;
    if (model->measured) /* so that workers only read it */
        model->measured = false;
    return shift;
}

void ct_set_center_at_row(ct_model *model, ptrdiff_t j, ptrdiff_t i) {
    ct_copy_row(&model->sample, i, model->scratch);
    ct_set_center(model, j, model->scratch);
}

void ct_set_centers(ct_model *model, const double *centers, ptrdiff_t k) {
    for (ptrdiff_t j = 0; j < k; j++)
        ct_set_center(model, j, centers + j * model->d);
}

void ct_remove_center(ct_model *model, ptrdiff_t j, ptrdiff_t receiver) {
    ptrdiff_t last = --model->k;
    model->measured = false;
    ct_merge_sums(model, j, receiver);
    if (j != last) {
        ct_merge_sums(model, last, j);
        memcpy(ct_center(model, j), ct_center(model, last), (size_t)model->d * sizeof(double));
        model->norms[j] = model->norms[last];
        /* A drift above 0 makes the searches refresh their copies of centre j. */
        model->drifts[j] = model->drifts[last] + 0x1p-100f;
    }
    for (ptrdiff_t i = 0; i < model->n && ct_poll_rarely(model->pool, i); i++) {
        ct_row_bounds *bounds = &model->bounds[i];
        if (bounds->label == j)
            *bounds = ct_unknown_bounds((int32_t)receiver);
        if (bounds->label == last)
            bounds->label = (int32_t)j;
    }
}

void ct_move_row(ct_model *model, ptrdiff_t i, int32_t j) {
    ct_count_row(model, i, -1);
    model->bounds[i] = ct_unknown_bounds(j);
    ct_count_row(model, i, 1);
    model->measured = false;
}

int32_t ct_nearest_center(const ct_model *model, ptrdiff_t i, double *cost) {
    return ct_nearest_of(&model->sample, i, model->centers, model->norms, model->k, cost);
}

void ct_take_new_labels(ct_model *model) {
    model->n_moved = 0;
    for (ptrdiff_t i = 0; i < model->n; i++) {
        int32_t old = model->bounds[i].label;
        model->bounds[i].label = model->old_labels[i];
        if (model->labeled && model->bounds[i].label != old) {
            model->moved[model->n_moved] = i;
            model->old_labels[model->n_moved++] = old;
        }
    }
}

void ct_read_labels(const ct_model *model, ptrdiff_t *labels) {
    for (ptrdiff_t i = 0; i < model->n; i++)
        labels[i] = model->bounds[i].label;
}

void ct_read_centers(const ct_model *model, double *centers) {
    memcpy(centers, model->centers, (size_t)(model->k * model->d) * sizeof *centers);
}
