/* The stopping rule of Lloyd's iterations, for k-means and k-prototypes, on one machine or many:
 *
 *     ct_stopping rule = {.max_iter = 300, .tol = 1e-6};
 *     while (ct_next_iteration(&rule))
 *         ... move the centres, assign the rows ...
 *         rule.converged = no cluster changed || ct_gains_little(&rule, gain, cost);
 *
 * Running sums collect rounding errors, so convergence is confirmed by one more iteration that
 * takes its sums afresh. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    ptrdiff_t max_iter;
    double tol;
    ptrdiff_t n_iter;
    bool converged;
    bool is_last; /* this iteration should take its sums afresh, and may end the run */
} ct_stopping;

static inline bool ct_next_iteration(ct_stopping *rule) {
    if ((rule->is_last && rule->converged) || rule->n_iter == rule->max_iter)
        return false;
    rule->is_last = ++rule->n_iter == rule->max_iter || rule->converged;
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
