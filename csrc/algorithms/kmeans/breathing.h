/* Breathing k-means (Fritzke, 2020). One *breath* adds centres where the cost is high, removes as
 * many where they are needed least, and is kept if the cost has fallen. It fixes misplaced centres
 * in tables of any size. */
#pragma once

#include "algorithms/kmeans/lloyd.h"
#include "base/random.h"

/* How many centres beyond k the model must have room for. */
ptrdiff_t ct_breathing_room(ptrdiff_t k);

/* The model is as ct_rough_run leaves it, both before and after, and keeps its number of centres.
 * Returns whether the cost fell. Its runs stop at a gain of `tol`. With many rows to a centre, it
 * searches on a coreset. */
bool ct_breathe(ct_model *model, double tol, double effort, ct_random *random);

/* Finds the cluster that it costs least to merge j with (Ward, 1963), and returns that cost. The
 * model is measured. Only clusters of at least j's mass are tried, unless `any`. Without one, the
 * cost is infinite. */
double ct_cheapest_merge(const ct_model *model, ptrdiff_t j, bool any, ptrdiff_t *partner);
