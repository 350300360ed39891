/* One visit to each pair of clustered rows, in linear memory. */
#pragma once

#include "algorithms/evaluation/nearness.h"
#include "spaces/space.h"

/* Cluster j is rows[starts[j]..starts[j + 1]), and is not empty. */
typedef struct {
    const ptrdiff_t *rows, *starts;
    ptrdiff_t k;
} ct_grouping;

/* Over distinct pairs. All start at 0, but `least` infinite. */
typedef struct {
    double *sums, *least;        /* k x k, of which the upper triangle is filled */
    double *squares, *diameters; /* within each cluster */
    double *totals;              /* each row's distances, in the grouping's order */
    double squares_across;
    double typical;    /* given: any distance, to keep `deviations` small */
    double deviations; /* the sum of (distance - typical)² */
} ct_pair_summary;

/* `nearness` is in the order of the grouping's rows. `summary` may be NULL. */
void ct_all_pairs(ct_team *team, const ct_space *space, ct_grouping grouping, ct_nearness nearness,
                  ct_pair_summary *summary);
