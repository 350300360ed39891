/* Density-based clustering validation (Moulavi, Jaskowiak, Campello, Zimek and Sander, 2014). */
#pragma once

#include "algorithms/evaluation/grouping.h"
#include "base/thread_pool.h"
#include "spaces/space.h"

/* For rows of d columns, gives each cluster's sparseness, which is the heaviest internal edge of
 * its spanning tree of mutual reachability, and its separation, which is the least mutual
 * reachability between an internal node of that tree and one of another cluster's. Weights are not
 * read. */
void ct_dbcv(ct_pool *pool, const ct_space *space, ct_grouping groups, ptrdiff_t d,
             double *sparseness, double *separation);
