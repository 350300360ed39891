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
static ct_swap price(ct_medoids *state, ptrdiff_t row) {
    ct_measure_candidate(state, row);
    return ct_ok(state->pool) ? ct_best_swap_for(state, row) : (ct_swap){0};
}

static bool helps(ct_swap swap) { return swap.saving > swap.tie; }

/* The first swap that lowers the cost. `seen` receives the number of candidates examined. `gap`
 * estimates how far ahead that swap is, which sets the size of the batches. */
static ct_swap next_swap(ct_swap_bounds *bounds, ct_rows candidates, ptrdiff_t gap,
                         ptrdiff_t *seen) {
    ptrdiff_t found = ct_first_promising(bounds, candidates, gap / 6);
    *seen = ct_min(found + 1, candidates.count);
    if (found == candidates.count)
        return (ct_swap){0};
    ct_swap swap = price(bounds->state, ct_row(candidates, found));
    /* If the bound was positive but the swap does not help, it was a tie. Ties come in numbers, so
     * the next candidates are bounded in one batch. */
    ct_rows rest = ct_slice(candidates, *seen, helps(swap) ? 0 : gap / 2);
    if (rest.count)
        ct_bound_swaps(bounds, rest, false);
    for (ptrdiff_t i = 0; i < rest.count && !helps(swap) && ct_ok(bounds->state->pool);
         i++, ++*seen)
        if (bounds->each[i].saving > 0)
            swap = price(bounds->state, ct_row(rest, i));
    return swap;
}

void ct_faster_pam(ct_swap_bounds *bounds, ct_rows candidates, ptrdiff_t max_passes,
                   const char *stage, ct_medoid_outcome *outcome) {
    enum { MOST_AT_ONCE = 4096 };
    ct_medoids *state = bounds->state;
    ct_pool *pool = state->pool;
    ptrdiff_t n = candidates.count, since_swap = 0,
              usual_gap = 0; /* in candidates without a swap */
    while (since_swap < n && outcome->n_passes < max_passes && ct_ok(pool)) {
        outcome->n_passes++;
        if (stage)
            ct_stage(pool, stage, n);
        for (ptrdiff_t at = 0; at < n && since_swap < n && ct_ok(pool);) {
            ptrdiff_t gap = ct_max(usual_gap, since_swap);
            ptrdiff_t count = ct_min(ct_min(32 + 4 * gap, MOST_AT_ONCE), n - since_swap);
            ptrdiff_t seen;
            ct_swap swap = next_swap(bounds, ct_slice(candidates, at, count), gap, &seen);
            at += seen;
            since_swap += seen;
            ct_advance(pool, stage ? seen : 0);
            if (helps(swap)) {
                ct_swap_in(state, swap.row, swap.slot);
                outcome->n_swaps++;
                usual_gap = (3 * usual_gap + since_swap) / 4;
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
    const ct_candidate_bound *each = bounds->each;
    ct_swap best = {0};
    ct_bound_swaps(bounds, state->candidates, true);
    if (!ct_ok(state->pool))
        return best;
    ptrdiff_t likeliest = 0;
    for (ptrdiff_t i = 1; i < state->candidates.count; i++)
        if (each[i].saving > each[likeliest].saving)
            likeliest = i;
    double to_beat = ct_greater(price(state, ct_row(state->candidates, likeliest)).saving, 0);
    for (ptrdiff_t i = 0; i < state->candidates.count && ct_ok(state->pool); i++) {
        if (each[i].saving <= to_beat)
            continue;
        ct_swap swap = price(state, ct_row(state->candidates, i));
        if (swap.saving > best.saving + swap.tie)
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
        outcome->converged = !helps(swap);
        if (helps(swap)) {
            ct_measure_candidate(state, swap.row);
            ct_swap_in(state, swap.row, swap.slot);
            outcome->n_swaps++;
        }
    }
}
