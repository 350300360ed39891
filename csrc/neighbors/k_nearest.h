/* Each row's k nearest, exactly, in order of (distance, row). Among a space's own rows, a row is
 * left out of its own list by position, so its duplicates stay in. */
#pragma once

#include "base/csr.h"
#include "neighbors/index.h"

/* The output arrays; those that are not wanted are NULL. A row at an infinite distance is never a
 * neighbour. A list of fewer than k is padded with row -1 and distance infinity. */
typedef struct {
    ptrdiff_t k;       /* at least 1 */
    ptrdiff_t *rows;   /* k for each row */
    double *distances; /* likewise */
    double *kth;       /* in place of those two, only the distance to each row's k-th */
    bool by_slot;      /* for an index's own rows: in the order of its slots, and not of the rows */
    bool is_silent;    /* no progress is reported; not for `queries` */
} ct_neighbors;

/* Searches the index for each of `queries`, or for each of its own rows if that is NULL. Rows
 * beyond the radius, which may be infinite, are left out. */
void ct_k_nearest(ct_pool *pool, const ct_index *index, const ct_space *queries, double radius,
                  ct_neighbors out);

/* The same for one search, which needs no index to be kept. */
void ct_find_k_nearest(ct_pool *pool, const ct_space *space, const ct_space *queries, ct_path path,
                       ct_neighbors out);

/* The same among stored distances. With `is_square`, the diagonal is left out. */
void ct_stored_k_nearest(ct_pool *pool, const ct_csr *distances, bool is_square, ct_neighbors out);
