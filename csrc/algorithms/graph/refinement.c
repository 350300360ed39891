/* Leiden's second step. Within each community, every node starts as a part of its own. In a random
 * order, each node that is still alone joins the adjacent part that raises modularity most.
 * Communities do not affect each other, so each is refined by one worker. */
#include "algorithms/graph/leiden_steps.h"

typedef struct {
    double strength;
    double to_rest; /* the weight of its edges to the rest of its community */
} part_sums;

typedef struct {
    ct_leiden_run *run;
    const ct_level *level;
    const ct_node *communities;
    ct_node_groups groups;
    uint64_t seed;
    ct_node *parts;
    part_sums *sums; /* by part */
    bool *is_joined; /* by node: whether others have joined it */
} refinement;

static bool is_well_connected(const refinement *r, ct_node part, double community_strength) {
    part_sums sums = r->sums[part];
    double expected = r->run->penalty * (community_strength - sums.strength);
    return sums.to_rest >= sums.strength * (expected - r->run->tolerance);
}

static void join_best_part(const refinement *r, ct_links links, ct_node node,
                           double community_strength) {
    const ct_graph *graph = &r->level->graph;
    ct_node community = r->communities[node], best = node;
    ptrdiff_t count = 0;
    for (ptrdiff_t p = graph->starts[node]; p < graph->starts[node + 1]; p++) {
        /* Edges that leave the community go to the node's own sum, which is then cleared. */
        ct_node end = r->communities[graph->neighbors[p]] == community ? graph->neighbors[p] : node;
        count = ct_add_link(links, count, r->parts[end], graph->weights[p]);
    }
    ct_take_link(links, node);
    double penalty = r->run->penalty * r->sums[node].strength, best_gain = 0, to_best = 0;
    for (ptrdiff_t i = 0; i < count; i++) {
        ct_node part = links.labels[i];
        double weight = ct_take_link(links, part), gain = weight - penalty * r->sums[part].strength;
        if (gain > best_gain && is_well_connected(r, part, community_strength))
            best_gain = gain, best = part, to_best = weight;
    }
    if (best == node)
        return;
    r->parts[node] = best;
    r->is_joined[best] = true;
    r->sums[best].strength += r->sums[node].strength;
    r->sums[best].to_rest += r->sums[node].to_rest - 2 * to_best;
}

static void refine_community(const refinement *r, ptrdiff_t community, int worker) {
    const ct_graph *graph = &r->level->graph;
    ct_node *members = r->groups.members + r->groups.starts[community];
    ptrdiff_t size = r->groups.starts[community + 1] - r->groups.starts[community];
    double strength = 0;
    for (ptrdiff_t i = 0; i < size; i++) {
        if (i % 256 == 255 && !ct_poll(r->run->pool, worker))
            return;
        ct_prefetch_edges(graph, members, i, size);
        ct_node node = members[i];
        r->parts[node] = node;
        r->sums[node] =
            (part_sums){r->level->strengths[node], ct_weight_at(graph, node, r->communities)};
        strength += r->level->strengths[node];
    }
    ct_shuffle_nodes(&(ct_random){r->seed + (uint64_t)community}, members, size);
    for (ptrdiff_t i = 0; i < size && (i % 256 < 255 || ct_poll(r->run->pool, worker)); i++) {
        ct_prefetch_edges(graph, members, i, size);
        if (!r->is_joined[members[i]] && is_well_connected(r, members[i], strength))
            join_best_part(r, r->run->links[worker], members[i], strength);
    }
}

static void refine_block(void *context, ptrdiff_t block, ptrdiff_t first, ptrdiff_t end,
                         int worker) {
    const refinement r = *(refinement *)context;
    for (ptrdiff_t community = first; community < end; community++)
        refine_community(&r, community, worker);
}

bool ct_refine_communities(ct_leiden_run *run, const ct_level *level, const ct_node *communities,
                           ptrdiff_t n_communities, ct_node *parts) {
    ct_arena arena = {0};
    refinement r = {
        .run = run,
        .level = level,
        .communities = communities,
        .seed = ct_random_bits(&run->random),
        .parts = parts,
        .sums = CT_NEW(&arena, part_sums, level->graph.n),
        .is_joined = CT_ZEROS(&arena, bool, level->graph.n),
    };
    if (ct_group_nodes(run->pool, &arena, &level->graph, communities, n_communities, &r.groups))
        ct_for_each_block(run->pool, r.groups.entry_starts, n_communities, refine_block, &r);
    ct_arena_free(&arena);
    return ct_ok(run->pool);
}
