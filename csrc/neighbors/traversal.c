#include "neighbors/traversal.h"

#include <float.h>

static const double WORK_TO_POLL = 1e6;

/* The Manhattan distance from a row of the batch to a node's box. It only orders the visits. */
static double distance_to_box(const ct_walker *walker, int row, ptrdiff_t node) {
    const ct_radius_batch *batch = &walker->coarse.floats;
    const double *box = ct_kd_box(&walker->index->tree, node);
    double sum = 0;
    for (ptrdiff_t c = 0, d = batch->d; c < d; c++) {
        double x = ct_read(batch->rows, walker->index->plan.coarse.type, row * d + c);
        sum += fabs(x - ct_lesser(ct_greater(x, box[c]), box[d + c]));
    }
    return sum;
}

static bool holds_own_leaf(const ct_walker *walker, const ct_kd_node *node) {
    return walker->own_leaf * CT_LEAF >= node->first &&
           walker->own_leaf * CT_LEAF < node->first + node->count;
}

static bool is_in_extent(const ct_walker *walker, const ct_kd_node *node) {
    ct_extent extent = walker->rule.extent;
    bool is_earlier = node->first < walker->own_leaf * CT_LEAF;
    return extent == CT_ALL_LEAVES || holds_own_leaf(walker, node) ||
           extent == (is_earlier ? CT_EARLIER_LEAVES : CT_LATER_LEAVES);
}

/* The batch's own leaf comes first. Where radii can shrink, the nearer child comes next, but
 * in a small part of a grid the order of the cells tells that well enough. */
static bool takes_right_first(const ct_walker *walker, ptrdiff_t node, ct_mask rows) {
    const ct_kd_tree *tree = &walker->index->tree;
    ptrdiff_t right = tree->nodes[node].right;
    bool is_small_part =
        walker->own_leaf >= 0 && walker->index->is_grid && tree->nodes[node].count <= 32 * CT_LEAF;
    if (walker->rule.detail == CT_MEMBERSHIP || !tree->points.d || is_small_part ||
        holds_own_leaf(walker, &tree->nodes[node]))
        return walker->own_leaf * CT_LEAF >= tree->nodes[right].first;
    return distance_to_box(walker, ct_lowest(rows), right) <
           distance_to_box(walker, ct_lowest(rows), node + 1);
}

static void walk(ct_walker *walker, ptrdiff_t node, ct_mask rows) {
    const ct_kd_tree *tree = &walker->index->tree;
    const ct_kd_node *at = &tree->nodes[node];
    rows = is_in_extent(walker, at) ? rows & walker->active : 0;
    if (rows && tree->points.d && !holds_own_leaf(walker, at))
        rows = walker->index->plan.coarse.kernels->near_box(&walker->coarse.floats, rows,
                                                            ct_kd_box(tree, node));
    if (rows && walker->rule.prune)
        rows = walker->rule.prune(walker, node, rows);
    if (!rows)
        return;
    if ((walker->work += (double)(CT_LEAF * (tree->points.d + 4))) > WORK_TO_POLL) {
        walker->work = 0;
        if (!ct_poll(walker->pool, walker->worker))
            walker->active = 0;
    }
    if (!at->right) {
        walker->rule.visit(walker, at->first / CT_LEAF, rows);
        return;
    }
    bool right_first = takes_right_first(walker, node, rows);
    walk(walker, right_first ? at->right : node + 1, rows);
    walk(walker, right_first ? node + 1 : at->right, rows);
}

typedef struct {
    const ct_index *index;
    const ct_search_rule *rule;
    const ct_index *batching; /* whose leaves are the batches; NULL: runs of batch_rows */
    ptrdiff_t n_batches, batch_rows, task_batches;
    ptrdiff_t n_together, cached_rows;
    ct_walker *walkers; /* n_together for each worker */
} traversal;

/* Takes several batches through one part of the index after another, so that each part is read
 * from memory once for all of them. */
static void walk_together(const traversal *job, ct_walker *walkers, ptrdiff_t count,
                          ptrdiff_t node) {
    const ct_kd_node *at = &job->index->tree.nodes[node];
    ptrdiff_t n_active = 0;
    for (ptrdiff_t w = 0; w < count; w++)
        n_active += walkers[w].active && is_in_extent(&walkers[w], at);
    if (n_active > 1 && at->count > job->cached_rows) {
        bool right_first = takes_right_first(walkers, node, 0);
        walk_together(job, walkers, count, right_first ? at->right : node + 1);
        walk_together(job, walkers, count, right_first ? node + 1 : at->right);
    } else {
        for (ptrdiff_t w = 0; n_active && w < count; w++)
            walk(&walkers[w], node, walkers[w].active);
    }
}

static ct_mask rows_of(const ct_walker *walker) { return ct_first_bits(walker->rows.count); }

/* Runs the rule for the rows in `part` of each of the `count` batches. */
static void run_batches(const traversal *job, ct_walker *walkers, ptrdiff_t count, ct_mask part) {
    const ct_search_rule *rule = job->rule;
    for (ct_walker *walker = walkers; walker < walkers + count; walker++) {
        for (int i = 0; i < CT_LEAF; i++)
            walker->radii[i] = ct_lesser(rule->radius, DBL_MAX);
        walker->active = part & rows_of(walker);
        if (rule->begin)
            walker->active = rule->begin(walker, walker->active);
        if (walker->active)
            ct_load_batch(walker);
    }
    walk_together(job, walkers, count, 0);
    for (ptrdiff_t w = 0; rule->end && w < count && ct_ok(walkers->pool); w++)
        rule->end(&walkers[w], part & rows_of(&walkers[w]));
}

