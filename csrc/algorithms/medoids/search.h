/* The steps of ct_kmedoids. */
#pragma once

#include "algorithms/medoids/screen.h"
#include "base/random.h"

/* Places k medoids, or fewer if they already leave no cost. */
void ct_start_medoids(ct_swap_screen *screen, ct_medoid_start start, ct_random *random);

/* Moves each medoid that no row needs to the row served worst. Returns how many are in use. */
ptrdiff_t ct_repair_medoids(ct_medoids *state);

/* The members, shuffled unless `random` is NULL. */
void ct_order_candidates(ct_rows members, ct_random *random, ptrdiff_t *order);

/* FasterPAM: goes round the candidates, and makes each one's best swap if that helps. */
void ct_swap_eagerly(ct_swap_screen *screen, ct_rows candidates, ptrdiff_t max_passes,
                     ct_medoid_outcome *outcome);

/* PAM: makes the best of all swaps in each pass. */
void ct_swap_best(ct_swap_screen *screen, ptrdiff_t max_passes, ct_medoid_outcome *outcome);
