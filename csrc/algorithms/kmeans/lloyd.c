#include "algorithms/kmeans/lloyd.h"

#include "base/arith.h"
#include "base/quantile.h"

/* Gives weight 0 to the costliest rows, and back to the others (Cuesta-Albertos et al., 1997). */
static void trim(ct_model *model) {
    ct_measure_costs(model);
    if (!ct_ok(model->pool))
        return;
    const double *full = model->full_weights;
    model->trim_cost = ct_trimming_cost(model->pool, model->row_costs, full, model->n, model->trim);
    const double *before = model->sample.weights; /* the full ones, the first time */
    model->sample.weights = model->kept_weights;
    for (ptrdiff_t i = 0; i < model->n && (i % 1024 || ct_poll(model->pool, 0)); i++) {
        double weight = model->row_costs[i] > model->trim_cost ? 0 : full ? full[i] : 1;
        model->kept_weights[i] = before ? before[i] : 1;
        bool changes = model->tallied && weight != model->kept_weights[i];
        if (changes)
            ct_tally_row(model, i, -1);
        model->kept_weights[i] = weight;
        if (changes)
            ct_tally_row(model, i, 1);
    }
    if (!model->tallied)
        ct_tally_all(model);
    ct_measure_costs(model);
}

static void follow_moves(ct_model *model) {
    if (model->tallied || model->trim == 0)
        ct_tally_moves(model);
    if (model->trim > 0)
        trim(model);
}

static ptrdiff_t costliest_row(const ct_model *model, ptrdiff_t j, const double *weights) {
    ptrdiff_t found = -1;
    double most = 0;
    for (ptrdiff_t i = 0; i < model->n && ct_goes_on(model->pool, i); i++)
        if (model->row_costs[i] > most && (j < 0 || model->bounds[i].label == j) &&
            (!weights || weights[i] > 0))
            most = model->row_costs[found = i];
    return found;
}

ptrdiff_t ct_farthest_row(const ct_model *model, ptrdiff_t j) {
    ptrdiff_t kept = costliest_row(model, j, model->sample.weights);
    return kept >= 0 ? kept : costliest_row(model, j, model->full_weights);
}

static ptrdiff_t first_empty(const ct_model *model) {
    for (ptrdiff_t j = 0; j < model->k; j++)
        if (model->tallies[j].count == 0)
            return j;
    return -1;
}

/* A centre put on a row that no other centre is on stays in use, so k rounds are enough. */
static void assign_and_refill(ct_model *model, bool split_empty) {
    ct_assign(model, CT_ITERATION);
    follow_moves(model);
    for (ptrdiff_t round = 0; round < model->k && ct_ok(model->pool); round++) {
        ptrdiff_t empty = first_empty(model), donor = split_empty ? 0 : -1;
        if (empty < 0)
            return;
        ct_measure_costs(model);
        for (ptrdiff_t j = 1; split_empty && ct_ok(model->pool) && j < model->k; j++)
            donor = model->cluster_costs[j] > model->cluster_costs[donor] ? j : donor;
        ptrdiff_t row =
            ct_ok(model->pool) ? ct_farthest_row(model, model->cost > 0 ? donor : -1) : -1;
        if (row < 0 || !ct_ok(model->pool))
            return;
        ct_restart_cluster(model, empty, row);
        follow_moves(model);
    }
}

static bool any_stale(const ct_model *model) {
    for (ptrdiff_t j = 0; j < model->k; j++)
        if (model->tallies[j].stale && model->tallies[j].count)
            return true;
    return false;
}

static bool any_drift(const ct_model *model) {
    for (ptrdiff_t j = 0; j < model->k; j++)
        if (model->drifts[j] > 0)
            return true;
    return false;
}

/* Returns whether any row with weight moved. */
static bool sweep(ct_model *model) {
    bool moved = false;
    for (ptrdiff_t i = 0; i < model->n && (i % 16 || ct_poll(model->pool, 0)); i++) {
        double cost;
        int32_t nearest = ct_nearest_center(model, i, &cost);
        if (nearest == model->bounds[i].label)
            continue;
        ct_tally_row(model, i, -1);
        model->bounds[i] = (ct_bounds){CT_FAR, 0, nearest};
        model->measured = false;
        ct_tally_row(model, i, 1);
        moved |= ct_weight(&model->sample, i) > 0;
        ct_update_centers(model);
    }
    return moved;
}

/* One iteration; returns whether it changed any cluster. One huge row passing through can spoil
 * even a wide running sum, so the last iteration takes the sums afresh. So does each sweep, which
 * costs far more. */
static bool iterate(ct_model *model, const ct_lloyd_options *options, bool last) {
    if ((last || options->incremental) && !options->provisional && model->sums)
        ct_tally_all(model);
    ct_update_centers(model);
    bool moved = options->incremental && ct_ok(model->pool) && sweep(model);
    if (moved && !last && first_empty(model) < 0) {
        if (model->trim > 0)
            trim(model);
    } else if (any_drift(model)) {
        assign_and_refill(model, options->split_empty);
    }
    return moved || any_stale(model);
}

ct_outcome ct_settle(ct_model *model, ct_lloyd_options options) {
    ct_pool *pool = model->pool;
    if (options.stage)
        ct_stage(pool, options.stage, options.max_iter);
    assign_and_refill(model, options.split_empty);
    if (options.rough_cost > 0)
        model->cost = options.rough_cost;
    else if (options.tol > 0)
        ct_measure_costs(model);
    bool cost_is_followed = model->sample.rule != CT_MEDIANS && !options.incremental;
    double measured = model->cost;

    ct_outcome outcome = {0, false};
    for (bool last = false;
         !(last && outcome.converged) && outcome.n_iter < options.max_iter && ct_poll(pool, 0);) {
        double before = model->cost;
        last = ++outcome.n_iter == options.max_iter || outcome.converged || options.provisional;
        outcome.converged = !iterate(model, &options, last);
        last |= outcome.converged && options.incremental;
        if (options.tol > 0 && !outcome.converged) {
            /* Following the cost by its gains loses digits as it falls. */
            if (!cost_is_followed || !(model->cost > 0.1 * measured)) {
                ct_measure_costs(model);
                measured = model->cost;
            }
            outcome.converged = before - model->cost <= options.tol * model->cost;
        }
        ct_advance(pool, options.stage != NULL);
    }
    ct_measure_costs(model);
    return outcome;
}
