#include "algorithms/kmeans/refine.h"

#include <string.h>

#include "algorithms/kmeans/coreset.h"
#include "base/arith.h"
#include "base/sort.h"

enum { DRAWS_A_CENTER = 1024 };
static const double NUDGE = 0.01;

typedef struct {
    ct_model *model;
    ct_random *random;
    double *best, *values;
    ptrdiff_t *order, *picks;
    bool *frozen;
} search;

ptrdiff_t ct_refinement_room(ptrdiff_t k) { return ct_min(k, ct_max(6, k / 8)); }

void ct_find_utilities(ct_model *model, double *utilities) {
    ct_assign(model, CT_THOROUGH);
    ct_tally_moves(model);
    memset(utilities, 0, (size_t)model->k * sizeof *utilities);
    const ct_sample *sample = &model->sample;
    double unit = 1 / model->scale;
    for (ptrdiff_t i = 0; i < model->n && ct_goes_on(model->pool, i); i++) {
        ct_bounds bounds = model->bounds[i];
        double next = ct_lesser(ct_distance_to_cost(sample, bounds.lower * unit), model->trim_cost);
        double rise = next - ct_distance_to_cost(sample, bounds.upper * unit);
        utilities[bounds.label] += ct_weight(sample, i) * ct_greater(rise, 0);
    }
}

/* A row of each cluster, drawn in proportion to its cost: it tends to lie along the long axis. */
static void pick_rows(const search *job) {
    const ct_model *model = job->model;
    for (ptrdiff_t j = 0; j < model->k; j++) {
        job->values[j] = model->cluster_costs[j] * ct_random_unit(job->random);
        job->picks[j] = -1;
    }
    for (ptrdiff_t i = 0; i < model->n && ct_goes_on(model->pool, i); i++) {
        int32_t j = model->bounds[i].label;
        double rest = job->values[j];
        job->values[j] -= ct_weight(&model->sample, i) * model->row_costs[i];
        if ((rest >= 0) & (job->values[j] < 0))
            job->picks[j] = i;
    }
}

/* Gives each of the costliest clusters a twin centre, a small step away. */
static void split_costliest(const search *job, ptrdiff_t count) {
    ct_model *model = job->model;
    ptrdiff_t k = model->k;
    pick_rows(job);
    if (!ct_argsort(model->pool, model->cluster_costs, k, job->order))
        return;
    for (ptrdiff_t rank = k - 1; rank >= k - count; rank--) {
        ptrdiff_t j = job->order[rank];
        if (job->picks[j] < 0)
            continue;
        double *twin = model->spare;
        ct_copy_row(&model->sample, job->picks[j], twin);
        for (ptrdiff_t c = 0; c < model->d; c++)
            twin[c] = ct_center(model, j)[c] + NUDGE * (twin[c] - ct_center(model, j)[c]);
        if (model->sample.rule == CT_DIRECTIONS)
            model->sample.math->normalise(twin, model->d);
        ct_place(model, model->k, twin);
    }
}

static ptrdiff_t nearest_other(const ct_model *model, ptrdiff_t j) {
    ptrdiff_t nearest = j == 0;
    double least = INFINITY;
    for (ptrdiff_t other = 0; other < model->k; other++) {
        double gap = ct_gap(model, ct_center(model, j), ct_center(model, other));
        if (other != j && gap < least)
            least = gap, nearest = other;
    }
    return nearest;
}

/* Two close centres each look useless beside the other, so a leaver's neighbour is kept. */
static void disperse_least_useful(const search *job, ptrdiff_t k) {
    ct_model *model = job->model;
    double *utilities = job->values;
    ct_find_utilities(model, utilities);
    memset(job->frozen, 0, (size_t)model->k * sizeof(bool));
    while (model->k > k && ct_poll(model->pool, 0)) {
        ptrdiff_t leaver = 0;
        for (ptrdiff_t j = 1; j < model->k; j++)
            if (job->frozen[j] != job->frozen[leaver] ? job->frozen[leaver]
                                                      : utilities[j] < utilities[leaver])
                leaver = j;
        ptrdiff_t heir = nearest_other(model, leaver);
        job->frozen[heir] = true;
        ct_remove(model, leaver, heir);
        utilities[leaver] = utilities[model->k];
        job->frozen[leaver] = job->frozen[model->k];
    }
}

/* A run within the search. */
static void settle_briefly(ct_model *model, ptrdiff_t k, ptrdiff_t max_iter) {
    ct_settle(model, (ct_lloyd_options){max_iter, .tol = 0.01 / (double)k, .provisional = true});
}

/* Of a model that cost `*least` with the centres `best`: keeps the cheaper of those and its own. */
static void keep_cheaper(ct_model *model, double *best, double *least) {
    if (model->cost < *least * (1 - 1e-12)) {
        *least = model->cost;
        memcpy(best, model->centers, (size_t)(model->k * model->d) * sizeof *best);
    } else {
        ct_place_all(model, best, model->k);
        settle_briefly(model, model->k, 0);
    }
}

