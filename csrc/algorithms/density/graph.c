/* DBSCAN on stored distances. A pair that is not stored is too far apart, and a row is at 0 from
 * itself whether that is stored or not. */
#include <float.h>

#include "algorithms/density/weighted_list.h"

enum { TASK_ROWS = 256 };

typedef struct graph_job {
    ct_pool *pool;
    const ct_csr *graph;
    void (*handle)(const struct graph_job *job, ptrdiff_t row, int worker);
    double eps;
    const ct_min_samples *min_samples;
    const uint8_t *is_core;
    ct_sets sets;
    ct_keyed *lists; /* the entries of each worker's list */
    void *out;
} graph_job;

static void handle_rows(void *context, ptrdiff_t task, int worker) {
    const graph_job *job = context;
    const ptrdiff_t *starts = job->graph->starts;
    ptrdiff_t end = ct_min(job->graph->n, (task + 1) * TASK_ROWS);
    for (ptrdiff_t row = task * TASK_ROWS; row < end; row++)
        if (starts[row + 1] - starts[row] < 1024 || ct_poll(job->pool, worker))
            job->handle(job, row, worker);
    ct_advance(job->pool, end - task * TASK_ROWS);
}

static bool for_each_row(ct_pool *pool, const char *stage, const ct_csr *graph, graph_job job) {
    job.pool = pool;
    job.graph = graph;
    job.eps = ct_lesser(job.eps, DBL_MAX);
    ct_stage(pool, stage, graph->n);
    return ct_parallel(pool, ct_ceil_div(graph->n, TASK_ROWS), 16.0 * graph->starts[graph->n],
                       handle_rows, &job);
}

static void count_row(const graph_job *job, ptrdiff_t row, int worker) {
    const ct_csr *graph = job->graph;
    int64_t weight = ct_weight_of(job->min_samples, row),
            remaining = job->min_samples->needed - weight;
    for (ptrdiff_t p = graph->starts[row]; remaining > 0 && p < graph->starts[row + 1]; p++)
        if (graph->columns[p] != row && ct_csr_value(graph, p) <= job->eps)
            remaining -= ct_weight_of(job->min_samples, graph->columns[p]);
    ((uint8_t *)job->out)[row] = weight && remaining <= 0;
}

void ct_graph_find_cores(ct_pool *pool, const ct_csr *graph, double eps,
                         const ct_min_samples *min_samples, uint8_t *is_core) {
    graph_job job = {.handle = count_row, .eps = eps, .min_samples = min_samples, .out = is_core};
    for_each_row(pool, "core rows", graph, job);
}

static void join_row(const graph_job *job, ptrdiff_t row, int worker) {
    const ct_csr *graph = job->graph;
    for (ptrdiff_t p = graph->starts[row]; job->is_core[row] && p < graph->starts[row + 1]; p++)
        if (job->is_core[graph->columns[p]] && ct_csr_value(graph, p) <= job->eps)
            ct_unite(job->sets, row, graph->columns[p]);
}

static void label_row(const graph_job *job, ptrdiff_t row, int worker) {
    ((ptrdiff_t *)job->out)[row] = job->is_core[row] ? ct_find(job->sets, row) : -1;
}

void ct_graph_join_cores(ct_pool *pool, const ct_csr *graph, double eps, const uint8_t *is_core,
                         ptrdiff_t *labels) {
    ct_arena arena = {0};
    graph_job job = {.handle = join_row, .eps = eps, .is_core = is_core, .out = labels};
    job.sets = ct_sets_new(&arena, graph->n);
    if (ct_allocated(pool, &arena) && for_each_row(pool, "clusters", graph, job)) {
        job.handle = label_row;
        if (for_each_row(pool, NULL, graph, job))
            ct_number_sets(pool, job.sets, labels, graph->n);
    }
    ct_arena_free(&arena);
}

static void find_nearest_core(const graph_job *job, ptrdiff_t row, int worker) {
    const ct_csr *graph = job->graph;
    ptrdiff_t nearest = -1;
    double least = job->eps;
    for (ptrdiff_t p = graph->starts[row + 1] - 1; p >= graph->starts[row]; p--)
        if (job->is_core[graph->columns[p]] && ct_csr_value(graph, p) <= least)
            least = ct_csr_value(graph, p), nearest = graph->columns[p];
    ((ptrdiff_t *)job->out)[row] = nearest;
}

void ct_graph_nearest_cores(ct_pool *pool, const ct_csr *graph, double eps, const uint8_t *is_core,
                            ptrdiff_t *nearest) {
    graph_job job = {.handle = find_nearest_core, .eps = eps, .is_core = is_core, .out = nearest};
    for_each_row(pool, "nearest core rows", graph, job);
}

static void find_k_distance(const graph_job *job, ptrdiff_t row, int worker) {
    const ct_csr *graph = job->graph;
    const ct_min_samples *min_samples = job->min_samples;
    ct_keyed *entries = job->lists + worker * ct_weighted_list_capacity(min_samples);
    ct_weighted_list list = ct_weighted_list_new(job->pool, worker, min_samples, entries);
    ct_offer_weight(&list, 0, ct_weight_of(min_samples, row));
    for (ptrdiff_t p = graph->starts[row];
         ct_weight_of(min_samples, row) && p < graph->starts[row + 1]; p++)
        if (graph->columns[p] != row)
            ct_offer_weight(&list, ct_csr_value(graph, p),
                            ct_weight_of(min_samples, graph->columns[p]));
    ((double *)job->out)[row] = ct_cut_weighted_list(&list);
}

void ct_graph_k_distances(ct_pool *pool, const ct_csr *graph, const ct_min_samples *min_samples,
                          double *out) {
    ct_arena arena = {0};
    graph_job job = {.handle = find_k_distance, .min_samples = min_samples, .out = out};
    job.lists = CT_NEW(&arena, ct_keyed, ct_weighted_list_capacity(min_samples) * pool->size);
    if (ct_allocated(pool, &arena))
        for_each_row(pool, "k-distances", graph, job);
    ct_arena_free(&arena);
}
