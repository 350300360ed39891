/* One visit to each pair of clustered rows, in linear memory. */
#pragma once

#include "algorithms/evaluation/nearness.h"
#include "algorithms/evaluation/pair_summary.h"

/* `nearness` is in the order of the grouping's rows. `summary` may be NULL. */
void ct_all_pairs(ct_pool *pool, const ct_space *space, ct_grouping grouping, ct_nearness nearness,
                  const ct_pair_summary *summary);
