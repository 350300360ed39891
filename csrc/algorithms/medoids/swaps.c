#include "algorithms/medoids/search.h"
#include "base/arith.h"

/* In sorted rows, a medoid would creep along with the candidates, one swap a step. Short runs stay
 * together, since they share the cache lines of a condensed matrix. */
void ct_order_candidates(ct_rows members, ct_random *random, ptrdiff_t *order) {
    enum { RUN = 8 };
    for (ptrdiff_t i = 0; i < members.count; i++)
        order[i] = ct_row(members, i);
    for (ptrdiff_t runs = members.count / RUN; random && runs > 1; runs--) {
        ptrdiff_t *last = order + (runs - 1) * RUN;
        ptrdiff_t *drawn = order + ct_random_below(random, runs) * RUN;
        for (int i = 0; i < RUN; i++) {
            ptrdiff_t row = last[i];
            last[i] = drawn[i];
            drawn[i] = row;
        }
    }
}

static ct_swap price(ct_medoids *state, ptrdiff_t row) {
    ct_try_row(state, row);
    return ct_ok(state->pool) ? ct_price_trial(state, row) : (ct_swap){0};
}

static bool helps(ct_swap swap) { return swap.saving > swap.tie; }

/* The first swap that helps, among the `seen` candidates that it looked at. One is expected about
 * `gap` candidates on. */
static ct_swap next_swap(ct_swap_screen *screen, ct_rows candidates, ptrdiff_t gap,
                         ptrdiff_t *seen) {
    ptrdiff_t found = ct_screen_until_find(screen, candidates, gap / 6);
    *seen = ct_min(found + 1, candidates.count);
    if (found == candidates.count)
        return (ct_swap){0};
    ct_swap swap = price(screen->state, ct_row(candidates, found));
    /* A false find is a tie, and ties come in crowds: the screen should not stop at each. */
    ct_rows rest = ct_slice(candidates, *seen, helps(swap) ? 0 : gap / 2);
    if (rest.count)
        ct_screen_all(screen, rest, false);
    for (ptrdiff_t i = 0; i < rest.count && !helps(swap) && ct_ok(screen->state->pool);
         i++, ++*seen)
        if (screen->prospects[i].saving > 0)
            swap = price(screen->state, ct_row(rest, i));
    return swap;
}

void ct_swap_eagerly(ct_swap_screen *screen, ct_rows candidates, ptrdiff_t max_passes,
                     ct_medoid_outcome *outcome) {
    enum { MOST_AT_ONCE = 4096 };
    ct_medoids *state = screen->state;
    ct_pool *pool = state->pool;
    ptrdiff_t n = candidates.count, quiet = 0, usual_gap = 0; /* in candidates without a swap */
    while (quiet < n && outcome->n_passes < max_passes && ct_ok(pool)) {
        outcome->n_passes++;
        ct_stage(pool, "swaps", n);
        for (ptrdiff_t at = 0; at < n && quiet < n && ct_ok(pool);) {
            ptrdiff_t gap = ct_max(usual_gap, quiet);
            ptrdiff_t count = ct_min(ct_min(32 + 4 * gap, MOST_AT_ONCE), n - quiet);
            ptrdiff_t seen;
            ct_swap swap = next_swap(screen, ct_slice(candidates, at, count), gap, &seen);
            at += seen;
            quiet += seen;
            ct_advance(pool, seen);
            if (helps(swap)) {
                ct_place_trial(state, swap.row, swap.slot);
                outcome->n_swaps++;
                usual_gap = (3 * usual_gap + quiet) / 4;
                quiet = 1;
            }
        }
    }
    outcome->converged = quiet >= n;
}

/* The lowest row among those tied for the best swap. */
static ct_swap best_swap(ct_swap_screen *screen) {
    ct_medoids *state = screen->state;
    const ct_prospect *prospects = screen->prospects;
    ct_swap best = {0};
    ct_screen_all(screen, state->members, true);
    if (!ct_ok(state->pool))
        return best;
    ptrdiff_t favourite = 0;
    for (ptrdiff_t i = 1; i < state->n; i++)
        if (prospects[i].saving > prospects[favourite].saving)
            favourite = i;
    double to_beat = ct_greater(price(state, ct_row(state->members, favourite)).saving, 0);
    for (ptrdiff_t i = 0; i < state->n && ct_ok(state->pool); i++) {
        if (prospects[i].saving <= to_beat)
            continue;
        ct_swap swap = price(state, ct_row(state->members, i));
        if (swap.saving > best.saving + swap.tie)
            best = swap;
    }
    return best;
}

void ct_swap_best(ct_swap_screen *screen, ptrdiff_t max_passes, ct_medoid_outcome *outcome) {
    ct_medoids *state = screen->state;
    while (!outcome->converged && outcome->n_passes < max_passes && ct_ok(state->pool)) {
        outcome->n_passes++;
        ct_stage(state->pool, "swaps", state->n);
        ct_swap swap = best_swap(screen);
        outcome->converged = !helps(swap);
        if (helps(swap)) {
            ct_try_row(state, swap.row);
            ct_place_trial(state, swap.row, swap.slot);
            outcome->n_swaps++;
        }
    }
}
