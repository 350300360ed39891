#include "algorithms/graph/neighbor_graph.h"

#include <math.h>

#include "base/arith.h"

/* Without a floor, a few far rows are nearly disconnected, and become a cluster of their own. */
static const double MIN_WEIGHT = 0.01;

typedef struct {
    ct_neighbor_lists lists;
    double sharpness;
    const double *counts;
    const ptrdiff_t *starts;
    double *scales, *weights;
} weight_job;

static void find_scales(void *context, ptrdiff_t block, ptrdiff_t first, ptrdiff_t end,
                        int worker) {
    const weight_job *job = context;
    for (ptrdiff_t i = first; i < end; i++) {
        double sum = 0;
        ptrdiff_t count = 0;
        for (ptrdiff_t p = job->starts[i]; p < job->starts[i + 1]; p++)
            if (job->lists.rows[p] != i)
                sum += job->lists.distances[p], count++;
        job->scales[i] = sum / (double)ct_max(count, 1);
    }
}

static void find_weights(void *context, ptrdiff_t block, ptrdiff_t first, ptrdiff_t end,
                         int worker) {
    const weight_job *job = context;
    for (ptrdiff_t i = first; i < end; i++)
        for (ptrdiff_t p = job->starts[i]; p < job->starts[i + 1]; p++) {
            double d = job->lists.distances[p], other_scale = job->scales[job->lists.rows[p]];
            double weight =
                d > 0 ? exp(-job->sharpness * (d / job->scales[i]) * (d / other_scale)) : 1;
            job->weights[p] = ct_greater(weight, MIN_WEIGHT) * (job->counts ? job->counts[i] : 1);
        }
}

bool ct_neighbor_graph(ct_pool *pool, ct_arena *arena, ct_neighbor_lists lists, double sharpness,
                       const double *counts, ct_graph *graph) {
    ptrdiff_t n = lists.n;
    ct_arena scratch = {0};
    ptrdiff_t *starts = CT_NEW(&scratch, ptrdiff_t, n + 1);
    weight_job job = {lists,
                      sharpness,
                      counts,
                      starts,
                      CT_NEW(&scratch, double, n),
                      CT_NEW(&scratch, double, n *lists.k)};
    ct_csr directed = {job.weights, lists.rows, starts, n, n, CT_FLOAT64}, sorted;
    if (ct_allocated(pool, &scratch))
        for (ptrdiff_t i = 0; i <= n; i++)
            starts[i] = i * lists.k;
    /* The transpose has the same undirected graph, and its columns are sorted. */
    if (ct_ok(pool) && ct_for_each_block(pool, starts, n, find_scales, &job) &&
        ct_for_each_block(pool, starts, n, find_weights, &job) &&
        ct_transpose(pool, &scratch, &directed, &sorted))
        ct_graph_from_matrix(pool, arena, &sorted, 1, graph);
    ct_arena_free(&scratch);
    return ct_ok(pool);
}

typedef struct {
    const ct_csr *votes;
    const ptrdiff_t *labels;
    ptrdiff_t n_labels, *winners;
    double *sums; /* by worker and label */
} vote_job;

static void count_votes(void *context, ptrdiff_t block, ptrdiff_t first, ptrdiff_t end,
                        int worker) {
    const vote_job *job = context;
    const ct_csr *votes = job->votes;
    double *sums = job->sums + worker * job->n_labels;
    for (ptrdiff_t i = first; i < end; i++) {
        ptrdiff_t winner = -1;
        double most = 0;
        for (ptrdiff_t p = votes->starts[i]; p < votes->starts[i + 1]; p++) {
            ptrdiff_t label = job->labels[votes->columns[p]];
            double sum = sums[label] += ct_csr_value(votes, p);
            if (sum > most || (sum == most && label < winner))
                most = sum, winner = label;
        }
        for (ptrdiff_t p = votes->starts[i]; p < votes->starts[i + 1]; p++)
            sums[job->labels[votes->columns[p]]] = 0;
        job->winners[i] = winner;
    }
}

void ct_vote(ct_pool *pool, const ct_csr *votes, const ptrdiff_t *labels, ptrdiff_t n_labels,
             ptrdiff_t *winners) {
    ct_arena arena = {0};
    vote_job job = {votes, labels, n_labels, winners,
                    CT_ZEROS(&arena, double, n_labels * pool->size)};
    if (ct_allocated(pool, &arena))
        ct_for_each_block(pool, votes->starts, votes->n, count_votes, &job);
    ct_arena_free(&arena);
}
