/* Borůvka's (1926) spanning tree: in each round, every component takes its lightest outgoing edge.
 *
 * A row's lightest outgoing edge is often in its list of neighbours, and stays the lightest until
 * its two ends are joined. Otherwise the row keeps a lower bound on that edge, and searches the
 * index only if the bound does not exceed its component's lightest edge so far. Workers share that
 * weight. It only prunes searches that would lose, so the tree does not depend on their timing.
 *
 * Each round skips the component that costs most to search from. All the others still merge. */
#include "neighbors/spanning_tree.h"

#include <float.h>

#include "base/sort.h"
#include "base/union_find.h"
#include "neighbors/traversal.h"

enum {
    MAX_LIST_LENGTH = 32, /* a greater k gets a search of its own, to keep memory linear */
    MIXED = -1,           /* a node with rows of several components */
    EMPTY = -2,           /* a node that holds only duplicates */
};

/* What is known of a row's lightest edge out of its component. */
typedef struct {
    double weight, distance; /* of the lightest so far */
    double lower_bound;      /* on the weight of edges to rows outside the list */
    uint32_t other;          /* the slot at its far end */
    bool is_lightest, list_is_exhausted;
} outgoing_edge;

/* Subsets of a leaf's rows, so that later rounds can skip most of them. */
typedef struct {
    ct_mask distinct;   /* not duplicates of earlier rows */
    ct_mask with_edge;  /* those with an outgoing edge; all at first */
    ct_mask roots;      /* the union-find roots of their components */
    double lower_bound; /* the minimum over the distinct rows */
} leaf_state;

/* Arrays are by slot, and a component is the lowest of its slots. */
typedef struct {
    ct_pool *pool;
    const ct_index *index;
    ct_neighbors nearest; /* by row, for the caller */
    ct_neighbors lists;   /* by slot; start_leaf turns their rows into slots */

    uint32_t *slots;            /* by row */
    double *core_distances;     /* NULL for plain distances */
    double *min_core_distances; /* by node */
    leaf_state *leaves;
    ct_sets sets;
    uint32_t *components;
    ptrdiff_t *node_components, skipped;
    outgoing_edge *outgoing;
    _Atomic uint64_t *lightest; /* by component, as a key */
    _Atomic uint32_t *chosen;   /* by component: the slot that has its lightest edge */

    ct_tree_edge *edges;
    ptrdiff_t n_edges;
} boruvka;

static const uint32_t NONE = UINT32_MAX;

static ptrdiff_t row_at(const boruvka *job, ptrdiff_t slot) { return job->index->tree.order[slot]; }

static double core_at(const boruvka *job, ptrdiff_t slot) {
    return job->core_distances ? job->core_distances[slot] : 0;
}

static double lightest_of(const boruvka *job, ptrdiff_t slot) {
    return ct_value_of(
        atomic_load_explicit(&job->lightest[job->components[slot]], memory_order_relaxed));
}

static void publish_weight(const boruvka *job, ptrdiff_t slot) {
    _Atomic uint64_t *lightest = &job->lightest[job->components[slot]];
    uint64_t key = ct_key_of(job->outgoing[slot].weight);
    uint64_t known = atomic_load_explicit(lightest, memory_order_relaxed);
    while (key < known && !atomic_compare_exchange_weak_explicit(
                              lightest, &known, key, memory_order_relaxed, memory_order_relaxed))
        ;
}

/* Keeps the edge to `other`, which is in another component, if it is the row's best so far. */
static inline void offer_edge(const boruvka *job, ptrdiff_t slot, ptrdiff_t other,
                              double distance) {
    outgoing_edge *edge = &job->outgoing[slot];
    double weight = ct_greater(distance, ct_greater(core_at(job, slot), core_at(job, other)));
    if (weight < edge->weight ||
        (weight == edge->weight && weight < INFINITY &&
         (distance < edge->distance ||
          (distance == edge->distance && row_at(job, other) < row_at(job, edge->other)))))
        edge->weight = weight, edge->distance = distance, edge->other = (uint32_t)other;
}

