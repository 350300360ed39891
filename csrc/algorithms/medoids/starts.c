/* Initial medoids, by random draws or by PAM's BUILD, and the repair of redundant ones. */
#include <math.h>

#include "algorithms/medoids/steps.h"
#include "base/arith.h"
#include "base/draw.h"

static void set_medoid(ct_medoids *s, ptrdiff_t row, ptrdiff_t m) {
    ct_measure_candidate(s, row);
    ct_swap_in(s, row, m);
}

/* Random starts and k-medoids++. */

static double share_by_distance(const void *state, ptrdiff_t o) {
    const ct_medoids *s = state;
    return ct_is_eligible(s, s->row[o]) ? s->weight[o] * s->first[o] : 0;
}

static double share_by_weight(const void *state, ptrdiff_t o) {
    const ct_medoids *s = state;
    return ct_is_eligible(s, s->row[o]) && s->first[o] > 0 ? s->weight[o] : 0;
}

/* Draws a row that is not at distance 0 from a medoid. Returns -1 if there is none. */
CT_INLINE ptrdiff_t draw(const ct_medoids *s, ct_share share, ct_random *random) {
    double total = 0;
    for (ptrdiff_t o = 0; o < s->n; o++)
        total += share(s, o);
    ptrdiff_t drawn = ct_draw(random, s->n, s->n, &total, share, s);
    return drawn < 0 ? -1 : s->row[drawn];
}

static void draw_medoids(ct_medoids *s, bool by_distance, ct_random *random) {
    ct_reset_medoids(s, 0);
    while (s->n_placed < s->k && ct_ok(s->pool)) {
        ptrdiff_t row = by_distance && s->n_placed > 0 ? draw(s, share_by_distance, random)
                                                       : draw(s, share_by_weight, random);
        if (row < 0)
            return;
        set_medoid(s, row, s->n_placed);
        ct_advance(s->pool, 1);
    }
}

/* BUILD. A row's gain can only fall as medoids are added, so its last gain is an upper bound, and
 * most rows need not be evaluated again (the lazy greedy method of Minoux, 1978). */

/* The row whose addition lowers the cost most (the lowest among ties), or -1. `queue` holds all the
 * candidates, keyed by their negated bounds, which this updates. */
static ptrdiff_t greatest_gain(ct_swap_bounds *bounds, ct_keyed *queue, ptrdiff_t *rows) {
    ct_medoids *s = bounds->state;
    double best = 0, tied = 1 - CT_MEDOID_TIE;
    ptrdiff_t n = s->candidates.count, done = 0, winner = -1;
    if (!ct_sort(s->pool, queue, n))
        return -1;
    while (done < n && -ct_value_of(queue[done].key) > best * tied) {
        ptrdiff_t count = ct_min(n - done, 24 + done / 4);
        for (ptrdiff_t i = 0; i < count; i++)
            rows[i] = queue[done + i].index;
        ct_bound_swaps(bounds, ct_listed(rows, count), false);
        if (!ct_ok(s->pool))
            return -1;
        for (ptrdiff_t i = 0; i < count; i++, done++) {
            best = ct_greater(best, bounds->by_candidate[i].gain);
            queue[done].key = ct_key_of(-bounds->by_candidate[i].gain);
        }
    }
    for (ptrdiff_t i = 0; i < done; i++)
        if (-ct_value_of(queue[i].key) > best * tied && (winner < 0 || queue[i].index < winner))
            winner = queue[i].index;
    return winner;
}

static void build(ct_swap_bounds *bounds) {
    ct_medoids *s = bounds->state;
    /* With one medoid, the best swap leads to the most central row. */
    s->medoids[0] = ct_row(s->candidates, 0);
    ct_reset_medoids(s, 1);
    ct_pam_swap(bounds, 1, &(ct_medoid_outcome){0});

    ct_arena arena = {0};
    ct_keyed *queue = CT_NEW(&arena, ct_keyed, s->n);
    ptrdiff_t *rows = CT_NEW(&arena, ptrdiff_t, s->n), row;
    if (ct_allocated(s->pool, &arena)) {
        ct_stage(s->pool, "start", s->k);
        for (ptrdiff_t i = 0; i < s->candidates.count; i++)
            queue[i] = (ct_keyed){ct_key_of(-INFINITY), ct_row(s->candidates, i)};
        while (s->n_placed < s->k && (row = greatest_gain(bounds, queue, rows)) >= 0) {
            set_medoid(s, row, s->n_placed);
            ct_advance(s->pool, 1);
        }
    }
    ct_arena_free(&arena);
}

void ct_start_medoids(ct_swap_bounds *bounds, ct_medoid_start start, ct_random *random) {
    ct_medoids *s = bounds->state;
    if (start == CT_MEDOIDS_GIVEN) {
        ct_reset_medoids(s, s->k);
    } else if (start == CT_MEDOIDS_BUILD) {
        build(bounds);
    } else {
        ct_stage(s->pool, "start", s->k);
        draw_medoids(s, start == CT_MEDOIDS_PLUS_PLUS, random);
    }
}

/* Repair: a medoid that is no row's only nearest one is redundant, and is moved to the row that is
 * farthest from its medoid. */

/* The position of the eligible row that is farthest from its medoid; -1 if all are on theirs. */
static ptrdiff_t farthest_from_medoid(const ct_medoids *s) {
    ptrdiff_t farthest = -1;
    for (ptrdiff_t o = 0; o < s->n; o++)
        if (ct_is_eligible(s, s->row[o]) && s->first[o] > 0 &&
            (farthest < 0 || s->first[o] > s->first[farthest] ||
             (s->first[o] == s->first[farthest] && s->row[o] < s->row[farthest])))
            farthest = o;
    return farthest;
}

ptrdiff_t ct_repair_medoids(ct_medoids *s) {
    enum { IDLE, TIED, NEEDED };
    ct_arena arena = {0};
    char *roles = CT_NEW(&arena, char, s->k);
    ptrdiff_t in_use = 0;
    while (ct_allocated(s->pool, &arena)) {
        memset(roles, IDLE, (size_t)s->k);
        for (ptrdiff_t o = 0; o < s->n; o++)
            roles[s->nearest[o]] |= s->first[o] < s->second[o] ? NEEDED : TIED;
        ptrdiff_t redundant = -1;
        in_use = 0;
        for (ptrdiff_t m = 0; m < s->n_placed; m++) {
            in_use += roles[m] != IDLE;
            redundant = roles[m] & NEEDED ? redundant : m;
        }
        ptrdiff_t farthest = redundant < 0 ? -1 : farthest_from_medoid(s);
        if (farthest < 0)
            break;
        set_medoid(s, s->row[farthest], redundant);
    }
    ct_arena_free(&arena);
    return in_use;
}
