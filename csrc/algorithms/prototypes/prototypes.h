/* k-prototypes (Huang, 1998). Prototypes are k x d float64 values, coded like the rows. */
#pragma once

#include <math.h>

#include "algorithms/local_search/stopping.h"
#include "base/random.h"
#include "base/thread_pool.h"
#include "spaces/mixed.h"

/* The totals have a row for each cluster: its weight, its cost, and then for each column either the
 * sum of the differences from the prototype and their weight, or the weight of each category. The
 * totals of several blocks of rows, against the same prototypes, add up. */
enum { CT_TOTAL_WEIGHT, CT_TOTAL_COST };

typedef struct {
    ptrdiff_t k, d;
    const uint8_t *kinds;
    const ptrdiff_t *offsets; /* where each column starts in a cluster's row, then its width */
} ct_totals_layout;

typedef struct {
    const ct_mixed *rows;  /* float64, with CT_HUANG */
    const double *weights; /* or NULL */
    ct_totals_layout layout;
} ct_prototype_problem;

/* What an assignment found among the rows of positive weight. */
typedef struct {
    ptrdiff_t moved, farthest;
    double farthest_cost;
} ct_prototype_pass;

/* Overwrites the labels with each row's nearest prototype, and fills `totals` unless it is NULL. */
ct_prototype_pass ct_prototype_step(ct_pool *pool, const ct_prototype_problem *problem,
                                    const double *prototypes, ptrdiff_t *labels, double *totals);

/* Moves the prototypes to the means and modes, and returns whether any changed. A column in which a
 * cluster has no value stays as it is. */
bool ct_move_prototypes(const ct_totals_layout *layout, const double *totals, double *prototypes);

typedef struct {
    ptrdiff_t n_starts; /* 0 if the start is given */
    bool greedy;        /* draw by k-means++; else by weight alone */
    bool refine;        /* on a small table, then search by random swaps and Hartigan's moves */
    ptrdiff_t max_iter;
    const double *overall; /* the prototype of all the rows, which stands in for missing values */
    uint64_t seed;
} ct_prototype_options;

/* Fills the prototypes, labels and totals of the cheapest run. A cluster stays empty only if there
 * are too few distinct rows. */
ct_outcome ct_kprototypes(ct_pool *pool, const ct_prototype_problem *problem,
                          const ct_prototype_options *options, double *prototypes,
                          ptrdiff_t *labels, double *totals);

/* The rest is private to this folder. */

/* seeding.c. The rows drawn are distinct, if there are enough distinct rows. */
void ct_seed_prototypes(ct_pool *pool, const ct_prototype_problem *problem, bool greedy,
                        ct_random *random, const double *overall, double *prototypes);

/* small_table.c. Returns whether it has replaced the prototypes, of this `cost`, by cheaper ones.
 */
bool ct_refine_prototypes(ct_pool *pool, const ct_prototype_problem *problem, const double *overall,
                          ct_random *random, double *prototypes, double cost);

static inline double ct_prototype_weight(const ct_prototype_problem *problem, ptrdiff_t row) {
    return problem->weights ? problem->weights[row] : 1;
}

static inline ptrdiff_t ct_totals_width(const ct_totals_layout *layout) {
    return layout->offsets[layout->d];
}

/* Whether column c is categorical, and the value neither missing nor new. */
static inline bool ct_is_category(const ct_totals_layout *layout, ptrdiff_t c, double value) {
    return layout->kinds[c] != CT_NUMERIC && value >= 0 &&
           value < (double)(layout->offsets[c + 1] - layout->offsets[c]);
}

/* Adds the values of row x to one cluster's totals. */
static inline void ct_add_to_totals(const ct_totals_layout *layout, const double *x,
                                    const double *prototype, double weight,
                                    double *restrict totals) {
    for (ptrdiff_t c = 0; c < layout->d; c++) {
        double *entries = totals + layout->offsets[c];
        if (layout->kinds[c] == CT_NUMERIC && !isnan(x[c]))
            entries[0] += weight * (x[c] - prototype[c]), entries[1] += weight;
        else if (ct_is_category(layout, c, x[c]))
            entries[(ptrdiff_t)x[c]] += weight;
    }
}

/* Leaves the prototype as it is where the row's value is missing. */
void ct_copy_present_values(const ct_mixed *rows, ptrdiff_t row, double *prototype);

/* `count` prototypes, as a space that can be measured against the rows. */
ct_mixed ct_prototype_space(ct_pool *pool, const ct_mixed *rows, const double *prototypes,
                            ptrdiff_t count);
