#include "algorithms/kmeans/limited_search.h"

#include <string.h>

#include "algorithms/kmeans/exchanges.h"
#include "algorithms/kmeans/lloyd.h"
#include "algorithms/local_search/random_swap.h"

enum {
    SAMPLING_STEP = 4,  /* a sample takes one row in so many */
    SMALL_TABLE = 2000, /* a table of up to so many rows is not sampled */
    SMALL_CLUSTER = 64, /* in clusters of more rows, exchanges gain next to nothing */
    MAX_PASSES = 30,    /* of exchanges */
};

typedef struct {
    ct_model *model;
    double effort;
    double budget; /* for random swaps, as a multiple of what they get without limits */
    ct_random *random;
} search;

/* In rough processor cycles. */
static double iteration_work(const ct_model *model) {
    double n = (double)model->n, k = (double)model->k;
    return n * (k * ct_row_work(&model->sample) / 4 + 200) + 3000 * k;
}

/* Returns the number of passes over the rows. */
static ptrdiff_t descend(ct_model *model) {
    ct_lloyd_options options = {.max_iter = 100, .tol = 1e-4, .provisional = true};
    ptrdiff_t n_passes = ct_lloyd(model, options).n_iter + 1;
    if (model->sample.rule == CT_MEDIANS || model->n > SMALL_CLUSTER * model->k)
        return n_passes;
    for (int pass = 0; pass < MAX_PASSES && ct_ok(model->pool); pass++, n_passes++) {
        double before = model->cost;
        bool moved = ct_exchange_rows(model);
        ct_measure_costs(model);
        if (!moved || before - model->cost <= options.tol * model->cost)
            break;
    }
    return n_passes + 1;
}

static double descend_from(void *context, void *centers, double *work) {
    const search *s = context;
    ct_model *model = s->model;
    ct_set_centers(model, centers, model->k);
    *work += (double)descend(model) * iteration_work(model) / s->budget;
    ct_read_centers(model, centers);
    return model->cost;
}

static void copy_row(void *context, ptrdiff_t row, void *center) {
    ct_copy_row(&((const search *)context)->model->sample, row, center);
}

static void swap_at_random(search s) {
    ct_model *model = s.model;
    size_t row_bytes = (size_t)model->d * sizeof(double);
    ct_arena arena = {0};
    double *centers = CT_NEW(&arena, double, (model->k * model->d));
    if (ct_allocated(model->pool, &arena)) {
        ct_swap_problem problem = {model->n, model->k, model->full_weights, row_bytes,
                                   &s,       copy_row, descend_from};
        ct_read_centers(model, centers);
        ct_random_swap(model->pool, &problem, s.effort, s.random, centers, INFINITY);
        ct_set_centers(model, centers, model->k);
    }
    ct_arena_free(&arena);
}

/* Samples one in SAMPLING_STEP of every cluster's rows, separately for those with and without
 * weight, so that no centre loses all its rows. Returns how many rows the limits must take from
 * their nearest centres. */
static ptrdiff_t subsample(const ct_model *model, ct_arena *arena, ct_sample *sample) {
    ptrdiff_t n = model->n, k = model->k, count = 0, surplus = 0, shortfall = 0;
    ptrdiff_t *labels = CT_NEW(arena, ptrdiff_t, n), *seen = CT_ZEROS(arena, ptrdiff_t, 2 * k);
    double *weights = model->full_weights ? CT_NEW(arena, double, n / SAMPLING_STEP + 2 * k) : NULL;
    if (ct_allocated(model->pool, arena))
        ct_label(model->pool, &model->sample, model->centers, k, NULL, labels, NULL);
    ptrdiff_t *rows = labels; /* in place: it never overtakes the labels still to be read */
    for (ptrdiff_t i = 0; i < n && ct_poll_rarely(model->pool, i); i++) {
        if (seen[2 * labels[i] + (ct_weight(&model->sample, i) > 0)]++ % SAMPLING_STEP)
            continue;
        if (weights)
            weights[count] = model->full_weights[i];
        rows[count++] = ct_row(model->sample.rows, i);
    }
    *sample = model->sample;
    sample->rows = ct_listed(rows, count), sample->weights = weights;
    for (ptrdiff_t j = 0; j < k && ct_ok(model->pool); j++) {
        ptrdiff_t size = seen[2 * j] + seen[2 * j + 1];
        surplus += ct_max(size - ct_limits_of(model).max_size, 0);
        shortfall += ct_max(ct_limits_of(model).min_size - size, 0);
    }
    return ct_max(surplus, shortfall);
}

static void search_rows(search s);

/* A price is a cost for each row, so a sample's prices carry over to all the rows. */
static void start_from_sample(search s, const ct_sample *sample, ct_arena *arena) {
    ct_model *model = s.model, small;
    ptrdiff_t n = sample->rows.count, k = model->k;
    double share = (double)n / (double)model->n;
    ptrdiff_t low = (ptrdiff_t)(share * (double)ct_limits_of(model).min_size);
    ptrdiff_t high = (ptrdiff_t)ceil(share * (double)ct_limits_of(model).max_size);
    if (ct_model_init(&small, model->pool, sample, k, 0, CT_NEW(arena, double, n)) &&
        ct_allocated(model->pool, arena)) {
        ct_set_centers(&small, model->centers, k);
        ct_limit_sizes(&small,
                       (ct_size_limits){ct_clamp(low, 1, n / k), ct_max(high, ct_ceil_div(n, k))});
        s.model = &small;
        search_rows(s);
    }
    if (ct_ok(model->pool)) {
        memcpy(ct_prices(model), ct_prices(&small), (size_t)k * sizeof(double));
        ct_set_centers(model, small.centers, k);
    }
    ct_model_free(&small);
}

/* If the limits displace many rows, the centres have far to move, which is cheaper on a sample. If
 * they displace few, the centres found without limits are a good start. */
static void search_rows(search s) {
    ct_model *model = s.model;
    ct_arena arena = {0};
    ct_sample sample;
    ptrdiff_t displaced = ct_ok(model->pool) ? subsample(model, &arena, &sample) : 0;
    bool small = model->n <= ct_max(SMALL_TABLE, 3 * SAMPLING_STEP * model->k);
    if (ct_ok(model->pool) && displaced) {
        if (small)
            swap_at_random(s);
        else if (displaced > model->n / 32)
            start_from_sample(s, &sample, &arena);
        descend(model);
    }
    ct_arena_free(&arena);
}

void ct_search_within_limits(ct_model *model, double effort, ct_random *random) {
    double budget = 20 * iteration_work(model) / CT_SEARCH_WORK;
    search_rows((search){model, effort, ct_lesser(ct_greater(budget, 8), 60), random});
}
