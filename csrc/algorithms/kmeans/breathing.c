#include "algorithms/kmeans/breathing.h"

#include <string.h>

#include "algorithms/kmeans/coreset.h"
#include "base/arith.h"
#include "base/sort.h"
#include "neighbors/k_nearest.h"
#include "spaces/dense.h"

enum { DRAWS_PER_CENTER = 1024, N_RECEIVERS = 16 };
/* On long rows a breath takes several full passes, and always gains a little. So each breath
 * that gains less than WORTHWHILE_GAIN of the cost takes one pass's multiply-adds off a budget of
 * BUDGET, and the search ends when that is spent. */
static const double WORTHWHILE_GAIN = 0.01, BUDGET = 1e9;
static const double NUDGE = 0.01; /* a new centre starts this share of the way to a row */

typedef struct {
    ct_model *model;
    ct_random *random;
    double *best, *values;
    ptrdiff_t *order, *picks;
} search;

ptrdiff_t ct_breathing_room(ptrdiff_t k) { return ct_min(k, ct_max(6, k / 8)); }

/* Draws a row of each cluster in proportion to its cost. It tends to lie along the cluster's long
 * axis. */
static void pick_rows(const search *job) {
    const ct_model *model = job->model;
    for (ptrdiff_t j = 0; j < model->k; j++) {
        job->values[j] = model->cluster_costs[j] * ct_random_unit(job->random);
        job->picks[j] = -1;
    }
    for (ptrdiff_t i = 0; i < model->n && ct_poll_rarely(model->pool, i); i++) {
        int32_t j = model->bounds[i].label;
        double rest = job->values[j];
        job->values[j] -= ct_weight(&model->sample, i) * model->row_costs[i];
        if ((rest >= 0) & (job->values[j] < 0))
            job->picks[j] = i;
    }
}

/* On long rows a cluster's cost is mostly noise, and reflects little but its size. The gain of a
 * split is better estimated by the rows' spread along the line from the centre to the picked row.
 */
static void measure_spreads(const search *job, double *spreads) {
    const ct_model *model = job->model;
    ct_arena arena = {0};
    double *picked = CT_NEW(&arena, double, (model->k * model->d));
    for (ptrdiff_t j = 0; picked && j < model->k; j++) {
        ct_copy_row(&model->sample, ct_max(job->picks[j], 0), picked + j * model->d);
        spreads[j] = 0;
    }
    for (ptrdiff_t i = 0; i < model->n && ct_allocated(model->pool, &arena) &&
                          ct_poll_every(model->pool, 0, i, 1024);
         i++) {
        ptrdiff_t j = model->bounds[i].label, pick = job->picks[j];
        if (pick < 0 || pick == i)
            continue;
        double to_pick = ct_row_cost(&model->sample, i, picked + j * model->d, (ct_wide_sum){0});
        double along = (model->row_costs[pick] + model->row_costs[i] - to_pick) /
                       (2 * sqrt(model->row_costs[pick]));
        spreads[j] += ct_weight(&model->sample, i) * along * along;
    }
    ct_arena_free(&arena);
}

/* Adds a second centre to each of the `count` clusters that would gain most, a small step from the
 * first. */
static void breathe_in(const search *job, ptrdiff_t count) {
    ct_model *model = job->model;
    ptrdiff_t k = model->k;
    pick_rows(job);
    if (model->screened)
        measure_spreads(job, job->values);
    const double *split_gains = model->screened ? job->values : model->cluster_costs;
    if (!ct_ok(model->pool) || !ct_argsort(model->pool, split_gains, k, job->order))
        return;
    for (ptrdiff_t rank = k - 1; rank >= k - count; rank--) {
        ptrdiff_t j = job->order[rank];
        if (job->picks[j] < 0)
            continue;
        double *added = model->scratch;
        ct_copy_row(&model->sample, job->picks[j], added);
        for (ptrdiff_t c = 0; c < model->d; c++)
            added[c] = ct_center(model, j)[c] + NUDGE * (added[c] - ct_center(model, j)[c]);
        if (model->sample.rule == CT_DIRECTIONS)
            model->sample.math->normalize(added, model->d);
        ct_set_center(model, model->k, added);
    }
}

/* For directions, the length of the rows' sum follows from their cost. */
static double mass_of(const ct_model *model, ptrdiff_t j) {
    double weight = ct_wide_value(model->clusters[j].weight);
    bool directions = model->sample.rule == CT_DIRECTIONS;
    return directions ? ct_greater(weight - model->cluster_costs[j] / 2, 0) : weight;
}

static double cheapest_merge_among(const ct_model *model, ptrdiff_t j, ct_rows others, bool any,
                                   ptrdiff_t *partner) {
    double least = INFINITY, mass = mass_of(model, j);
    *partner = j == 0;
    for (ptrdiff_t i = 0; i < others.count; i++) {
        ptrdiff_t other = ct_row(others, i);
        if (other == j || !(any || mass_of(model, other) >= mass))
            continue;
        double between = ct_center_cost(model, ct_center(model, j), ct_center(model, other));
        double rise = ct_joining_cost(model->sample.rule, mass_of(model, other), mass, between);
        if (rise < least)
            least = rise, *partner = other;
    }
    return least;
}

