/* k-prototypes (Huang, 1998). Prototypes are k x d float64 values, coded like the rows. */
#pragma once

#include "base/thread_pool.h"
#include "spaces/mixed.h"

/* A tally has a row for each cluster: its weight, its cost, and then for each column either the sum
 * of the differences from the prototype and their weight, or the weight of each category. Tallies
 * of several blocks of rows, against the same prototypes, add up. */
enum { CT_TALLY_WEIGHT, CT_TALLY_COST };

typedef struct {
    ptrdiff_t k, d;
    const uint8_t *kinds;
    const ptrdiff_t *offsets; /* where each column starts in a tally's row; last, the row's width */
} ct_tally_layout;

typedef struct {
    const ct_mixed *rows;  /* float64, with CT_HUANG */
    const double *weights; /* or NULL */
    ct_tally_layout layout;
} ct_prototype_problem;

/* Of the rows of positive weight. */
typedef struct {
    ptrdiff_t moved, farthest;
    double farthest_cost;
} ct_prototype_pass;

/* Overwrites the labels with each row's nearest prototype, and fills `tally` unless it is NULL. */
ct_prototype_pass ct_prototype_step(ct_pool *pool, const ct_prototype_problem *problem,
                                    const double *prototypes, ptrdiff_t *labels, double *tally);

/* To the means and modes. A column of which a cluster has no value stays. True if any changed. */
bool ct_move_prototypes(const ct_tally_layout *layout, const double *tally, double *prototypes);

typedef struct {
    ptrdiff_t n_iter;
    bool converged;
} ct_prototype_fit;

/* Improves the prototypes. A cluster stays empty only if there are too few distinct rows. */
ct_prototype_fit ct_kprototypes(ct_pool *pool, const ct_prototype_problem *problem,
                                ptrdiff_t max_iter, double *prototypes, ptrdiff_t *labels,
                                double *tally);

/* Rows drawn by greedy k-means++, or else by weight alone; apart from each other while there are
 * such. The d values of `usual` stand in for what they lack. */
void ct_seed_prototypes(ct_pool *pool, const ct_prototype_problem *problem, bool greedy,
                        uint64_t seed, const double *usual, double *prototypes);

/* What both files share. */

static inline double ct_prototype_weight(const ct_prototype_problem *problem, ptrdiff_t row) {
    return problem->weights ? problem->weights[row] : 1;
}

/* Copies the values that the row has. */
void ct_adopt_row(const ct_mixed *rows, ptrdiff_t row, double *prototype);

/* Packs `count` prototypes into a panel from ct_panel_new. `space` must outlive its use. */
void ct_pack_prototypes(ct_pool *pool, const ct_mixed *rows, const double *prototypes,
                        ptrdiff_t count, ct_mixed *space, ct_panel *panel);
