#include "algorithms/kmeans/refine.h"

#include <string.h>

static bool are_nearer_swapped(const ct_model *model, const double *before, ptrdiff_t a,
                               ptrdiff_t b) {
    const double *old_a = before + a * model->d, *old_b = before + b * model->d;
    const double *new_a = ct_center(model, a), *new_b = ct_center(model, b);
    return ct_center_cost(model, new_a, old_b) + ct_center_cost(model, new_b, old_a) <
           ct_center_cost(model, new_a, old_a) + ct_center_cost(model, new_b, old_b);
}

/* Restarts number the clusters at random. Exchanges centres while that brings them nearer to those
 * that had their numbers `before`. */
static void renumber(ct_model *model, const double *before) {
    for (ptrdiff_t sweep = 0, n_exchanged = 1; n_exchanged && sweep < model->k; sweep++) {
        n_exchanged = 0;
        for (ptrdiff_t a = 0; a < model->k; a++)
            for (ptrdiff_t b = 0; b < a; b++)
                if (are_nearer_swapped(model, before, a, b)) {
                    memcpy(model->scratch, ct_center(model, a), (size_t)model->d * sizeof(double));
                    ct_set_center(model, a, ct_center(model, b));
                    ct_set_center(model, b, model->scratch);
                    n_exchanged++;
                }
    }
}

static bool refine_small_table(ct_model *model, double tol, double effort, ct_random *random) {
    ct_arena arena = {0};
    double *before = CT_NEW(&arena, double, (model->k * model->d));
    bool lowered = false;
    if (ct_allocated(model->pool, &arena)) {
        ct_read_centers(model, before);
        lowered = ct_breathe(model, tol, effort, random);
        lowered |= ct_ok(model->pool) && ct_search_small_table(model, effort, random);
    }
    if (lowered && ct_ok(model->pool))
        renumber(model, before);
    ct_arena_free(&arena);
    return lowered;
}

ct_outcome ct_refine(ct_model *model, ct_lloyd_options options, double effort, ct_random *random) {
    enum { ENOUGH_ITERATIONS = 100 };
    /* Within the search, a gain below a hundredth of one cluster's cost does not count. */
    double tol = ct_greater(0.01 / (double)model->k, options.tol);
    bool is_small = ct_is_small_table(model, effort);
    bool is_rough = model->screened && !is_small && !options.incremental &&
                    options.max_iter >= ENOUGH_ITERATIONS;
    if (is_rough && options.stage)
        ct_stage(model->pool, options.stage, 1);
    ct_outcome outcome =
        is_rough ? ct_rough_run(model, options.max_iter, tol) : ct_lloyd(model, options);
    if (!outcome.converged && options.max_iter < ENOUGH_ITERATIONS)
        return outcome;

    bool lowered = is_rough;
    if (is_small && model->k > 1)
        lowered |= refine_small_table(model, tol, effort, random);
    for (int round = 0; !is_small && round * round < effort && ct_ok(model->pool); round++)
        lowered |= ct_breathe(model, tol, effort, random);
    return lowered ? ct_lloyd(model, options) : outcome;
}