double ct_cheapest_merge(const ct_model *model, ptrdiff_t j, bool any, ptrdiff_t *partner) {
    return cheapest_merge_among(model, j, ct_range(0, model->k), any, partner);
}

/* A removed centre's rows go to a *receiver*. Among many centres, only each one's nearest are
 * tried. They are listed by their numbers from before any removal. */
typedef struct {
    const ct_model *model;
    double *costs;
    ptrdiff_t *nearest;      /* N_RECEIVERS for each centre, or NULL */
    ptrdiff_t *before, *now; /* old number by present one, and the reverse; -1 if removed */
} removals;

static void find_receivers(removals *job, ct_arena *arena) {
    const ct_model *model = job->model;
    ptrdiff_t k = model->k;
    job->before = CT_NEW(arena, ptrdiff_t, k), job->now = CT_NEW(arena, ptrdiff_t, k);
    job->nearest = k > 8 * N_RECEIVERS ? CT_NEW(arena, ptrdiff_t, (k * N_RECEIVERS)) : NULL;
    for (ptrdiff_t j = 0; j < k && !arena->failed; j++)
        job->before[j] = job->now[j] = j;
    if (!ct_allocated(model->pool, arena) || !job->nearest)
        return;
    ct_dense centers;
    ct_dense_init(&centers, model->pool->isa, ct_center_points(model),
                  ct_cost_metric(&model->sample), NULL, false);
    ct_find_k_nearest(model->pool, &centers.space, NULL, CT_ANY_PATH,
                      (ct_neighbors){N_RECEIVERS, .rows = job->nearest, .is_silent = true});
}

/* Under trimming, a cluster's rows can be left out instead. */
static double removal_cost(const removals *job, ptrdiff_t j, ptrdiff_t *receiver) {
    const ct_model *model = job->model;
    ptrdiff_t left[N_RECEIVERS], count = 0;
    for (ptrdiff_t i = 0; job->nearest && i < N_RECEIVERS; i++)
        count += (left[count] = job->now[job->nearest[job->before[j] * N_RECEIVERS + i]]) >= 0;
    ct_rows receivers = count ? ct_listed(left, count) : ct_range(0, model->k);
    return ct_lesser(mass_of(model, j) * model->trim_cost,
                     cheapest_merge_among(model, j, receivers, false, receiver));
}

static void removal_cost_task(void *context, ptrdiff_t j, int worker) {
    const removals *job = context;
    ptrdiff_t receiver;
    job->costs[j] = removal_cost(job, j, &receiver);
}

/* Removes the centres that merge most cheaply into others, until k are left. A removal changes the
 * others' costs, so the cheapest one's cost is computed again before it goes. */
static void breathe_out(ct_model *model, double *costs, ptrdiff_t k) {
    ct_arena arena = {0};
    removals job = {model, .costs = costs};
    if (ct_ok(model->pool))
        find_receivers(&job, &arena);
    double work =
        (double)model->k * (double)(job.nearest ? N_RECEIVERS : model->k) * (double)model->d;
    ct_parallel(model->pool, model->k, work, removal_cost_task, &job);
    while (model->k > k && ct_poll(model->pool, 0)) {
        ptrdiff_t removed = 0, receiver;
        for (ptrdiff_t j = 1; j < model->k; j++)
            removed = costs[j] < costs[removed] ? j : removed;
        double before = costs[removed];
        if ((costs[removed] = removal_cost(&job, removed, &receiver)) > before)
            continue;
        model->cluster_costs[receiver] += model->cluster_costs[removed];
        ct_remove_center(model, removed, receiver);
        costs[removed] = costs[model->k];
        model->cluster_costs[removed] = model->cluster_costs[model->k];
        job.now[job.before[model->k]] = removed;
        job.now[job.before[removed]] = -1;
        job.before[removed] = job.before[model->k];
    }
    ct_arena_free(&arena);
}

/* `best` holds earlier centres, which cost `*least`. Leaves the cheaper of those and the model's
 * own in both places. */
static void keep_cheaper(ct_model *model, double *best, double *least) {
    if (model->cost < *least * (1 - 1e-12)) {
        *least = model->cost;
        ct_read_centers(model, best);
    } else {
        ct_set_centers(model, best, model->k);
        ct_rough_run(model, 0, 0);
    }
}

