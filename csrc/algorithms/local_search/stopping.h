/* The stopping rule of Lloyd's iterations, for k-means and k-prototypes, on one machine or many:
 *
 *     ct_stopping rule = {.max_iter = 300, .tol = 1e-6};
 *     while (ct_next_iteration(&rule))
 *         ... move the centres, assign the rows ...
 *         rule.converged = no cluster changed || ct_gains_little(&rule, gain, cost);
 *
 * A run has converged when no cluster changes, or when an iteration lowers the cost by at most
 * `tol` times what is left. Running sums collect rounding errors, so one more iteration, which
 * takes its sums afresh, must confirm that. `max_iter` ends the run in any case. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    ptrdiff_t max_iter;
    double tol;
    ptrdiff_t n_iter;
    bool converged;
    /* Whether this iteration ends the run if it converges. It should take its sums afresh. A caller
     * that needs no confirmation sets this itself. */
    bool is_confirming;
} ct_stopping;

static inline bool ct_next_iteration(ct_stopping *rule) {
    if ((rule->is_confirming && rule->converged) || rule->n_iter == rule->max_iter)
        return false;
    rule->is_confirming = ++rule->n_iter == rule->max_iter || rule->converged;
    return true;
}

/* `gain` is what an iteration took off the cost, and `cost` what it left. */
static inline bool ct_gains_little(const ct_stopping *rule, double gain, double cost) {
    return rule->tol > 0 && gain <= rule->tol * cost;
}

typedef struct {
    ptrdiff_t n_iter;
    bool converged;
} ct_outcome;

static inline ct_outcome ct_outcome_of(const ct_stopping *rule) {
    return (ct_outcome){rule->n_iter, rule->converged};
}
