/* For long rows and many centres: rules candidates out by their shadows on a few leading directions
 * of the centres. With y a row and e a candidate, both relative to the row's centre, and P the part
 * along those directions, y.e <= Py.Pe + |y - Py| |e - Pe|. A row's noise lies mostly outside the
 * directions and the centres mostly inside, so that is far below |y| |e|. */
#pragma once

#include "algorithms/kmeans/search.h"

typedef struct ct_sieve ct_sieve;

bool ct_sieve_suits(const ct_model *model, const ct_screen *screen);

/* In the model's arena. */
ct_sieve *ct_sieve_new(ct_model *model);

/* Follows the centres as they stand. */
void ct_refresh_sieve(ct_sieve *sieve);

/* Empties a worker's list, for rows of another cluster. */
void ct_restart_sieve(ct_sieve *sieve, int worker);

/* Adds to the worker's list those of the first `count` of `*order` that may be nearer to a row of
 * the gathered batch than its own centre, which comes first. Sets `*order` to the list and returns
 * its length. No centre that was ruled out is nearer to a lane's row than `ruled_out[lane]`. */
ptrdiff_t ct_sift(const ct_round *round, ct_sieve *sieve, int worker, const ct_screen *screen,
                  ct_batch *batch, const ct_neighbour **order, ptrdiff_t count, float *ruled_out);
