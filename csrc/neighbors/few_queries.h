/* The k nearest for a few queries, which repay no index and no screen. */
#pragma once

#include "neighbors/k_nearest.h"

/* It writes `out.rows`, and `out.distances` if there are any. */
void ct_scan_k_nearest(ct_pool *pool, const ct_space *space, const ct_space *queries,
                       ct_neighbors out);
