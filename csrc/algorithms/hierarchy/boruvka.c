/* In each round every component takes its shortest edge to another. A point keeps its nearest
 * foreigner for as long as that stays foreign, and searches only if it might beat its component's
 * best so far. That best is shared between workers, but it only spares them searches that would
 * lose: the edges are the same whenever it arrives.
 *
 * One component may rest in each round, since its edge can be found from the other end. */
#include <math.h>

#include "algorithms/hierarchy/spanning_tree.h"
#include "base/sort.h"
#include "base/union_find.h"
#include "kernels/foreign.h"
#include "spaces/kd_tree.h"

enum {
    LEAF = CT_FOREIGN_LEAF,
    TASK_LEAVES = 64,
    TASK_EDGES = 1024,
    AHEAD = 8,
    POLL_POINTS = 1 << 14
};

/* Where a point meets more than one leaf in so many, meeting all pairs is faster. */
enum { LEAST_PRUNING = 8, TRIAL_LEAVES = 16 };

/* Points go by their positions in the tree. */
typedef struct {
    ct_pool *pool;
    const ct_space *space;
    ct_kd_tree tree;
    ct_labelled_tree labelled;
    const ct_foreign_kernels *kernels;
    double factor, *columns;
    ct_sets components;
    double *labels, *node_labels;
    double resting;         /* a label, or -1 */
    ptrdiff_t *nearest;     /* -1 if unknown */
    double *cost;           /* to the nearest, or a lower bound on it */
    _Atomic uint64_t *best; /* by label, as a key */
    ct_merges edges;
    ct_panel *panels;
} boruvka;

static ct_rows leaves_of(const boruvka *job, ptrdiff_t task) {
    return ct_slice(ct_range(0, job->tree.n_leaves), task * TASK_LEAVES, TASK_LEAVES);
}

static void start_task(void *context, ptrdiff_t task, int worker) {
    boruvka *job = context;
    const ct_points points = job->tree.points;
    ct_rows leaves = leaves_of(job, task);
    for (ptrdiff_t p = leaves.first * LEAF; p < (leaves.first + leaves.count) * LEAF; p++) {
        double *lane = job->columns + p / LEAF * LEAF * points.d + p % LEAF;
        for (ptrdiff_t c = 0; c < points.d; c++)
            lane[c * LEAF] = p < job->tree.n
                                 ? job->factor * ct_coordinate(&points, job->tree.order[p], c)
                                 : INFINITY;
        job->labels[p] = -1;
        job->nearest[p] = -1;
        job->cost[p] = 0;
        atomic_init(&job->best[p], ct_key_of(INFINITY));
    }
}

static uint64_t best_of(const boruvka *job, ptrdiff_t p) {
    return atomic_load_explicit(&job->best[(ptrdiff_t)job->labels[p]], memory_order_relaxed);
}

static void offer(boruvka *job, ptrdiff_t p) {
    uint64_t key = ct_key_of(job->cost[p]), best = best_of(job, p);
    while (key < best &&
           !atomic_compare_exchange_weak_explicit(&job->best[(ptrdiff_t)job->labels[p]], &best, key,
                                                  memory_order_relaxed, memory_order_relaxed))
        ;
}

static void label_task(void *context, ptrdiff_t task, int worker) {
    boruvka *job = context;
    ct_rows leaves = leaves_of(job, task);
    for (ptrdiff_t leaf = leaves.first; leaf < leaves.first + leaves.count; leaf++) {
        bool alike = true;
        for (ptrdiff_t p = leaf * LEAF; p < ct_min(job->tree.n, (leaf + 1) * LEAF); p++) {
            ptrdiff_t label = ct_find(job->components, p);
            job->labels[p] = (double)label;
            alike &= job->labels[p] == job->labels[leaf * LEAF];
            if (job->nearest[p] >= 0 && ct_find(job->components, job->nearest[p]) != label)
                offer(job, p);
            else
                job->nearest[p] = -1;
        }
        job->node_labels[job->tree.leaves[leaf]] = alike ? job->labels[leaf * LEAF] : -1;
    }
}

