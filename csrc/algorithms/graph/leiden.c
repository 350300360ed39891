#include "algorithms/graph/leiden.h"

#include <string.h>

#include "algorithms/graph/levels.h"

/* One iteration: improves the communities of a level, then those of each smaller level above it.
 * A community ends as one node of the last level, so it is connected. */
static bool iterate(ct_coarsener *coarsener, const ct_level *base,
                    const ct_node_groups *base_colors, ct_node *labels) {
    ct_pool *pool = coarsener->pool;
    ct_level level = *base;
    ct_node_groups colors = *base_colors;
    ptrdiff_t n_labels = base->graph.n;
    ct_arena arena = {0}, level_arena = {0};
    ct_node *communities = CT_NEW(&arena, ct_node, n_labels);
    ct_node *parts = CT_NEW(&arena, ct_node, n_labels);
    /* From here on, labels[i] is the node of the current level that contains base node i. */
    if (ct_allocated(pool, &arena))
        for (ct_node node = 0; node < n_labels; node++)
            communities[node] = labels[node], labels[node] = node;
    while (ct_ok(pool) && ct_move_nodes(coarsener, &level, &colors, communities)) {
        ptrdiff_t n = level.graph.n, n_communities = ct_renumber(pool, communities, n);
        ptrdiff_t n_parts = n_communities ? ct_refine_communities(coarsener, &level, communities,
                                                                  n_communities, parts)
                                          : 0;
        if (!n_parts || n_parts == n)
            break;
        for (ptrdiff_t i = 0; i < n_labels; i++)
            labels[i] = parts[labels[i]];
        /* In place, since a part's number is no greater than that of its first node. */
        for (ct_node node = 0, next = 0; node < n; node++)
            if (parts[node] == next)
                communities[next++] = communities[node];

        ct_arena coarse_arena = {0};
        ct_level coarse;
        if (ct_aggregate(coarsener, &coarse_arena, &level, parts, n_parts, &coarse))
            ct_color_nodes(coarsener, &coarse_arena, &coarse.graph, &colors);
        ct_arena_free(&level_arena);
        level = coarse, level_arena = coarse_arena;
    }
    ct_arena_free(&level_arena);
    ct_arena_free(&arena);
    return ct_ok(pool);
}

static bool optimize(ct_coarsener *coarsener, const ct_level *level, ptrdiff_t max_iterations,
                     ct_node *labels) {
    ptrdiff_t n = level->graph.n;
    size_t bytes = (size_t)n * sizeof *labels;
    ct_arena arena = {0};
    ct_node *before = CT_NEW(&arena, ct_node, n);
    ct_node_groups colors;
    ct_stage(coarsener->pool, "Leiden iterations", max_iterations);
    if (ct_allocated(coarsener->pool, &arena) &&
        ct_color_nodes(coarsener, &arena, &level->graph, &colors))
        for (ptrdiff_t i = 0; i < max_iterations; i++) {
            memcpy(before, labels, bytes);
            if (!iterate(coarsener, level, &colors, labels) || !memcmp(before, labels, bytes))
                break;
            ct_advance(coarsener->pool, 1);
        }
    ct_arena_free(&arena);
    return ct_ok(coarsener->pool);
}

/* The modularity, times the strength of the whole graph. */
static double scaled_modularity(const ct_coarsener *coarsener, const ct_level *level,
                                const double *loops, const ct_node *labels, double *scratch) {
    ptrdiff_t n = level->graph.n;
    double quality = 0;
    if (!ct_sum_weights(coarsener->pool, &level->graph, labels, scratch))
        return 0;
    for (ptrdiff_t node = 0; node < n; node++) {
        quality += scratch[node] + (loops ? loops[node] : 0);
        scratch[node] = 0;
    }
    for (ptrdiff_t node = 0; node < n; node++)
        scratch[labels[node]] += level->strengths[node];
    for (ptrdiff_t cluster = 0; cluster < n; cluster++)
        quality -= coarsener->penalty * scratch[cluster] * scratch[cluster];
    return quality;
}

double ct_leiden(ct_pool *pool, const ct_graph *graph, const double *loops,
                 const ct_leiden_options *options, ptrdiff_t *labels) {
    ptrdiff_t n = graph->n;
    ct_arena arena = {0};
    ct_node *clusters = CT_NEW(&arena, ct_node, n);
    double *scratch = CT_NEW(&arena, double, n), total = 0, modularity = 0;
    ct_coarsener coarsener;
    ct_level level;
    if (ct_first_level(pool, &arena, graph, loops, options->seed, &coarsener, &level)) {
        for (ptrdiff_t node = 0; node < n; node++) {
            clusters[node] = (ct_node)labels[node];
            total += level.strengths[node];
        }
        total = total > 0 ? total : 1; /* without edges, modularity is taken as 0 */
        coarsener.penalty = options->resolution / total;
        coarsener.tolerance = 1e-12 * (1 + options->resolution);
        if (optimize(&coarsener, &level, options->max_iterations, clusters)) {
            modularity = scaled_modularity(&coarsener, &level, loops, clusters, scratch) / total;
            for (ptrdiff_t node = 0; node < n; node++)
                labels[node] = clusters[node];
        }
    }
    ct_arena_free(&arena);
    return modularity;
}
