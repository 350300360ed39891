/* The swap phase of PAM (Kaufman and Rousseeuw, 1990), which makes the best swap of each pass, and
 * of FasterPAM (Schubert and Rousseeuw, 2021), which makes the first swap that lowers the cost. */
#include "algorithms/medoids/steps.h"
#include "base/arith.h"

/* Shuffles the candidates, because on sorted rows a medoid would follow them in many tiny swaps.
 * Runs of 8 rows stay together, since they share cache lines in a condensed matrix. */
void ct_shuffle_candidates(ptrdiff_t *order, ptrdiff_t count, ct_random *random) {
    enum { RUN = 8 };
    for (ptrdiff_t runs = count / RUN; runs > 1; runs--) {
        ptrdiff_t *last = order + (runs - 1) * RUN;
        ptrdiff_t *drawn = order + ct_random_below(random, runs) * RUN;
        for (int i = 0; i < RUN; i++) {
            ptrdiff_t row = last[i];
            last[i] = drawn[i];
            drawn[i] = row;
        }
    }
}

/* The best swap that brings in `row`, with its exact saving. */
static ct_swap evaluate_candidate(ct_medoids *state, ptrdiff_t row) {
    ct_measure_candidate(state, row);
    return ct_ok(state->pool) ? ct_best_swap_for(state, row) : (ct_swap){0};
}

static bool lowers_cost(ct_swap swap) { return swap.saving > swap.tolerance; }

/* The first swap that lowers the cost. `seen` receives the number of candidates examined.
 * `interval` estimates how far ahead that swap is, which sets the size of the batches. */
static ct_swap next_swap(ct_swap_bounds *bounds, ct_rows candidates, ptrdiff_t interval,
                         ptrdiff_t *seen) {
    ptrdiff_t found = ct_first_promising(bounds, candidates, interval / 6);
    *seen = ct_min(found + 1, candidates.count);
    if (found == candidates.count)
        return (ct_swap){0};
    ct_swap swap = evaluate_candidate(bounds->state, ct_row(candidates, found));
    /* If the bound was positive but the swap does not help, it was a tie. Ties come in numbers, so
     * the next candidates are bounded in one batch. */
    ct_rows rest = ct_slice(candidates, *seen, lowers_cost(swap) ? 0 : interval / 2);
    if (rest.count)
        ct_bound_swaps(bounds, rest, false);
    for (ptrdiff_t i = 0; i < rest.count && !lowers_cost(swap) && ct_ok(bounds->state->pool);
         i++, ++*seen)
        if (bounds->by_candidate[i].saving > 0)
            swap = evaluate_candidate(bounds->state, ct_row(rest, i));
    return swap;
}

void ct_faster_pam(ct_swap_bounds *bounds, ct_rows candidates, ptrdiff_t max_passes,
                   const char *stage, ct_medoid_outcome *outcome) {
    enum { MAX_AT_ONCE = 4096 };
    ct_medoids *state = bounds->state;
    ct_pool *pool = state->pool;
    ptrdiff_t n = candidates.count;
    ptrdiff_t since_swap = 0, mean_interval = 0; /* both count candidates between swaps */
    while (since_swap < n && outcome->n_passes < max_passes && ct_ok(pool)) {
        outcome->n_passes++;
        if (stage)
            ct_stage(pool, stage, n);
        for (ptrdiff_t at = 0; at < n && since_swap < n && ct_ok(pool);) {
            ptrdiff_t interval = ct_max(mean_interval, since_swap);
            ptrdiff_t count = ct_min(ct_min(32 + 4 * interval, MAX_AT_ONCE), n - since_swap);
            ptrdiff_t seen;
            ct_swap swap = next_swap(bounds, ct_slice(candidates, at, count), interval, &seen);
            at += seen;
            since_swap += seen;
            ct_advance(pool, stage ? seen : 0);
            if (lowers_cost(swap)) {
                ct_swap_in(state, swap.row, swap.medoid);
                outcome->n_swaps++;
                mean_interval = (3 * mean_interval + since_swap) / 4;
                since_swap = 1;
            }
        }
    }
    outcome->converged = since_swap >= n;
}

/* The swap that saves most; among ties, that of the lowest row. Only candidates whose bound exceeds
 * the best saving so far are evaluated exactly. */
static ct_swap best_swap(ct_swap_bounds *bounds) {
    ct_medoids *state = bounds->state;
    const ct_candidate_bound *by_candidate = bounds->by_candidate;
    ct_swap best = {0};
    ct_bound_swaps(bounds, state->candidates, true);
    if (!ct_ok(state->pool))
        return best;
    ptrdiff_t best_bound = 0;
    for (ptrdiff_t i = 1; i < state->candidates.count; i++)
        if (by_candidate[i].saving > by_candidate[best_bound].saving)
            best_bound = i;
    double to_beat =
        ct_greater(evaluate_candidate(state, ct_row(state->candidates, best_bound)).saving, 0);
    for (ptrdiff_t i = 0; i < state->candidates.count && ct_ok(state->pool); i++) {
        if (by_candidate[i].saving <= to_beat)
            continue;
        ct_swap swap = evaluate_candidate(state, ct_row(state->candidates, i));
        if (swap.saving > best.saving + swap.tolerance)
            best = swap;
    }
    return best;
}

void ct_pam_swap(ct_swap_bounds *bounds, ptrdiff_t max_passes, ct_medoid_outcome *outcome) {
    ct_medoids *state = bounds->state;
    while (!outcome->converged && outcome->n_passes < max_passes && ct_ok(state->pool)) {
        outcome->n_passes++;
        ct_stage(state->pool, "swaps", state->candidates.count);
        ct_swap swap = best_swap(bounds);
        outcome->converged = !lowers_cost(swap);
        if (lowers_cost(swap)) {
            ct_measure_candidate(state, swap.row);
            ct_swap_in(state, swap.row, swap.medoid);
            outcome->n_swaps++;
        }
    }
}