static bool for_each_leaf(boruvka *job, ct_task step) {
    return ct_for_each_leaf(job->pool, job->index, 50, step, job);
}

/* --- Before the first round --- */

/* Where searches are costly, longer lists are worth it, because they save more searches. */
static ptrdiff_t list_length(const ct_index *index, ct_neighbors nearest) {
    ptrdiff_t least = ct_is_low_dimensional(index) ? 4 : ct_is_flat(index) ? 16 : 8;
    ptrdiff_t wanted = nearest.rows || nearest.k <= MAX_LIST_LENGTH ? nearest.k : 0;
    return ct_min(ct_max(least, wanted), index->space->n - 1);
}

static void write_nearest(void *context, ptrdiff_t leaf, int worker) {
    boruvka *job = context;
    const ct_neighbors out = job->nearest, lists = job->lists;
    CT_EACH_BIT(i, ct_leaf_mask(job->index, leaf)) {
        ptrdiff_t slot = leaf * CT_LEAF + i, row = row_at(job, slot);
        job->slots[row] = (uint32_t)slot;
        if (out.k && out.k <= lists.k)
            job->core_distances[slot] = out.kth[row] = lists.distances[slot * lists.k + out.k - 1];
        else if (out.k)
            job->core_distances[slot] = out.kth[row];
        for (ptrdiff_t rank = 0; out.rows && rank < out.k; rank++) {
            out.rows[row * out.k + rank] = lists.rows[slot * lists.k + rank];
            out.distances[row * out.k + rank] = lists.distances[slot * lists.k + rank];
        }
    }
}

/* The slot of the lowest row that this one duplicates, or -1. Duplicates are joined before the
 * first round, because their ties would defeat pruning. */
static ptrdiff_t original_of(const boruvka *job, ptrdiff_t slot) {
    const ct_space *space = job->index->space;
    ptrdiff_t nearest = job->lists.rows[slot * job->lists.k];
    if (job->lists.distances[slot * job->lists.k] > 0 || row_at(job, nearest) > row_at(job, slot))
        return -1;
    bool zero_means_equal = job->index->geometry.points.d || space->obeys_triangle ||
                            (space->is_irregular && !ct_is_irregular(space, row_at(job, slot)) &&
                             !ct_is_irregular(space, row_at(job, nearest)));
    double core = core_at(job, slot);
    return zero_means_equal && core == core_at(job, nearest) && core < INFINITY ? nearest : -1;
}

static void start_leaf(void *context, ptrdiff_t leaf, int worker) {
    boruvka *job = context;
    ptrdiff_t k = job->lists.k, count = ct_leaf_rows(job->index, leaf).count;
    ptrdiff_t *listed = job->lists.rows + leaf * CT_LEAF * k;
    for (ptrdiff_t at = 0; at < count * k; at++)
        listed[at] = listed[at] < 0 ? -1 : (ptrdiff_t)job->slots[listed[at]];
    ct_mask distinct = 0;
    double min_core = INFINITY;
    for (ptrdiff_t i = 0, slot = leaf * CT_LEAF; i < count; i++, slot++) {
        double farthest = job->lists.distances[(slot + 1) * k - 1];
        job->outgoing[slot] = (outgoing_edge){
            INFINITY, .lower_bound = ct_greater(core_at(job, slot), farthest), .other = NONE};
        job->components[slot] = (uint32_t)slot;
        distinct |= (ct_mask)(original_of(job, slot) < 0) << i;
        min_core = ct_lesser(min_core, core_at(job, slot));
    }
    job->leaves[leaf] = (leaf_state){distinct, distinct, ct_first_bits(count), 0};
    job->min_core_distances[job->index->tree.leaves[leaf]] = min_core;
    job->node_components[job->index->tree.leaves[leaf]] = MIXED;
}

static ct_tree_edge edge_between(ptrdiff_t a, ptrdiff_t b, double weight, double distance) {
    return (ct_tree_edge){ct_min(a, b), ct_max(a, b), weight, distance};
}

