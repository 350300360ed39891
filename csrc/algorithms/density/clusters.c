/* DBSCAN's second pass: core rows within eps of each other are joined.
 *
 * Each leaf is first split into its own connected *groups*. It then walks the leaves before it, and
 * a group skips any node whose core rows are known to be all in its set already. */
#include "algorithms/density/dbscan.h"
#include "algorithms/density/marks.h"
#include "base/union_find.h"

enum { POLL_ROWS = 1 << 16 };

typedef struct {
    const ct_index *index;
    ct_marks cores;
    ct_regions regions;
    ct_mask *groups;         /* by slot: the group of a core row */
    ct_sets sets;            /* of slots; a group is represented by its lowest slot */
    atomic_bool *is_one_set; /* by node: its core rows are known to be in one set */
    ptrdiff_t *labels;
} cluster_job;

/* The groups of the batch, which merge as they are found to be in one set. */
typedef struct {
    int count;
    ct_mask rows[CT_LEAF];
} batch_groups;

static ptrdiff_t set_of(const cluster_job *job, ptrdiff_t slot) {
    return ct_find(job->sets, slot / CT_LEAF * CT_LEAF + ct_lowest(job->groups[slot]));
}

static ct_mask near_any(const ct_walker *walker, ct_mask rows) {
    ct_mask columns = 0;
    CT_EACH_BIT(i, rows) { columns |= walker->near[i]; }
    return columns;
}

/* A breadth-first search. If the screen is the rows' own columns, single rows are cheap, so each
 * frontier is compared only with the unreached rows. Otherwise all the leaf's pairs are compared at
 * once. */
static void find_groups(ct_walker *walker, ptrdiff_t leaf, ct_mask unreached) {
    cluster_job *job = walker->context;
    ct_mask found = walker->index->plan.coarse.kind == CT_OWN_COLUMNS
                        ? 0
                        : ct_find_near(walker, leaf, unreached, unreached);
    while (unreached) {
        ct_mask group = ct_bit(ct_lowest(unreached));
        for (ct_mask frontier = group; frontier && (unreached &= ~group);) {
            if (frontier & ~found)
                ct_find_near(walker, leaf, frontier, unreached);
            group |= frontier = near_any(walker, frontier) & unreached;
        }
        CT_EACH_BIT(i, group) { job->groups[leaf * CT_LEAF + i] = group; }
    }
}

static ct_mask take_cores(ct_walker *walker, ct_mask rows) {
    return ((const cluster_job *)walker->context)->cores.in_leaf[walker->own_leaf];
}

static bool known_one_set(const cluster_job *job, ptrdiff_t node) {
    return job->cores.first[node] < 0 ||
           atomic_load_explicit(&job->is_one_set[node], memory_order_relaxed);
}

static bool leaf_is_one_set(const cluster_job *job, ptrdiff_t node) {
    ptrdiff_t start = job->index->tree.nodes[node].first, set = set_of(job, job->cores.first[node]);
    for (ct_mask left = job->cores.in_leaf[start / CT_LEAF]; left;) {
        if (set_of(job, start + ct_lowest(left)) != set)
            return false;
        left &= ~job->groups[start + ct_lowest(left)];
    }
    return true;
}

/* Looks only one level down. The answers are kept, so they reach the root over many walks. */
static bool is_one_set(cluster_job *job, ptrdiff_t node) {
    if (known_one_set(job, node))
        return true;
    ptrdiff_t right = job->index->tree.nodes[node].right;
    const ptrdiff_t *first = job->cores.first;
    bool is_one = !right ? leaf_is_one_set(job, node)
                         : known_one_set(job, node + 1) && known_one_set(job, right) &&
                               (first[node + 1] < 0 || first[right] < 0 ||
                                set_of(job, first[node + 1]) == set_of(job, first[right]));
    if (is_one)
        atomic_store_explicit(&job->is_one_set[node], true, memory_order_relaxed);
    return is_one;
}

static ptrdiff_t group_slot(const ct_walker *walker, ct_mask group) {
    return walker->own_leaf * CT_LEAF + ct_lowest(group);
}

static ct_mask skip_joined(ct_walker *walker, ptrdiff_t node, ct_mask rows) {
    cluster_job *job = walker->context;
    const batch_groups *own = walker->state;
    if (job->cores.first[node] < 0 || job->index->tree.leaves[walker->own_leaf] == node)
        return 0;
    rows &= ct_may_have_neighbors(job->regions, walker, node);
    if (!rows || !is_one_set(job, node))
        return rows;
    ptrdiff_t set = set_of(job, job->cores.first[node]);
    for (int p = 0; p < own->count; p++)
        if (own->rows[p] & rows && ct_find(job->sets, group_slot(walker, own->rows[p])) == set)
            rows &= ~own->rows[p];
    return rows;
}

