#include "algorithms/graph/leiden.h"

#include <string.h>

#include "algorithms/graph/leiden_steps.h"

/* Numbers the labels, which lie below `bound`, in the order of their first nodes. Gives their
 * count, or 0 after a failure. */
static ptrdiff_t renumber(ct_pool *pool, ct_node *labels, ptrdiff_t n, ptrdiff_t bound) {
    ct_arena arena = {0};
    ct_node *numbers = CT_ZEROS(&arena, ct_node, bound), count = 0; /* from 1 */
    if (ct_allocated(pool, &arena))
        for (ptrdiff_t i = 0; i < n; i++) {
            if (!numbers[labels[i]])
                numbers[labels[i]] = ++count;
            labels[i] = numbers[labels[i]] - 1;
        }
    ct_arena_free(&arena);
    return count;
}

/* One iteration: improves the communities of a level, then those of each smaller level above it.
 * A community ends as one node of the last level, so it is connected. */
static bool iterate(ct_leiden_run *run, const ct_level *base, const ct_node_groups *base_colors,
                    ct_node *labels) {
    ct_pool *pool = run->pool;
    ct_level level = *base;
    ct_node_groups colors = *base_colors;
    ptrdiff_t n_labels = base->graph.n;
    ct_arena arena = {0}, level_arena = {0};
    ct_node *communities = CT_NEW(&arena, ct_node, n_labels);
    ct_node *parts = CT_NEW(&arena, ct_node, n_labels);
    /* From here on, a label is the node of the current level that holds the node of the base. */
    if (ct_allocated(pool, &arena))
        for (ct_node node = 0; node < n_labels; node++)
            communities[node] = labels[node], labels[node] = node;
    while (ct_ok(pool) && ct_move_nodes(run, &level, &colors, communities)) {
        ptrdiff_t n = level.graph.n, n_communities = renumber(pool, communities, n, n);
        if (!n_communities ||
            !ct_refine_communities(run, &level, communities, n_communities, parts))
            break;
        ptrdiff_t n_parts = renumber(pool, parts, n, n);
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
        if (ct_aggregate(run, &coarse_arena, &level, parts, n_parts, &coarse))
            ct_color_nodes(run, &coarse_arena, &coarse.graph, &colors);
        ct_arena_free(&level_arena);
        level = coarse, level_arena = coarse_arena;
    }
    ct_arena_free(&level_arena);
    ct_arena_free(&arena);
    return ct_ok(pool);
}

static bool optimize(ct_leiden_run *run, const ct_level *level, ptrdiff_t max_iterations,
                     ct_node *labels) {
    ptrdiff_t n = level->graph.n;
    size_t bytes = (size_t)n * sizeof *labels;
    ct_arena arena = {0};
    ct_node *before = CT_NEW(&arena, ct_node, n);
    ct_node_groups colors;
    ct_stage(run->pool, "Leiden iterations", max_iterations);
    if (ct_allocated(run->pool, &arena) && ct_color_nodes(run, &arena, &level->graph, &colors))
        for (ptrdiff_t i = 0; i < max_iterations; i++) {
            memcpy(before, labels, bytes);
            if (!iterate(run, level, &colors, labels) || !memcmp(before, labels, bytes))
                break;
            ct_advance(run->pool, 1);
        }
    ct_arena_free(&arena);
    return ct_ok(run->pool);
}

