/* Leiden's third step: each part becomes one node of a smaller graph. */
#include <string.h>

#include "algorithms/graph/levels.h"

/* The number of edges is not known beforehand. So each block of parts first writes its edges to a
 * range that could hold all its members' edges, and the ranges are compacted afterwards. */
typedef struct {
    ct_coarsener *coarsener;
    const ct_level *level;
    const ct_node *parts;
    ct_node_groups groups;
    ct_level *coarse;
} aggregate_job;

static void sum_edges(void *context, ptrdiff_t block, ptrdiff_t first, ptrdiff_t end, int worker) {
    const aggregate_job a = *(aggregate_job *)context;
    const ct_graph graph = a.level->graph, spare = a.coarsener->spare;
    ct_edge_sums edge_sums = a.coarsener->edge_sums[worker];
    ptrdiff_t entry = a.groups.entry_starts[first];
    for (ptrdiff_t part = first; part < end; part++) {
        ptrdiff_t start = entry, listed = entry;
        double strength = 0;
        for (ptrdiff_t i = a.groups.starts[part]; i < a.groups.starts[part + 1]; i++) {
            ct_prefetch_edges(&graph, a.groups.members, i, graph.n);
            __builtin_prefetch(&a.level->strengths[a.groups.members[ct_min(i + 4, graph.n - 1)]]);
            edge_sums.labels = spare.neighbors + listed;
            listed += ct_gather_labels(edge_sums.labels, &graph, a.groups.members[i], a.parts);
            ct_add_edge_weights(edge_sums, &graph, a.groups.members[i]);
            strength += a.level->strengths[a.groups.members[i]];
        }
        /* Keeps one edge to each other part. Taking a sum clears it, so repeats have weight 0. */
        ct_take_sum(edge_sums, (ct_node)part);
        for (ptrdiff_t i = start; i < listed; i++) {
            double weight = ct_take_sum(edge_sums, spare.neighbors[i]);
            spare.neighbors[entry] = spare.neighbors[i];
            spare.weights[entry] = weight;
            entry += weight > 0;
        }
        a.coarse->strengths[part] = strength;
        a.coarse->graph.starts[part + 1] = entry - start;
    }
}

static void compact_edges(void *context, ptrdiff_t block, ptrdiff_t first, ptrdiff_t end,
                          int worker) {
    const aggregate_job *a = context;
    const ct_graph *graph = &a->coarse->graph;
    ptrdiff_t from = a->groups.entry_starts[first], to = graph->starts[first];
    size_t count = (size_t)(graph->starts[end] - to);
    memcpy(graph->neighbors + to, a->coarsener->spare.neighbors + from, count * sizeof(ct_node));
    memcpy(graph->weights + to, a->coarsener->spare.weights + from, count * sizeof(double));
}

bool ct_aggregate(ct_coarsener *coarsener, ct_arena *arena, const ct_level *level,
                  const ct_node *parts, ptrdiff_t n_parts, ct_level *coarse) {
    ct_pool *pool = coarsener->pool;
    ct_arena scratch = {0};
    aggregate_job a = {.coarsener = coarsener, .level = level, .parts = parts, .coarse = coarse};
    coarse->graph = (ct_graph){.n = n_parts, .starts = CT_NEW(arena, ptrdiff_t, n_parts + 1)};
    coarse->strengths = CT_NEW(arena, double, n_parts);
    if (ct_allocated(pool, arena) &&
        ct_group_nodes(pool, &scratch, &level->graph, parts, n_parts, &a.groups) &&
        ct_for_each_block(pool, a.groups.entry_starts, n_parts, sum_edges, &a)) {
        ptrdiff_t n_entries = ct_lengths_to_starts(coarse->graph.starts, n_parts);
        coarse->graph.neighbors = CT_NEW(arena, ct_node, n_entries);
        coarse->graph.weights = CT_NEW(arena, double, n_entries);
        if (ct_allocated(pool, arena))
            ct_for_each_block(pool, a.groups.entry_starts, n_parts, compact_edges, &a);
    }
    ct_arena_free(&scratch);
    return ct_ok(pool);
}
