/* Leiden's first step, local moving, in parallel.
 *
 * The nodes of one colour choose their moves at the same time. None of them are adjacent, so the
 * weights that they see stay true whoever moves. Only the communities' strengths can go stale, and
 * each move's gain is computed again with the current ones as it is made, in order. So every move
 * raises modularity, and the result does not depend on the threads. */
#include "algorithms/graph/levels.h"

enum {
    NEW_COMMUNITY = -1,
    TASK_ENTRIES = 4096,
    MAX_TASK_NODES = 256,
    /* Sweeps end when fewer than one node in this many moves. By then only boundaries shift, and
     * the next level shifts them faster. */
    NODES_PER_MOVE = 8,
};

typedef struct {
    ct_node node, target;
    double weight_gain; /* the weight to the target, less that to the node's own community */
} move;

typedef struct {
    ct_coarsener *coarsener;
    const ct_level *level;
    ct_node *communities;
    double *strengths; /* by community */
    ct_node *sizes, *unused;
    ptrdiff_t n_unused;
    atomic_uchar *is_queued;

    /* The current colour. Each task lists its moves from the place of its first node. */
    const ct_node *nodes;
    ptrdiff_t n_nodes, task_nodes;
    move *moves;
    ptrdiff_t *n_moves;
} move_job;

static void set_queued(const move_job *m, ct_node node, bool value) {
    atomic_store_explicit(&m->is_queued[node], value, memory_order_relaxed);
}

static bool is_queued(const move_job *m, ct_node node) {
    return atomic_load_explicit(&m->is_queued[node], memory_order_relaxed);
}

static bool raises_modularity(const move_job *m, move proposal) {
    ct_node own = m->communities[proposal.node];
    if (proposal.target == NEW_COMMUNITY && m->sizes[own] == 1)
        return false;
    double strength = m->level->strengths[proposal.node];
    double joined = proposal.target == NEW_COMMUNITY ? 0 : m->strengths[proposal.target];
    double left = m->strengths[own] - strength;
    return proposal.weight_gain >
           strength * (m->coarsener->penalty * (joined - left) + m->coarsener->tolerance);
}

/* The best community other than the node's own. */
static move best_move(const move_job *m, ct_edge_sums edge_sums, ct_node node) {
    ptrdiff_t count = ct_gather_labels(edge_sums.labels, &m->level->graph, node, m->communities);
    ct_add_edge_weights(edge_sums, &m->level->graph, node);
    double to_own = ct_take_sum(edge_sums, m->communities[node]);
    double penalty = m->coarsener->penalty * m->level->strengths[node], best_gain = 0, to_best = 0;
    ct_node best = NEW_COMMUNITY;
    for (ptrdiff_t i = 0; i < count; i++) {
        ct_node community = edge_sums.labels[i];
        double weight = ct_take_sum(edge_sums, community);
        double gain = weight - penalty * m->strengths[community];
        if (gain > best_gain)
            best_gain = gain, best = community, to_best = weight;
    }
    return (move){node, best, to_best - to_own};
}

/* Queues the neighbours that are outside the target. To save a branch, a neighbour inside it queues
 * the node itself instead. */
static void queue_neighbors(const move_job *m, move proposal, const ct_node *their_communities) {
    const ct_graph *graph = &m->level->graph;
    const ct_node *neighbors = graph->neighbors + graph->starts[proposal.node];
    for (ptrdiff_t i = 0; i < graph->starts[proposal.node + 1] - graph->starts[proposal.node];
         i++) {
        ct_node neighbor = neighbors[i];
        set_queued(m, their_communities[i] != proposal.target ? neighbor : proposal.node, true);
    }
}

static void propose_moves(void *context, ptrdiff_t task, int worker) {
    const move_job m = *(move_job *)context;
    ptrdiff_t first = task * m.task_nodes, n_queued = 0, n_moves = 0;
    ct_node queued[MAX_TASK_NODES];
    for (ptrdiff_t i = first; i < ct_min(m.n_nodes, first + m.task_nodes); i++) {
        queued[n_queued] = m.nodes[i];
        n_queued += is_queued(&m, m.nodes[i]);
    }
    for (ptrdiff_t i = 0; i < n_queued; i++) {
        ct_prefetch_edges(&m.level->graph, queued, i, n_queued);
        move proposal = best_move(&m, m.coarsener->edge_sums[worker], queued[i]);
        if (raises_modularity(&m, proposal)) {
            m.moves[first + n_moves++] = proposal;
            queue_neighbors(&m, proposal, m.coarsener->edge_sums[worker].labels);
        }
        set_queued(&m, queued[i], false);
    }
    m.n_moves[task] = n_moves;
}

