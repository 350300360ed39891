#include "algorithms/density/walk.h"

#include <math.h>

static const double WORK_TO_POLL = 1e6;

/* How far a row of the batch is from a node, roughly. */
static double gap(const ct_walker *walker, int row, ptrdiff_t node) {
    const ct_radius_batch *batch = &walker->batches[CT_COARSE];
    const double *box = ct_kd_box(&walker->index->tree, node);
    double sum = 0;
    for (ptrdiff_t c = 0, d = batch->d; c < d; c++) {
        double x = ct_read(batch->rows, walker->index->sketch.type, row * d + c);
        sum += fabs(x - ct_lesser(ct_greater(x, box[c]), box[d + c]));
    }
    return sum;
}

static void walk(ct_walker *walker, ptrdiff_t node, ct_mask rows) {
    const ct_kd_tree *tree = &walker->index->tree;
    const ct_kd_node *at = &tree->nodes[node];
    ptrdiff_t home = walker->home * CT_LEAF, d = tree->points.d;
    bool is_home = home >= at->first && home < at->first + at->count;
    rows &= walker->open;
    if (walker->pass.looks_back && at->first > home)
        return;
    if (walker->pass.trail && !is_home)
        rows &= ct_follow(walker->index, walker->pass.trail, walker->home, at);
    if (rows && d && !is_home)
        rows = walker->kernels->near_box(&walker->batches[CT_COARSE], rows, ct_kd_box(tree, node));
    if (rows && walker->pass.admit)
        rows = walker->pass.admit(walker, node, rows);
    if (!rows)
        return;
    if ((walker->work += (double)(CT_LEAF * (d + 4))) > WORK_TO_POLL) {
        walker->work = 0;
        if (!ct_poll(walker->pool, walker->worker))
            walker->open = 0;
    }
    if (!at->right) {
        walker->pass.visit(walker, at->first / CT_LEAF, rows);
        return;
    }
    bool right_first = home >= tree->nodes[at->right].first;
    if (walker->pass.measures && d && !is_home)
        right_first =
            gap(walker, ct_lowest(rows), at->right) < gap(walker, ct_lowest(rows), node + 1);
    walk(walker, right_first ? at->right : node + 1, rows);
    walk(walker, right_first ? node + 1 : at->right, rows);
}

void ct_walk(ct_walker *walker, ct_mask rows) {
    if (!rows)
        return;
    ct_load_batch(walker);
    walker->open = rows;
    walk(walker, 0, rows);
}

typedef struct {
    ct_walker **walkers;      /* by worker */
    const ct_index *batching; /* whose leaves are the batches; NULL: runs of batch_rows */
    ptrdiff_t n_batches, batch_rows, task_batches, step;
} pass_job;

static void run_batches(void *context, ptrdiff_t task, int worker) {
    const pass_job *job = context;
    ct_walker *walker = job->walkers[worker];
    ptrdiff_t first = task * job->task_batches;
    for (ptrdiff_t b = first; b < ct_min(job->n_batches, first + job->task_batches); b++) {
        walker->home = walker->pass.queries ? -1 : b * job->step;
        walker->rows = job->batching ? ct_leaf_rows(job->batching, b * job->step)
                                     : ct_slice(ct_range(0, walker->space->n), b * job->batch_rows,
                                                job->batch_rows);
        if (ct_ok(walker->pool))
            walker->pass.batch(walker);
    }
    ct_advance(walker->pool, job->task_batches);
}

bool ct_run_pass(ct_pool *pool, const ct_index *index, const ct_pass *pass, ptrdiff_t step) {
    ct_walker *walkers[CT_MOST_THREADS];
    pass_job job = {walkers, pass->queries ? pass->query_order : index, .step = step};
    /* In few dimensions, rows that come in no order do best to find their own ways. */
    job.batch_rows = ct_is_narrow(index) ? 1 : CT_LEAF;
    ptrdiff_t n_rows = pass->queries ? pass->queries->n : index->space->n / step;
    job.n_batches = job.batching ? ct_ceil_div(job.batching->tree.n_leaves, step)
                                 : ct_ceil_div(n_rows, job.batch_rows);
    job.task_batches = ct_clamp(job.n_batches / 1024, 1, 64);
    ptrdiff_t n_tasks = ct_ceil_div(job.n_batches, job.task_batches);
    ptrdiff_t partners = ct_is_narrow(index) ? ct_min(index->space->n, 100) : index->space->n / 4;

    ct_arena arena = {0};
    for (int worker = 0; worker < (n_tasks > 1 ? pool->size : 1); worker++)
        if ((walkers[worker] = CT_ZEROS(&arena, ct_walker, 1))) {
            walkers[worker]->worker = worker;
            ct_start_walker(pool, &arena, index, pass, walkers[worker]);
        }
    if (pass->stage)
        ct_stage(pool, pass->stage, job.n_batches);
    if (ct_allocated(pool, &arena))
        ct_parallel(pool, n_tasks, (double)n_rows * (double)partners * index->space->pair_work,
                    run_batches, &job);
    ct_arena_free(&arena);
    return ct_ok(pool);
}