/* Works on the level that has a node for each bundle. */
static bool optimize_bundles(ct_leiden_run *run, const ct_level *level,
                             const ct_leiden_options *options, ct_node *labels) {
    ptrdiff_t n = level->graph.n, n_bundles = 0;
    ct_arena arena = {0};
    ct_node *bundles = CT_NEW(&arena, ct_node, n), *bundle_labels = CT_NEW(&arena, ct_node, n);
    ct_level coarse;
    if (ct_allocated(run->pool, &arena))
        for (ct_node node = 0; node < n; node++) {
            bool is_first = options->bundles[node] == node;
            bundle_labels[n_bundles] = labels[node];
            bundles[node] = is_first ? (ct_node)n_bundles++ : bundles[options->bundles[node]];
        }
    if (n_bundles && renumber(run->pool, bundle_labels, n_bundles, n) &&
        ct_aggregate(run, &arena, level, bundles, n_bundles, &coarse) &&
        optimize(run, &coarse, options->max_iterations, bundle_labels))
        for (ct_node node = 0; node < n; node++)
            labels[node] = bundle_labels[bundles[node]];
    ct_arena_free(&arena);
    return ct_ok(run->pool);
}

typedef struct {
    const ct_graph *graph;
    const ct_node *labels; /* if given, only the edges within a cluster count */
    double *sums;          /* by node */
} weight_sums;

static void sum_weights(void *context, ptrdiff_t block, ptrdiff_t first, ptrdiff_t end,
                        int worker) {
    const weight_sums *job = context;
    for (ptrdiff_t node = first; node < end; node++)
        job->sums[node] = ct_weight_at(job->graph, (ct_node)node, job->labels);
}

/* Fills `sums` and gives their total. */
static double total_weight(ct_pool *pool, const ct_graph *graph, const ct_node *labels,
                           double *sums) {
    double total = 0;
    if (ct_for_each_block(pool, graph->starts, graph->n, sum_weights,
                          &(weight_sums){graph, labels, sums}))
        for (ptrdiff_t node = 0; node < graph->n; node++)
            total += sums[node];
    return total;
}

/* Times the strength of the whole graph. */
static double scaled_modularity(const ct_leiden_run *run, const ct_level *level,
                                const ct_node *labels, double *scratch) {
    ptrdiff_t n = level->graph.n;
    double quality = total_weight(run->pool, &level->graph, labels, scratch);
    memset(scratch, 0, (size_t)n * sizeof *scratch);
    for (ptrdiff_t node = 0; node < n; node++)
        scratch[labels[node]] += level->strengths[node];
    for (ptrdiff_t cluster = 0; cluster < n; cluster++)
        quality -= run->penalty * scratch[cluster] * scratch[cluster];
    return quality;
}

double ct_leiden(ct_pool *pool, const ct_graph *graph, const ct_leiden_options *options,
                 ptrdiff_t *labels) {
    ptrdiff_t n = graph->n;
    ct_arena arena = {0};
    ct_level level = {*graph, CT_NEW(&arena, double, n)};
    ct_node *clusters = CT_NEW(&arena, ct_node, n);
    double *scratch = CT_NEW(&arena, double, n), modularity = 0;
    ct_leiden_run run = {.pool = pool, .random = {options->seed}};
    run.tolerance = 1e-12 * (1 + options->resolution);
    run.spare.neighbors = CT_NEW(&arena, ct_node, graph->starts[n]);
    run.spare.weights = CT_NEW(&arena, double, graph->starts[n]);
    run.links = CT_NEW(&arena, ct_links, pool->size);
    for (int worker = 0; run.links && worker < pool->size && ct_poll(pool, 0); worker++)
        run.links[worker] = (ct_links){CT_ZEROS(&arena, double, n), CT_NEW(&arena, ct_node, n)};
    if (ct_allocated(pool, &arena)) {
        double total = total_weight(pool, graph, NULL, level.strengths);
        total = total > 0 ? total : 1; /* without edges, modularity is taken as 0 */
        run.penalty = options->resolution / total;
        for (ptrdiff_t node = 0; node < n; node++)
            clusters[node] = (ct_node)labels[node];
        if (options->bundles ? optimize_bundles(&run, &level, options, clusters)
                             : optimize(&run, &level, options->max_iterations, clusters)) {
            modularity = scaled_modularity(&run, &level, clusters, scratch) / total;
            for (ptrdiff_t node = 0; node < n; node++)
                labels[node] = clusters[node];
        }
    }
    ct_arena_free(&arena);
    return modularity;
}