static bool try_move(move_job *m, move proposal) {
    if (!raises_modularity(m, proposal)) {
        set_queued(m, proposal.node, true);
        return false;
    }
    ct_node own = m->communities[proposal.node];
    ct_node target = proposal.target == NEW_COMMUNITY ? m->unused[--m->n_unused] : proposal.target;
    double strength = m->level->strengths[proposal.node];
    m->communities[proposal.node] = target;
    m->strengths[target] += strength;
    m->sizes[target]++;
    m->strengths[own] -= strength;
    if (--m->sizes[own] == 0) {
        m->strengths[own] = 0;
        m->unused[m->n_unused++] = own;
    }
    return true;
}

/* Returns the number of nodes that moved. */
static ptrdiff_t move_color(move_job *m, const ct_node_groups *colors, ptrdiff_t color) {
    ptrdiff_t n_entries = colors->entry_starts[color + 1] - colors->entry_starts[color];
    m->nodes = colors->members + colors->starts[color];
    m->n_nodes = colors->starts[color + 1] - colors->starts[color];
    m->task_nodes = ct_clamp(TASK_ENTRIES * m->n_nodes / (n_entries + 1), 1, MAX_TASK_NODES);
    ptrdiff_t n_tasks = ct_ceil_div(m->n_nodes, m->task_nodes), n_moved = 0;
    if (!ct_parallel(m->coarsener->pool, n_tasks, 16.0 * n_entries, propose_moves, m))
        return 0;
    for (ptrdiff_t task = 0; task < n_tasks; task++)
        for (ptrdiff_t i = 0; i < m->n_moves[task]; i++)
            n_moved += try_move(m, m->moves[task * m->task_nodes + i]);
    return n_moved;
}

/* Numbers the communities from 0 again, so that their sums take few cache lines. */
static bool tally_communities(move_job *m) {
    ptrdiff_t n = m->level->graph.n, count = ct_renumber(m->coarsener->pool, m->communities, n);
    if (!count)
        return false;
    for (ptrdiff_t community = 0; community < n; community++)
        m->strengths[community] = 0, m->sizes[community] = 0;
    for (ct_node node = 0; node < n; node++) {
        m->strengths[m->communities[node]] += m->level->strengths[node];
        m->sizes[m->communities[node]]++;
    }
    for (m->n_unused = 0; m->n_unused < n - count; m->n_unused++)
        m->unused[m->n_unused] = (ct_node)(n - 1 - m->n_unused);
    return true;
}

bool ct_move_nodes(ct_coarsener *coarsener, const ct_level *level, const ct_node_groups *colors,
                   ct_node *communities) {
    ptrdiff_t n = level->graph.n;
    ct_arena arena = {0};
    move_job m = {
        .coarsener = coarsener,
        .level = level,
        .communities = communities,
        .strengths = CT_NEW(&arena, double, n),
        .sizes = CT_NEW(&arena, ct_node, n),
        .unused = CT_NEW(&arena, ct_node, n),
        .is_queued = CT_NEW(&arena, atomic_uchar, n),
        .moves = CT_NEW(&arena, move, n),
        .n_moves = CT_NEW(&arena, ptrdiff_t, n),
    };
    if (ct_allocated(coarsener->pool, &arena))
        for (ct_node node = 0; node < n; node++)
            atomic_init(&m.is_queued[node], true);
    for (ptrdiff_t n_moved = n; n_moved * NODES_PER_MOVE >= n && tally_communities(&m);) {
        n_moved = 0;
        for (ptrdiff_t color = 0; color < colors->n; color++)
            n_moved += move_color(&m, colors, color);
    }
    ct_arena_free(&arena);
    return ct_ok(coarsener->pool);
}
