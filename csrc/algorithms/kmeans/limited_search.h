/* The search beyond Lloyd's local optimum under size limits, where centres cannot be added and
 * removed. */
#pragma once

#include "algorithms/kmeans/transport.h"
#include "base/random.h"

/* Moves the centres of a limited model, and its prices, to a good start for ct_lloyd. `effort` is 1
 * by default. */
void ct_search_within_limits(ct_model *model, double effort, ct_random *random);