/* The most crowded component rests. Seen from a tight crowd, such as the core of a shell, many
 * boxes can be equally near, whereas the crowd's own boxes prune well. */
static void label_nodes(boruvka *job) {
    const ct_kd_tree *tree = &job->tree;
    double *labels = job->node_labels, most = 0;
    job->resting = -1;
    for (ptrdiff_t node = tree->n_nodes - 1, d = tree->points.d; node >= 0; node--) {
        ptrdiff_t right = tree->nodes[node].right;
        if (!right)
            continue;
        labels[node] = labels[node + 1] == labels[right] ? labels[right] : -1;
        if (labels[node] < 0)
            continue;
        double width = 0;
        for (const double *low = ct_kd_box(tree, node), *end = low + d; low < end; low++)
            width += low[d] - *low;
        if ((double)tree->nodes[node].count > most * width)
            most = (double)tree->nodes[node].count / width, job->resting = labels[node];
    }
    if (job->resting >= 0)
        job->best[(ptrdiff_t)job->resting] = ct_key_of(INFINITY);
}

static ptrdiff_t search_leaf(boruvka *job, ptrdiff_t leaf, int worker) {
    ptrdiff_t first = leaf * LEAF, count = ct_min(LEAF, job->tree.n - first);
    double limits[LEAF] = {0};
    unsigned searching = 0;
    for (ptrdiff_t i = 0, p = first; i < count; i++, p++) {
        /* Just above the best, so that a tie with it is found too. */
        uint64_t best = best_of(job, p);
        double limit = ct_value_of(best + (best < ct_key_of(INFINITY)));
        bool might_win =
            (job->nearest[p] < 0) & (job->cost[p] < limit) & (job->labels[p] != job->resting);
        limits[i] = might_win ? limit : 0;
        searching |= (unsigned)might_win << i;
    }
    if (!searching)
        return 0;
    ptrdiff_t n_scans = 0;
    ct_foreign_path path;
    path.count = 0;
    do
        n_scans += job->kernels->search(&job->labelled, leaf, limits, job->nearest + first, &path);
    while (path.count && ct_poll(job->pool, worker));
    for (; searching; searching &= searching - 1) {
        ptrdiff_t p = first + __builtin_ctz(searching);
        job->cost[p] = limits[p - first];
        if (job->nearest[p] >= 0)
            offer(job, p);
    }
    return n_scans;
}

/* Tries the first round on a few leaves. In many columns, the later rounds cost far more. */
static bool prunes_well(boruvka *job) {
    ptrdiff_t n_leaves = job->tree.n_leaves, n_tried = ct_min(n_leaves, TRIAL_LEAVES), n_scans = 0;
    for (ptrdiff_t i = 0; i < n_tried && ct_poll(job->pool, 0); i++)
        n_scans += search_leaf(job, i * n_leaves / n_tried, 0);
    ptrdiff_t least_pruning = ct_max(LEAST_PRUNING, job->tree.points.d / 3);
    return n_scans * least_pruning <= n_tried * LEAF * n_leaves;
}

static void search_task(void *context, ptrdiff_t task, int worker) {
    boruvka *job = context;
    ct_rows leaves = leaves_of(job, task);
    for (ptrdiff_t i = 0; i < leaves.count && (i % 2 || ct_poll(job->pool, worker)); i++)
        search_leaf(job, leaves.first + i, worker);
}

