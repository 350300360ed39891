/* Greedy colouring. Each span of consecutive nodes has colours of its own, so the spans can be
 * coloured at the same time, and the edges of one colour lie close together in memory. */
#include "algorithms/graph/levels.h"

enum { MIN_SPAN = 1 << 14, MAX_SPANS = 64 };

typedef struct {
    ct_pool *pool;
    const ct_graph *graph;
    uint64_t seed;
    ptrdiff_t span;
    ct_node *order, *colors;
    ct_node *last_seen_by; /* by span and colour */
    ct_node n_colors[MAX_SPANS];
} color_job;

static void color_span(void *context, ptrdiff_t task, int worker) {
    color_job *job = context;
    const ct_graph graph = *job->graph;
    ptrdiff_t first = task * job->span, count = ct_min(job->span, graph.n - first), n_colors = 0;
    ct_node *order = job->order + first, *colors = job->colors + first;
    ct_node *last_seen_by = job->last_seen_by + task * (job->span + 1);
    for (ct_node i = 0; i < count; i++)
        order[i] = (ct_node)first + i, colors[i] = (ct_node)count, last_seen_by[i] = -1;
    ct_shuffle_nodes(&(ct_random){job->seed + (uint64_t)task}, order, count);
    for (ptrdiff_t i = 0; i < count && ct_poll_every(job->pool, worker, i, 256); i++) {
        ct_prefetch_neighbors(&graph, order, i, count);
        ct_node node = order[i], color = 0;
        for (ptrdiff_t p = graph.starts[node]; p < graph.starts[node + 1]; p++) {
            /* The node has no colour yet, so it can stand for a neighbour in another span. */
            ptrdiff_t neighbor = graph.neighbors[p] - first;
            last_seen_by[colors[(size_t)neighbor < (size_t)count ? neighbor : node - first]] = node;
        }
        while (last_seen_by[color] == node)
            color++;
        colors[node - first] = color;
        n_colors = ct_max(n_colors, color + 1);
    }
    job->n_colors[task] = (ct_node)n_colors;
}

bool ct_color_nodes(ct_coarsener *coarsener, ct_arena *arena, const ct_graph *graph,
                    ct_node_groups *colors) {
    ptrdiff_t n = graph->n, span = ct_max(MIN_SPAN, ct_ceil_div(n, MAX_SPANS));
    ptrdiff_t n_spans = ct_ceil_div(n, span);
    ct_arena scratch = {0};
    color_job job = {
        .pool = coarsener->pool,
        .graph = graph,
        .seed = ct_random_bits(&coarsener->random),
        .span = span,
        .order = CT_NEW(&scratch, ct_node, n),
        .colors = CT_NEW(&scratch, ct_node, n),
        .last_seen_by = CT_NEW(&scratch, ct_node, n + n_spans),
    };
    if (ct_allocated(coarsener->pool, &scratch) &&
        ct_parallel(coarsener->pool, n_spans, 16.0 * graph->starts[n], color_span, &job)) {
        ct_node n_colors = 0;
        for (ptrdiff_t task = 0; task < n_spans; n_colors += job.n_colors[task++])
            for (ptrdiff_t node = task * span; node < ct_min(n, (task + 1) * span); node++)
                job.colors[node] += n_colors;
        ct_group_nodes(coarsener->pool, arena, graph, job.colors, n_colors, colors);
    }
    ct_arena_free(&scratch);
    return ct_ok(coarsener->pool);
}
