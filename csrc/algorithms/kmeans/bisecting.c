#include "algorithms/kmeans/bisecting.h"

#include <float.h>
#include <string.h>

#include "algorithms/kmeans/coreset.h"
#include "algorithms/kmeans/seeding.h"
#include "base/heap.h"

enum { DRAWS_PER_TRIAL = 512 };
static const double SPLIT_TOL = 1e-4; /* loose, since the halves are split or iterated again */

/* The rows in an order in which each cluster is one range. */
typedef struct {
    ptrdiff_t *order;
    ct_rows *ranges;
} partition;

static partition one_cluster(ct_arena *arena, ptrdiff_t n, ptrdiff_t most_clusters) {
    partition p = {CT_NEW(arena, ptrdiff_t, n), CT_ZEROS(arena, ct_rows, most_clusters)};
    for (ptrdiff_t i = 0; p.ranges && i < n; i++)
        p.order[i] = i;
    if (p.ranges)
        p.ranges[0] = ct_range(0, n);
    return p;
}

/* Moves the rows whose side is 1 to a new cluster. Both keep their order. Overwrites `sides`. */
static void split_range(partition p, ptrdiff_t parent, ptrdiff_t child, ptrdiff_t *sides) {
    ct_rows *range = &p.ranges[parent];
    ptrdiff_t *rows = p.order + range->first, n_staying = 0, n_leaving = 0;
    for (ptrdiff_t i = 0; i < range->count; i++) {
        ptrdiff_t row = rows[i], side = sides[i];
        rows[n_staying] = sides[n_leaving] = row;
        n_staying += 1 - side, n_leaving += side;
    }
    memcpy(rows + n_staying, sides, (size_t)n_leaving * sizeof *rows);
    p.ranges[child] = ct_slice(*range, n_staying, n_leaving);
    range->count = n_staying;
}

static void write_labels(partition p, ptrdiff_t k, ptrdiff_t *labels) {
    for (ptrdiff_t j = 0; j < k; j++)
        for (ptrdiff_t i = 0; i < p.ranges[j].count; i++)
            labels[p.order[p.ranges[j].first + i]] = j;
}

typedef struct {
    ct_model *model;
    ct_bisecting_options options;
    ct_random *random;
    partition clusters;
    ct_heap queue; /* keyed by minus the priority */
    double *cluster_costs;
    ct_outcome outcome;

    /* Scratch for the cluster that is being split, and for its coreset. */
    ptrdiff_t *rows, *drawn;
    double *weights, *row_costs, *drawn_weights;
} bisection;

/* Returns whether it converged. */
static bool two_means(bisection *job, ct_model *pair) {
    ct_outcome run =
        ct_lloyd(pair, (ct_lloyd_options){job->options.max_iter, SPLIT_TOL, .provisional = true});
    job->outcome.n_iter = ct_max(job->outcome.n_iter, run.n_iter);
    return run.converged;
}

static bool has_two_halves(const ct_model *pair) {
    return ct_ok(pair->pool) && pair->clusters[0].count && pair->clusters[1].count;
}

/* Writes the centres of the cheapest trial, and returns its cost; infinity if none has two halves.
 */
static double best_trial(bisection *job, const ct_sample *sample, double *halves) {
    double least = INFINITY;
    ct_model pair;
    if (ct_model_init(&pair, job->model->pool, sample, 2, 0, job->row_costs))
        for (ptrdiff_t trial = 0; trial < job->options.n_trials && ct_ok(pair.pool); trial++) {
            ct_model_clear(&pair);
            ct_seed_plus_plus(&pair, 2, job->random, NULL);
            two_means(job, &pair);
            if (has_two_halves(&pair) && pair.cost < least) {
                least = pair.cost;
                ct_read_centers(&pair, halves);
            }
        }
    ct_model_free(&pair);
    return least;
}

/* The trials for a large cluster run on a coreset. Half of its draws go by cost, so that a small,
 * distant group is not missed. */
static double choose_halves(bisection *job, const ct_sample *members, const ptrdiff_t *positions,
                            double *halves) {
    ptrdiff_t count = members->rows.count, n_draws = DRAWS_PER_TRIAL * (job->options.n_trials + 1);
    double total = 0, *importance = job->row_costs, cost = INFINITY;
    for (ptrdiff_t i = 0; i < count; i++)
        total += importance[i] = job->model->row_costs[positions[i]];
    if (count > 2 * n_draws && total > 0) {
        for (ptrdiff_t i = 0; i < count; i++)
            importance[i] = importance[i] / total * (double)count + 1;
        ct_sample coreset = *members;
        coreset.rows =
            ct_listed(job->drawn, ct_draw_coreset(job->model->pool, members, importance, n_draws,
                                                  job->random, job->drawn, job->drawn_weights));
        coreset.weights = job->drawn_weights;
        cost = coreset.rows.count ? best_trial(job, &coreset, halves) : cost;
    }
    return cost < INFINITY ? cost : best_trial(job, members, halves);
}

static void enqueue(bisection *job, ptrdiff_t j, double cost, double weight) {
    job->cluster_costs[j] = cost;
    double priority =
        job->options.priority ? job->options.priority(job->options.context, cost, weight) : cost;
    ct_heap_set(&job->queue, j, -ct_greater(priority, -DBL_MAX));
}

