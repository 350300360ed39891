/* Changes of whole clusters, on a settled model. */
#pragma once

#include "algorithms/kmeans/lloyd.h"
#include "base/random.h"

/* How many centres beyond k the model must have room for. */
ptrdiff_t ct_refinement_room(ptrdiff_t k);

/* Breathing k-means (Fritzke, 2020): splits the costliest clusters, disperses the least useful, and
 * keeps what lowers the cost. With many rows to a centre, it searches on a coreset. The model ends
 * settled, with as many centres as it began with. */
ct_outcome ct_refine(ct_model *model, ct_lloyd_options options, ct_outcome before,
                     ct_random *random);

/* What each cluster's rows would add to the cost by going to their next nearest centres. */
void ct_find_utilities(ct_model *model, double *utilities);