static void add_edge(boruvka *job, ct_tree_edge edge) {
    if (ct_unite(job->sets, job->slots[edge.a], job->slots[edge.b]))
        job->edges[job->n_edges++] = edge;
}

static void join_duplicates(boruvka *job) {
    for (ptrdiff_t leaf = 0;
         leaf < job->index->tree.n_leaves && ct_poll_every(job->pool, 0, leaf, 4096); leaf++)
        CT_EACH_BIT(i, ct_leaf_mask(job->index, leaf) & ~job->leaves[leaf].distinct) {
            ptrdiff_t slot = leaf * CT_LEAF + i, original = row_at(job, original_of(job, slot));
            add_edge(job, edge_between(original, row_at(job, slot), core_at(job, slot), 0));
        }
}

/* --- Labelling --- */

static ptrdiff_t common_component(ptrdiff_t a, ptrdiff_t b) {
    return a == EMPTY ? b : b == EMPTY || a == b ? a : MIXED;
}

static void label_leaf(void *context, ptrdiff_t leaf, int worker) {
    boruvka *job = context;
    leaf_state *state = &job->leaves[leaf];
    uint32_t *components = job->components + leaf * CT_LEAF;
    ptrdiff_t count = ct_leaf_rows(job->index, leaf).count;
    ptrdiff_t *common = &job->node_components[job->index->tree.leaves[leaf]];
    if (*common >= 0 && state->distinct == ct_first_bits(count)) {
        uint32_t component = (uint32_t)(*common = ct_find(job->sets, *common));
        for (ptrdiff_t i = 0; i < count; i++)
            components[i] = component;
    } else {
        for (ptrdiff_t i = 0; i < count; i++)
            components[i] = (uint32_t)ct_find(job->sets, components[i]);
        *common = EMPTY;
        CT_EACH_BIT(i, state->distinct) { *common = common_component(*common, components[i]); }
    }
    CT_EACH_BIT(i, state->roots) {
        ptrdiff_t slot = leaf * CT_LEAF + i;
        state->roots ^= (ct_mask)(components[i] != slot) << i;
        atomic_store_explicit(&job->chosen[slot], NONE, memory_order_relaxed);
        atomic_store_explicit(&job->lightest[slot], ct_key_of(DBL_MAX), memory_order_relaxed);
    }
}

static void label_nodes(boruvka *job) {
    const ct_kd_tree *tree = &job->index->tree;
    ptrdiff_t *components = job->node_components;
    for (ptrdiff_t node = tree->n_nodes - 1; node >= 0; node--) {
        ptrdiff_t right = tree->nodes[node].right;
        if (!right)
            continue;
        components[node] = common_component(components[node + 1], components[right]);
        job->min_core_distances[node] =
            ct_lesser(job->min_core_distances[node + 1], job->min_core_distances[right]);
    }
}

/* Estimated from a sample of the rows. */
static ptrdiff_t largest_component(const boruvka *job) {
    enum { SAMPLE = 64 };
    ptrdiff_t sample[SAMPLE], largest = MIXED, most = 0;
    for (ptrdiff_t i = 0; i < SAMPLE; i++) {
        ptrdiff_t count = 0;
        sample[i] = job->components[job->slots[i * job->index->space->n / SAMPLE]];
        for (ptrdiff_t j = 0; j <= i; j++)
            count += sample[j] == sample[i];
        if (count > most)
            most = count, largest = sample[i];
    }
    return largest;
}

/* The component of the node that has the most rows for its width. Searches from a dense clump, such
 * as one inside a shell, prune badly because many boxes are about equally near. Searches towards it
 * prune well. */
static ptrdiff_t densest_component(const boruvka *job) {
    const ct_kd_tree *tree = &job->index->tree;
    ptrdiff_t found = MIXED;
    double most = 0;
    for (ptrdiff_t node = 0, d = tree->points.d; node < tree->n_nodes; node++) {
        if (!tree->nodes[node].right || job->node_components[node] < 0)
            continue;
        double width = 0;
        for (const double *low = ct_kd_box(tree, node), *end = low + d; low < end; low++)
            width += low[d] - *low;
        if (width > 0 && (double)tree->nodes[node].count > most * width)
            most = (double)tree->nodes[node].count / width, found = job->node_components[node];
    }
    return found;
}

