#include "neighbors/index.h"

#include "neighbors/grid.h"

/* The coarse screen encodes the rows in their own order, for the tree. The fine one then takes them
 * in the tree's order. */
typedef struct {
    ct_index *index;
    ct_screen_batch *batches; /* by worker */
    float *coordinates;       /* by row */
    double *norms;            /* likewise */
} encode_job;

static bool encode_with(ct_pool *pool, const ct_screen *screen, ptrdiff_t n_tasks, ct_task task,
                        encode_job *job) {
    const ct_index *index = job->index;
    ct_arena arena = {0};
    job->batches = CT_ZEROS(&arena, ct_screen_batch, pool->size);
    for (int worker = 0; screen->kind && job->batches && worker < pool->size; worker++)
        screen->methods->new_batch(screen, &index->geometry, &arena, &job->batches[worker]);
    if (ct_allocated(pool, &arena))
        ct_parallel(pool, n_tasks,
                    (double)index->space->n * (screen->kind ? 16 * index->space->pair_work : 4),
                    task, job);
    ct_arena_free(&arena);
    return ct_ok(pool);
}

static void encode_coarsely(void *context, ptrdiff_t task, int worker) {
    const encode_job *job = context;
    const ct_screen *screen = &job->index->plan.coarse;
    ct_screen_batch *batch = &job->batches[worker];
    ct_rows rows = ct_slice(ct_range(0, job->index->space->n), task * CT_LEAF, CT_LEAF);
    screen->methods->encode(screen, &job->index->geometry, rows, batch);
    memcpy(job->coordinates + rows.first * screen->d, batch->floats.rows,
           (size_t)(rows.count * screen->d) * sizeof(float));
    memcpy(job->norms + rows.first, batch->norms, (size_t)rows.count * sizeof(double));
}

static void finish_leaf(const encode_job *job, ptrdiff_t leaf, ct_screen_batch *batch) {
    const ct_index *index = job->index;
    const ct_screen *screen = &index->plan.fine;
    ct_rows rows = ct_leaf_rows(index, leaf);
    ptrdiff_t node = index->tree.leaves[leaf], lowest = PTRDIFF_MAX;
    for (ptrdiff_t i = 0; i < rows.count; i++)
        lowest = ct_min(lowest, rows.index[i]);
    index->lowest_rows[node] = lowest;
    for (ptrdiff_t i = 0; index->norms && i < rows.count; i++)
        index->norms[leaf * CT_LEAF + i] = job->norms[rows.index[i]];
    if (index->irregular)
        index->irregular[node] = ct_irregular_among(index->space, rows);
    if (screen->kind) {
        screen->methods->encode(screen, &index->geometry, rows, batch);
        screen->methods->pack(screen, batch, rows.count, ct_fine_leaf(index, leaf));
    }
}

static ptrdiff_t task_leaves(const ct_index *index) { return index->plan.fine.kind ? 1 : 256; }

static void finish_leaves(void *context, ptrdiff_t task, int worker) {
    const encode_job *job = context;
    ptrdiff_t count = task_leaves(job->index), n_leaves = job->index->tree.n_leaves;
    for (ptrdiff_t leaf = task * count; leaf < ct_min(n_leaves, (task + 1) * count); leaf++)
        finish_leaf(job, leaf, &job->batches[worker]);
}

static bool build_tree(ct_pool *pool, ct_index *index, const ct_points *points) {
    index->is_grid = ct_grid_build(pool, &index->arena, points, &index->tree);
    return index->is_grid ||
           ct_kd_build(pool, &index->arena, points, ct_range(0, points->n), CT_LEAF, &index->tree);
}

static bool build_coarse_tree(ct_pool *pool, ct_arena *scratch, encode_job *job) {
    ct_index *index = job->index;
    const ct_screen *screen = &index->plan.coarse;
    ptrdiff_t n = index->space->n;
    if (screen->kind == CT_OWN_COLUMNS)
        return build_tree(pool, index, &index->geometry.points);
    if (screen->kind == CT_NO_SCREEN)
        return build_tree(pool, index, &(ct_points){"", n, 0, CT_FLOAT32});
    job->coordinates = CT_NEW(scratch, float, (n * screen->d));
    job->norms = CT_NEW(scratch, double, n);
    if (ct_allocated(pool, scratch) &&
        encode_with(pool, screen, ct_ceil_div(n, CT_LEAF), encode_coarsely, job) &&
        build_tree(pool, index, &(ct_points){job->coordinates, n, screen->d, CT_FLOAT32}))
        index->norms = CT_NEW(&index->arena, double, ct_slots(index));
    index->tree.points.values = NULL;
    return ct_allocated(pool, &index->arena);
}

