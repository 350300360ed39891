/* The state of a k-means run: the centres, each row's label and bounds, and each cluster's sum. A
 * *cost* is a squared distance, or for medians a Manhattan distance. A model is *measured* while
 * its stored costs are up to date. After the pool has failed, every step does nothing. */
#pragma once

#include <stdint.h>

#include "algorithms/kmeans/sample.h"
#include "kernels/hamerly.h"

typedef struct {
    ct_wide_sum weight;
    ptrdiff_t count; /* of rows with weight */
    bool stale;      /* its rows have changed since its centre was computed */
} ct_cluster_total;

typedef struct {
    ct_pool *pool;
    ct_arena arena;
    ct_sample sample; /* in which trimmed rows have weight 0 */
    ptrdiff_t n, d, k, capacity;
    double scale; /* a power of two that brings usual distances into the range of float32 */

    double *centers;
    ct_wide_sum *norms; /* each centre's cost from zero, for sparse rows */
    float *drifts;      /* how far each centre has moved since the last assignment */
    double *scratch;    /* d values a worker */

    bool labeled; /* whether `bounds` has a label for each row */
    ct_row_bounds *bounds;
    bool screened; /* whether Yinyang's search assigns the rows, and not Hamerly's */
    bool hartigan; /* if so, whether by Hartigan's rule, and not to the nearest centre */
    struct ct_yinyang *yinyang;
    struct ct_hamerly_search *hamerly;
    struct ct_projections *projections; /* principal.h */
    struct ct_transport *transport;     /* NULL unless the clusters' sizes are limited */
    ptrdiff_t n_moved, *moved;          /* the rows that changed cluster in the last assignment */
    int32_t *old_labels;                /* of those rows */

    bool summed; /* whether `clusters` and `sums` follow the labels */
    ct_cluster_total *clusters;
    double *sums; /* wide: 2d values a cluster */

    bool measured; /* whether `row_costs` are those of the present centres and labels */
    double cost, *cluster_costs, *row_costs; /* as last measured. A row's is not weighted */

    double trim, trim_cost;     /* the share of the weight to leave out; the greatest cost kept */
    const double *full_weights; /* before trimming */
    double *kept_weights;       /* after trimming */
} ct_model;

/* model.c */

/* A model without centres and with room for `capacity`. Centres stay within the sample's `largest`.
 * It borrows the n `row_costs`. Whatever this returns, end with ct_model_free. */
bool ct_model_init(ct_model *model, ct_pool *pool, const ct_sample *sample, ptrdiff_t capacity,
                   double trim, double *row_costs);
void ct_model_free(ct_model *model);

/* Forgets the centres, the labels and any size limits. */
void ct_model_clear(ct_model *model);

static inline double *ct_center(const ct_model *model, ptrdiff_t j) {
    return model->centers + j * model->d;
}

static inline ct_points ct_center_points(const ct_model *model) {
    return (ct_points){model->centers, model->k, model->d, CT_FLOAT64};
}

/* The cost of row i at centre j. */
static inline double ct_cost(const ct_model *model, ptrdiff_t i, ptrdiff_t j) {
    return ct_row_cost(&model->sample, i, ct_center(model, j), model->norms[j]);
}

/* The cost between two centres. */
double ct_center_cost(const ct_model *model, const double *a, const double *b);

/* Bounds that prove nothing, so that the next assignment searches for the row's centre. */
static inline ct_row_bounds ct_unknown_bounds(int32_t label) {
    return (ct_row_bounds){CT_FAR, 0, label};
}

/* As ct_lesser and ct_greater, for bounds. */
static inline float ct_lesserf(float a, float b) { return a < b ? a : b; }
static inline float ct_greaterf(float a, float b) { return a > b ? a : b; }

/* A scaled distance as a bound. The margin is wider than the rounding of any float64 cost. */
static inline float ct_bound_above(double distance) {
    return distance < CT_FAR / 2 ? (float)distance * (1 + 0x1p-22f) + 0x1p-100f : CT_FAR;
}

static inline float ct_bound_below(double distance) {
    return distance < 0x1p-100 ? 0 : distance < CT_FAR ? (float)distance * (1 - 0x1p-22f) : CT_FAR;
}

static inline double ct_scaled_distance(const ct_model *model, double cost) {
    return ct_cost_to_distance(&model->sample, cost) * model->scale;
}

/* Moves centre j, or adds one if j is k. Returns the cost between the old and the new. Workers may
 * move different centres at once, if the model is not `measured`. */
double ct_set_center(ct_model *model, ptrdiff_t j, const double *center);
void ct_set_center_at_row(ct_model *model, ptrdiff_t j, ptrdiff_t i);
void ct_set_centers(ct_model *model, const double *centers, ptrdiff_t k);

/* Gives the rows of cluster j to `receiver` until the next assignment. The last cluster becomes
 * j. */
void ct_remove_center(ct_model *model, ptrdiff_t j, ptrdiff_t receiver);

/* Moves row i, and its part of the sums, to cluster j. */
void ct_move_row(ct_model *model, ptrdiff_t i, int32_t j);

/* Row i's nearest centre, from its exact cost at each. */
int32_t ct_nearest_center(const ct_model *model, ptrdiff_t i, double *cost);

/* Ends an assignment that left each row's new label in `old_labels`, and lists the moves. */
void ct_take_new_labels(ct_model *model);

void ct_read_labels(const ct_model *model, ptrdiff_t *labels);
void ct_read_centers(const ct_model *model, double *centers);

/* assign.c: Lloyd's first step. Gives each row its nearest centre, the first on a tie. */
void ct_assign(ct_model *model);

/* The same for rows that have no model. `costs` may be NULL, and so may the centres' `codes`. */
struct ct_center_codes;
void ct_label(ct_pool *pool, const ct_sample *sample, const double *centers, ptrdiff_t k,
              const struct ct_center_codes *codes, ptrdiff_t *labels, double *costs);

/* The same labels, from every centre's cost. With `norms` kept from one call to the next, a sparse
 * row reads only its own columns of the centres. */
void ct_center_norms(ct_pool *pool, const ct_sample *sample, const double *centers, ptrdiff_t k,
                     ct_wide_sum *norms);
void ct_label_directly(ct_pool *pool, const ct_sample *sample, const double *centers,
                       const ct_wide_sum *norms, ptrdiff_t k, ptrdiff_t *labels, double *costs);

/* centers.c: Lloyd's second step. Computes the stale centres from their rows. Returns the fall in
 * the cost, or 0 for medians, which have no formula for it. */
double ct_update_centers(ct_model *model);

/* sums.c */

void ct_update_sums(ct_model *model);                      /* applies the last assignment's moves */
void ct_sum_clusters(ct_model *model);                     /* afresh, from all the rows */
void ct_count_row(ct_model *model, ptrdiff_t i, int sign); /* 1 adds it to its cluster; -1 undoes */
void ct_merge_sums(ct_model *model, ptrdiff_t from, ptrdiff_t to);

/* costs.c */

/* Computes every row's cost, unless that is known, and the totals. */
void ct_measure_costs(ct_model *model);

/* The fall in the cost from the last assignment's moves. */
double ct_gain_of_moves(const ct_model *model);

/* Moves the centre of the empty cluster j to a row, and reassigns the rows. The model is measured,
 * so that takes one cost for each row. */
void ct_restart_cluster(ct_model *model, ptrdiff_t j, ptrdiff_t row);

/* The cluster whose rows would add least to the cost by going to their second nearest centres. The
 * model is measured. */
ptrdiff_t ct_least_useful_cluster(const ct_model *model);
