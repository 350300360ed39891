/* One visit to each pair of clustered rows, in linear memory. */
#pragma once

#include "algorithms/evaluation/pair_summary.h"
#include "algorithms/evaluation/silhouette_terms.h"

/* `terms` is in the order of the grouping's rows. `summary` may be NULL. */
void ct_all_pairs(ct_pool *pool, const ct_space *space, ct_grouping grouping,
                  ct_silhouette_terms terms, const ct_pair_summary *summary);