static void merge_groups(ct_walker *walker) {
    const cluster_job *job = walker->context;
    batch_groups *own = walker->state;
    ptrdiff_t sets[CT_LEAF];
    int count = 0;
    for (int p = 0; p < own->count; p++) {
        ct_mask group = own->rows[p];
        int same = 0;
        sets[count] = ct_find(job->sets, group_slot(walker, group));
        while (sets[same] != sets[count])
            same++;
        if (same == count)
            own->rows[count++] = group;
        else
            own->rows[same] |= group;
    }
    own->count = count;
}

static void join_leaf(ct_walker *walker, ptrdiff_t leaf, ct_mask rows) {
    cluster_job *job = walker->context;
    const batch_groups *own = walker->state;
    ct_mask found = ct_find_near(walker, leaf, rows, job->cores.in_leaf[leaf]);
    bool joined = false;
    for (int p = 0; found && p < own->count; p++)
        for (ct_mask columns = near_any(walker, own->rows[p] & found); columns;) {
            ct_mask group = job->groups[leaf * CT_LEAF + ct_lowest(columns)];
            joined |= ct_unite(job->sets, group_slot(walker, own->rows[p]),
                               leaf * CT_LEAF + ct_lowest(group));
            columns &= ~group;
        }
    if (joined && own->count > 1)
        merge_groups(walker);
}

static ct_mask list_groups(ct_walker *walker, ct_mask rows) {
    const cluster_job *job = walker->context;
    batch_groups *own = walker->state;
    ct_mask cores = job->cores.in_leaf[walker->own_leaf];
    own->count = 0;
    for (ct_mask left = cores; left; left &= ~own->rows[own->count++])
        own->rows[own->count] = job->groups[group_slot(walker, left)];
    return cores;
}

static void label_by_set(void *context, ptrdiff_t leaf, int worker) {
    const cluster_job *job = context;
    ct_rows rows = ct_leaf_rows(job->index, leaf);
    ct_mask cores = job->cores.in_leaf[leaf];
    CT_EACH_BIT(i, ct_first_bits(rows.count) & ~cores) { job->labels[rows.index[i]] = -1; }
    while (cores) {
        ptrdiff_t slot = leaf * CT_LEAF + ct_lowest(cores), set = set_of(job, slot);
        CT_EACH_BIT(i, job->groups[slot]) { job->labels[rows.index[i]] = set; }
        cores &= ~job->groups[slot];
    }
}

void ct_number_sets(ct_pool *pool, ct_sets sets, ptrdiff_t *labels, ptrdiff_t n) {
    ptrdiff_t n_clusters = 0;
    for (ptrdiff_t row = 0; row < n && ct_poll_every(pool, 0, row, POLL_ROWS); row++) {
        if (labels[row] < 0)
            continue;
        atomic_ptrdiff_t *root = &sets.parent[labels[row]];
        if (*root >= 0)
            atomic_store_explicit(root, ~n_clusters++, memory_order_relaxed);
        labels[row] = ~*root;
    }
}

void ct_join_cores(ct_pool *pool, const ct_index *index, double eps, const uint8_t *is_core,
                   ct_regions regions, ptrdiff_t *labels) {
    ct_arena arena = {0};
    cluster_job job = {.index = index, .regions = regions, .labels = labels};
    job.groups = CT_NEW(&arena, ct_mask, ct_slots(index));
    job.sets = ct_sets_new(&arena, ct_slots(index));
    job.is_one_set = CT_ZEROS(&arena, atomic_bool, index->tree.n_nodes);
    ct_search_rule grouping = {.radius = eps,
                               .context = &job,
                               .extent = CT_OWN_LEAF,
                               .begin = take_cores,
                               .visit = find_groups};
    ct_search_rule linking = {.stage = "clusters",
                              .extent = CT_EARLIER_LEAVES,
                              .radius = eps,
                              .state_bytes = sizeof(batch_groups),
                              .context = &job,
                              .begin = list_groups,
                              .prune = skip_joined,
                              .visit = join_leaf};
    if (ct_mark(pool, &arena, index, is_core, &job.cores) && ct_traverse(pool, index, &grouping) &&
        ct_traverse(pool, index, &linking) && ct_for_each_leaf(pool, index, 16, label_by_set, &job))
        ct_number_sets(pool, job.sets, labels, index->space->n);
    ct_arena_free(&arena);
}
