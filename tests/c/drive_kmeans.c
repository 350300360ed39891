#include "algorithms/kmeans/bisecting.h"
#include "algorithms/kmeans/fuzzy.h"
#include "algorithms/kmeans/limited_search.h"
#include "algorithms/kmeans/natural_breaks.h"
#include "algorithms/kmeans/refine.h"
#include "algorithms/kmeans/seeding.h"
#include "algorithms/prototypes/prototypes.h"
#include "scenarios.h"

enum { ITERATIONS = 6 };

/* The input's metric picks the rule. Seeding needs a space of costs, so directions make their own.
 */
static ct_sample sample_of(const run *r) {
    const input *in = r->input;
    bool sparse = in->recipe.form == SPARSE;
    int metric = in->recipe.metric;
    ct_center_rule rule = metric == (sparse ? CT_SPARSE_MANHATTAN : CT_MANHATTAN) ? CT_MEDIANS
                          : metric == (sparse ? CT_SPARSE_COSINE : CT_COSINE)     ? CT_DIRECTIONS
                                                                                  : CT_MEANS;
    const ct_space *costs = &in->space;
    if (rule == CT_DIRECTIONS && sparse) {
        ct_sparse *squares = NEW(ct_sparse, 1);
        ct_sparse_init(r->pool, squares, in->csr, CT_SPARSE_SQEUCLIDEAN, NEW(double, in->csr.n));
        costs = &squares->space;
    } else if (rule == CT_DIRECTIONS) {
        ct_dense *squares = NEW(ct_dense, 1);
        ct_dense_init(squares, r->pool->isa, in->points, CT_SQEUCLIDEAN, NULL, false);
        costs = &squares->space;
    }
    ct_sample sample =
        ct_sample_of(r->pool->isa, rule, in->points, sparse ? &in->csr : NULL, in->weights,
                     ct_scan_magnitudes(r->pool, &in->points).largest, costs);
    if (wants(r, SUBSET))
        sample.rows = ct_listed(counted_from(1, in->points.n - 1), in->points.n - 1);
    return sample;
}

/* Given groups are the blobs; any more centres start as copies, and so with empty clusters. */
static bool seed(run *r, ct_model *model, ct_random *random) {
    ptrdiff_t k = r->scenario->k;
    ct_stage(r->pool, "seeding", k);
    if (wants(r, GIVEN_START))
        ct_seed_groups(model, N_BLOBS, r->input->blobs);
    else if (wants(r, RANDOM_START))
        ct_seed_random(model, k, random);
    else if (model->screened)
        ct_seed_in_rounds(model, k, random, "seeding");
    else
        ct_seed_plus_plus(model, k, random, "seeding");
    if (!finish(r))
        return false;
    while (model->k < k)
        ct_set_center(model, model->k, model->centers);
    return true;
}

static void absorb_model(run *r, const ct_model *model) {
    ptrdiff_t *labels = ZEROS(ptrdiff_t, r->input->points.n);
    ct_read_labels(model, labels);
    absorb_labels(r, labels);
    ABSORB(r, model->centers, model->k * model->d);
    ABSORB(r, model->row_costs, model->n);
    ABSORB(r, &model->cost, 1);
}

static bool fit(run *r, ct_model *model) {
    ct_random random = {1};
    ct_lloyd_options options = {.max_iter = wants(r, REFINED) ? 100 : ITERATIONS,
                                .tol = wants(r, REFINED) ? 1e-3 : 1e-6,
                                .incremental = wants(r, INCREMENTAL),
                                .split_empty = wants(r, TRIMMED),
                                .stage = "iterating"};
    if (!seed(r, model, &random))
        return false;
    ct_outcome last_run =
        wants(r, REFINED) ? ct_refine(model, options, 1, &random) : ct_lloyd(model, options);
    if (!finish(r))
        return false;
    absorb_model(r, model);
    ABSORB(r, &last_run.n_iter, 1);
    ptrdiff_t least_useful = ct_least_useful_cluster(model);
    if (!finish(r))
        return false;
    ABSORB(r, &least_useful, 1);
    return true;
}

static void predict(run *r, const ct_sample *sample, const ct_model *fitted) {
    ptrdiff_t *labels = NEW(ptrdiff_t, fitted->n);
    ct_label(r->pool, sample, fitted->centers, fitted->k, NULL, labels, NEW(double, fitted->n));
    if (!finish(r))
        return;
    for (ptrdiff_t i = 0; i < fitted->n; i++)
        CHECK(labels[i] == fitted->bounds[i].label);
}

void drive_kmeans(run *r) {
    ptrdiff_t k = r->scenario->k;
    ct_sample sample = sample_of(r);
    if (!finish(r))
        return;
    ptrdiff_t n_distinct = ct_count_distinct(r->pool, &sample, k);
    if (!finish(r))
        return;
    CHECK(n_distinct == k);
    ct_model model;
    ct_model_init(&model, r->pool, &sample, k + ct_breathing_room(k), wants(r, TRIMMED) ? 0.1 : 0,
                  NEW(double, sample.rows.count));
    if (finish(r) && fit(r, &model))
        predict(r, &sample, &model);
    ct_model_free(&model);
}

