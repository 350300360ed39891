#include "spaces/kd_tree.h"

#include <math.h>

#include "kernels/tiles.h"

enum { SAMPLE = 32, SUBTREE_VALUES = 1 << 14, POLL_ROWS = 1 << 16 };

/* The top of the tree is split a level at a time; below it, a task builds a whole subtree. */
typedef struct {
    ct_pool *pool;
    ct_kd_tree *tree;
    ct_rows rows;
    ct_keyed *items; /* by position */
    double *scratch; /* for each worker, two values a column */
    ptrdiff_t scratch_stride;
    int level;
} builder;

static void lay_out(ct_kd_tree *tree, ptrdiff_t node, ptrdiff_t first, ptrdiff_t count) {
    ptrdiff_t left_leaves = ct_ceil_div(count, tree->leaf_size) / 2;
    ptrdiff_t left = left_leaves * tree->leaf_size, right = node + 2 * left_leaves;
    tree->nodes[node] = (ct_kd_node){first, count, left ? right : 0};
    if (left) {
        lay_out(tree, node + 1, first, left);
        lay_out(tree, right, first + left, count - left);
    } else {
        tree->leaves[first / tree->leaf_size] = node;
    }
}

/* The column with the greatest mean absolute deviation among every step-th row, or -1 if those rows
 * are all equal. */
static ptrdiff_t widest_column(const builder *job, const ct_keyed *items, ptrdiff_t count,
                               ptrdiff_t step, int worker) {
    const ct_points points = job->tree->points;
    ptrdiff_t d = points.d, origin = items[0].index, widest = -1;
    double *restrict means = job->scratch + worker * job->scratch_stride;
    double *restrict spreads = means + d;
    double weight = 1 / (double)ct_ceil_div(count, step), max_spread = 0;
    for (ptrdiff_t c = 0; c < d; c++)
        means[c] = ct_coordinate(&points, origin, c), spreads[c] = 0;
    for (ptrdiff_t i = 0; i < count; i += step)
        for (ptrdiff_t c = 0; c < d; c++)
            means[c] += weight * (ct_coordinate(&points, items[i].index, c) -
                                  ct_coordinate(&points, origin, c));
    for (ptrdiff_t i = 0; i < count; i += step)
        for (ptrdiff_t c = 0; c < d; c++)
            spreads[c] += fabs(ct_coordinate(&points, items[i].index, c) - means[c]);
    for (ptrdiff_t c = 0; c < d; c++)
        if (spreads[c] > max_spread)
            max_spread = spreads[c], widest = c;
    return widest;
}

static void split(const builder *job, ptrdiff_t node, int worker) {
    const ct_points points = job->tree->points;
    const ct_kd_node *nodes = job->tree->nodes;
    if (!points.d)
        return;
    ct_keyed *items = job->items + nodes[node].first;
    ptrdiff_t count = nodes[node].count;
    ptrdiff_t column = widest_column(job, items, count, ct_ceil_div(count, SAMPLE), worker);
    ptrdiff_t max_rows = ct_clamp(64 * POLL_ROWS / points.d, SAMPLE, POLL_ROWS);
    if (column < 0)
        column = widest_column(job, items, count, ct_ceil_div(count, max_rows), worker);
    column = ct_max(column, 0);
    for (ptrdiff_t i = 0; i < count && (i == 0 || ct_poll(job->pool, worker));)
        for (ptrdiff_t end = ct_min(count, i + POLL_ROWS); i < end; i++)
            items[i].key = ct_key_of(ct_coordinate(&points, items[i].index, column));
    ct_select(job->pool, worker, items, count, nodes[node + 1].count);
}

void ct_kd_fill_leaf(ct_kd_tree *tree, ct_isa isa, ptrdiff_t node, const ct_keyed *items) {
    const ct_points points = tree->points;
    ptrdiff_t d = points.d, count = tree->nodes[node].count;
    for (ptrdiff_t i = 0; i < count; i++)
        tree->order[tree->nodes[node].first + i] = items[i].index;
    CT_KERNELS(ct_tiles, isa, points.type)
        ->pack(&points, ct_kd_rows(tree, node), ct_kd_panel(tree, node));
    for (ptrdiff_t c = 0; c < d; c++) {
        double low = INFINITY, high = -INFINITY;
        for (ptrdiff_t i = 0; i < count; i++) {
            low = ct_lesser(low, ct_coordinate(&points, items[i].index, c));
            high = ct_greater(high, ct_coordinate(&points, items[i].index, c));
        }
        tree->boxes[2 * node * d + c] = low;
        tree->boxes[2 * node * d + d + c] = high;
    }
}

