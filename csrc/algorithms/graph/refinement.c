/* Leiden's second step. Within each community, every node starts as a part of its own. In a random
 * order, each node that is still alone joins the adjacent part that raises modularity most.
 * Communities do not affect each other, so each is refined by one worker. */
#include <float.h>

#include "algorithms/graph/levels.h"

static const double UNKNOWN = -DBL_MAX;

typedef struct {
    double strength;
    /* The weight of its edges to the rest of its community. It is known once others have joined. */
    double to_rest;
} part_sums;

typedef struct {
    ct_coarsener *run;
    const ct_level *level;
    const ct_node *communities;
    ct_node_groups groups;
    uint64_t seed;
    ct_node *parts;
    part_sums *sums; /* by part */
} refinement;

static bool is_well_connected(const refinement *r, part_sums part, double community_strength) {
    double expected = r->run->penalty * (community_strength - part.strength);
    return part.to_rest >= part.strength * (expected - r->run->tolerance);
}

/* Sums a node's edges within its community by part, and gives the length of the list. */
static ptrdiff_t link_to_parts(const refinement *r, ct_links links, ct_node node) {
    const ct_graph *graph = &r->level->graph;
    const ct_node *neighbors = graph->neighbors + graph->starts[node];
    ct_node community = r->communities[node];
    ptrdiff_t count = ct_gather_labels(links.labels, graph, node, r->communities);
    /* Edges that leave the community go to the node's own sum, which is then cleared. */
    for (ptrdiff_t i = 0; i < count; i++) {
        ct_node neighbor = neighbors[i];
        links.labels[i] = r->parts[links.labels[i] == community ? neighbor : node];
    }
    ct_add_links(links, graph, node);
    ct_take_link(links, node);
    return count;
}

static void join_best_part(const refinement *r, ct_links links, ct_node node,
                           double community_strength) {
    ptrdiff_t count = link_to_parts(r, links, node);
    part_sums own = {r->sums[node].strength, 0};
    double penalty = r->run->penalty * own.strength, best_gain = 0, to_best = 0;
    ct_node best = node;
    for (ptrdiff_t i = 0; i < count; i++) {
        ct_node part = links.labels[i];
        double weight = ct_take_link(links, part), gain = weight - penalty * r->sums[part].strength;
        own.to_rest += weight;
        if (gain > best_gain)
            best_gain = gain, best = part, to_best = weight;
    }
    if (best == node || !is_well_connected(r, own, community_strength))
        return;
    part_sums other = r->sums[best];
    if (other.to_rest == UNKNOWN)
        other.to_rest = ct_weight_at(&r->level->graph, best, r->communities);
    if (is_well_connected(r, other, community_strength)) {
        r->parts[node] = best;
        r->sums[best].strength += own.strength;
        r->sums[best].to_rest = other.to_rest + own.to_rest - 2 * to_best;
    }
}

static void refine_community(const refinement *r, ptrdiff_t community, int worker) {
    ct_node *members = r->groups.members + r->groups.starts[community];
    ptrdiff_t size = r->groups.starts[community + 1] - r->groups.starts[community];
    double strength = 0;
    for (ptrdiff_t i = 0; i < size; i++) {
        r->parts[members[i]] = members[i];
        r->sums[members[i]] = (part_sums){r->level->strengths[members[i]], UNKNOWN};
        strength += r->level->strengths[members[i]];
    }
    ct_shuffle_nodes(&(ct_random){r->seed + (uint64_t)community}, members, size);
    for (ptrdiff_t i = 0; i < size && (i % 256 < 255 || ct_poll(r->run->pool, worker)); i++) {
        ct_prefetch_edges(&r->level->graph, members, i, size);
        if (r->sums[members[i]].to_rest == UNKNOWN)
            join_best_part(r, r->run->links[worker], members[i], strength);
    }
}

static void refine_block(void *context, ptrdiff_t block, ptrdiff_t first, ptrdiff_t end,
                         int worker) {
    const refinement r = *(refinement *)context;
    for (ptrdiff_t community = first; community < end; community++)
        refine_community(&r, community, worker);
}

bool ct_refine_communities(ct_coarsener *run, const ct_level *level, const ct_node *communities,
                           ptrdiff_t n_communities, ct_node *parts) {
    ct_arena arena = {0};
    refinement r = {
        .run = run,
        .level = level,
        .communities = communities,
        .seed = ct_random_bits(&run->random),
        .parts = parts,
        .sums = CT_NEW(&arena, part_sums, level->graph.n),
    };
    if (ct_group_nodes(run->pool, &arena, &level->graph, communities, n_communities, &r.groups))
        ct_for_each_block(run->pool, r.groups.entry_starts, n_communities, refine_block, &r);
    ct_arena_free(&arena);
    return ct_ok(run->pool);
}
