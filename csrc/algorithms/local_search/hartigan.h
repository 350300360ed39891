/* Hartigan's method (1975) on a small table: move one row at a time, wherever that lowers the cost
 * once both centres are updated. Lloyd's iterations compare a row with a centre that the row
 * itself has pulled closer, so they stop at many partitions that this improves. */
#pragma once

#include <stdint.h>

#include "base/thread_pool.h"

/* A method's clusters. Each function takes `context` first. */
typedef struct {
    /* costs[j * n + i] = the cost of row i at centre j. */
    void (*find_costs)(void *context, const double *centers, double *costs);
    void (*clear)(void *context);

    /* Adds a row to the sums of cluster j; with a negative weight, takes it out. */
    void (*add)(void *context, ptrdiff_t row, ptrdiff_t j, double weight);

    /* Computes cluster j's centre from its sums, unless it is empty, and returns its mass. */
    double (*update_center)(void *context, ptrdiff_t j, double *center);

    /* The change in cluster j's cost that `add` and `update_center` would make. */
    double (*cost_change)(void *context, ptrdiff_t row, ptrdiff_t j, double weight,
                          const double *center, double mass);
} ct_cluster_methods;

typedef struct {
    const ct_cluster_methods *methods;
    void *context;
    ptrdiff_t n, k, d;
    const double *weights; /* or NULL. A row of weight 0 takes no part */
    double pass_work;      /* of one pass over the rows */

    double *costs, *masses, *least;
    int32_t *labels, *targets;
} ct_hartigan;

/* Allocates the arrays of a search whose other fields are filled. */
void ct_hartigan_init(ct_hartigan *search, ct_arena *arena);

/* As `descend` in random_swap.h. */
double ct_hartigan_descend(const ct_hartigan *search, double *centers, double *work);

/* Whether a cluster would keep some mass without a row of this weight. */
static inline bool ct_can_leave(double mass, double weight) { return mass - weight > 1e-9 * mass; }

/* Whether a move is worth making: one that gains only by rounding could be undone and repeated for
 * ever. */
static inline bool ct_move_helps(double leaving, double joining) {
    return joining < -leaving * (1 - 1e-11);
}
