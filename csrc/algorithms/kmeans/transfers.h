/* The cheapest transfers of a row between each two clusters: the edges of the k-node graph on which
 * an assignment under size limits is solved. The transfer of a row from a to b costs what the row
 * costs at b, less what it costs at a. No price enters that, so the edges outlast changes of price.
 */
#pragma once

#include "algorithms/kmeans/priced_centers.h"
#include "base/sort.h"

/* A cluster's rows, each keyed by its *slack*: the least that its cost plus the price would rise in
 * another cluster, under the prices given to ct_open_transfers. The first `n_ranked` are in rough
 * order of slack. Rows that have left stay listed. */
typedef struct {
    ct_keyed *rows;
    ptrdiff_t count, n_ranked, capacity;
    struct ct_transfer_queue *queues; /* a list, of the edges that paths have used */
} ct_cluster_rows;

typedef struct {
    const ct_model *model;
    const ct_transport_kernels *kernels;
    int32_t *labels;
    ptrdiff_t *sizes;
    double *least; /* k x all.width: no transfer from a to b is cheaper */

    /* The rest is private. */
    ct_priced_centers all; /* at the opening prices */
    ct_cluster_rows *members;
    ct_keyed *member_rows;
    struct ct_transfer_scratch *scratch; /* one a worker */
    ct_arena step;
} ct_transfers;

/* For a model that has its k centres. */
ct_transfers ct_transfers_new(ct_arena *arena, const ct_model *model);

/* Takes the `labels` and their `sizes`, and moves each row to where its cost and the price are
 * least. End with ct_close_transfers. */
void ct_open_transfers(ct_transfers *t, const double *prices);
void ct_close_transfers(ct_transfers *t);

static inline double *ct_edges(const ct_transfers *t, ptrdiff_t from) {
    return t->least + from * t->all.width;
}

/* Raises the edge to the true cost of the cheapest transfer, and returns that row; -1 if none. */
ptrdiff_t ct_cheapest_transfer(ct_transfers *t, ptrdiff_t from, ptrdiff_t to);

void ct_transfer(ct_transfers *t, ptrdiff_t row, ptrdiff_t to);
