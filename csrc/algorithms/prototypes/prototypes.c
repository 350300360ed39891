#include "algorithms/prototypes/prototypes.h"

#include <math.h>
#include <string.h>

#include "base/arith.h"

enum { STEP_ROWS = 24, MIN_TASK_ROWS = 1024, MAX_TASKS = 64, POLL_WORK = 1 << 20 };

void ct_copy_present_values(const ct_mixed *rows, ptrdiff_t row, double *prototype) {
    const double *x = ct_point(&rows->points, row);
    for (ptrdiff_t c = 0; c < rows->points.d; c++)
        prototype[c] = isnan(x[c]) ? prototype[c] : x[c];
}

ct_mixed ct_prototype_space(ct_pool *pool, const ct_mixed *rows, const double *prototypes,
                            ptrdiff_t count) {
    ct_points points = {prototypes, count, rows->points.d, CT_FLOAT64};
    bool has_gaps = false;
    for (ptrdiff_t i = 0; i < count * points.d; i++)
        has_gaps |= isnan(prototypes[i]);
    ct_mixed space;
    ct_mixed_init(&space, pool->isa, points, rows->columns, has_gaps);
    return space;
}

typedef struct {
    ct_pool *pool;
    const ct_prototype_problem *problem;
    const double *prototypes;
    ct_panel panel;
    ptrdiff_t task_rows, part_size, buffer_size;
    ptrdiff_t *labels;
    double *parts, *buffers;
    ct_prototype_pass passes[MAX_TASKS];
} step;

static inline ptrdiff_t nearest(const double *costs, ptrdiff_t k) {
    ptrdiff_t best = 0;
    double least = costs[0];
    for (ptrdiff_t j = 1; j < k; j++) {
        best = costs[j] < least ? j : best;
        least = ct_lesser(costs[j], least);
    }
    return best;
}

static void step_task(void *context, ptrdiff_t task, int worker) {
    step *job = context;
    const ct_mixed *rows = job->problem->rows;
    const ct_totals_layout *layout = &job->problem->layout;
    ptrdiff_t k = layout->k, d = layout->d, poll_steps = POLL_WORK / (STEP_ROWS * k * d) + 1;
    ct_rows task_rows = ct_slice(ct_range(0, rows->space.n), task * job->task_rows, job->task_rows);
    double *costs = job->buffers + worker * job->buffer_size;
    double *totals = job->parts + task * job->part_size;
    memset(totals, 0, (size_t)job->part_size * sizeof(double));
    ct_prototype_pass pass = {0};
    for (ptrdiff_t s = 0; s * STEP_ROWS < task_rows.count; s++) {
        if (s % poll_steps == poll_steps - 1 && !ct_poll(job->pool, worker))
            break;
        ct_rows some = ct_slice(task_rows, s * STEP_ROWS, STEP_ROWS);
        ct_distances(&rows->space, some, &job->panel, costs, k);
        for (ptrdiff_t i = 0, row = some.first; i < some.count; i++, row++) {
            ptrdiff_t j = nearest(costs + i * k, k), before = job->labels[row];
            double cost = costs[i * k + j], weight = ct_prototype_weight(job->problem, row);
            job->labels[row] = j;
            if (weight == 0)
                continue;
            pass.moved += j != before;
            if (cost > pass.farthest_cost)
                pass.farthest = row, pass.farthest_cost = cost;
            if (job->part_size) {
                double *cluster = totals + j * ct_totals_width(layout);
                cluster[CT_TOTAL_WEIGHT] += weight;
                cluster[CT_TOTAL_COST] += weight * cost;
                ct_add_to_totals(layout, ct_point(&rows->points, row), job->prototypes + j * d,
                                 weight, cluster);
            }
        }
    }
    job->passes[task] = pass;
}

ct_prototype_pass ct_prototype_step(ct_pool *pool, const ct_prototype_problem *problem,
                                    const double *prototypes, ptrdiff_t *labels, double *totals) {
    const ct_space *space = &problem->rows->space;
    ptrdiff_t n = space->n, k = problem->layout.k, d = problem->layout.d;
    ptrdiff_t size = totals ? k * ct_totals_width(&problem->layout) : 0;
    /* Each task has its own totals, and together they take no more memory than the rows. */
    ptrdiff_t n_tasks = ct_clamp(ct_min(n / MIN_TASK_ROWS, n * d / (size + 1)), 1, MAX_TASKS);
    step job = {.pool = pool,
                .problem = problem,
                .prototypes = prototypes,
                .labels = labels,
                .task_rows = ct_ceil_div(n, n_tasks),
                .part_size = ct_round_up(size, 8),
                .buffer_size = STEP_ROWS * k};
    ct_arena arena = {0};
    ct_mixed centers = ct_prototype_space(pool, problem->rows, prototypes, k);
    job.panel = ct_panel_new(&arena, &centers.space, k);
    job.parts = CT_NEW(&arena, double, n_tasks *job.part_size);
    job.buffers = CT_NEW(&arena, double, pool->size *job.buffer_size);
    ct_prototype_pass all = {0};
    if (ct_allocated(pool, &arena))
        ct_pack(&job.panel, ct_range(0, k));
    if (ct_parallel(pool, n_tasks, (double)n * (double)(k + 8) * space->pair_work, step_task, &job))
        for (ptrdiff_t task = 0; task < n_tasks; task++) {
            for (ptrdiff_t i = 0; i < size; i++)
                totals[i] = (task ? totals[i] : 0) + job.parts[task * job.part_size + i];
            ct_prototype_pass pass = job.passes[task];
            all.moved += pass.moved;
            if (pass.farthest_cost > all.farthest_cost)
                all.farthest = pass.farthest, all.farthest_cost = pass.farthest_cost;
        }
    ct_arena_free(&arena);
    return all;
}

