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

/* A part is named by its first node's place among the members. So the sums of one community lie
 * together in memory, and a part's name tells which community it is in. */
typedef struct {
    ct_coarsener *run;
    const ct_level *level;
    const ct_node *communities;
    ct_node_groups groups;
    uint64_t seed;
    _Atomic ct_node
        *parts; /* by node; other workers read them, but only to see that they are outside */
    part_sums *sums;
} refinement;

typedef struct {
    ct_node first, end; /* among the members */
    double strength;
} community;

static bool is_well_connected(const refinement *r, part_sums part, community whole) {
    double expected = r->run->penalty * (whole.strength - part.strength);
    return part.to_rest >= part.strength * (expected - r->run->tolerance);
}

/* Sums the edges of a lone member within its community by part, and gives the list's length. */
static ptrdiff_t link_to_parts(const refinement *r, ct_links links, ct_node place,
                               community whole) {
    const ct_graph *graph = &r->level->graph;
    ct_node node = r->groups.members[place];
    const ct_node *neighbors = graph->neighbors + graph->starts[node];
    ptrdiff_t degree = graph->starts[node + 1] - graph->starts[node];
    /* Edges that leave the community go to the member's own sum, which is then cleared. */
    for (ptrdiff_t i = 0; i < degree; i++) {
        ct_node part = atomic_load_explicit(&r->parts[neighbors[i]], memory_order_relaxed);
        bool is_inside = (uint32_t)(part - whole.first) < (uint32_t)(whole.end - whole.first);
        links.labels[i] = is_inside ? part : place;
    }
    ct_add_links(links, graph, node);
    ct_take_link(links, place);
    return degree;
}

static void join_best_part(const refinement *r, ct_links links, ct_node place, community whole) {
    ptrdiff_t count = link_to_parts(r, links, place, whole);
    part_sums own = {r->sums[place].strength, 0};
    double penalty = r->run->penalty * own.strength, best_gain = 0, to_best = 0;
    ct_node best = place;
    for (ptrdiff_t i = 0; i < count; i++) {
        ct_node part = links.labels[i];
        double weight = ct_take_link(links, part), gain = weight - penalty * r->sums[part].strength;
        own.to_rest += weight;
        if (gain > best_gain)
            best_gain = gain, best = part, to_best = weight;
    }
    if (best == place || !is_well_connected(r, own, whole))
        return;
    part_sums other = r->sums[best];
    if (other.to_rest == UNKNOWN)
        other.to_rest = ct_weight_at(&r->level->graph, r->groups.members[best], r->communities);
    if (is_well_connected(r, other, whole)) {
        atomic_store_explicit(&r->parts[r->groups.members[place]], best, memory_order_relaxed);
        r->sums[best].strength += own.strength;
        r->sums[best].to_rest = other.to_rest + own.to_rest - 2 * to_best;
    }
}

static void start_parts(void *context, ptrdiff_t block, ptrdiff_t first, ptrdiff_t end,
                        int worker) {
    const refinement r = *(refinement *)context;
    const ptrdiff_t *starts = r.groups.starts;
    ct_random random = {r.seed + (uint64_t)block};
    for (ptrdiff_t c = first; c < end; c++)
        ct_shuffle_nodes(&random, r.groups.members + starts[c], starts[c + 1] - starts[c]);
    for (ptrdiff_t place = starts[first]; place < starts[end]; place++) {
        ct_node node = r.groups.members[place];
        atomic_init(&r.parts[node], (ct_node)place);
        r.sums[place] = (part_sums){r.level->strengths[node], UNKNOWN};
    }
}

static void join_parts(void *context, ptrdiff_t block, ptrdiff_t first, ptrdiff_t end, int worker) {
    const refinement r = *(refinement *)context;
    for (ptrdiff_t c = first; c < end; c++) {
        community whole = {(ct_node)r.groups.starts[c], (ct_node)r.groups.starts[c + 1], 0};
        for (ct_node place = whole.first; place < whole.end; place++)
            whole.strength += r.sums[place].strength;
        for (ct_node place = whole.first; place < whole.end; place++) {
            if (place % 256 == 255 && !ct_poll(r.run->pool, worker))
                return;
            ct_prefetch_edges(&r.level->graph, r.groups.members, place, r.level->graph.n);
            if (r.sums[place].to_rest == UNKNOWN)
                join_best_part(&r, r.run->links[worker], place, whole);
        }
    }
}

ptrdiff_t ct_refine_communities(ct_coarsener *run, const ct_level *level,
                                const ct_node *communities, ptrdiff_t n_communities,
                                ct_node *parts) {
    ct_pool *pool = run->pool;
    ptrdiff_t n = level->graph.n;
    ct_arena arena = {0};
    refinement r = {
        .run = run,
        .level = level,
        .communities = communities,
        .seed = ct_random_bits(&run->random),
        .parts = CT_NEW(&arena, _Atomic ct_node, n),
        .sums = CT_NEW(&arena, part_sums, n),
    };
    if (ct_group_nodes(pool, &arena, &level->graph, communities, n_communities, &r.groups) &&
        ct_for_each_block(pool, r.groups.entry_starts, n_communities, start_parts, &r) &&
        ct_for_each_block(pool, r.groups.entry_starts, n_communities, join_parts, &r))
        for (ct_node node = 0; node < n; node++)
            parts[node] = r.parts[node];
    ct_arena_free(&arena);
    return ct_ok(pool) ? ct_renumber(pool, parts, n) : 0;
}