/* Looks for the row's outgoing edge in its list. Any row outside the list is farther than the last
 * one in it, or as far and later. So an edge from the list wins even if it only ties with the lower
 * bound. */
static void find_edge_in_list(boruvka *job, ptrdiff_t slot) {
    outgoing_edge *edge = &job->outgoing[slot];
    ptrdiff_t first = slot * job->lists.k;
    edge->list_is_exhausted = true;
    for (ptrdiff_t at = first; at < first + job->lists.k && job->lists.rows[at] >= 0; at++) {
        if (job->lists.distances[at] > edge->weight ||
            (edge->other != NONE && edge->weight == core_at(job, slot)))
            break;
        ptrdiff_t other = job->lists.rows[at];
        if (job->components[other] != job->components[slot]) {
            edge->list_is_exhausted = false;
            offer_edge(job, slot, other, job->lists.distances[at]);
        }
    }
    edge->is_lightest = edge->other != NONE && edge->weight <= edge->lower_bound;
}

/* Drops the edges that the last round has made internal, and replaces them from the lists. */
static void refresh_leaf(void *context, ptrdiff_t leaf, int worker) {
    boruvka *job = context;
    ct_mask with_edge = 0;
    CT_EACH_BIT(i, job->leaves[leaf].with_edge) {
        ptrdiff_t slot = leaf * CT_LEAF + i;
        outgoing_edge *edge = &job->outgoing[slot];
        if (edge->other != NONE && job->components[edge->other] == job->components[slot]) {
            edge->lower_bound = ct_greater(edge->lower_bound, edge->is_lightest ? edge->weight : 0);
            edge->weight = INFINITY, edge->other = NONE, edge->is_lightest = false;
        }
        if (edge->other == NONE && !edge->list_is_exhausted)
            find_edge_in_list(job, slot);
        with_edge |= (ct_mask)(edge->other != NONE) << i;
    }
    CT_EACH_BIT(i, job->leaves[leaf].with_edge = with_edge) {
        publish_weight(job, leaf * CT_LEAF + i);
    }
}

/* --- The search: each row of a batch looks for edges up to a limit on their weight --- */

static void tighten_limit(ct_walker *walker, int i) {
    const boruvka *job = walker->context;
    ptrdiff_t slot = walker->own_leaf * CT_LEAF + i;
    const outgoing_edge *edge = &job->outgoing[slot];
    double limit = ((double *)walker->state)[i] = lightest_of(job, slot);
    if (edge->lower_bound > limit)
        walker->active &= ~ct_bit(i);
    /* Nothing is lighter than the row's own core distance, so then only a shorter edge can win. */
    ct_shrink_radius(walker, i, edge->weight == core_at(job, slot) ? edge->distance : limit);
}

static ct_mask start_batch(ct_walker *walker, ct_mask rows) {
    const boruvka *job = walker->context;
    leaf_state *state = &job->leaves[walker->own_leaf];
    ptrdiff_t common = job->node_components[walker->index->tree.leaves[walker->own_leaf]];
    if (common >= 0 && (common == job->skipped || state->lower_bound > lightest_of(job, common)))
        return walker->flagged = 0;
    ct_mask searching = 0;
    double lower_bound = INFINITY;
    CT_EACH_BIT(i, state->distinct) {
        ptrdiff_t slot = walker->own_leaf * CT_LEAF + i;
        double limit = walker->radii[i] = ((double *)walker->state)[i] = lightest_of(job, slot);
        bool might_win = !job->outgoing[slot].is_lightest &
                         (job->outgoing[slot].lower_bound <= limit) &
                         (job->components[slot] != job->skipped);
        searching |= (ct_mask)might_win << i;
        lower_bound = ct_lesser(lower_bound, job->outgoing[slot].lower_bound);
    }
    state->lower_bound = lower_bound;
    return walker->flagged = searching;
}

