/* The k nearest by brute force, for queries that are too few to be worth an index or a screen. */
#pragma once

#include "neighbors/k_nearest.h"

/* It writes `out.rows`, and `out.distances` unless that is NULL. */
void ct_scan_k_nearest(ct_pool *pool, const ct_space *space, const ct_space *queries,
                       ct_neighbors out);
