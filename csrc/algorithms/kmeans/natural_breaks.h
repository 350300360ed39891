/* The global optimum of k-means on one column (Fisher, 1958), also known as Jenks's natural breaks.
 */
#pragma once

#include "algorithms/kmeans/sample.h"

/* Writes the k means in rising order. The sample has at least k distinct values with weight. */
void ct_natural_breaks(ct_pool *pool, const ct_sample *sample, ptrdiff_t k, double *centers);
