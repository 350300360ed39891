/* Passes that take one exact cost a row. */
#include <string.h>

#include "algorithms/kmeans/model.h"
#include "base/arith.h"
#include "base/sort.h"

enum { TASK_WORK = 1 << 18 };

typedef struct {
    const ct_model *model;
    int32_t center;
    double *out;
} cost_pass;

static ptrdiff_t task_rows(const ct_model *model) {
    return 1 + (ptrdiff_t)(TASK_WORK / ct_row_work(&model->sample));
}

/* One task's share of `count` rows. */
static ct_rows rows_of(const ct_model *model, ptrdiff_t count, ptrdiff_t task) {
    return ct_slice(ct_range(0, count), task * task_rows(model), task_rows(model));
}

static bool run_pass(ct_task task, cost_pass pass) {
    const ct_model *model = pass.model;
    return ct_parallel(model->pool, ct_ceil_div(model->n, task_rows(model)),
                       (double)model->n * ct_row_work(&model->sample), task, &pass);
}

static void measure_task(void *context, ptrdiff_t task, int worker) {
    const ct_model *model = ((const cost_pass *)context)->model;
    ct_rows rows = rows_of(model, model->n, task);
    for (ptrdiff_t i = rows.first, end = i + rows.count; i < end; i++) {
        if (model->sample.rows.index && i + 8 < end)
            ct_prefetch_row(&model->sample, i + 8);
        model->row_costs[i] = ct_cost(model, i, model->bounds[i].label);
    }
}

void ct_measure_costs(ct_model *model) {
    if (!model->measured)
        model->measured = run_pass(measure_task, (cost_pass){.model = model});
    if (!ct_ok(model->pool))
        return;
    memset(model->cluster_costs, 0, (size_t)model->k * sizeof(double));
    for (ptrdiff_t i = 0; i < model->n && ct_poll_rarely(model->pool, i); i++)
        model->cluster_costs[model->bounds[i].label] +=
            ct_weight(&model->sample, i) * model->row_costs[i];
    model->cost = 0;
    for (ptrdiff_t j = 0; j < model->k; j++)
        model->cost += model->cluster_costs[j];
}

static void gain_task(void *context, ptrdiff_t task, int worker) {
    const ct_model *model = ((const cost_pass *)context)->model;
    ct_rows moves = rows_of(model, model->n_moved, task);
    double gain = 0;
    for (ptrdiff_t m = moves.first, end = m + moves.count; m < end; m++) {
        if (m + 8 < end)
            ct_prefetch_row(&model->sample, model->moved[m + 8]);
        ptrdiff_t i = model->moved[m];
        gain += ct_weight(&model->sample, i) * (ct_cost(model, i, model->old_labels[m]) -
                                                ct_cost(model, i, model->bounds[i].label));
    }
    ((const cost_pass *)context)->out[task] = gain;
}

double ct_gain_of_moves(const ct_model *model) {
    ptrdiff_t n_tasks = ct_ceil_div(model->n_moved, task_rows(model));
    ct_arena arena = {0};
    cost_pass pass = {.model = model, .out = CT_NEW(&arena, double, n_tasks)};
    double gain = 0, work = 2 * (double)model->n_moved * ct_row_work(&model->sample);
    if (ct_allocated(model->pool, &arena) &&
        ct_parallel(model->pool, n_tasks, work, gain_task, &pass))
        for (ptrdiff_t task = 0; task < n_tasks; task++)
            gain += pass.out[task];
    ct_arena_free(&arena);
    return gain;
}

/* Leaves each row's new label in `old_labels`. */
static void try_new_center_task(void *context, ptrdiff_t task, int worker) {
    const ct_model *model = ((const cost_pass *)context)->model;
    int32_t j = ((const cost_pass *)context)->center;
    ct_rows rows = rows_of(model, model->n, task);
    for (ptrdiff_t i = rows.first, end = i + rows.count; i < end; i++) {
        int32_t label = model->bounds[i].label;
        double cost = ct_cost(model, i, j), *row_cost = &model->row_costs[i];
        if (label == j &&
            ct_poll(model->pool, worker)) /* an empty cluster can have rows of weight 0 */
            label = ct_nearest_center(model, i, row_cost);
        else if (cost < *row_cost || (cost == *row_cost && j < label))
            label = j, *row_cost = cost;
        if (label != model->bounds[i].label)
            model->bounds[i] = ct_unknown_bounds(model->bounds[i].label);
        model->old_labels[i] = label;
    }
}

void ct_restart_cluster(ct_model *model, ptrdiff_t j, ptrdiff_t row) {
    ct_set_center_at_row(model, j, row);
    model->n_moved = 0;
    model->measured =
        run_pass(try_new_center_task, (cost_pass){.model = model, .center = (int32_t)j});
    if (model->measured)
        ct_take_new_labels(model);
}

/* What row i would add to the total at this cost; a trimmed row adds nothing. */
static double rise_to(const ct_model *model, ptrdiff_t i, double cost) {
    double rise = ct_lesser(cost, model->trim_cost) - model->row_costs[i];
    return ct_weight(&model->sample, i) * ct_greater(rise, 0);
}

static double removal_cost(const ct_model *model, ptrdiff_t j) {
    double total = 0;
    for (ptrdiff_t i = 0; i < model->n && ct_poll_rarely(model->pool, i); i++) {
        if (model->bounds[i].label != j || !ct_poll(model->pool, 0))
            continue;
        double second = INFINITY;
        for (ptrdiff_t other = 0; other < model->k; other++)
            second = other == j ? second : ct_lesser(second, ct_cost(model, i, other));
        total += rise_to(model, i, second);
    }
    return total;
}

/* The rows' lower bounds rule out most clusters, and the others are computed. */
ptrdiff_t ct_least_useful_cluster(const ct_model *model) {
    ct_arena arena = {0};
    double *lower_bounds = CT_ZEROS(&arena, double, model->k), least = INFINITY;
    ptrdiff_t *order = CT_NEW(&arena, ptrdiff_t, model->k), found = 0;
    if (ct_allocated(model->pool, &arena)) {
        for (ptrdiff_t i = 0; i < model->n && ct_poll_rarely(model->pool, i); i++) {
            double lower = ct_greater(model->bounds[i].lower, 0) / model->scale;
            lower_bounds[model->bounds[i].label] +=
                rise_to(model, i, ct_distance_to_cost(&model->sample, lower));
        }
        ct_argsort(model->pool, lower_bounds, model->k, order);
    }
    for (ptrdiff_t p = 0; p < model->k && ct_ok(model->pool) && lower_bounds[order[p]] <= least;
         p++) {
        double cost = removal_cost(model, order[p]);
        if (cost < least || (cost == least && order[p] < found))
            least = cost, found = order[p];
    }
    ct_arena_free(&arena);
    return found;
}
