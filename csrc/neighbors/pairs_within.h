/* All the pairs within a radius: of a query and a row of the index or, if `queries` is NULL, of a
 * row and a later one. */
#pragma once

#include "neighbors/index.h"

/* The number of pairs, or an estimate from every step-th batch of rows if `step` is above 1. It
 * stops soon after it has passed `limit`. */
ptrdiff_t ct_count_pairs_within(ct_pool *pool, const ct_index *index, const ct_space *queries,
                                double radius, ptrdiff_t step, ptrdiff_t limit);

typedef struct {
    ptrdiff_t capacity;
    ptrdiff_t *rows, *columns; /* a row is a query's, or the earlier of the two */
    double *distances;
} ct_pairs;

/* Returns the number of pairs. If they all fit, writes them in order of (row, column). */
ptrdiff_t ct_pairs_within(ct_pool *pool, const ct_index *index, const ct_space *queries,
                          double radius, ct_pairs out);
