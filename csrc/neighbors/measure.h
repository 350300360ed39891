/* Computing the distances of the pairs that the screens have left undecided. */
#pragma once

#include "neighbors/traversal.h"

/* For each of `rows`, adds to the walker's `near` those of its `undecided` columns that are within
 * their radius, with their distances. */
void ct_measure_undecided(ct_walker *walker, ptrdiff_t leaf, ct_mask rows,
                          const ct_mask *undecided);