/* Fritzke's main loop. Returns whether it lowered the cost. */
static bool take_breaths(ct_model *model, double tol, double effort, ct_random *random) {
    ct_pool *pool = model->pool;
    ptrdiff_t k = model->k, n_added = ct_breathing_room(k), room = k + n_added, n_halvings = 0;
    ct_arena arena = {0};
    search job = {model,
                  random,
                  CT_NEW(&arena, double, k * model->d),
                  CT_NEW(&arena, double, room),
                  CT_NEW(&arena, ptrdiff_t, room),
                  CT_NEW(&arena, ptrdiff_t, room)};
    if (ct_allocated(pool, &arena))
        ct_read_centers(model, job.best);
    while (n_added >> n_halvings)
        n_halvings++;
    ct_stage(pool, "refining", n_halvings);

    double first_cost = model->cost, best_cost = first_cost;
    double budget = effort * BUDGET;
    while (n_added && budget > 0 && k > 1 && best_cost > 0 && ct_ok(pool)) {
        breathe_in(&job, n_added);
        ct_rough_run(model, model->screened ? 3 : 5, tol);
        breathe_out(model, job.values, k);
        ct_rough_run(model, 20, tol);
        if (!ct_ok(pool))
            break;
        /* Fixing one misplaced centre gains about one cluster's cost. After a breath that fixes
         * few, the next adds half as many centres. One that changes nothing ends the search, unless
         * it split every cluster, since a breath that picks among them may still gain. */
        double n_fixed = (best_cost - model->cost) / best_cost * (double)k;
        if (!(n_fixed > 0.1 * (double)n_added)) {
            n_added = fabs(n_fixed) < 0.002 && n_added < k ? 0 : n_added / 2;
            ct_advance(pool, 1);
        }
        if (model->screened && model->cost > best_cost * (1 - WORTHWHILE_GAIN / effort))
            budget -= (double)model->n * (double)model->k * (double)model->d;
        keep_cheaper(model, job.best, &best_cost);
    }
    ct_arena_free(&arena);
    return best_cost < first_cost;
}

/* Half of the draws go by cost, so that a small, distant group is not missed. A quarter go by
 * weight, and a quarter evenly to the clusters, so that each has some. Trimmed rows have no weight.
 */
static void set_importance(const ct_model *model, double *cluster_terms, double *importance) {
    double total = 0;
    for (ptrdiff_t j = 0; j < model->k; j++)
        total += ct_wide_value(model->clusters[j].weight);
    for (ptrdiff_t j = 0; j < model->k; j++)
        cluster_terms[j] =
            0.5 / total + 0.5 / (double)model->k / ct_wide_value(model->clusters[j].weight);
    for (ptrdiff_t i = 0; i < model->n && ct_poll_rarely(model->pool, i); i++)
        importance[i] = model->row_costs[i] / model->cost + cluster_terms[model->bounds[i].label];
}

/* Gives the model the centres that breathing finds for `coreset`, if they lower the cost of all the
 * rows. */
static bool breathe_on_coreset(ct_model *model, const ct_sample *coreset, ct_arena *arena,
                               double tol, double effort, ct_random *random) {
    ptrdiff_t k = model->k;
    double *before = CT_NEW(arena, double, (k * model->d)), first = model->cost, least = first;
    ct_model on_coreset;
    if (ct_model_init(&on_coreset, model->pool, coreset, model->capacity, 0,
                      CT_NEW(arena, double, coreset->rows.count)) &&
        ct_allocated(model->pool, arena)) {
        ct_read_centers(model, before);
        ct_set_centers(&on_coreset, before, k);
        ct_rough_run(&on_coreset, 20, tol);
        double worthwhile =
            on_coreset.cost * (1 - 0.01 / (double)k); /* a smaller gain is sampling noise */
        if (take_breaths(&on_coreset, tol, effort, random) && on_coreset.cost < worthwhile &&
            ct_ok(model->pool)) {
            ct_set_centers(model, on_coreset.centers, k);
            ct_rough_run(model, 20, tol);
            keep_cheaper(model, before, &least);
        }
    }
    ct_model_free(&on_coreset);
    return least < first;
}

bool ct_breathe(ct_model *model, double tol, double effort, ct_random *random) {
    ptrdiff_t n_draws = DRAWS_PER_CENTER * (model->k + 2);
    ct_sample coreset = model->sample;
    ct_arena arena = {0};
    ptrdiff_t count = 0;
    if (2 * model->n > 3 * n_draws && model->k > 1 && model->cost > 0) {
        double *cluster_terms = CT_NEW(&arena, double, model->k),
               *importance = CT_NEW(&arena, double, model->n);
        double *weights = CT_NEW(&arena, double, n_draws);
        ptrdiff_t *rows = CT_NEW(&arena, ptrdiff_t, n_draws);
        if (ct_allocated(model->pool, &arena)) {
            set_importance(model, cluster_terms, importance);
            count =
                ct_draw_coreset(model->pool, &coreset, importance, n_draws, random, rows, weights);
            coreset.rows = ct_listed(rows, count), coreset.weights = weights;
        }
    }
    bool lowered = count ? breathe_on_coreset(model, &coreset, &arena, tol, effort, random)
                         : take_breaths(model, tol, effort, random);
    ct_arena_free(&arena);
    return lowered;
}
