/* Upper bounds on what many candidates would save, from vector sums on all threads. They only
 * choose which candidates to evaluate exactly: ct_best_swap_for decides. */
#pragma once

#include "algorithms/medoids/state.h"
#include "kernels/swap_gains.h"

typedef struct {
    double gain;   /* from adding the row to the medoids */
    double saving; /* no less than that of its best swap; 0 if that surely does not help */
} ct_candidate_bound;

typedef struct {
    ct_medoids *state;
    const ct_swap_gain_kernels *kernels;
    ct_nearest_medoids medoids;
    double *removal_losses;           /* by medoid: what its rows would lose if it went */
    ct_candidate_bound *by_candidate; /* by place among the candidates */
    double *scratch;
} ct_swap_bounds;

ct_swap_bounds ct_swap_bounds_new(ct_arena *arena, ct_medoids *state);

/* Fills `by_candidate` for all the candidates, and if asked counts them as progress. */
void ct_bound_swaps(ct_swap_bounds *bounds, ct_rows candidates, bool advances);

/* The place of the first candidate that may save anything, or their count. A task takes up to
 * `group` candidates, and any work on candidates after that place is wasted. */
ptrdiff_t ct_first_promising(ct_swap_bounds *bounds, ct_rows candidates, ptrdiff_t group);
