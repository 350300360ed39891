#include "algorithms/local_search/random_swap.h"

#include <string.h>

#include "base/draw.h"

static const double SAME_COST = 1e-10; /* costs closer than this share differ by rounding alone */

static double weight_of(const void *weights, ptrdiff_t row) {
    return ((const double *)weights)[row];
}

static ptrdiff_t draw_row(const ct_swap_problem *problem, double total_weight, ct_random *random) {
    if (!problem->weights)
        return ct_random_below(random, problem->n);
    return ct_draw(random, problem->n, problem->n, &total_weight, weight_of, problem->weights);
}

/* Alternates two kinds of trial, each followed by a local search. A swap moves one centre to a
 * random row, which fixes one misplaced centre. A restart draws all k anew, which reaches optima
 * that differ in many.
 *
 * The search ends when its budget is spent, when many trials in a row have failed (more for a
 * larger k, which has more optima), or when most restarts end at the best cost. */
bool ct_random_swap(ct_pool *pool, const ct_swap_problem *problem, double effort, ct_random *random,
                    void *centers, double cost) {
    ptrdiff_t k = problem->k;
    size_t bytes = problem->center_bytes;
    ct_arena arena = {0};
    char *trial = ct_allocate(&arena, k, bytes);
    double total_weight = 0;
    for (ptrdiff_t i = 0; problem->weights && i < problem->n; i++)
        total_weight += problem->weights[i];

    double best = cost, work = 0, patience = effort * 8 * (double)(k * k);
    ptrdiff_t n_failures = 0, n_at_best = 0;
    for (ptrdiff_t round = 0;
         work < effort * CT_SEARCH_WORK && n_failures < patience && n_at_best < 6 * effort &&
         best > 0 && ct_poll(pool, 0) && ct_allocated(pool, &arena);
         round++) {
        bool restarts = round % 2 == 1;
        memcpy(trial, centers, (size_t)k * bytes);
        for (ptrdiff_t j = 0; j < (restarts ? k : round > 0); j++)
            problem->copy_row(problem->context, draw_row(problem, total_weight, random),
                              trial + (restarts ? j : ct_random_below(random, k)) * bytes);
        double found = problem->descend(problem->context, trial, &work);
        n_failures++;
        if (found < best * (1 - SAME_COST)) {
            memcpy(centers, trial, (size_t)k * bytes);
            best = found, n_failures = n_at_best = 0;
        } else if (restarts) {
            n_at_best = found <= best * (1 + SAME_COST) ? n_at_best + 1 : ct_max(n_at_best - 1, 0);
        }
    }
    ct_arena_free(&arena);
    return best < cost;
}