static ct_mask skip_own_component(ct_walker *walker, ptrdiff_t node, ct_mask rows) {
    const boruvka *job = walker->context;
    const uint32_t *own = job->components + walker->own_leaf * CT_LEAF;
    const double *limits = walker->state, min_core = job->min_core_distances[node];
    ptrdiff_t component = job->node_components[node];
    if (component == EMPTY)
        return 0;
    ptrdiff_t own_leaf = walker->index->tree.leaves[walker->own_leaf];
    if (component != MIXED && component == job->node_components[own_leaf])
        return 0;
    /* Limits are at least the rows' own core distances, so only greater ones can prune. */
    CT_EACH_BIT(i, component != MIXED || min_core > job->min_core_distances[own_leaf] ? rows : 0) {
        rows ^= (ct_mask)((own[i] == component) | (min_core > limits[i])) << i;
    }
    return rows;
}

static void search_leaf(ct_walker *walker, ptrdiff_t leaf, ct_mask rows) {
    const boruvka *job = walker->context;
    const uint32_t *own = job->components + walker->own_leaf * CT_LEAF;
    const uint32_t *theirs = job->components + leaf * CT_LEAF;
    CT_EACH_BIT(i, rows = ct_screen_pairs(walker, leaf, rows, job->leaves[leaf].distinct)) {
        ct_mask outside = 0;
        CT_EACH_BIT(j, walker->near[i]) { outside |= (ct_mask)(theirs[j] != own[i]) << j; }
        rows ^= (ct_mask) !(walker->near[i] = outside) << i;
    }
    CT_EACH_BIT(i, ct_decide_pairs(walker, leaf, rows)) {
        ptrdiff_t slot = walker->own_leaf * CT_LEAF + i;
        CT_EACH_BIT(j, walker->near[i]) {
            if (theirs[j] != own[i])
                offer_edge(job, slot, leaf * CT_LEAF + j, walker->distances[i][j]);
        }
        publish_weight(job, slot);
        tighten_limit(walker, (int)i);
    }
}

static void end_batch(ct_walker *walker, ct_mask rows) {
    const boruvka *job = walker->context;
    CT_EACH_BIT(i, walker->flagged) {
        outgoing_edge *edge = &job->outgoing[walker->own_leaf * CT_LEAF + i];
        double limit = ((const double *)walker->state)[i];
        /* A search that found nothing shows that the weight is strictly above its limit. */
        edge->is_lightest = edge->weight <= limit;
        edge->lower_bound =
            ct_greater(edge->lower_bound, ct_value_of(ct_key_of(limit) + !edge->is_lightest));
        job->leaves[walker->own_leaf].with_edge |= (ct_mask)(edge->other != NONE) << i;
    }
}

/* --- Joining --- */

static ct_tree_edge edge_from(const boruvka *job, ptrdiff_t slot) {
    const outgoing_edge *edge = &job->outgoing[slot];
    return edge_between(row_at(job, slot), row_at(job, edge->other), edge->weight, edge->distance);
}

static bool wins_tie(ct_tree_edge x, ct_tree_edge y) {
    return x.distance != y.distance ? x.distance < y.distance : x.a != y.a ? x.a < y.a : x.b < y.b;
}

static void choose_edges(void *context, ptrdiff_t leaf, int worker) {
    boruvka *job = context;
    ct_mask lightest = 0;
    CT_EACH_BIT(i, job->leaves[leaf].with_edge) {
        ptrdiff_t slot = leaf * CT_LEAF + i;
        lightest |= (ct_mask)(job->outgoing[slot].weight == lightest_of(job, slot)) << i;
    }
    CT_EACH_BIT(i, lightest) {
        uint32_t slot = (uint32_t)(leaf * CT_LEAF + i);
        _Atomic uint32_t *chosen = &job->chosen[job->components[slot]];
        uint32_t known = atomic_load_explicit(chosen, memory_order_relaxed);
        while ((known == NONE || wins_tie(edge_from(job, slot), edge_from(job, known))) &&
               !atomic_compare_exchange_weak_explicit(chosen, &known, slot, memory_order_relaxed,
                                                      memory_order_relaxed))
            ;
    }
}

