/* Lloyd's iterations (1982), for any centre rule, with trimming and MacQueen's updates (1967). */
#pragma once

#include "algorithms/kmeans/model.h"

typedef struct {
    ptrdiff_t max_iter;
    double tol;        /* stop once an iteration gains no more than this share of the cost */
    bool incremental;  /* move both centres after each change of label */
    bool split_empty;  /* refill an empty cluster from the costliest, not from anywhere */
    bool provisional;  /* a step of a search: the running sums will do */
    const char *stage; /* NULL to report no progress */
    double rough_cost; /* if not 0, it spares measuring the start for `tol` */
} ct_lloyd_options;

typedef struct {
    ptrdiff_t n_iter;
    bool converged;
} ct_outcome;

/* Iterates from the centres as they stand. Ends measured, with every row at its nearest centre, and
 * with no cluster empty unless too few rows can be told apart. */
ct_outcome ct_settle(ct_model *model, ct_lloyd_options options);

/* The costliest row of cluster j, or of all if j is -1, as last measured; -1 if none costs. */
ptrdiff_t ct_farthest_row(const ct_model *model, ptrdiff_t j);
