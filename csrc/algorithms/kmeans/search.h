/* The search for the nearest centres of rows whose bounds have failed. Private to assignment. */
#pragma once

#include "algorithms/kmeans/vicinity.h"
#include "kernels/nearest.h"

enum { CT_LONGEST_SLICE = 2048 };

/* Up to CT_LONGEST_SLICE rows to search for. Those that move end up first in `rows`, with their old
 * labels in `left`. */
typedef struct {
    ptrdiff_t *rows;
    int32_t *left;
    ptrdiff_t count, n_moved;
    bool sorted; /* by label, then by distance */
    double gain; /* in scaled cost */
} ct_pending;

typedef struct {
    const ct_model *model;
    const ct_nearest_kernels *kernels;
    const ct_vicinity *vicinities; /* NULL at the first assignment */
    const ct_shadows *shadows;     /* if not NULL, they stand in for the rows and centres */
    bool thorough;
} ct_round;

/* The two least exact costs among the centres that a screen could not tell apart. */
typedef struct {
    int32_t label;
    double first, second;
} ct_contest;

#define CT_NEW_CONTEST ((ct_contest){0, INFINITY, INFINITY})

static inline void ct_enter(ct_contest *contest, const ct_model *model, ptrdiff_t i, int32_t j) {
    double cost = ct_cost(model, i, j);
    if (cost < contest->first || (cost == contest->first && j < contest->label))
        *contest = (ct_contest){j, cost, contest->first};
    else if (cost < contest->second)
        contest->second = cost;
}

/* No centre outside the contest is nearer than `outside`. */
static inline ct_bounds ct_verdict(const ct_contest *contest, const ct_model *model,
                                   float outside) {
    float lower = ct_lower_bound(model, contest->second);
    return (ct_bounds){ct_upper_bound(model, contest->first), lower < outside ? lower : outside,
                       contest->label};
}

static inline double ct_exact_gain(const ct_contest *contest, const ct_model *model, ptrdiff_t i,
                                   int32_t old) {
    return (ct_cost(model, i, old) - contest->first) * model->scale *
           (ct_is_absolute(&model->sample) ? 1 : model->scale);
}

static inline void ct_note_move(const ct_model *model, ct_pending *pending, ptrdiff_t i,
                                int32_t old, double gain) {
    pending->rows[pending->n_moved] = i;
    pending->left[pending->n_moved++] = old;
    pending->gain += gain * ct_weight(&model->sample, i);
}

/* Each `new` takes its memory from the model's arena. */
typedef struct ct_dense_search ct_dense_search;
ct_dense_search *ct_dense_search_new(ct_model *model);
void ct_search_dense(const ct_round *round, ct_dense_search *search, ct_pending *pending,
                     int worker);

typedef struct ct_sparse_search ct_sparse_search;
ct_sparse_search *ct_sparse_search_new(ct_model *model);
void ct_refresh_sparse_search(ct_sparse_search *search);
void ct_search_sparse(const ct_round *round, ct_sparse_search *search, ct_pending *pending,
                      int worker);
