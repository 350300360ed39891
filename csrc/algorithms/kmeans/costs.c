/* Passes that take one exact cost a row. */
#include <string.h>

#include "algorithms/kmeans/model.h"
#include "base/arith.h"

enum { TASK_WORK = 1 << 18 };

typedef struct {
    const ct_model *model;
    int32_t center;
} cost_pass;

static ptrdiff_t task_rows(const ct_model *model) {
    return 1 + (ptrdiff_t)(TASK_WORK / ct_row_work(&model->sample));
}

static bool run_pass(ct_task task, cost_pass pass) {
    const ct_model *model = pass.model;
    return ct_parallel(model->pool, ct_ceil_div(model->n, task_rows(model)),
                       (double)model->n * ct_row_work(&model->sample), task, &pass);
}

static void measure_task(void *context, ptrdiff_t task, int worker) {
    const ct_model *model = ((const cost_pass *)context)->model;
    ptrdiff_t first = task * task_rows(model), end = ct_min(model->n, first + task_rows(model));
    for (ptrdiff_t i = first; i < end; i++) {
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
    for (ptrdiff_t i = 0; i < model->n && ct_goes_on(model->pool, i); i++)
        model->cluster_costs[model->bounds[i].label] +=
            ct_weight(&model->sample, i) * model->row_costs[i];
    model->cost = 0;
    for (ptrdiff_t j = 0; j < model->k; j++)
        model->cost += model->cluster_costs[j];
}

/* Leaves each row's new label in `left`. */
static void attract_task(void *context, ptrdiff_t task, int worker) {
    const ct_model *model = ((const cost_pass *)context)->model;
    int32_t j = ((const cost_pass *)context)->center;
    ptrdiff_t first = task * task_rows(model), end = ct_min(model->n, first + task_rows(model));
    for (ptrdiff_t i = first; i < end; i++) {
        int32_t label = model->bounds[i].label;
        double cost = ct_cost(model, i, j), *own = &model->row_costs[i];
        if (label == j && ct_poll(model->pool, worker)) /* a row without weight */
            label = ct_nearest_center(model, i, own);
        else if (cost < *own || (cost == *own && j < label))
            label = j, *own = cost;
        model->left[i] = label;
    }
}

void ct_restart_cluster(ct_model *model, ptrdiff_t j, ptrdiff_t row) {
    ct_place_at_row(model, j, row);
    model->n_moved = 0;
    model->measured = run_pass(attract_task, (cost_pass){model, (int32_t)j});
    for (ptrdiff_t i = 0; model->measured && i < model->n; i++) {
        int32_t old = model->bounds[i].label, label = model->left[i];
        if (label != old) {
            model->bounds[i] = (ct_bounds){CT_FAR, 0, label};
            model->moved[model->n_moved] = i;
            model->left[model->n_moved++] = old;
        }
    }
}