static void finish_nodes(ct_index *index) {
    ct_kd_tree *tree = &index->tree;
    for (ptrdiff_t node = tree->n_nodes - 1, d = tree->points.d; node >= 0; node--) {
        ptrdiff_t right = tree->nodes[node].right;
        if (right)
            index->lowest_rows[node] =
                ct_min(index->lowest_rows[node + 1], index->lowest_rows[right]);
        if (right && index->irregular)
            index->irregular[node] = index->irregular[node + 1] | index->irregular[right];
        /* Pivots give no bound for an irregular row, so a box that holds one is unbounded. */
        if (index->plan.coarse.kind == CT_PIVOTS && ct_irregular_in(index, node))
            for (ptrdiff_t c = 0; c < 2 * d; c++)
                tree->boxes[2 * node * d + c] = c < d ? -INFINITY : INFINITY;
    }
}

static void pack_long_panel(void *context, ptrdiff_t p, int worker) {
    const ct_index *index = context;
    ct_rows rows = ct_listed(index->tree.order, index->space->n);
    ct_pack(&index->long_panels[p], ct_slice(rows, p * CT_LONG_PANEL, CT_LONG_PANEL));
}

/* A space that prefers long panels has no coordinates, and so no grid: all its slots are in use. */
static void pack_long_panels(ct_pool *pool, ct_index *index) {
    const ct_space *space = index->space;
    ptrdiff_t count = ct_ceil_div(space->n, CT_LONG_PANEL);
    index->long_panels =
        ct_panels_new(&index->arena, space, ct_min(space->n, CT_LONG_PANEL), count);
    if (ct_allocated(pool, &index->arena))
        ct_parallel(pool, count, 16 * (double)space->n * space->pair_work, pack_long_panel, index);
}

bool ct_index_arrange(ct_pool *pool, const ct_space *space, ct_plan plan, ct_index *index) {
    *index =
        (ct_index){space, ct_geometry_of(space), plan, .isa = pool->isa, .arena = index->arena};
    ct_arena scratch = {0};
    encode_job job = {.index = index};
    if (ct_ok(pool) && build_coarse_tree(pool, &scratch, &job)) {
        ptrdiff_t n_leaves = index->tree.n_leaves, n_nodes = index->tree.n_nodes;
        index->fine_leaves = CT_NEW(&index->arena, char, (n_leaves * plan.fine.leaf_bytes));
        index->lowest_rows = CT_NEW(&index->arena, ptrdiff_t, n_nodes);
        index->irregular = space->is_irregular ? CT_NEW(&index->arena, ct_mask, n_nodes) : NULL;
        ptrdiff_t n_tasks = ct_ceil_div(n_leaves, task_leaves(index));
        if (ct_allocated(pool, &index->arena) &&
            encode_with(pool, &plan.fine, n_tasks, finish_leaves, &job))
            finish_nodes(index);
    }
    ct_arena_free(&scratch);
    if (ct_ok(pool) && space->prefers_long_panels && space->pair_work > CT_WORK_FOR_LONG_PANELS)
        pack_long_panels(pool, index);
    return ct_ok(pool);
}

bool ct_index_build(ct_pool *pool, const ct_space *space, ct_search_hint hint, ct_index *index) {
    *index = (ct_index){0};
    return ct_index_arrange(pool, space, ct_make_plan(pool, &index->arena, space, hint), index);
}

void ct_index_free(ct_index *index) { ct_arena_free(&index->arena); }

enum { TASK_LEAVES = 64 };

typedef struct {
    ptrdiff_t n_leaves;
    ct_task step;
    void *context;
} leaf_job;

static void step_through_leaves(void *context, ptrdiff_t task, int worker) {
    const leaf_job *job = context;
    ptrdiff_t end = ct_min(job->n_leaves, (task + 1) * TASK_LEAVES);
    for (ptrdiff_t leaf = task * TASK_LEAVES; leaf < end; leaf++)
        job->step(job->context, leaf, worker);
}

bool ct_for_each_leaf(ct_pool *pool, const ct_index *index, double row_work, ct_task step,
                      void *context) {
    leaf_job job = {index->tree.n_leaves, step, context};
    return ct_parallel(pool, ct_ceil_div(job.n_leaves, TASK_LEAVES),
                       row_work * (double)index->space->n, step_through_leaves, &job);
}