void ct_kd_enclose_children(ct_kd_tree *tree, ptrdiff_t node) {
    ptrdiff_t d = tree->points.d;
    const double *left = ct_kd_box(tree, node + 1);
    const double *right = ct_kd_box(tree, tree->nodes[node].right);
    for (ptrdiff_t c = 0; c < d; c++) {
        tree->boxes[2 * node * d + c] = ct_lesser(left[c], right[c]);
        tree->boxes[2 * node * d + d + c] = ct_greater(left[d + c], right[d + c]);
    }
}

static void build_subtree(const builder *job, ptrdiff_t node, int worker) {
    ptrdiff_t right = job->tree->nodes[node].right;
    if (!right) {
        ct_kd_fill_leaf(job->tree, job->pool->isa, node, job->items + job->tree->nodes[node].first);
        return;
    }
    split(job, node, worker);
    build_subtree(job, node + 1, worker);
    build_subtree(job, right, worker);
    ct_kd_enclose_children(job->tree, node);
}

/* The node on the current level that `path` leads to. Its bits are the left and right turns. */
static ptrdiff_t node_on_level(const builder *job, ptrdiff_t path) {
    ptrdiff_t node = 0;
    for (int bit = job->level - 1; bit >= 0; bit--)
        node = path >> bit & 1 ? job->tree->nodes[node].right : node + 1;
    return node;
}

static void list_rows_task(void *context, ptrdiff_t task, int worker) {
    builder *job = context;
    for (ptrdiff_t p = task * POLL_ROWS; p < ct_min(job->rows.count, (task + 1) * POLL_ROWS); p++)
        job->items[p] = (ct_keyed){0, ct_row(job->rows, p)};
}

static void split_task(void *context, ptrdiff_t task, int worker) {
    split(context, node_on_level(context, task), worker);
}

static void subtree_task(void *context, ptrdiff_t task, int worker) {
    build_subtree(context, node_on_level(context, task), worker);
}

void ct_kd_allocate(ct_arena *arena, ct_kd_tree *tree) {
    ptrdiff_t d = tree->points.d, positions = tree->n_leaves * tree->leaf_size;
    tree->order = CT_NEW(arena, ptrdiff_t, positions);
    tree->nodes = CT_NEW(arena, ct_kd_node, tree->n_nodes);
    tree->leaves = CT_NEW(arena, ptrdiff_t, tree->n_leaves);
    tree->boxes = CT_NEW(arena, double, 2 * d * tree->n_nodes);
    tree->panel = ct_allocate(arena, positions * d, (size_t)ct_type_size(tree->points.type));
}

bool ct_kd_build(ct_pool *pool, ct_arena *arena, const ct_points *points, ct_rows rows,
                 ptrdiff_t leaf_size, ct_kd_tree *tree) {
    ptrdiff_t n = rows.count, d = points->d, n_leaves = ct_ceil_div(n, leaf_size);
    *tree = (ct_kd_tree){.points = *points, .n = n, .leaf_size = leaf_size, .n_leaves = n_leaves};
    tree->n_nodes = 2 * n_leaves - 1;
    ct_kd_allocate(arena, tree);

    ct_arena scratch = {0};
    builder job = {.pool = pool, .tree = tree, .rows = rows};
    job.items = CT_NEW(&scratch, ct_keyed, n);
    job.scratch_stride = ct_round_up(2 * d, 32);
    job.scratch = CT_NEW(&scratch, double, job.scratch_stride * pool->size);
    if (ct_allocated(pool, arena) && ct_allocated(pool, &scratch)) {
        lay_out(tree, 0, 0, n);
        ct_parallel(pool, ct_ceil_div(n, POLL_ROWS), 8.0 * n, list_rows_task, &job);
        for (; (n_leaves >> job.level) > 1 && (n >> job.level) * d > SUBTREE_VALUES; job.level++)
            ct_parallel(pool, (ptrdiff_t)1 << job.level, 50.0 * n, split_task, &job);
        ct_parallel(pool, (ptrdiff_t)1 << job.level, (400.0 + 20 * d) * n, subtree_task, &job);
        while (ct_ok(pool) && job.level-- > 0)
            for (ptrdiff_t path = 0; path < (ptrdiff_t)1 << job.level; path++)
                ct_kd_enclose_children(tree, node_on_level(&job, path));
    }
    ct_arena_free(&scratch);
    return ct_ok(pool);
}
