#include "algorithms/kmeans/lloyd.h"

#include "algorithms/kmeans/transport.h"
#include "base/arith.h"
#include "base/quantile.h"

/* Gives the costliest rows weight 0, and the others their full weight (Cuesta-Albertos et al.,
 * 1997). */
static void trim(ct_model *model) {
    ct_measure_costs(model);
    if (!ct_ok(model->pool))
        return;
    const double *full = model->full_weights;
    model->trim_cost = ct_trimming_cost(model->pool, model->row_costs, full, model->n, model->trim);
    const double *before = model->sample.weights; /* the full ones, the first time */
    model->sample.weights = model->kept_weights;
    for (ptrdiff_t i = 0; i < model->n && ct_poll_every(model->pool, 0, i, 1024); i++) {
        double weight = model->row_costs[i] > model->trim_cost ? 0 : full ? full[i] : 1;
        model->kept_weights[i] = before ? before[i] : 1;
        bool changes = model->summed && weight != model->kept_weights[i];
        if (changes)
            ct_count_row(model, i, -1);
        model->kept_weights[i] = weight;
        if (changes)
            ct_count_row(model, i, 1);
    }
    if (!model->summed)
        ct_sum_clusters(model);
    ct_measure_costs(model);
}

static void apply_moves(ct_model *model) {
    if (model->summed || model->trim == 0)
        ct_update_sums(model);
    if (model->trim > 0)
        trim(model);
}

static ptrdiff_t costliest_row(const ct_model *model, ptrdiff_t j, const double *weights) {
    ptrdiff_t found = -1;
    double most = 0;
    for (ptrdiff_t i = 0; i < model->n && ct_poll_rarely(model->pool, i); i++)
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
        if (model->clusters[j].count == 0)
            return j;
    return -1;
}

/* Restarts empty clusters at far rows, and returns whether there were any. A centre put on a row
 * that no other centre is on stays in use, so k rounds are enough. */
static bool restart_empty_clusters(ct_model *model, bool split_empty) {
    bool restarted = false;
    for (ptrdiff_t round = 0; round < model->k && ct_ok(model->pool); round++) {
        ptrdiff_t empty = first_empty(model), donor = split_empty ? 0 : -1;
        if (empty < 0)
            break;
        ct_measure_costs(model);
        for (ptrdiff_t j = 1; split_empty && ct_ok(model->pool) && j < model->k; j++)
            donor = model->cluster_costs[j] > model->cluster_costs[donor] ? j : donor;
        ptrdiff_t row =
            ct_ok(model->pool) ? ct_farthest_row(model, model->cost > 0 ? donor : -1) : -1;
        if (row < 0 || !ct_ok(model->pool))
            break;
        if (model->transport) { /* the cluster has rows, but none with weight */
            ct_set_center_at_row(model, empty, row);
            ct_assign_within_limits(model);
        } else {
            ct_restart_cluster(model, empty, row);
        }
        apply_moves(model);
        restarted = true;
    }
    return restarted;
}

static bool assign_rows(ct_model *model, bool split_empty) {
    (model->transport ? ct_assign_within_limits : ct_assign)(model);
    apply_moves(model);
    return restart_empty_clusters(model, split_empty);
}

