/* Lloyd's iterations (1982), for any centre rule, with trimming and MacQueen's updates (1967). */
#pragma once

#include "algorithms/kmeans/model.h"
#include "algorithms/local_search/stopping.h"

typedef struct {
    ptrdiff_t max_iter;
    double tol;        /* stop once an iteration gains no more than this share of the cost */
    bool incremental;  /* move both centres after each change of label */
    bool split_empty;  /* restart an empty cluster within the costliest one */
    bool provisional;  /* part of a longer search, so running sums are exact enough */
    const char *stage; /* NULL to report no progress */
} ct_lloyd_options;

/* Iterates from the centres as they stand. Ends measured, with every row at its nearest centre, and
 * with no cluster empty unless too few rows can be told apart. */
ct_outcome ct_lloyd(ct_model *model, ct_lloyd_options options);

/* A short run for use within a search, which ends measured. On the 8-bit screen, all rows move at
 * once by Hartigan's rule, which reaches a lower cost in fewer passes. Each centre is then the mean
 * of its rows, but a row need not be at its nearest centre. */
ct_outcome ct_rough_run(ct_model *model, ptrdiff_t max_iter, double tol);

/* The costliest row of cluster j, or of all if j is -1, as last measured; -1 if all cost 0. */
ptrdiff_t ct_farthest_row(const ct_model *model, ptrdiff_t j);
