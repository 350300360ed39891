#include "algorithms/mixtures/mixture.h"
#include "scenarios.h"

/* A copy of the input in which a fifth of the cells are missing, but none of the first column. */
static ct_points with_gaps(const ct_points *points) {
    ptrdiff_t size = points->n * points->d;
    void *values = NEW(char, (size * ct_type_size(points->type)));
    ct_random random = {0};
    for (ptrdiff_t at = 0; at < size; at++) {
        bool is_gap = at % points->d && !ct_random_below(&random, 5);
        ct_write(values, points->type, at,
                 is_gap ? NAN : ct_read(points->values, points->type, at));
    }
    return (ct_points){values, points->n, points->d, points->type};
}

/* The last column of a lattice is categorical. */
static ct_mixture_model standard_model(const run *r) {
    static const ptrdiff_t first_levels[] = {0, N_LEVELS};
    ptrdiff_t n_categorical = r->input->recipe.shape == LATTICE;
    ptrdiff_t d = r->input->points.d - n_categorical;
    ct_covariance covariance = (ct_covariance)r->scenario->k;
    ct_mixture_model model = {
        .k = N_BLOBS,
        .covariance = covariance,
        .numeric = {d, counted_from(0, d), filled(d, 0.5), filled(d, 0.5)},
        .units = filled(d, 2),
        .n_categorical = n_categorical,
        .categorical = counted_from(d, 1),
        .first_levels = first_levels,
        .weights = filled(N_BLOBS, 1.0 / N_BLOBS),
        .means = filled(N_BLOBS * d, 0),
        .covariances = filled(N_BLOBS * d * d, 1),
        .shares = filled(N_BLOBS * N_LEVELS, 1.0 / N_LEVELS),
        .floors = filled(N_BLOBS * d, 0),
    };
    for (ptrdiff_t at = 0; covariance <= CT_TIED && at < N_BLOBS * d * d; at++)
        model.covariances[at] = at % (d * d) % (d + 1) == 0;
    return model;
}

/* Conditions the component on one present column after another. */
static double plain_density(const ct_mixture_model *model, ptrdiff_t j, const ct_points *points,
                            ptrdiff_t row) {
    ptrdiff_t d = model->numeric.d;
    double *spread = ZEROS(double, (d * d)), *offset = NEW(double, d), density = model->weights[j];
    if (model->covariance <= CT_TIED)
        memcpy(spread, model->covariances + (model->covariance == CT_FULL) * j * d * d, d * d * 8);
    for (ptrdiff_t c = 0; c < d; c++) {
        offset[c] = (ct_coordinate(points, row, c) - 0.5) / 2 - model->means[j * d + c];
        if (model->covariance > CT_TIED)
            spread[c * d + c] = model->covariances[j * d + c];
    }
    for (ptrdiff_t c = 0; c < d; c++) {
        if (isnan(offset[c]))
            continue;
        double variance = spread[c * d + c];
        density *= exp(-offset[c] * offset[c] / variance / 2) / sqrt(2 * acos(-1) * variance) / 2;
        for (ptrdiff_t a = c + 1; a < d; a++) {
            offset[a] -= spread[a * d + c] / variance * offset[c];
            for (ptrdiff_t b = c + 1; b < d; b++)
                spread[a * d + b] -= spread[a * d + c] / variance * spread[c * d + b];
        }
    }
    double level = model->n_categorical ? ct_coordinate(points, row, d) : NAN;
    return isnan(level) ? density : density * model->shares[j * N_LEVELS + (ptrdiff_t)level];
}

void drive_mixture(run *r) {
    const input *in = r->input;
    ptrdiff_t n = in->points.n, *order = NEW(ptrdiff_t, n);
    ct_mixture_model model = standard_model(r);
    ct_mixture_rows rows = {in->points, in->weights, 0, NULL};
    if (wants(r, WITH_GAPS)) {
        rows = (ct_mixture_rows){with_gaps(&in->points), in->weights, 0, order};
        rows.most_gaps = ct_order_by_gaps(r->pool, &rows.points, &model.numeric, order);
        if (!finish(r))
            return;
    }
    double *sums = NEW(double, ct_mixture_sum_count(&model));
    ct_e_step(r->pool, &model, &rows, in->blobs, sums);
    if (!finish(r))
        return;
    ct_m_step(r->pool, &model, sums, &(ct_em){.collapse_share = 1});
    ct_em em = {.max_iter = 2, .mean_log_likelihood = -INFINITY};
    ct_run_em(r->pool, &model, &rows, &em);
    if (!finish(r))
        return;
    ct_posteriors out = {NEW(ptrdiff_t, n), NEW(double, n), NEW(double, n),
                         NEW(double, (n * N_BLOBS))};
    double log_likelihood = ct_find_posteriors(r->pool, &model, &rows, out), weight = 0;
    if (!finish(r))
        return;

    for (ptrdiff_t i = 0; i < n; i++)
        weight += in->weights ? in->weights[i] : 1;
    CHECK(log_likelihood / weight > em.mean_log_likelihood - 1e-4);
    for (ptrdiff_t i = n - 3; i < n; i++) {
        double densities[N_BLOBS], total = 0;
        for (ptrdiff_t j = 0; j < N_BLOBS; j++)
            total += densities[j] = plain_density(&model, j, &rows.points, i);
        CHECK(is_near(out.log_densities[i], log(total), 1e-8));
        for (ptrdiff_t j = 0; j < N_BLOBS; j++)
            CHECK(is_near(out.probabilities[i * N_BLOBS + j], densities[j] / total, 1e-8));
    }
    absorb_labels(r, out.labels);
    ABSORB(r, out.certainties, n);
    ABSORB(r, model.means, N_BLOBS * model.numeric.d);
    ABSORB(r, &log_likelihood, 1);
}
