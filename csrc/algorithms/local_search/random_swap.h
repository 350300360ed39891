/* Random swap (Fränti, 2018) with restarts: the search that takes a small table from a local
 * optimum to the global one. It serves any method that has k centres and a local search from
 * them. */
#pragma once

#include "base/random.h"
#include "base/thread_pool.h"

/* What a default call may spend on the search, in rough processor cycles: a few milliseconds. Work
 * is counted by formula and never by the clock, so that a seed always gives the same answer. */
static const double CT_SEARCH_WORK = 1e7;

typedef struct {
    ptrdiff_t n, k;
    const double *weights; /* by which rows are drawn; NULL for all 1 */
    size_t center_bytes;
    void *context;

    /* Copies a row into a centre. */
    void (*copy_row)(void *context, ptrdiff_t row, void *center);

    /* Moves the centres to a local optimum and returns its cost, or infinity if a cluster stays
     * empty. Adds to `work`. */
    double (*descend)(void *context, void *centers, double *work);
} ct_swap_problem;

/* Whether the budget covers enough local searches to matter, given the work of one pass.
 */
static inline bool ct_can_afford_search(double pass_work, double effort) {
    return 20 * pass_work <= effort * CT_SEARCH_WORK;
}

/* Replaces `centers`, which cost `cost`, by the cheapest that it finds, and returns whether those
 * differ. `effort` multiplies its budget and its patience. */
bool ct_random_swap(ct_pool *pool, const ct_swap_problem *problem, double effort, ct_random *random,
                    void *centers, double cost);
