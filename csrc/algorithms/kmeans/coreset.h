/* A few weighted rows that cost about what all the rows do, wherever the centres are (Bachem, Lucic
 * and Krause, 2018). A coreset only proposes centres: they are kept only if they lower the cost of
 * all the rows. */
#pragma once

#include "algorithms/kmeans/sample.h"
#include "base/random.h"

/* Makes `n_draws` in proportion to weight times `importance`, which is positive. Writes the rows
 * that were drawn, as the sample's `rows` would list them, and their new weights. Returns their
 * number: 0 if the total of those products is out of range. */
ptrdiff_t ct_draw_coreset(ct_pool *pool, const ct_sample *sample, const double *importance,
                          ptrdiff_t n_draws, ct_random *random, ptrdiff_t *rows, double *weights);
