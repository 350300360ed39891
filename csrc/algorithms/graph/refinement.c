/* Leiden's second step, refinement. Within each community, every node starts as a part of its own.
 * In a random order, each node that is still alone joins the adjacent part that raises modularity
 * most. Communities do not affect each other, so each is refined by one worker. */
#include <float.h>

#include "algorithms/graph/levels.h"

static const double UNKNOWN = -DBL_MAX;

typedef struct {
    double strength;
    /* The weight of its edges to the rest of its community. It is known once others have joined. */
    double to_rest;
} part_sums;

/* A part's number is its first node's place among the members. So the sums of one community lie
 * together in memory, and a part's number tells which community it is in. */
typedef struct {
    ct_coarsener *coarsener;
    const ct_level *level;
    const ct_node *communities;
    ct_node_groups groups;
    uint64_t seed;
    _Atomic ct_node *parts; /* by node; atomic, since other communities' workers read them */
    part_sums *sums;
} refine_job;

typedef struct {
    ct_node first, end; /* among the members */
    double strength;
} community;

static bool is_well_connected(const refine_job *r, part_sums part, community whole) {
    double expected = r->coarsener->penalty * (whole.strength - part.strength);
    return part.to_rest >= part.strength * (expected - r->coarsener->tolerance);
}

/* Sums the edges of a singleton within its community by part, and returns the list's length. */
static ptrdiff_t sum_edges_by_part(const refine_job *r, ct_edge_sums edge_sums, ct_node place,
                                   community whole) {
    const ct_graph *graph = &r->level->graph;
    ct_node node = r->groups.members[place];
    const ct_node *neighbors = graph->neighbors + graph->starts[node];
    ptrdiff_t degree = graph->starts[node + 1] - graph->starts[node];
    /* Edges that leave the community go to the member's own sum, which is then cleared. */
    for (ptrdiff_t i = 0; i < degree; i++) {
        ct_node part = atomic_load_explicit(&r->parts[neighbors[i]], memory_order_relaxed);
        bool is_inside = (uint32_t)(part - whole.first) < (uint32_t)(whole.end - whole.first);
        edge_sums.labels[i] = is_inside ? part : place;
    }
    ct_add_edge_weights(edge_sums, graph, node);
    ct_take_sum(edge_sums, place);
    return degree;
}

static void join_best_part(const refine_job *r, ct_edge_sums edge_sums, ct_node place,
                           community whole) {
    ptrdiff_t count = sum_edges_by_part(r, edge_sums, place, whole);
    part_sums own = {r->sums[place].strength, 0};
    double penalty = r->coarsener->penalty * own.strength, best_gain = 0, to_best = 0;
    ct_node best = place;
    for (ptrdiff_t i = 0; i < count; i++) {
        ct_node part = edge_sums.labels[i];
        double weight = ct_take_sum(edge_sums, part),
               gain = weight - penalty * r->sums[part].strength;
        own.to_rest += weight;
        if (gain > best_gain)
            best_gain = gain, best = part, to_best = weight;
    }
    if (best == place || !is_well_connected(r, own, whole))
        return;
    part_sums other = r->sums[best];
    if (other.to_rest == UNKNOWN)
        other.to_rest =
            ct_weighted_degree(&r->level->graph, r->groups.members[best], r->communities);
    if (is_well_connected(r, other, whole)) {
        atomic_store_explicit(&r->parts[r->groups.members[place]], best, memory_order_relaxed);
        r->sums[best].strength += own.strength;
        r->sums[best].to_rest = other.to_rest + own.to_rest - 2 * to_best;
    }
}

static void start_parts(void *context, ptrdiff_t block, ptrdiff_t first, ptrdiff_t end,
                        int worker) {
    const refine_job r = *(refine_job *)context;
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
    const refine_job r = *(refine_job *)context;
    for (ptrdiff_t c = first; c < end; c++) {
        community whole = {(ct_node)r.groups.starts[c], (ct_node)r.groups.starts[c + 1], 0};
        for (ct_node place = whole.first; place < whole.end; place++)
            whole.strength += r.sums[place].strength;
        for (ct_node place = whole.first; place < whole.end; place++) {
            if (!ct_poll_every(r.coarsener->pool, worker, place + 1, 256))
                return;
            ct_prefetch_edges(&r.level->graph, r.groups.members, place, r.level->graph.n);
            if (r.sums[place].to_rest == UNKNOWN)
                join_best_part(&r, r.coarsener->edge_sums[worker], place, whole);
        }
    }
}

ptrdiff_t ct_refine_communities(ct_coarsener *coarsener, const ct_level *level,
                                const ct_node *communities, ptrdiff_t n_communities,
                                ct_node *parts) {
    ct_pool *pool = coarsener->pool;
    ptrdiff_t n = level->graph.n;
    ct_arena arena = {0};
    refine_job r = {
        .coarsener = coarsener,
        .level = level,
        .communities = communities,
        .seed = ct_random_bits(&coarsener->random),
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
