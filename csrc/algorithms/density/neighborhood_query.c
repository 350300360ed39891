/* DBSCAN's first pass, the neighbourhood query: a row counts its neighbours within eps, and stops
 * at min_samples. */
#include "algorithms/density/dbscan.h"

enum { FEW_LEAVES = 8, POLL_LEAVES = 1024 };

enum { MANY_SAMPLES = 8 * CT_LEAF }; /* from this min_samples on, whole nodes are counted */

typedef struct {
    const ct_index *index;
    const ct_min_samples *min_samples;
    int64_t *weights;          /* by slot; NULL for 1 each */
    int64_t *node_weights;     /* capped at min_samples; only where that is large */
    _Atomic int64_t *totals;   /* by slot, when each pair is visited once */
    atomic_ptrdiff_t n_visits; /* rows that visited a leaf, during the trial */
    uint8_t *is_core;
    ct_regions regions;
} core_job;

typedef struct {
    int64_t totals[CT_LEAF];
    ptrdiff_t n_visits;
} batch_counts;

static int64_t weight_of(const core_job *job, ptrdiff_t leaf, ct_mask columns) {
    if (!job->weights)
        return __builtin_popcount(columns);
    int64_t sum = 0;
    CT_EACH_BIT(j, columns) { sum += job->weights[leaf * CT_LEAF + j]; }
    return sum;
}

static void set_is_core(const core_job *job, ptrdiff_t slot, int64_t total) {
    bool has_weight = !job->weights || job->weights[slot];
    job->is_core[job->index->tree.order[slot]] = has_weight && total >= job->min_samples->needed;
}

/* Finds the neighbours, and notes their region. The batch's own leaf needs no note, since every
 * pass visits it. */
static ct_mask find_neighbors(ct_walker *walker, ptrdiff_t leaf, ct_mask rows) {
    const core_job *job = walker->context;
    rows = ct_find_near(walker, leaf, rows, ct_leaf_mask(job->index, leaf));
    if (leaf != walker->own_leaf)
        ct_note_neighbors(job->regions, walker->own_leaf, rows, leaf);
    return rows;
}

static void add_weight(ct_walker *walker, int row, int64_t weight) {
    const core_job *job = walker->context;
    batch_counts *own = walker->state;
    own->totals[row] += weight;
    walker->active &= ~((ct_mask)(own->totals[row] >= job->min_samples->needed) << row);
}

static void count_leaf(ct_walker *walker, ptrdiff_t leaf, ct_mask rows) {
    ((batch_counts *)walker->state)->n_visits += __builtin_popcount(rows);
    CT_EACH_BIT(i, find_neighbors(walker, leaf, rows)) {
        add_weight(walker, i, weight_of(walker->context, leaf, walker->near[i]));
    }
}

/* A node that lies wholly within a row's radius counts at once, so only the nodes on the boundary
 * are walked. */
static ct_mask count_node(ct_walker *walker, ptrdiff_t node, ct_mask rows) {
    const core_job *job = walker->context;
    ct_mask covering = ct_find_covering(walker, node, rows);
    CT_EACH_BIT(i, covering) { add_weight(walker, i, job->node_weights[node]); }
    ct_note_neighbors(job->regions, walker->own_leaf, covering, CT_ANY_LEAF);
    return rows & ~covering;
}

static ct_mask start_counts(ct_walker *walker, ct_mask rows) {
    *(batch_counts *)walker->state = (batch_counts){0};
    return rows;
}

static void finish_batch(ct_walker *walker, ct_mask rows) {
    const core_job *job = walker->context;
    const batch_counts *own = walker->state;
    ct_note_neighbors(job->regions, walker->own_leaf, ~walker->active, CT_ANY_LEAF);
    CT_EACH_BIT(i, rows) { set_is_core(job, walker->own_leaf * CT_LEAF + i, own->totals[i]); }
}

static void end_trial(ct_walker *walker, ct_mask rows) {
    ((core_job *)walker->context)->n_visits += ((const batch_counts *)walker->state)->n_visits;
}

/* Where rows seldom stop early and the tree prunes little, it is quicker to visit each pair once
 * and count it for both rows. A batch then visits the leaves up to its own. */

static bool needs_more(const core_job *job, ptrdiff_t slot) {
    return atomic_load_explicit(&job->totals[slot], memory_order_relaxed) <
           job->min_samples->needed;
}

static void add_to_total(core_job *job, ptrdiff_t slot, int64_t weight) {
    if (needs_more(job, slot))
        atomic_fetch_add_explicit(&job->totals[slot], ct_min(weight, job->min_samples->needed),
                                  memory_order_relaxed);
}

