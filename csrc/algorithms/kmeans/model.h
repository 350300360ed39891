/* The state of a k-means run: centres, labels with the bounds that let most of them stand, and
 * each cluster's sum. After the pool has failed, every step does nothing. */
#pragma once

#include <stdint.h>

#include "algorithms/kmeans/sample.h"
#include "kernels/bounds.h"

/* Bounds and drifts are float32 distances, times the model's scale. */
#define CT_FAR 0x1p60f

typedef struct {
    ct_wide_sum weight;
    ptrdiff_t count; /* of rows with weight */
    bool stale;      /* its rows have changed since its centre was taken from them */
} ct_tally;

typedef struct {
    ct_pool *pool;
    ct_arena arena;
    ct_sample sample; /* where trimmed rows have weight 0 */
    ptrdiff_t n, d, k, capacity;
    double scale;

    double *centers;
    ct_wide_sum *sizes; /* for sparse rows */
    float *drifts;      /* since the last assignment */
    double *spare;      /* d values a worker */

    bool labelled;
    ct_bounds *bounds;
    struct ct_assigner *assigner;
    struct ct_shadows *shadows;
    ptrdiff_t n_moved, *moved; /* in the last assignment */
    int32_t *left;             /* the cluster that each of those came from */

    bool tallied;
    ct_tally *tallies;
    double *sums; /* wide: 2d values a cluster */

    bool measured; /* `row_costs` are those of the centres and labels as they stand */
    double cost;   /* exact after ct_measure_costs, and followed closely from there */
    double *row_costs, *cluster_costs; /* as of ct_measure_costs. A row's is not weighted */

    double trim, trim_cost; /* the share of the weight to leave out; the greatest cost kept */
    const double *full_weights;
    double *kept_weights;
} ct_model;

/* A model without centres and with room for `capacity`. Centres stay within the sample's `largest`.
 * It borrows the n `row_costs`. Whatever this returns, end with ct_model_free. */
bool ct_model_init(ct_model *model, ct_pool *pool, const ct_sample *sample, ptrdiff_t capacity,
                   double trim, double *row_costs);
void ct_model_free(ct_model *model);

/* Forgets the centres and the labels. */
void ct_model_clear(ct_model *model);

static inline double *ct_center(const ct_model *model, ptrdiff_t j) {
    return model->centers + j * model->d;
}

static inline double ct_cost(const ct_model *model, ptrdiff_t i, ptrdiff_t j) {
    return ct_row_cost(&model->sample, i, ct_center(model, j), model->sizes[j]);
}

/* Rounded away from the truth, by more than any float64 cost is. */
static inline float ct_upper_bound(const ct_model *model, double cost) {
    double distance = ct_cost_to_distance(&model->sample, cost) * model->scale;
    return (float)distance * (1 + 0x1p-22f) + 0x1p-100f;
}

static inline float ct_lower_bound(const ct_model *model, double cost) {
    double distance = ct_cost_to_distance(&model->sample, cost) * model->scale;
    return distance < 0x1p-100 ? 0 : distance < CT_FAR ? (float)distance * (1 - 0x1p-22f) : CT_FAR;
}

/* The cost between two centres. */
double ct_gap(const ct_model *model, const double *a, const double *b);

/* Moves centre j, or adds one if j is k. Returns the cost between the old and the new. Workers may
 * move different centres at once, if the model is not `measured`. */
double ct_place(ct_model *model, ptrdiff_t j, const double *center);
void ct_place_at_row(ct_model *model, ptrdiff_t j, ptrdiff_t i);
void ct_place_all(ct_model *model, const double *centers, ptrdiff_t k);

/* Hands the rows of cluster j to `heir` until the next assignment. The last cluster becomes j. */
void ct_remove(ct_model *model, ptrdiff_t j, ptrdiff_t heir);

/* Row i's nearest centre, by the plain definition. */
int32_t ct_nearest_center(const ct_model *model, ptrdiff_t i, double *cost);

/* Copies out the n labels. */
void ct_read_labels(const ct_model *model, ptrdiff_t *labels);

/* costs.c. Computes every row's cost, unless that is known, and the totals. */
void ct_measure_costs(ct_model *model);

/* Moves the empty cluster j of a measured model to a row. The outcome is that of an assignment, for
 * one distance a row. */
void ct_restart_cluster(ct_model *model, ptrdiff_t j, ptrdiff_t row);

typedef enum {
    CT_ITERATION,
    CT_THOROUGH,   /* every row's bounds become close to its two least distances */
    CT_PREDICTION, /* the first assignment of a model that will make no other */
} ct_purpose;

/* assign.c. Gives each row its nearest centre, the first on a tie. */
void ct_assign(ct_model *model, ct_purpose purpose);

/* Each row's nearest centre, and no more. */
void ct_label(ct_pool *pool, const ct_sample *sample, const double *centers, ptrdiff_t k,
              ptrdiff_t *labels);

/* tally.c. Brings the sums up to date with the last assignment, or takes them afresh. */
void ct_tally_moves(ct_model *model);
void ct_tally_all(ct_model *model);
void ct_tally_row(ct_model *model, ptrdiff_t i, int sign); /* 1 joins its cluster; -1 leaves */
void ct_merge_tallies(ct_model *model, ptrdiff_t from, ptrdiff_t to);

/* centers.c. Takes the stale centres from their rows, by the sample's rule. */
void ct_update_centers(ct_model *model);
