/* DBSCAN on stored distances. A pair that is not stored is too far apart, and a row is at 0 from
 * itself whether that is stored or not. */
#include "algorithms/density/shortlist.h"

enum { TASK_ROWS = 256 };

typedef struct graph_job {
    ct_pool *pool;
    const ct_csr *graph;
    void (*handle)(const struct graph_job *job, ptrdiff_t row, int worker);
    double eps;
    const ct_quorum *quorum;
    const uint8_t *is_core;
    ct_sets sets;
    ct_keyed *shortlists; /* room for each worker's */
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
    ct_stage(pool, stage, graph->n);
    return ct_parallel(pool, ct_ceil_div(graph->n, TASK_ROWS), 16.0 * graph->starts[graph->n],
                       handle_rows, &job);
}

static void count_row(const graph_job *job, ptrdiff_t row, int worker) {
    const ct_csr *graph = job->graph;
    int64_t mass = ct_mass(job->quorum, row), lacking = job->quorum->needed - mass;
    for (ptrdiff_t p = graph->starts[row]; lacking > 0 && p < graph->starts[row + 1]; p++)
        if (graph->columns[p] != row && ct_csr_value(graph, p) <= job->eps)
            lacking -= ct_mass(job->quorum, graph->columns[p]);
    ((uint8_t *)job->out)[row] = mass && lacking <= 0;
}

void ct_graph_find_cores(ct_pool *pool, const ct_csr *graph, double eps, const ct_quorum *quorum,
                         uint8_t *is_core) {
    graph_job job = {.handle = count_row, .eps = eps, .quorum = quorum, .out = is_core};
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

static void seek_in_row(const graph_job *job, ptrdiff_t row, int worker) {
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
    graph_job job = {.handle = seek_in_row, .eps = eps, .is_core = is_core, .out = nearest};
    for_each_row(pool, "nearest core rows", graph, job);
}

static void measure_row(const graph_job *job, ptrdiff_t row, int worker) {
    const ct_csr *graph = job->graph;
    const ct_quorum *quorum = job->quorum;
    ct_keyed *room = job->shortlists + worker * ct_shortlist_room(quorum);
    ct_shortlist list = ct_shortlist_new(job->pool, worker, quorum, room);
    ct_offer(&list, 0, ct_mass(quorum, row));
    for (ptrdiff_t p = graph->starts[row]; ct_mass(quorum, row) && p < graph->starts[row + 1]; p++)
        if (graph->columns[p] != row)
            ct_offer(&list, ct_csr_value(graph, p), ct_mass(quorum, graph->columns[p]));
    ((double *)job->out)[row] = ct_quorum_distance(&list);
}

void ct_graph_k_distances(ct_pool *pool, const ct_csr *graph, const ct_quorum *quorum,
                          double *out) {
    ct_arena arena = {0};
    graph_job job = {.handle = measure_row, .quorum = quorum, .out = out};
    job.shortlists = CT_NEW(&arena, ct_keyed, ct_shortlist_room(quorum) * pool->size);
    if (ct_allocated(pool, &arena))
        for_each_row(pool, "k-distances", graph, job);
    ct_arena_free(&arena);
}
