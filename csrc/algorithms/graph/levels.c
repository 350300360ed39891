#include "algorithms/graph/levels.h"

typedef struct {
    const ct_graph *graph;
    const ct_node *labels;
    double *sums;
} weight_sums;

static void sum_block(void *context, ptrdiff_t block, ptrdiff_t first, ptrdiff_t end, int worker) {
    const weight_sums *job = context;
    for (ptrdiff_t node = first; node < end; node++)
        job->sums[node] = ct_weighted_degree(job->graph, (ct_node)node, job->labels);
}

bool ct_sum_weights(ct_pool *pool, const ct_graph *graph, const ct_node *labels, double *sums) {
    weight_sums job = {graph, labels, sums};
    return ct_for_each_block(pool, graph->starts, graph->n, sum_block, &job);
}

bool ct_first_level(ct_pool *pool, ct_arena *arena, const ct_graph *graph, const double *loops,
                    uint64_t seed, ct_coarsener *coarsener, ct_level *level) {
    ptrdiff_t n = graph->n;
    *level = (ct_level){*graph, CT_NEW(arena, double, n)};
    *coarsener = (ct_coarsener){.pool = pool, .random = {seed}};
    coarsener->spare.neighbors = CT_NEW(arena, ct_node, graph->starts[n]);
    coarsener->spare.weights = CT_NEW(arena, double, graph->starts[n]);
    coarsener->edge_sums = CT_NEW(arena, ct_edge_sums, pool->size);
    for (int worker = 0; coarsener->edge_sums && worker < pool->size && ct_poll(pool, 0); worker++)
        coarsener->edge_sums[worker] =
            (ct_edge_sums){CT_ZEROS(arena, double, n), CT_NEW(arena, ct_node, n)};
    if (!ct_allocated(pool, arena) || !ct_sum_weights(pool, graph, NULL, level->strengths))
        return false;
    for (ptrdiff_t node = 0; loops && node < n; node++)
        level->strengths[node] += loops[node];
    return true;
}

ptrdiff_t ct_renumber(ct_pool *pool, ct_node *labels, ptrdiff_t n) {
    ct_arena arena = {0};
    ct_node *numbers = CT_ZEROS(&arena, ct_node, n), count = 0; /* from 1 */
    if (ct_allocated(pool, &arena))
        for (ptrdiff_t i = 0; i < n; i++) {
            if (!numbers[labels[i]])
                numbers[labels[i]] = ++count;
            labels[i] = numbers[labels[i]] - 1;
        }
    ct_arena_free(&arena);
    return count;
}

bool ct_group_nodes(ct_pool *pool, ct_arena *arena, const ct_graph *graph, const ct_node *labels,
                    ptrdiff_t n_labels, ct_node_groups *groups) {
    /* With one start to spare, the starts can serve as cursors and end up in their places. */
    ptrdiff_t *starts = CT_ZEROS(arena, ptrdiff_t, n_labels + 2);
    ptrdiff_t *entry_starts = CT_ZEROS(arena, ptrdiff_t, n_labels + 1);
    *groups = (ct_node_groups){n_labels, starts, entry_starts, CT_NEW(arena, ct_node, graph->n)};
    if (!ct_allocated(pool, arena))
        return false;
    for (ct_node node = 0; node < graph->n && ct_poll_rarely(pool, node); node++) {
        starts[labels[node] + 2]++;
        entry_starts[labels[node] + 1] += graph->starts[node + 1] - graph->starts[node];
    }
    ct_lengths_to_starts(starts + 1, n_labels);
    ct_lengths_to_starts(entry_starts, n_labels);
    for (ct_node node = 0; node < graph->n && ct_poll_rarely(pool, node); node++)
        groups->members[starts[labels[node] + 1]++] = node;
    return ct_ok(pool);
}