/* Returns whether that lowered the cost. */
static bool breathe(ct_model *model, ct_random *random) {
    ct_pool *pool = model->pool;
    ptrdiff_t k = model->k, depth = ct_refinement_room(k), room = k + depth, n_halvings = 0;
    ct_arena arena = {0};
    search job = {model,
                  random,
                  CT_NEW(&arena, double, k * model->d),
                  CT_NEW(&arena, double, room),
                  CT_NEW(&arena, ptrdiff_t, room),
                  CT_NEW(&arena, ptrdiff_t, room),
                  CT_NEW(&arena, bool, room)};
    if (ct_allocated(pool, &arena))
        memcpy(job.best, model->centers, (size_t)(k * model->d) * sizeof *job.best);
    while (depth >> n_halvings)
        n_halvings++;
    ct_stage(pool, "refining", n_halvings);

    double first_cost = model->cost, best_cost = first_cost;
    while (depth && k > 1 && best_cost > 0 && ct_ok(pool)) {
        split_costliest(&job, depth);
        settle_briefly(model, k, 5);
        disperse_least_useful(&job, k);
        settle_briefly(model, k, 20);
        if (!ct_ok(pool))
            break;
        /* Mending one misplaced centre gains about a cluster's cost. A round that ends where it
         * began leaves little for a shallower one to try, unless it gave every cluster a twin. */
        double mended = (best_cost - model->cost) / best_cost * (double)k;
        if (!(mended > 0.1 * (double)depth)) {
            depth = fabs(mended) < 0.002 && depth < k ? 0 : depth / 2;
            ct_advance(pool, 1);
        }
        keep_cheaper(model, job.best, &best_cost);
    }
    ct_arena_free(&arena);
    return best_cost < first_cost;
}

/* Half by cost, so as to see a small far group; the rest by weight, within all and within each
 * cluster, so as to miss none. Trimmed rows have no weight. */
static void set_odds(const ct_model *model, double *floors, double *odds) {
    double total = 0;
    for (ptrdiff_t j = 0; j < model->k; j++)
        total += ct_wide_value(model->tallies[j].weight);
    for (ptrdiff_t j = 0; j < model->k; j++)
        floors[j] = 0.5 / total + 0.5 / (double)model->k / ct_wide_value(model->tallies[j].weight);
    for (ptrdiff_t i = 0; i < model->n && ct_goes_on(model->pool, i); i++)
        odds[i] = model->row_costs[i] / model->cost + floors[model->bounds[i].label];
}

/* Gives the model the centres that breathing finds for `coreset`, if they serve all the rows
 * better. */
static bool breathe_through(ct_model *model, const ct_sample *coreset, ct_arena *arena,
                            ct_random *random) {
    ptrdiff_t k = model->k;
    double *before = CT_NEW(arena, double, (k * model->d)), first = model->cost, least = first;
    ct_model small;
    if (ct_model_init(&small, model->pool, coreset, model->capacity, 0,
                      CT_NEW(arena, double, coreset->rows.count)) &&
        ct_allocated(model->pool, arena)) {
        memcpy(before, model->centers, (size_t)(k * model->d) * sizeof *before);
        ct_place_all(&small, before, k);
        settle_briefly(&small, k, 20);
        double worthwhile = small.cost * (1 - 0.01 / (double)k); /* less is the draw's noise */
        if (breathe(&small, random) && small.cost < worthwhile && ct_ok(model->pool)) {
            ct_place_all(model, small.centers, k);
            settle_briefly(model, k, 20);
            keep_cheaper(model, before, &least);
        }
    }
    ct_model_free(&small);
    return least < first;
}

ct_outcome ct_refine(ct_model *model, ct_lloyd_options options, ct_outcome before,
                     ct_random *random) {
    ptrdiff_t n_draws = DRAWS_A_CENTER * (model->k + 2);
    ct_sample coreset = model->sample;
    ct_arena arena = {0};
    ptrdiff_t count = 0;
    if (2 * model->n > 3 * n_draws && model->k > 1 && model->cost > 0) {
        double *floors = CT_NEW(&arena, double, model->k), *odds = CT_NEW(&arena, double, model->n);
        double *weights = CT_NEW(&arena, double, n_draws);
        ptrdiff_t *rows = CT_NEW(&arena, ptrdiff_t, n_draws);
        if (ct_allocated(model->pool, &arena)) {
            set_odds(model, floors, odds);
            count = ct_draw_coreset(model->pool, &coreset, odds, n_draws, random, rows, weights);
            coreset.rows = ct_listed(rows, count), coreset.weights = weights;
        }
    }
    bool lowered =
        count ? breathe_through(model, &coreset, &arena, random) : breathe(model, random);
    ct_arena_free(&arena);
    return lowered ? ct_settle(model, options) : before;
}
