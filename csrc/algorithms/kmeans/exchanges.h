/* Hartigan's method under size limits. A row of a small cluster pulls its centre so near that no
 * assignment moves the row, even where the cost would fall after both centres were updated. */
#pragma once

#include "algorithms/kmeans/transport.h"

/* One pass over the rows of a limited model that has its sums. Moves a row where the limits allow,
 * or exchanges it with another, if that lowers the sum of squares about the means. Returns whether
 * any moved. It may try all pairs of rows of two neighbouring clusters, so it suits only small
 * clusters. */
bool ct_exchange_rows(ct_model *model);