static double mode(const double *weights, ptrdiff_t count, double otherwise) {
    double most = 0;
    for (ptrdiff_t code = 0; code < count; code++)
        if (weights[code] > most)
            most = weights[code], otherwise = (double)code;
    return otherwise;
}

bool ct_move_prototypes(const ct_totals_layout *layout, const double *totals, double *prototypes) {
    const ptrdiff_t *offsets = layout->offsets;
    bool changed = false;
    for (ptrdiff_t j = 0; j < layout->k; j++)
        for (ptrdiff_t c = 0; c < layout->d; c++) {
            const double *entries = totals + j * ct_totals_width(layout) + offsets[c];
            double *value = &prototypes[j * layout->d + c], before = *value;
            if (layout->kinds[c] != CT_NUMERIC)
                *value = mode(entries, offsets[c + 1] - offsets[c], before);
            else if (entries[1] > 0)
                *value += entries[0] / entries[1];
            changed |= *value != before && !isnan(*value);
        }
    return changed;
}

/* The first empty cluster, or k if there is none. */
static ptrdiff_t empty_cluster(const ct_totals_layout *layout, const double *totals) {
    ptrdiff_t j = 0;
    while (j < layout->k && totals[j * ct_totals_width(layout) + CT_TOTAL_WEIGHT] > 0)
        j++;
    return j;
}

/* Assigns the rows, and repeats that while an empty cluster can be moved to the farthest row. Each
 * repeat puts one more row at cost 0, so the loop ends. Returns the number of rows that moved, or
 * -1 if a cluster is still empty. */
static ptrdiff_t assign_rows(ct_pool *pool, const ct_prototype_problem *problem, double *prototypes,
                             ptrdiff_t *labels, double *totals) {
    for (ptrdiff_t moved = 0;;) {
        ct_prototype_pass pass = ct_prototype_step(pool, problem, prototypes, labels, totals);
        if (!ct_poll(pool, 0))
            return -1;
        moved += pass.moved;
        ptrdiff_t empty = empty_cluster(&problem->layout, totals);
        if (empty == problem->layout.k)
            return moved;
        if (pass.farthest_cost == 0)
            return -1;
        ct_copy_present_values(problem->rows, pass.farthest,
                               prototypes + empty * problem->layout.d);
    }
}

/* Huang's iterations. Means are summed as differences from the previous prototypes, which loses
 * digits if those were far off. So the last iteration computes the means once more. */
static ct_outcome iterate(ct_pool *pool, const ct_prototype_problem *problem, ptrdiff_t max_iter,
                          double *prototypes, ptrdiff_t *labels, double *totals) {
    memset(labels, -1, (size_t)problem->rows->space.n * sizeof *labels);
    ct_stage(pool, "k-prototypes", max_iter);
    ct_stopping rule = {.max_iter = max_iter};
    ptrdiff_t moved = assign_rows(pool, problem, prototypes, labels, totals);
    while (moved >= 0 && ct_next_iteration(&rule)) {
        moved = ct_move_prototypes(&problem->layout, totals, prototypes)
                    ? assign_rows(pool, problem, prototypes, labels, totals)
                    : 0;
        rule.converged = moved == 0;
        ct_advance(pool, 1);
    }
    return ct_outcome_of(&rule);
}

static double total_cost(const ct_totals_layout *layout, const double *totals) {
    double cost = 0;
    for (ptrdiff_t j = 0; j < layout->k; j++)
        cost += totals[j * ct_totals_width(layout) + CT_TOTAL_COST];
    return cost;
}

ct_outcome ct_kprototypes(ct_pool *pool, const ct_prototype_problem *problem,
                          const ct_prototype_options *options, double *prototypes,
                          ptrdiff_t *labels, double *totals) {
    const ct_totals_layout *layout = &problem->layout;
    size_t bytes = (size_t)(layout->k * layout->d) * sizeof *prototypes;
    ct_random random = {options->seed};
    ct_arena arena = {0};
    double *trial = CT_NEW(&arena, double, (layout->k * layout->d)), least = INFINITY;
    ct_outcome best = {0, false};
    bool last_is_best = true;
    for (ptrdiff_t run = 0; run < ct_max(1, options->n_starts) && ct_allocated(pool, &arena);
         run++) {
        if (options->n_starts)
            ct_seed_prototypes(pool, problem, options->greedy, &random, options->overall, trial);
        else
            memcpy(trial, prototypes, bytes);
        ct_outcome outcome =
            ct_ok(pool) ? iterate(pool, problem, options->max_iter, trial, labels, totals) : best;
        last_is_best = ct_ok(pool) && (run == 0 || total_cost(layout, totals) < least);
        if (last_is_best) {
            best = outcome, least = total_cost(layout, totals);
            memcpy(prototypes, trial, bytes);
        }
    }
    ct_arena_free(&arena);
    if (options->refine && best.converged && ct_ok(pool) &&
        ct_refine_prototypes(pool, problem, options->overall, &random, prototypes, least))
        return iterate(pool, problem, options->max_iter, prototypes, labels, totals);
    if (!last_is_best && ct_ok(pool))
        ct_prototype_step(pool, problem, prototypes, labels, totals);
    return best;
}