void drive_size_limits(run *r) {
    ct_sample sample = sample_of(r);
    if (!finish(r))
        return;
    ptrdiff_t n = sample.rows.count, k = r->scenario->k;
    ct_size_limits limits = {n / k - 1, n / k + 2};
    ct_model model;
    if (ct_model_init(&model, r->pool, &sample, k, 0, NEW(double, n))) {
        while (model.k < k)
            ct_set_center_at_row(&model, model.k, model.k);
        ct_limit_sizes(&model, limits);
    }
    if (wants(r, REFINED) && ct_ok(r->pool))
        ct_search_within_limits(&model, 0.01, &(ct_random){1});
    if (ct_ok(r->pool))
        ct_lloyd(&model, (ct_lloyd_options){.max_iter = 1});
    if (finish(r)) {
        ptrdiff_t *sizes = ZEROS(ptrdiff_t, k);
        for (ptrdiff_t i = 0; i < n; i++)
            sizes[model.bounds[i].label]++;
        for (ptrdiff_t j = 0; j < k; j++)
            CHECK(limits.min_size <= sizes[j] && sizes[j] <= limits.max_size);
        absorb_model(r, &model);
    }
    ct_model_free(&model);
}

void drive_natural_breaks(run *r) {
    ct_sample sample = sample_of(r);
    if (!finish(r))
        return;
    ptrdiff_t k = r->scenario->k;
    double *centers = NEW(double, k);
    ct_natural_breaks(r->pool, &sample, k, centers);
    if (!finish(r))
        return;
    for (ptrdiff_t j = 1; j < k; j++)
        CHECK(centers[j - 1] < centers[j]);
    ABSORB(r, centers, k);
}

void drive_bisecting(run *r) {
    ct_sample sample = sample_of(r);
    if (!finish(r))
        return;
    ptrdiff_t n = sample.rows.count, k = r->scenario->k, *labels = NEW(ptrdiff_t, n);
    ct_splits splits = {k - 1, NEW(ptrdiff_t, k), NEW(double, (2 * k * sample.points.d)),
                        NEW(double, k)};
    ct_model model;
    if (ct_model_init(&model, r->pool, &sample, k, 0, NEW(double, n)))
        ct_bisect(&model, (ct_bisecting_options){.n_trials = 1, .max_iter = ITERATIONS},
                  &(ct_random){1}, &splits);
    if (ct_ok(r->pool))
        ct_label_by_splits(r->pool, &sample, &splits, labels);
    if (finish(r)) {
        CHECK(splits.count == k - 1);
        for (ptrdiff_t i = 0; i < n; i++)
            CHECK(labels[i] == model.bounds[i].label);
        absorb_model(r, &model);
    }
    ct_model_free(&model);
}

void drive_fuzzy(run *r) {
    ct_sample sample = sample_of(r);
    if (!finish(r))
        return;
    ptrdiff_t n = sample.rows.count, k = r->scenario->k, d = sample.points.d;
    double *centers = NEW(double, (k * d)), *memberships = NEW(double, (n * k)), cost;
    for (ptrdiff_t j = 0; j < k; j++)
        ct_copy_row(&sample, j, centers + j * d);
    ptrdiff_t *labels = NEW(ptrdiff_t, n);
    ct_fuzzy(r->pool, &sample, k, 1.5, 3, 0, centers, labels, memberships, &cost);
    if (!finish(r))
        return;
    absorb_labels(r, labels);
    ABSORB(r, centers, k * d);
    ABSORB(r, memberships, n * k);
    ABSORB(r, &cost, 1);
}

void drive_prototypes(run *r) {
    const ct_mixed *rows = &r->input->mixed;
    ptrdiff_t k = r->scenario->k, d = rows->points.d, *offsets = NEW(ptrdiff_t, d + 1);
    offsets[0] = 2;
    for (ptrdiff_t c = 0; c < d; c++)
        offsets[c + 1] = offsets[c] + (rows->columns.kinds[c] == CT_NUMERIC ? 2 : N_LEVELS);
    ct_prototype_problem problem = {rows, r->input->weights, {k, d, rows->columns.kinds, offsets}};
    double *prototypes = ZEROS(double, (k * d)), *totals = NEW(double, (k * offsets[d]));
    ptrdiff_t *labels = NEW(ptrdiff_t, rows->points.n);
    ct_prototype_options options = {.n_starts = wants(r, GIVEN_START) ? 0 : 2,
                                    .greedy = !wants(r, RANDOM_START),
                                    .refine = wants(r, REFINED),
                                    .max_iter = wants(r, REFINED) ? 100 : ITERATIONS,
                                    .overall = ZEROS(double, d),
                                    .seed = 1};
    ct_kprototypes(r->pool, &problem, &options, prototypes, labels, totals);
    if (!finish(r))
        return;
    absorb_labels(r, labels);
    ABSORB(r, prototypes, k * d);
    ABSORB(r, totals, k * offsets[d]);
}
