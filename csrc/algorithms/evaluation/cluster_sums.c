/* Sums of the distances from chosen rows to each cluster, for several clusterings at once. */
#include "algorithms/evaluation/cluster_sums.h"

#include <string.h>

#include "algorithms/evaluation/grouping.h"
#include "base/arith.h"
#include "kernels/tally.h"

enum { STEP_ROWS = 24, ENOUGH_TASKS = 8, LONG_PANEL = 1024 };

/* Each task packs a panel of `rows` and compares it with all the members. So every sum belongs to
 * one task and is taken in the members' order, whatever the number of threads. */
typedef struct {
    ct_pool *pool;
    const ct_tally_kernels *tally;
    ct_rows rows;
    const ct_members *members;
    double *out;
    ptrdiff_t side;
    ct_panel *panels;
    double *scratch;
} sweep;

static bool shares_clusters_with_next(const ct_members *members, ptrdiff_t i) {
    const ptrdiff_t *labels = members->labels + i * members->n_clusterings;
    return i + 1 < members->n && !memcmp(labels, labels + members->n_clusterings,
                                         (size_t)members->n_clusterings * sizeof *labels);
}

static void add_to_clusters(const sweep *job, ptrdiff_t column, ptrdiff_t member, ct_block block,
                            const double *weights) {
    const ptrdiff_t *labels = job->members->labels + member * job->members->n_clusterings;
    for (ptrdiff_t c = 0; c < job->members->n_clusterings; c++)
        if (labels[c] >= 0)
            job->tally->add_columns(&block, weights,
                                    job->out + labels[c] * job->rows.count + column);
}

/* Adds a block of distances to the sums. Consecutive members that have the same labels in every
 * clustering are first added up in `pending`. */
static void add_block(const sweep *job, ptrdiff_t column, ptrdiff_t first, ct_block block,
                      double *pending) {
    double weights[STEP_ROWS];
    for (ptrdiff_t start = 0, i = 0; i < block.n_rows; i++) {
        weights[i - start] = ct_weight_at(job->members->weights, job->members->rows[first + i]);
        bool run_continues = shares_clusters_with_next(job->members, first + i);
        if (run_continues && i + 1 < block.n_rows)
            continue;
        ct_block run = {block.values + start * block.stride, i + 1 - start, block.width,
                        block.stride};
        start = i + 1;
        if (job->members->n_clusterings == 1) {
            add_to_clusters(job, column, first + i, run, weights);
            continue;
        }
        job->tally->add_columns(&run, weights, pending);
        if (!run_continues) {
            add_to_clusters(job, column, first + i, (ct_block){pending, 1, block.width, 0},
                            &(double){1});
            memset(pending, 0, (size_t)block.width * sizeof *pending);
        }
    }
}

/* A matrix reads a range much faster than a list. */
static ct_rows as_range_if_possible(ct_rows rows) {
    for (ptrdiff_t i = 1; i < rows.count; i++)
        if (rows.index[i] != rows.index[0] + i)
            return rows;
    return ct_range(rows.index[0], rows.count);
}

static void sum_panel(void *context, ptrdiff_t task, int worker) {
    const sweep *job = context;
    const ct_members *members = job->members;
    ct_panel *panel = &job->panels[worker];
    double *distances = job->scratch + worker * (STEP_ROWS + 1) * job->side;
    double *pending = distances + STEP_ROWS * job->side;
    ct_pack(panel, as_range_if_possible(ct_slice(job->rows, task * job->side, job->side)));
    for (ptrdiff_t i = 0; i < members->n && ct_poll(job->pool, worker); i += STEP_ROWS) {
        ct_rows step = ct_slice(ct_listed(members->rows, members->n), i, STEP_ROWS);
        ct_distances(members->space, step, panel, distances, job->side);
        ct_block block = {distances, step.count, panel->rows.count, job->side};
        add_block(job, task * job->side, i, block, pending);
    }
    ct_advance(job->pool, panel->rows.count);
}

void ct_cluster_sums(ct_pool *pool, const ct_space *space, const ptrdiff_t *rows, ptrdiff_t n,
                     const ct_members *members, double *sums) {
    ct_stage(pool, "distances to clusters", n);
    sweep job = {.pool = pool, .rows = ct_listed(rows, n), .members = members, .out = sums};
    job.tally = CT_KERNELS_OF(ct_tallies, pool->isa, f64);
    bool is_matrix = !space->methods->pack; /* memory is read faster in long stretches */
    ptrdiff_t widest = is_matrix || space->prefers_long_panels ? LONG_PANEL : ct_block_side(space);
    job.side = ct_clamp(ct_round_up(ct_ceil_div(n, ENOUGH_TASKS), 16), 32, widest);
    ct_arena arena = {0};
    job.panels = ct_panels_new(&arena, space, job.side, pool->size);
    job.scratch = CT_ZEROS(&arena, double, pool->size *(STEP_ROWS + 1) * job.side);
    double work = (double)n * (double)members->n * space->pair_work;
    if (ct_allocated(pool, &arena))
        ct_parallel(pool, ct_ceil_div(n, job.side), work, sum_panel, &job);
    ct_arena_free(&arena);
}
