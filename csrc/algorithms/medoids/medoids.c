#include "algorithms/medoids/medoids.h"

#include "algorithms/medoids/search.h"

ct_medoid_outcome ct_kmedoids(ct_pool *pool, const ct_space *space,
                              const ct_medoid_options *options, ptrdiff_t *medoids) {
    ct_medoid_outcome outcome = {0};
    ct_arena arena = {0};
    ct_random random = {options->seed};
    ct_medoids state = ct_medoids_new(pool, &arena, space, options, medoids);
    ct_swap_screen screen = ct_swap_screen_new(&arena, &state);
    ptrdiff_t *order = CT_NEW(&arena, ptrdiff_t, state.n);
    if (ct_allocated(pool, &arena)) {
        ct_start_medoids(&screen, options->start, &random);
        outcome.n_distinct = ct_repair_medoids(&state);
    }
    if (ct_ok(pool) && outcome.n_distinct == options->k) {
        /* A start that is not drawn gives one answer, whatever the seed. */
        bool drawn = options->start == CT_MEDOIDS_PLUS_PLUS || options->start == CT_MEDOIDS_RANDOM;
        ct_order_candidates(options->members, drawn ? &random : NULL, order);
        if (options->eager)
            ct_swap_eagerly(&screen, ct_listed(order, state.n), options->max_passes, &outcome);
        else
            ct_swap_best(&screen, options->max_passes, &outcome);
        outcome.n_distinct = ct_repair_medoids(&state);
    }
    ct_arena_free(&arena);
    return outcome;
}