static bool any_stale(const ct_model *model) {
    for (ptrdiff_t j = 0; j < model->k; j++)
        if (model->clusters[j].stale && model->clusters[j].count)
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
static bool macqueen_pass(ct_model *model) {
    bool moved = false;
    for (ptrdiff_t i = 0; i < model->n && ct_poll_every(model->pool, 0, i, 16); i++) {
        double cost;
        int32_t nearest = ct_nearest_center(model, i, &cost);
        if (nearest == model->bounds[i].label)
            continue;
        ct_move_row(model, i, nearest);
        ct_update_centers(model);
        moved |= ct_weight(&model->sample, i) > 0;
    }
    return moved;
}

/* The test of `tol`. Measuring the cost takes a pass over the rows, so the gain is first compared
 * with the last measured cost. The cost only falls, so a gain that is large against that one is
 * large against the present one too. */
static bool estimated_gain_is_small(ct_model *model, const ct_stopping *rule,
                                    double gain_of_centers) {
    if (rule->tol > 0 && model->cost == INFINITY)
        ct_measure_costs(model);
    if (!ct_gains_little(rule, gain_of_centers, model->cost))
        return false;
    double gain = gain_of_centers + ct_gain_of_moves(model);
    if (!ct_gains_little(rule, gain, model->cost))
        return false;
    ct_measure_costs(model);
    return ct_gains_little(rule, gain, model->cost);
}

/* The same test where no formula gives the gain: for medians, trimming and MacQueen's updates. */
static bool measured_gain_is_small(ct_model *model, const ct_stopping *rule, double cost_before) {
    if (rule->tol > 0)
        ct_measure_costs(model);
    return ct_gains_little(rule, cost_before - model->cost, model->cost);
}

/* Each of the next two functions runs one iteration, and returns whether the run has converged. */

static bool lloyd_iteration(ct_model *model, const ct_lloyd_options *options, ct_stopping *rule) {
    rule->is_confirming |= options->provisional;
    if (rule->is_confirming && !options->provisional && model->sums)
        ct_sum_clusters(model); /* a huge row that joined and left can leave a rounding error */
    double cost_before = model->cost, gain_of_centers = ct_update_centers(model);
    bool restarted = any_drift(model) && assign_rows(model, options->split_empty);
    if (!any_stale(model))
        return true;
    if (model->sample.rule == CT_MEDIANS || model->trim > 0)
        return measured_gain_is_small(model, rule, cost_before);
    return !restarted && estimated_gain_is_small(model, rule, gain_of_centers);
}

static bool macqueen_iteration(ct_model *model, const ct_lloyd_options *options,
                               ct_stopping *rule) {
    double cost_before = model->cost;
    if (model->sums)
        ct_sum_clusters(model);
    ct_update_centers(model);
    bool moved = ct_ok(model->pool) && macqueen_pass(model);
    if (moved && !rule->is_confirming && first_empty(model) < 0) {
        if (model->trim > 0)
            trim(model);
    } else if (any_drift(model)) {
        assign_rows(model, options->split_empty);
    }
    if (moved || any_stale(model))
        return measured_gain_is_small(model, rule, cost_before);
    rule->is_confirming = true; /* the sums were fresh already */
    return true;
}

ct_outcome ct_lloyd(ct_model *model, ct_lloyd_options options) {
    if (options.stage)
        ct_stage(model->pool, options.stage, options.max_iter);
    assign_rows(model, options.split_empty);
    if (options.tol > 0 && (options.incremental || model->sample.rule == CT_MEDIANS))
        ct_measure_costs(model);
    else if (!options.provisional && !model->measured)
        model->cost = INFINITY; /* the centres may have been moved since it was measured */

    ct_stopping rule = {.max_iter = options.max_iter, .tol = options.tol};
    while (ct_poll(model->pool, 0) && ct_next_iteration(&rule)) {
        rule.converged =
            (options.incremental ? macqueen_iteration : lloyd_iteration)(model, &options, &rule);
        ct_advance(model->pool, options.stage != NULL);
    }
    ct_measure_costs(model);
    return ct_outcome_of(&rule);
}

ct_outcome ct_rough_run(ct_model *model, ptrdiff_t max_iter, double tol) {
    if (!model->screened || model->trim > 0 || model->transport || !max_iter)
        return ct_lloyd(model, (ct_lloyd_options){max_iter, tol, .provisional = true});
    assign_rows(model, false);
    ct_stopping rule = {.max_iter = max_iter, .tol = tol};
    if (ct_ok(model->pool))
        ct_update_centers(model);
    if (model->cost == INFINITY)
        ct_measure_costs(model);
    model->hartigan = true;
    while (ct_poll(model->pool, 0) && ct_next_iteration(&rule)) {
        double before = model->cost; /* as last measured. A restart measures it again */
        bool restarted = assign_rows(model, false);
        double gain = restarted ? before - model->cost : ct_gain_of_moves(model);
        double gain_of_centers = ct_update_centers(model);
        gain += restarted ? 0 : gain_of_centers;
        rule.is_confirming = true;
        rule.converged = !model->n_moved || ct_gains_little(&rule, gain, model->cost);
    }
    model->hartigan = false;
    ct_measure_costs(model);
    return ct_outcome_of(&rule);
}
