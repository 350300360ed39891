/* Assignment by Hamerly's bounds, and the float32 searches for the rows whose bounds fail. */
#pragma once

#include "algorithms/kmeans/center_neighbors.h"
#include "kernels/center_scores.h"

void ct_hamerly_assign(ct_model *model);

enum { CT_LONGEST_SLICE = 2048 };

/* Up to CT_LONGEST_SLICE rows to search for. Those that move end up first in `rows`, with their old
 * labels in `old_labels`. */
typedef struct {
    ptrdiff_t *rows;
    int32_t *old_labels;
    ptrdiff_t count, n_moved;
    bool sorted; /* by label, then by distance */
} ct_pending;

/* The two least exact costs among the centres that a screen could not tell apart. */
typedef struct {
    int32_t label;
    double first, second;
} ct_two_nearest;

#define CT_NONE_NEAREST ((ct_two_nearest){0, INFINITY, INFINITY})

static inline void ct_try_center(ct_two_nearest *nearest, const ct_model *model, ptrdiff_t i,
                                 int32_t j) {
    double cost = ct_cost(model, i, j);
    if (cost < nearest->first || (cost == nearest->first && j < nearest->label))
        *nearest = (ct_two_nearest){j, cost, nearest->first};
    else if (cost < nearest->second)
        nearest->second = cost;
}

/* No centre that was not offered is nearer than `others`. */
static inline ct_row_bounds ct_bounds_of(const ct_two_nearest *nearest, const ct_model *model,
                                         float others) {
    float lower = ct_bound_below(ct_scaled_distance(model, nearest->second));
    return (ct_row_bounds){ct_bound_above(ct_scaled_distance(model, nearest->first)),
                           ct_lesserf(others, lower), nearest->label};
}

static inline void ct_record_move(ct_pending *pending, ptrdiff_t i, int32_t old_label) {
    pending->rows[pending->n_moved] = i;
    pending->old_labels[pending->n_moved++] = old_label;
}

/* Each `new` takes its memory from the model's arena. */
typedef struct ct_dense_search ct_dense_search;
ct_dense_search *ct_dense_search_new(ct_model *model);
/* Only `sorted` rows need the centres' `neighbors`. `projections` may be NULL. */
void ct_search_dense(ct_dense_search *search, const ct_center_neighbors *neighbors,
                     const ct_projections *projections, ct_pending *pending, int worker);

typedef struct ct_sparse_search ct_sparse_search;
ct_sparse_search *ct_sparse_search_new(ct_model *model);
void ct_refresh_sparse_search(ct_sparse_search *search);
void ct_search_sparse(ct_sparse_search *search, ct_pending *pending, int worker);
