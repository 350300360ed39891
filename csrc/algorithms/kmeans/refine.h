/* The search beyond Lloyd's local optimum. Its effort follows the size of the job. */
#pragma once

#include "algorithms/kmeans/breathing.h"

/* As ct_lloyd, on a model with ct_breathing_room, but with a search for a better optimum before the
 * last run. `effort` is 1 by default. There is no search if a small `max_iter` ends the first run.
 */
ct_outcome ct_refine(ct_model *model, ct_lloyd_options options, double effort, ct_random *random);

/* Whether the table is small enough for random swaps. */
bool ct_is_small_table(const ct_model *model, double effort);

/* small_table.c: random swaps, each followed by Hartigan's moves. Returns whether it has given the
 * model cheaper centres, to which the rows are not yet assigned. */
bool ct_search_small_table(ct_model *model, double effort, ct_random *random);