static void run_task(void *context, ptrdiff_t task, int worker) {
    const traversal *job = context;
    const ct_search_rule *rule = job->rule;
    ct_walker *walkers = job->walkers + worker * job->n_together;
    ct_rows batches =
        ct_slice(ct_range(0, job->n_batches), task * job->task_batches, job->task_batches);
    ptrdiff_t at_once = rule->rows_at_once ? rule->rows_at_once : CT_LEAF;
    for (ptrdiff_t done = 0; done < batches.count; done += job->n_together) {
        ct_rows some = ct_slice(batches, done, job->n_together);
        for (ptrdiff_t w = 0; w < some.count; w++) {
            ptrdiff_t batch = (some.first + w) * ct_max(rule->step, 1);
            walkers[w].own_leaf = rule->queries ? -1 : batch;
            walkers[w].rows = job->batching ? ct_leaf_rows(job->batching, batch)
                                            : ct_slice(ct_range(0, walkers->space->n),
                                                       batch * job->batch_rows, job->batch_rows);
        }
        for (ptrdiff_t i = 0; i < job->batch_rows && ct_ok(walkers->pool); i += at_once)
            run_batches(job, walkers, some.count, ct_first_bits(at_once) << i);
    }
    if (rule->stage)
        ct_advance(walkers->pool, batches.count);
}

/* Queries walk best in batches of rows that are near each other, so they get a tree of their own if
 * there are enough of them. */
static bool is_worth_ordering(const ct_index *index, const ct_space *queries) {
    ptrdiff_t min_queries =
        ct_is_low_dimensional(index) ? CT_ROWS_FOR_PROJECTION + index->space->n / 8 : 2 * CT_LEAF;
    return queries && !ct_is_flat(index) && queries->n >= min_queries;
}

static void cut_into_tasks(ct_pool *pool, traversal *job, ptrdiff_t n_rows) {
    const ct_index *index = job->index;
    /* In few dimensions, unsorted queries share little of their paths, so each walks alone. */
    job->batch_rows = !job->batching && ct_is_low_dimensional(index) ? 1 : CT_LEAF;
    job->n_batches =
        job->batching ? job->batching->tree.n_leaves : ct_ceil_div(n_rows, job->batch_rows);
    job->n_batches = ct_ceil_div(job->n_batches, ct_max(job->rule->step, 1));
    ptrdiff_t row_bytes = index->plan.fine.kind ? index->plan.fine.leaf_bytes / CT_LEAF
                                                : 4 * (ptrdiff_t)index->space->pair_work;
    job->cached_rows = ct_max(CT_CACHED_BYTES / row_bytes, CT_LEAF);
    bool goes_together = ct_is_flat(index) && !index->long_panels &&
                         index->space->n > 2 * job->cached_rows &&
                         job->rule->state_bytes < 8 * CT_CACHED_BYTES;
    job->n_together =
        goes_together ? ct_clamp(job->n_batches / (8 * pool->size), 1, CT_BATCHES_TOGETHER) : 1;
    job->task_batches = goes_together ? job->n_together : ct_clamp(job->n_batches / 1024, 1, 64);
}

bool ct_traverse(ct_pool *pool, const ct_index *index, const ct_search_rule *rule) {
    traversal job = {index, rule, .batching = rule->queries ? NULL : index};
    ct_index order = {0};
    if (is_worth_ordering(index, rule->queries) &&
        ct_index_arrange(pool, rule->queries, (ct_plan){.coarse = index->plan.coarse}, &order))
        job.batching = &order;
    ptrdiff_t n = index->space->n, n_rows = rule->queries ? rule->queries->n : n;
    cut_into_tasks(pool, &job, n_rows);

    ct_arena arena = {0};
    ptrdiff_t n_tasks = ct_ceil_div(job.n_batches, job.task_batches);
    ptrdiff_t n_walkers = job.n_together * (n_tasks > 1 ? pool->size : 1);
    job.walkers = CT_ZEROS(&arena, ct_walker, n_walkers);
    for (ptrdiff_t w = 0; job.walkers && w < n_walkers; w++) {
        job.walkers[w].pool = pool;
        job.walkers[w].worker = (int)(w / job.n_together);
        job.walkers[w].index = index;
        ct_start_walker(&arena, rule, &job.walkers[w]);
    }
    if (rule->stage)
        ct_stage(pool, rule->stage, job.n_batches);
    double n_pairs = (double)(n_rows / ct_max(rule->step, 1)) *
                     (double)(ct_is_low_dimensional(index) ? ct_min(n, 100) : n / 4 + 8);
    if (ct_allocated(pool, &arena))
        ct_parallel(pool, n_tasks, n_pairs * index->space->pair_work, run_task, &job);
    ct_arena_free(&arena);
    ct_index_free(&order);
    return ct_ok(pool);
}
