#include "neighbors/grid.h"

#include <math.h>

#include "base/random.h"
#include "base/sort.h"
#include "kernels/radius.h"

enum {
    MIN_ROWS = 1024,
    SAMPLE = 255,
    TRIMMED = 3, /* from each end of the sample, so that outliers do not coarsen the grid */
    MAX_CELL_ROWS = 8 * CT_LEAF, /* a cell with more rows needs a kd-tree to split it */
    SMALL_NODE = 4 * CT_LEAF,    /* up to this many rows are split by count, to fill the leaves */
    TASK_ROWS = 1 << 15,
    TASK_LEAVES = 512,
};

typedef struct {
    ct_pool *pool;
    ct_kd_tree tree;
    double origin[3], cells_per_unit, last_cell;
    ct_keyed *items;
    ptrdiff_t *starts; /* by leaf: where its items are */
    ptrdiff_t *lefts;  /* by inner node, in preorder: the rows of its left child */
} grid;

/* Cubic cells over twice the range of the bulk of the rows. Rows beyond go to the outermost. */
static void place_cells(grid *job) {
    const ct_points *points = &job->tree.points;
    double extent = 0;
    for (ptrdiff_t c = 0; c < points->d; c++) {
        ct_random random = {0};
        ct_keyed sample[SAMPLE];
        for (int i = 0; i < SAMPLE; i++)
            sample[i].key =
                ct_key_of(ct_coordinate(points, ct_random_below(&random, points->n), c));
        ct_select(job->pool, 0, sample, SAMPLE, SAMPLE - 1 - TRIMMED);
        ct_select(job->pool, 0, sample, SAMPLE - 1 - TRIMMED, TRIMMED);
        double low = ct_value_of(sample[TRIMMED].key);
        double range = ct_value_of(sample[SAMPLE - 1 - TRIMMED].key) - low;
        job->origin[c] = low - range / 2;
        extent = ct_greater(extent, 2 * range);
    }
    job->last_cell = ldexp(1, 33 / (int)points->d) - 1;
    job->cells_per_unit = extent > 1e-290 ? job->last_cell / extent : 0;
}

/* Moves bit i to bit i * d. */
static inline uint64_t spread_bits(uint64_t x, ptrdiff_t d) {
    if (d == 2) {
        x = (x | x << 8) & 0x00ff00ff;
        x = (x | x << 4) & 0x0f0f0f0f;
        x = (x | x << 2) & 0x33333333;
        x = (x | x << 1) & 0x55555555;
    } else if (d == 3) {
        x = (x | x << 16) & 0x0ff0000ff;
        x = (x | x << 8) & 0x00f00f00f;
        x = (x | x << 4) & 0x0c30c30c3;
        x = (x | x << 2) & 0x249249249;
    }
    return x;
}

static void find_cells(void *context, ptrdiff_t task, int worker) {
    const grid job = *(grid *)context;
    const ct_points *points = &job.tree.points;
    for (ptrdiff_t row = task * TASK_ROWS; row < ct_min(points->n, (task + 1) * TASK_ROWS); row++) {
        uint64_t key = 0;
        for (ptrdiff_t c = 0; c < points->d; c++) {
            double cell = (ct_coordinate(points, row, c) - job.origin[c]) * job.cells_per_unit;
            key |= spread_bits((uint64_t)(int64_t)ct_lesser(ct_greater(cell, 0), job.last_cell),
                               points->d)
                   << c;
        }
        job.items[row] = (ct_keyed){key, row};
    }
}

static bool is_crowded(const ct_keyed *items, ptrdiff_t n) {
    for (ptrdiff_t i = 0; i + MAX_CELL_ROWS < n; i += CT_LEAF)
        if (items[i].key == items[i + MAX_CELL_ROWS].key)
            return true;
    return false;
}

/* How many of the sorted items have a 0 in the highest bit in which any differ. */
static ptrdiff_t left_count(const ct_keyed *items, ptrdiff_t count) {
    uint64_t differing = items[0].key ^ items[count - 1].key;
    if (!differing || count <= SMALL_NODE)
        return ct_ceil_div(count, CT_LEAF) / 2 * CT_LEAF;
    int bit = 63 - __builtin_clzll(differing);
    ptrdiff_t last_zero = 0;
    for (ptrdiff_t i = 0; count <= 32 * CT_LEAF && count > 16 * CT_LEAF && i < count; i += 4)
        __builtin_prefetch(items + i);
    for (ptrdiff_t span = count; span > 1; span -= span / 2)
        last_zero += (ptrdiff_t)(~items[last_zero + span / 2].key >> bit & 1) * (span / 2);
    return last_zero + 1;
}

