#include "algorithms/kmeans/descend.h"
#include "algorithms/kmeans/fuzzy.h"
#include "algorithms/kmeans/refine.h"
#include "algorithms/kmeans/seeding.h"
#include "algorithms/kmeans/shadows.h"
#include "algorithms/tables/prototypes.h"
#include "scenarios.h"

enum { ITERATIONS = 6 };

/* The input's metric picks the rule. Seeding needs a space of costs, so directions make their own.
 */
static ct_sample sample_of(const run *r) {
    const input *in = r->input;
    bool sparse = in->recipe.form == SPARSE;
    int metric = in->recipe.metric;
    ct_rule rule = metric == (sparse ? CT_SPARSE_MANHATTAN : CT_MANHATTAN) ? CT_MEDIANS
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
    ct_sample sample = ct_sample_of(r->pool->isa, rule, in->points, sparse ? &in->csr : NULL,
                                    in->weights, ct_survey(r->pool, &in->points).largest, costs);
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
    else
        (wants(r, RANDOM_START) ? ct_seed_random : ct_seed_spread)(model, k, random);
    if (!finish(r))
        return false;
    while (model->k < k)
        ct_place(model, model->k, model->centers);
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
    ct_lloyd_options options = {.max_iter = ITERATIONS,
                                .tol = 1e-6,
                                .incremental = wants(r, INCREMENTAL),
                                .split_empty = wants(r, TRIMMED),
                                .stage = "iterating"};
    if (!seed(r, model, &random))
        return false;
    ct_outcome settled = ct_settle(model, options);
    if (!finish(r))
        return false;
    if (wants(r, REFINED))
        settled = ct_refine(model, options, settled, &random);
    if (!finish(r))
        return false;
    absorb_model(r, model);
    ABSORB(r, &settled.n_iter, 1);
    double *utilities = NEW(double, model->k);
    ct_find_utilities(model, utilities);
    if (!finish(r))
        return false;
    ABSORB(r, utilities, model->k);
    return true;
}

static void predict(run *r, const ct_sample *sample, const ct_model *fitted) {
    ptrdiff_t *labels = NEW(ptrdiff_t, fitted->n);
    ct_label(r->pool, sample, fitted->centers, fitted->k, labels);
    if (!finish(r))
        return;
    for (ptrdiff_t i = 0; i < fitted->n; i++)
        CHECK(labels[i] == fitted->bounds[i].label);
    static const ptrdiff_t parents[] = {0, 1, 0};
    ct_descend(r->pool, sample, parents, fitted->centers, ct_min(COUNT(parents), fitted->k / 2),
               labels);
    if (finish(r))
        ABSORB(r, labels, fitted->n);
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
    ct_model_init(&model, r->pool, &sample, k + ct_refinement_room(k), wants(r, TRIMMED) ? 0.1 : 0,
                  NEW(double, sample.rows.count));
    if (finish(r) && fit(r, &model))
        predict(r, &sample, &model);
    ct_model_free(&model);
}

/* A first assignment and a later one: a whole fit of this size is too slow to fail at each step. */
void drive_shadows(run *r) {
    ct_sample sample = sample_of(r);
    if (!finish(r))
        return;
    ct_model model;
    if (ct_model_init(&model, r->pool, &sample, r->scenario->k, 0,
                      NEW(double, sample.rows.count))) {
        while (model.k < r->scenario->k)
            ct_place_at_row(&model, model.k, model.k);
        ct_settle(&model, (ct_lloyd_options){.max_iter = 1, .provisional = true});
    }
    if (finish(r)) {
        CHECK(model.shadows && model.shadows->rows.values);
        double cost;
        for (ptrdiff_t i = 0; i < model.n; i += 200)
            CHECK(model.bounds[i].label == ct_nearest_center(&model, i, &cost));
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
        offsets[c + 1] = offsets[c] + (rows->mixture.kinds[c] == CT_NUMERIC ? 2 : N_LEVELS);
    ct_prototype_problem problem = {rows, r->input->weights, {k, d, rows->mixture.kinds, offsets}};
    double *prototypes = ZEROS(double, (k * d)), *tally = NEW(double, (k * offsets[d]));
    ptrdiff_t *labels = NEW(ptrdiff_t, rows->points.n);
    if (!wants(r, GIVEN_START))
        ct_seed_prototypes(r->pool, &problem, !wants(r, RANDOM_START), 1, ZEROS(double, d),
                           prototypes);
    if (!finish(r))
        return;
    ct_kprototypes(r->pool, &problem, ITERATIONS, prototypes, labels, tally);
    if (!finish(r))
        return;
    absorb_labels(r, labels);
    ABSORB(r, prototypes, k * d);
    ABSORB(r, tally, k * offsets[d]);
}