static void join_components(boruvka *job) {
    ptrdiff_t n_leaves = job->index->tree.n_leaves;
    for (ptrdiff_t leaf = 0; leaf < n_leaves && ct_poll_every(job->pool, 0, leaf, 4096); leaf++)
        CT_EACH_BIT(i, job->leaves[leaf].roots) {
            ptrdiff_t component = leaf * CT_LEAF + i;
            uint32_t slot = atomic_load_explicit(&job->chosen[component], memory_order_relaxed);
            if (slot != NONE && component != job->skipped &&
                ct_unite(job->sets, component, job->components[job->outgoing[slot].other]))
                job->edges[job->n_edges++] = edge_from(job, slot);
        }
}

/* Returns whether it joined any components. */
static bool run_round(boruvka *job) {
    ptrdiff_t n_before = job->n_edges;
    ct_search_rule rule = {.detail = CT_DISTANCES,
                           .state_bytes = CT_LEAF * sizeof(double),
                           .context = job,
                           .begin = start_batch,
                           .prune = skip_own_component,
                           .visit = search_leaf,
                           .end = end_batch};
    if (!for_each_leaf(job, label_leaf))
        return false;
    label_nodes(job);
    job->skipped =
        ct_is_low_dimensional(job->index) ? densest_component(job) : largest_component(job);
    if (for_each_leaf(job, refresh_leaf) && ct_traverse(job->pool, job->index, &rule) &&
        for_each_leaf(job, choose_edges))
        join_components(job);
    ct_advance(job->pool, job->n_edges - n_before);
    return job->n_edges > n_before && ct_ok(job->pool);
}

static bool find_lists(boruvka *job) {
    ct_neighbors nearest = job->nearest;
    if (nearest.k > job->lists.k)
        ct_k_nearest(job->pool, job->index, NULL, INFINITY,
                     (ct_neighbors){nearest.k, .kth = nearest.kth});
    ct_k_nearest(job->pool, job->index, NULL, INFINITY, job->lists);
    return for_each_leaf(job, write_nearest) && for_each_leaf(job, start_leaf);
}

void ct_spanning_tree(ct_pool *pool, const ct_index *index, ct_neighbors nearest,
                      ct_tree_edge *edges) {
    ct_arena arena = {0};
    ptrdiff_t n = index->space->n, n_slots = ct_slots(index), n_nodes = index->tree.n_nodes;
    ptrdiff_t k = list_length(index, nearest);
    boruvka job = {pool, index, nearest, .edges = edges};
    job.lists = (ct_neighbors){k, CT_NEW(&arena, ptrdiff_t, (n_slots * k)),
                               CT_NEW(&arena, double, (n_slots * k)), .by_slot = true};
    job.slots = CT_NEW(&arena, uint32_t, n);
    job.core_distances = nearest.k ? CT_NEW(&arena, double, n_slots) : NULL;
    job.min_core_distances = CT_NEW(&arena, double, n_nodes);
    job.leaves = CT_NEW(&arena, leaf_state, index->tree.n_leaves);
    job.sets = ct_sets_new(&arena, n_slots);
    job.components = CT_NEW(&arena, uint32_t, n_slots);
    job.node_components = CT_NEW(&arena, ptrdiff_t, n_nodes);
    job.outgoing = CT_NEW(&arena, outgoing_edge, n_slots);
    job.lightest = CT_NEW(&arena, _Atomic uint64_t, n_slots);
    job.chosen = CT_NEW(&arena, _Atomic uint32_t, n_slots);
    if (ct_allocated(pool, &arena) && find_lists(&job)) {
        ct_stage(pool, "spanning tree", n - 1);
        join_duplicates(&job);
        while (job.n_edges < n - 1 && run_round(&job))
            ;
        for (ptrdiff_t row = 1; job.n_edges < n - 1 && ct_ok(pool); row++)
            add_edge(&job, edge_between(0, row, INFINITY, INFINITY));
    }
    ct_arena_free(&arena);
}