/* Tied edges can close a cycle, and then any one of them may be left out. */
static bool take_edges(boruvka *job) {
    const ptrdiff_t *order = job->tree.order;
    for (ptrdiff_t p = 0; p < job->tree.n && (p % POLL_POINTS || ct_poll(job->pool, 0)); p++) {
        if ((job->nearest[p] < 0) | (ct_key_of(job->cost[p]) != best_of(job, p)))
            continue;
        if (job->cost[p] < CT_LEAST_SQUARE)
            return false;
        atomic_store_explicit(&job->best[(ptrdiff_t)job->labels[p]], ct_key_of(INFINITY),
                              memory_order_relaxed);
        if (ct_unite(job->components, p, job->nearest[p]))
            ct_add_merge(&job->edges, order[p], order[job->nearest[p]], 0);
    }
    return true;
}

/* The lengths are the space's own, bit for bit. */
static void measure_task(void *context, ptrdiff_t task, int worker) {
    boruvka *job = context;
    ct_panel panel = job->panels[worker];
    ptrdiff_t end = ct_min(job->edges.count, (task + 1) * TASK_EDGES);
    for (ptrdiff_t i = task * TASK_EDGES; i < end; i++) {
        ct_merge *edge = &job->edges.items[i];
        const ct_merge *soon = &job->edges.items[ct_min(i + AHEAD, end - 1)];
        __builtin_prefetch(ct_point(&job->tree.points, soon->a));
        __builtin_prefetch(ct_point(&job->tree.points, soon->b));
        ct_pack(&panel, ct_range(edge->b, 1));
        ct_distances(job->space, ct_range(edge->a, 1), &panel, &edge->height, 1);
    }
}

static bool connect(ct_pool *pool, boruvka *job) {
    const ct_kd_tree *tree = &job->tree;
    ptrdiff_t n = tree->n, n_tasks = ct_ceil_div(tree->n_leaves, TASK_LEAVES);
    for (ptrdiff_t i = 0; i < 2 * tree->points.d * tree->n_nodes; i++)
        tree->boxes[i] *= job->factor;
    ct_parallel(pool, n_tasks, 50.0 * n, start_task, job);
    while (job->edges.count < n - 1 && ct_parallel(pool, n_tasks, 50.0 * n, label_task, job)) {
        label_nodes(job);
        ptrdiff_t n_edges = job->edges.count;
        if (n_edges == 0 && !prunes_well(job))
            return false;
        if (ct_parallel(pool, n_tasks, 1000.0 * n, search_task, job) && !take_edges(job))
            return false;
        ct_advance(pool, job->edges.count - n_edges);
    }
    ct_parallel(pool, ct_ceil_div(job->edges.count, TASK_EDGES), 200.0 * n, measure_task, job);
    return true;
}

bool ct_boruvka(ct_pool *pool, const ct_space *space, const ct_points *points, ct_metric metric,
                const ct_distinct *distinct, ct_merges *merges) {
    ct_arena arena = {0};
    boruvka job = {.pool = pool, .space = space, .factor = ct_safe_factor(distinct->largest, 480)};
    job.kernels = CT_KERNELS_OF(ct_foreign, pool->isa, f64);
    job.edges.items = merges->items + merges->count;
    ct_kd_build(pool, &arena, points, distinct->rows, LEAF, &job.tree);
    ptrdiff_t room = ct_round_up(distinct->rows.count, LEAF);
    job.columns = CT_NEW(&arena, double, room * points->d);
    job.components = ct_sets_new(&arena, room);
    job.labels = CT_NEW(&arena, double, room);
    job.node_labels = CT_NEW(&arena, double, job.tree.n_nodes);
    job.nearest = CT_NEW(&arena, ptrdiff_t, room);
    job.cost = CT_NEW(&arena, double, room);
    job.best = CT_NEW(&arena, _Atomic uint64_t, room);
    job.panels = ct_panels_new(&arena, space, 1, pool->size);
    job.labelled = (ct_labelled_tree){metric, &job.tree, job.columns, job.labels, job.node_labels};
    bool spanned = !ct_allocated(pool, &arena) || connect(pool, &job);
    merges->count += spanned ? job.edges.count : 0;
    ct_arena_free(&arena);
    return spanned;
}
