#include "algorithms/mixtures/densities.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "algorithms/mixtures/symmetric.h"

static const double LOG2_OF_2_PI = 2.651496129472319;

/* A floor on a level's probability, so that no row has a likelihood of 0. */
static const double MIN_PROBABILITY = 1e-15;

static ptrdiff_t scratch_size(const ct_mixture_layout *layout) {
    return layout->diagonal ? 0 : layout->d * (2 * layout->d + 1);
}

ct_densities ct_new_densities(ct_pool *pool, ct_arena *arena, const ct_mixture_model *model,
                              bool has_gaps) {
    ct_mixture_layout layout = ct_layout_of(model);
    ptrdiff_t d = layout.d;
    ct_densities densities = {.pool = pool, .model = model, .layout = layout};
    densities.coefficients = CT_ZEROS(arena, double, layout.size);
    if (has_gaps && !layout.diagonal)
        densities.gradients = CT_ZEROS(arena, double, layout.width * d * (1 + d));
    densities.scratch = CT_NEW(arena, double, pool->size *scratch_size(&layout));
    densities.constants = CT_ZEROS(arena, double, d + 1);
    for (ptrdiff_t c = 0; densities.constants && c < d; c++) {
        densities.constants[c] = -log2(model->units[c]) - LOG2_OF_2_PI / 2;
        densities.constants[d] += densities.constants[c];
    }
    return densities;
}

/* Sets the coefficients of the component's weight and of its levels. */
static void start_component(const ct_densities *densities, ptrdiff_t j) {
    const ct_mixture_layout *layout = &densities->layout;
    const double *shares = densities->model->shares + j * layout->first_gap_level;
    double weight = ct_greater(densities->model->weights[j], DBL_MIN);
    densities->coefficients[ct_linear_at(layout, j)] = log2(weight);
    for (ptrdiff_t level = 0; level < layout->first_gap_level; level++)
        densities->coefficients[ct_level_at(layout, level, j)] =
            log2(ct_greater(shares[level], MIN_PROBABILITY));
}

static void set_diagonal_terms(void *context, ptrdiff_t j, int worker) {
    const ct_densities *densities = context;
    const ct_mixture_layout *layout = &densities->layout;
    double *linear = densities->coefficients + ct_linear_at(layout, j);
    double *squares = densities->coefficients + ct_products_at(layout, j);
    start_component(densities, j);
    for (ptrdiff_t c = 0, d = layout->d; c < d; c++) {
        double mean = densities->model->means[j * d + c];
        double variance = densities->model->covariances[j * d + c];
        double precision = CT_LOG2_E / variance;
        double constant = -(log2(variance) + mean * mean * precision) / 2;
        linear[0] += constant;
        linear[1 + c] = mean * precision;
        squares[c] = -precision / 2;
        densities->coefficients[ct_level_at(layout, layout->first_gap_level + c, j)] = -constant;
    }
}

static void set_mean_terms(const ct_densities *densities, ptrdiff_t j, const double *precision,
                           double log_determinant) {
    const ct_mixture_layout *layout = &densities->layout;
    ptrdiff_t d = layout->d;
    const double *mean = densities->model->means + j * d;
    double *linear = densities->coefficients + ct_linear_at(layout, j);
    start_component(densities, j);
    linear[0] -= log_determinant / 2;
    for (ptrdiff_t a = 0; a < d; a++) {
        double slope = 0;
        for (ptrdiff_t b = 0; b < d; b++)
            slope += precision[a * d + b] * mean[b];
        linear[0] -= CT_LOG2_E / 2 * slope * mean[a];
        linear[1 + a] = CT_LOG2_E * slope;
        for (ptrdiff_t b = 0; densities->gradients && b <= d; b++)
            densities->gradients[(a * (1 + d) + b) * layout->width + j] =
                b == 0 ? slope : -precision[a * d + b - 1];
    }
}

/* Sets the coefficients of covariance i, and of the components that have it. */
static void set_covariance_terms(void *context, ptrdiff_t i, int worker) {
    const ct_densities *densities = context;
    const ct_mixture_layout *layout = &densities->layout;
    const ct_mixture_model *model = densities->model;
    ptrdiff_t d = layout->d;
    double *precision = densities->scratch + worker * scratch_size(layout);
    double *floors = precision + d * d, *spare = floors + d;
    memcpy(precision, model->covariances + i * d * d, d * d * sizeof(double));
    for (ptrdiff_t c = 0; c < d; c++)
        floors[c] = DBL_EPSILON * precision[c * d + c];
    ct_cholesky(densities->pool, worker, precision, d, floors);
    double log_determinant = 0;
    for (ptrdiff_t c = 0; c < d; c++)
        log_determinant += log2(precision[c * d + c]);
    ct_invert_factors(densities->pool, worker, precision, d, spare);

    double *products = densities->coefficients + ct_products_at(layout, i);
    for (ptrdiff_t a = 0; a < d; a++)
        for (ptrdiff_t b = 0; b <= a; b++)
            *products++ = -CT_LOG2_E * precision[a * d + b] * (a == b ? 0.5 : 1);
    for (ptrdiff_t j = i; j < model->k && ct_ok(densities->pool); j += ct_covariance_count(model))
        set_mean_terms(densities, j, precision, log_determinant);
}

void ct_update_densities(ct_densities *densities) {
    const ct_mixture_layout *layout = &densities->layout;
    double d = (double)layout->d, count = (double)ct_covariance_count(densities->model);
    double work = 64.0 * layout->k * (d + layout->n_levels);
    if (layout->diagonal)
        ct_parallel(densities->pool, layout->k, work, set_diagonal_terms, densities);
    else
        ct_parallel(densities->pool, (ptrdiff_t)count, work + 4 * count * d * d * d,
                    set_covariance_terms, densities);
}