/* Called twice: to count the nodes and leaves, and once they are allocated to fill them in. */
static void lay_out(grid *job, ptrdiff_t start, ptrdiff_t count) {
    ct_kd_tree *tree = &job->tree;
    ptrdiff_t node = tree->n_nodes++, first = tree->n_leaves * CT_LEAF, right = 0;
    if (count > CT_LEAF) {
        if (count > TASK_ROWS && !ct_poll(job->pool, 0))
            return;
        ptrdiff_t *known = &job->lefts[node - tree->n_leaves];
        ptrdiff_t left = tree->nodes ? *known : (*known = left_count(job->items + start, count));
        lay_out(job, start, left);
        right = tree->n_nodes;
        lay_out(job, start + left, count - left);
        count = tree->n_leaves * CT_LEAF - first;
    } else if (tree->n_leaves++, tree->nodes) {
        tree->leaves[first / CT_LEAF] = node;
        job->starts[first / CT_LEAF] = start;
    }
    if (tree->nodes)
        tree->nodes[node] = (ct_kd_node){first, count, right};
}

static void fill_leaves(void *context, ptrdiff_t task, int worker) {
    grid *job = context;
    ct_kd_tree *tree = &job->tree;
    ptrdiff_t end = ct_min(tree->n_leaves, (task + 1) * TASK_LEAVES);
    for (ptrdiff_t leaf = task * TASK_LEAVES; leaf < end; leaf++) {
        ptrdiff_t start = job->starts[leaf], stop = ct_min(tree->n, start + 2 * CT_LEAF);
        for (ptrdiff_t ahead = start + CT_LEAF; ahead < stop; ahead++)
            __builtin_prefetch(ct_point(&tree->points, job->items[ahead].index));
        ct_kd_fill_leaf(tree, job->pool->isa, tree->leaves[leaf], job->items + start);
    }
}

static void grow_tree(ct_pool *pool, ct_arena *arena, ct_arena *scratch, grid *job) {
    ct_kd_tree *tree = &job->tree;
    job->lefts = CT_NEW(scratch, ptrdiff_t, tree->n);
    if (!ct_allocated(pool, scratch))
        return;
    lay_out(job, 0, tree->n);
    ct_kd_allocate(arena, tree);
    job->starts = CT_NEW(scratch, ptrdiff_t, tree->n_leaves);
    if (!ct_allocated(pool, arena) || !ct_allocated(pool, scratch))
        return;
    tree->n_nodes = tree->n_leaves = 0;
    lay_out(job, 0, tree->n);
    ct_parallel(pool, ct_ceil_div(tree->n_leaves, TASK_LEAVES), 50.0 * tree->n, fill_leaves, job);
    for (ptrdiff_t node = tree->n_nodes - 1; node >= 0 && ct_ok(pool); node--)
        if (tree->nodes[node].right)
            ct_kd_enclose_children(tree, node);
}

bool ct_grid_build(ct_pool *pool, ct_arena *arena, const ct_points *points, ct_kd_tree *tree) {
    ptrdiff_t n = points->n;
    if (points->d < 1 || points->d > 3 || n < MIN_ROWS)
        return false;
    ct_arena scratch = {0};
    grid job = {.pool = pool, .tree = {.points = *points, .n = n, .leaf_size = CT_LEAF}};
    job.items = CT_NEW(&scratch, ct_keyed, n);
    place_cells(&job);
    bool suits = ct_allocated(pool, &scratch) && job.cells_per_unit > 0 &&
                 ct_parallel(pool, ct_ceil_div(n, TASK_ROWS), 20.0 * n, find_cells, &job) &&
                 ct_sort(pool, job.items, n) && !is_crowded(job.items, n);
    if (suits)
        grow_tree(pool, arena, &scratch, &job);
    *tree = job.tree;
    ct_arena_free(&scratch);
    return suits && ct_ok(pool);
}
