/* k-medoids from start to finish: initial medoids, the swap phase, and on small tables a search for
 * a better local optimum. */
#include "algorithms/medoids/medoids.h"

#include <math.h>

#include "algorithms/local_search/random_swap.h"
#include "algorithms/medoids/steps.h"

typedef struct {
    ct_swap_bounds *bounds;
    ct_rows order; /* of the candidates */
    double pass_work;
} refine_job;

static void copy_row(void *context, ptrdiff_t i, void *medoid) {
    *(ptrdiff_t *)medoid = ct_row(((const refine_job *)context)->order, i);
}

/* One local search for ct_random_swap: runs FasterPAM from `medoids`, and returns the cost. */
static double local_search(void *context, void *medoids, double *work) {
    const refine_job *job = context;
    ct_medoids *state = job->bounds->state;
    size_t bytes = (size_t)state->k * sizeof *state->medoids;
    ct_medoid_outcome outcome = {0};
    memcpy(state->medoids, medoids, bytes);
    ct_reset_medoids(state, state->k);
    ct_repair_medoids(state);
    ct_faster_pam(job->bounds, job->order, PTRDIFF_MAX, NULL, &outcome);
    *work += job->pass_work * (double)outcome.n_passes;
    bool all_distinct = ct_repair_medoids(state) == state->k;
    memcpy(medoids, state->medoids, bytes);
    return all_distinct ? ct_medoid_cost(state) : INFINITY;
}

/* Random swaps and restarts. The best medoids are left in state->medoids, but the rest of the state
 * no longer matches them. */
static void refine(ct_swap_bounds *bounds, ct_rows order, ct_random *random, ct_arena *arena) {
    const double effort = 2; /* passes are quadratic, so this reaches about 1,000 rows */
    ct_medoids *state = bounds->state;
    /* The work estimate ignores the space, so rows and their distance matrix get the same
     * search. */
    refine_job job = {bounds, order, (double)order.count * (3 * (double)state->n + 800)};
    if (state->k == 1 || !ct_can_afford_search(job.pass_work / 3, effort)) /* it takes few passes */
        return;
    ptrdiff_t *best = CT_NEW(arena, ptrdiff_t, state->k);
    if (!ct_allocated(state->pool, arena))
        return;
    size_t bytes = (size_t)state->k * sizeof *best;
    ct_swap_problem problem = {order.count, state->k, NULL,        sizeof *best,
                               &job,        copy_row, local_search};
    ct_random_swap(state->pool, &problem, effort, random, memcpy(best, state->medoids, bytes),
                   ct_medoid_cost(state));
    memcpy(state->medoids, best, bytes);
}

ct_medoid_outcome ct_kmedoids(ct_pool *pool, const ct_space *space,
                              const ct_medoid_options *options, ptrdiff_t *medoids) {
    ct_medoid_outcome outcome = {0};
    ct_arena arena = {0};
    ct_random random = {options->seed};
    ct_medoids state = ct_medoids_new(pool, &arena, space, options, medoids);
    ct_swap_bounds bounds = ct_swap_bounds_new(&arena, &state);
    ptrdiff_t count = state.candidates.count, *order = CT_NEW(&arena, ptrdiff_t, count);
    if (ct_allocated(pool, &arena) && count) {
        ct_start_medoids(&bounds, options->start, &random);
        outcome.n_distinct = ct_repair_medoids(&state);
    }
    if (ct_ok(pool) && outcome.n_distinct == options->k) {
        for (ptrdiff_t i = 0; i < count; i++)
            order[i] = ct_row(state.candidates, i);
        /* Only a random start shuffles, so that the other starts do not depend on the seed. */
        if (options->start == CT_MEDOIDS_PLUS_PLUS || options->start == CT_MEDOIDS_RANDOM)
            ct_shuffle_candidates(order, count, &random);
        if (options->eager)
            ct_faster_pam(&bounds, ct_listed(order, count), options->max_passes, "swaps", &outcome);
        else
            ct_pam_swap(&bounds, options->max_passes, &outcome);
        outcome.n_distinct = ct_repair_medoids(&state);
    }
    if (options->refine && outcome.converged && outcome.n_distinct == options->k && ct_ok(pool))
        refine(&bounds, ct_listed(order, count), &random, &arena);
    ct_arena_free(&arena);
    return outcome;
}
