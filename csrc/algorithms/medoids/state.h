/* A set of medoids, and each member's two nearest. As in the papers, o indexes a member, and m a
 * medoid.
 *
 * Members stand at *positions*, in panels that are packed once and read by every candidate. Where
 * the space packs rows, they are sorted by cluster from time to time. Sums over a cluster then
 * vectorise, and the triangle inequality rules out whole panels. */
#pragma once

#include "algorithms/medoids/medoids.h"
#include "base/sort.h"

/* Sums that differ by less than this share of their terms are tied. Decisions then do not depend
 * on the order of summation, and every swap truly lowers the cost. */
static const double CT_MEDOID_TIE = 1e-12;

/* Neighbouring positions that had one nearest medoid, the pivot, when they were sorted. */
typedef struct {
    ptrdiff_t end, pivot;
    double radius; /* a row this far from the pivot is not among the two nearest of any of them */
} ct_pivot_run;

typedef struct {
    ct_pool *pool;
    const ct_space *space;
    ct_rows members, candidates; /* the rows to cluster, and those that may become medoids */
    const uint8_t *eligible;
    const double *member_weights;
    ptrdiff_t n, k, n_placed, *medoids;

    /* By position, padded with zeros to whole panels. A medoid not yet placed is infinitely far. */
    ptrdiff_t *row, *member;
    double *weight;
    double *first, *second; /* the distances to the nearest medoid and the second nearest */
    int32_t *nearest, *second_nearest;
    double *to_candidate; /* to the candidate last measured; infinite where it cannot matter */

    ptrdiff_t panel_rows, n_panels;
    ct_panel *panels;
    bool *changed; /* by panel: set here, cleared by swap_bounds.c */
    ptrdiff_t moves_until_sort;

    bool prunes; /* whether the pivots and runs are in use */
    ct_panel pivots;
    ptrdiff_t *pivot_rows;
    ptrdiff_t *first_run; /* by panel, and then the number of runs */
    ct_pivot_run *runs;
    double *to_pivot; /* by position */

    /* Scratch. */
    ct_keyed *keys;
    ptrdiff_t *orphans, *orphan_rows; /* those that have lost one of their two nearest medoids */
    ct_panel *orphan_panels;
    double *buffers, *losses, *candidate_to_pivots;
} ct_medoids;

typedef struct {
    ptrdiff_t row, medoid;    /* the row replaces medoids[medoid] */
    double saving, tolerance; /* the fall in cost, and how much of it may be rounding */
} ct_swap;

ct_medoids ct_medoids_new(ct_pool *pool, ct_arena *arena, const ct_space *space,
                          const ct_medoid_options *options, ptrdiff_t *medoids);

static inline bool ct_is_eligible(const ct_medoids *state, ptrdiff_t row) {
    return !state->eligible || state->eligible[row];
}

/* Puts the members in their own order, and places the first `count` of `medoids`. */
void ct_reset_medoids(ct_medoids *state, ptrdiff_t count);

/* Sorts the members by cluster, if that helps and the medoids have moved enough since last time. */
void ct_sort_members(ct_medoids *state);

double ct_medoid_cost(const ct_medoids *state);

/* Fills `to_candidate`, for the next two functions. */
void ct_measure_candidate(ct_medoids *state, ptrdiff_t row);

/* The best swap for the candidate last measured. Among tied medoids, it removes the lowest row. */
ct_swap ct_best_swap_for(ct_medoids *state, ptrdiff_t row);

/* The candidate last measured replaces medoid m, or is added if m is `n_placed`. */
void ct_swap_in(ct_medoids *state, ptrdiff_t row, ptrdiff_t m);

/* A bit for each of `count` candidates, under 64, that may be near a row of the panel. If the state
 * prunes, `to_pivots` has their distances to the pivots, k a row. */
static inline uint64_t ct_within_radius(const ct_medoids *state, const double *to_pivots,
                                        ptrdiff_t count, ptrdiff_t panel) {
    if (!state->prunes)
        return ((uint64_t)1 << count) - 1;
    uint64_t all = 0;
    for (ptrdiff_t r = state->first_run[panel]; r < state->first_run[panel + 1]; r++) {
        ct_pivot_run run = state->runs[r];
        uint64_t bits = 0;
        for (ptrdiff_t i = count - 1; i >= 0; i--)
            bits = 2 * bits + (run.radius >= to_pivots[i * state->k + run.pivot]);
        all |= bits;
    }
    return all;
}