static void record_split(bisection *job, const ct_model *pair, ptrdiff_t parent,
                         ct_splits *splits) {
    ptrdiff_t s = splits->count++, d = pair->d;
    splits->parents[s] = parent;
    splits->costs[s] = job->cluster_costs[parent];
    ct_read_centers(pair, splits->halves + 2 * s * d);
    const ptrdiff_t *positions = job->clusters.order + job->clusters.ranges[parent].first;
    for (ptrdiff_t i = 0; i < pair->n; i++)
        job->model->row_costs[positions[i]] = pair->row_costs[i];
    ct_read_labels(pair, job->rows);
    split_range(job->clusters, parent, s + 1, job->rows);
    for (int side = 0; side < 2; side++)
        enqueue(job, side ? s + 1 : parent, pair->cluster_costs[side],
                ct_wide_value(pair->clusters[side].weight));
}

/* A cluster whose rows are all equal is not split, and leaves the queue. */
static void split_cluster(bisection *job, ptrdiff_t parent, ct_splits *splits) {
    const ct_model *model = job->model;
    ct_rows range = job->clusters.ranges[parent];
    const ptrdiff_t *positions = job->clusters.order + range.first;
    for (ptrdiff_t i = 0; i < range.count; i++) {
        job->rows[i] = ct_row(model->sample.rows, positions[i]);
        if (job->weights)
            job->weights[i] = model->sample.weights[positions[i]];
    }
    ct_sample members = model->sample;
    members.rows = ct_listed(job->rows, range.count), members.weights = job->weights;
    ct_heap_set(&job->queue, parent, INFINITY);

    double *halves = splits->halves + 2 * splits->count * model->d;
    double cost = ct_count_distinct(model->pool, &members, 2) == 2
                      ? choose_halves(job, &members, positions, halves)
                      : INFINITY;
    if (cost == INFINITY)
        return;
    ct_model pair;
    if (ct_model_init(&pair, model->pool, &members, 2, 0, job->row_costs)) {
        ct_set_centers(&pair, halves, 2);
        pair.cost = cost; /* near enough for the test of `tol` */
        job->outcome.converged &= two_means(job, &pair);
        if (has_two_halves(&pair))
            record_split(job, &pair, parent, splits);
    }
    ct_model_free(&pair);
}

ct_outcome ct_bisect(ct_model *model, ct_bisecting_options options, ct_random *random,
                     ct_splits *splits) {
    ct_pool *pool = model->pool;
    ptrdiff_t n = model->n, k = splits->count + 1;
    ptrdiff_t most_drawn = DRAWS_PER_TRIAL * (ct_min(options.n_trials, n / DRAWS_PER_TRIAL) + 1);
    ct_arena arena = {0};
    bisection job = {
        .model = model,
        .options = options,
        .random = random,
        .clusters = one_cluster(&arena, n, k),
        .queue = ct_heap_new(&arena, k, INFINITY),
        .cluster_costs = CT_NEW(&arena, double, k),
        .outcome = {0, true},
        .rows = CT_ZEROS(&arena, ptrdiff_t, n),
        .drawn = CT_NEW(&arena, ptrdiff_t, most_drawn),
        .weights = model->sample.weights ? CT_NEW(&arena, double, n) : NULL,
        .row_costs = CT_NEW(&arena, double, n),
        .drawn_weights = CT_NEW(&arena, double, most_drawn),
    };
    splits->count = 0;
    if (ct_allocated(pool, &arena)) {
        ct_seed_groups(model, 1, job.rows); /* all 0 */
        job.cluster_costs[0] = model->cost;
        ct_heap_set(&job.queue, 0, 0);
    }
    while (splits->count + 1 < k && ct_poll(pool, 0) && job.queue.entries[0].key < INFINITY) {
        split_cluster(&job, job.queue.entries[0].item, splits);
        ct_advance(pool, 1);
    }
    if (ct_ok(pool)) {
        write_labels(job.clusters, splits->count + 1, job.rows);
        ct_model_clear(model);
        ct_seed_groups(model, splits->count + 1, job.rows);
    }
    ct_arena_free(&arena);
    return job.outcome;
}

void ct_label_by_splits(ct_pool *pool, const ct_sample *sample, const ct_splits *splits,
                        ptrdiff_t *labels) {
    ptrdiff_t n = sample->rows.count;
    ct_arena arena = {0};
    partition clusters = one_cluster(&arena, n, splits->count + 1);
    ct_sample members = *sample;
    for (ptrdiff_t s = 0; s < splits->count && ct_allocated(pool, &arena); s++) {
        ct_rows range = clusters.ranges[splits->parents[s]];
        ct_advance(pool, n - range.count); /* ct_label counts the others */
        members.rows = ct_listed(clusters.order + range.first, range.count);
        if (range.count)
            ct_label(pool, &members, splits->halves + 2 * s * sample->points.d, 2, NULL, labels,
                     NULL);
        if (ct_ok(pool))
            split_range(clusters, splits->parents[s], s + 1, labels);
    }
    if (ct_allocated(pool, &arena))
        write_labels(clusters, splits->count + 1, labels);
    ct_arena_free(&arena);
}