static void count_both_ways(ct_walker *walker, ptrdiff_t leaf, ct_mask rows) {
    core_job *job = walker->context;
    ct_mask columns = 0;
    rows = find_neighbors(walker, leaf, rows);
    CT_EACH_BIT(i, rows) {
        add_to_total(job, walker->own_leaf * CT_LEAF + i, weight_of(job, leaf, walker->near[i]));
        columns |= walker->near[i];
    }
    if (leaf == walker->own_leaf)
        return;
    ct_note_neighbors(job->regions, leaf, columns, walker->own_leaf);
    CT_EACH_BIT(j, columns) {
        ct_mask near = 0;
        CT_EACH_BIT(i, needs_more(job, leaf * CT_LEAF + j) ? rows : 0) {
            near |= (walker->near[i] >> j & 1) << i;
        }
        add_to_total(job, leaf * CT_LEAF + j, weight_of(job, walker->own_leaf, near));
    }
}

static void finish_leaf(void *context, ptrdiff_t leaf, int worker) {
    const core_job *job = context;
    CT_EACH_BIT(i, ct_leaf_mask(job->index, leaf)) {
        set_is_core(job, leaf * CT_LEAF + i, job->totals[leaf * CT_LEAF + i]);
    }
}

/* Decided by a trial on a few batches: do their rows visit over 40% of the leaves? */
static bool each_pair_once_is_quicker(ct_pool *pool, core_job *job, ct_search_rule rule) {
    ptrdiff_t n_leaves = job->index->tree.n_leaves;
    if (n_leaves < FEW_LEAVES || ct_is_low_dimensional(job->index) ||
        job->index->space->may_be_asymmetric)
        return false;
    rule.stage = NULL;
    rule.end = end_trial;
    ptrdiff_t step = rule.step = ct_ceil_div(n_leaves, ct_clamp(n_leaves / 16, 1, 8));
    ct_traverse(pool, job->index, &rule);
    return 5 * job->n_visits > 2 * ct_ceil_div(n_leaves, step) * CT_LEAF * n_leaves;
}

static void count_each_pair_once(ct_pool *pool, ct_arena *arena, core_job *job,
                                 ct_search_rule rule) {
    const ct_index *index = job->index;
    job->totals = CT_ZEROS(arena, _Atomic int64_t, ct_slots(index));
    rule.end = NULL;
    rule.extent = CT_EARLIER_LEAVES;
    rule.visit = count_both_ways;
    if (ct_allocated(pool, arena) && ct_traverse(pool, index, &rule))
        ct_for_each_leaf(pool, index, 0, finish_leaf, job);
}

static void weigh_slots(ct_pool *pool, ct_arena *arena, core_job *job) {
    const ct_index *index = job->index;
    job->weights = CT_NEW(arena, int64_t, ct_slots(index));
    for (ptrdiff_t leaf = 0; job->weights && leaf < index->tree.n_leaves; leaf++) {
        if (!ct_poll_every(pool, 0, leaf, POLL_LEAVES))
            return;
        CT_EACH_BIT(i, ct_leaf_mask(index, leaf)) {
            job->weights[leaf * CT_LEAF + i] =
                job->min_samples->weights[ct_leaf_rows(index, leaf).index[i]];
        }
    }
}

static void weigh_nodes(ct_pool *pool, ct_arena *arena, core_job *job) {
    const ct_kd_tree *tree = &job->index->tree;
    int64_t *weights = job->node_weights = CT_NEW(arena, int64_t, tree->n_nodes);
    for (ptrdiff_t node = tree->n_nodes - 1; node >= 0 && ct_allocated(pool, arena); node--) {
        ptrdiff_t right = tree->nodes[node].right, leaf = tree->nodes[node].first / CT_LEAF;
        int64_t weight = right ? weights[node + 1] + weights[right]
                               : weight_of(job, leaf, ct_leaf_mask(job->index, leaf));
        weights[node] = ct_min(weight, job->min_samples->needed);
    }
}

void ct_find_cores(ct_pool *pool, const ct_index *index, double eps,
                   const ct_min_samples *min_samples, uint8_t *is_core, ct_regions regions) {
    ct_arena arena = {0};
    core_job job = {
        .index = index, .min_samples = min_samples, .is_core = is_core, .regions = regions};
    if (min_samples->weights)
        weigh_slots(pool, &arena, &job);
    if (ct_is_low_dimensional(index) && min_samples->most_rows >= MANY_SAMPLES)
        weigh_nodes(pool, &arena, &job);
    ct_search_rule rule = {.stage = "core rows",
                           .radius = eps,
                           .state_bytes = sizeof(batch_counts),
                           .context = &job,
                           .begin = start_counts,
                           .prune = job.node_weights ? count_node : NULL,
                           .visit = count_leaf,
                           .end = finish_batch};
    if (ct_allocated(pool, &arena) && each_pair_once_is_quicker(pool, &job, rule))
        count_each_pair_once(pool, &arena, &job, rule);
    else
        ct_traverse(pool, index, &rule);
    ct_arena_free(&arena);
}
