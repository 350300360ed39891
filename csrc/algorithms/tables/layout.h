/* Input in the layouts of other libraries. */
#pragma once

#include "base/points.h"
#include "base/thread_pool.h"

/* Whether the columns of each of n sparse rows are strictly ascending, from 0 to d - 1. `starts`
 * must already be known to ascend from 0 to the number of entries. */
bool ct_columns_are_sorted(ct_pool *pool, const ptrdiff_t *columns, const ptrdiff_t *starts,
                           ptrdiff_t n, ptrdiff_t d);

/* Writes the transpose, which turns Fortran's order into C's. It suits few, long rows. */
void ct_transpose_points(ct_pool *pool, const ct_points *points, void *out);
