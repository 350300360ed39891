/* The steps of ct_kmedoids. */
#pragma once

#include "algorithms/medoids/swap_bounds.h"
#include "base/random.h"

/* Places k medoids, or fewer if they already leave no cost. */
void ct_start_medoids(ct_swap_bounds *bounds, ct_medoid_start start, ct_random *random);

/* Moves each medoid that no row needs to the row that is farthest from its medoid. Returns how many
 * are in use. */
ptrdiff_t ct_repair_medoids(ct_medoids *state);

/* Shuffles the rows, in short runs. */
void ct_shuffle_candidates(ptrdiff_t *rows, ptrdiff_t count, ct_random *random);

/* FasterPAM (Schubert and Rousseeuw, 2021): goes round the candidates, and makes each one's best
 * swap if that helps. `stage` is NULL to report no progress. */
void ct_faster_pam(ct_swap_bounds *bounds, ct_rows candidates, ptrdiff_t max_passes,
                   const char *stage, ct_medoid_outcome *outcome);

/* PAM's SWAP (Kaufman and Rousseeuw, 1990): makes the best of all swaps in each pass. */
void ct_pam_swap(ct_swap_bounds *bounds, ptrdiff_t max_passes, ct_medoid_outcome *outcome);
