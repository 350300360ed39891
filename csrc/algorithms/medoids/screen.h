/* Bounds on what many candidates would save, from vector sums on all threads. They only choose
 * which rows to try: ct_price_trial decides. */
#pragma once

#include "algorithms/medoids/state.h"
#include "kernels/relief.h"

typedef struct {
    double gain;   /* from adding the row to the medoids */
    double saving; /* no less than that of its best swap; 0 if that surely does not help */
} ct_prospect;

typedef struct {
    ct_medoids *state;
    const ct_relief_kernels *kernels;
    ct_clients clients;
    double *removal;        /* by medoid: what its rows would lose if it went */
    ct_prospect *prospects; /* room for all members */
    double *scratch;
} ct_swap_screen;

ct_swap_screen ct_swap_screen_new(ct_arena *arena, ct_medoids *state);

/* Fills a prospect for each candidate, and if asked counts each as a step of progress. */
void ct_screen_all(ct_swap_screen *screen, ct_rows candidates, bool advances);

/* The place of the first candidate that may save anything, or their count. Tasks take up to `group`
 * candidates each, and the work on those that follow a find is lost. */
ptrdiff_t ct_screen_until_find(ct_swap_screen *screen, ct_rows candidates, ptrdiff_t group);
