#include "algorithms/tables/prototypes.h"

#include <math.h>
#include <string.h>

#include "base/arith.h"

enum { STEP_ROWS = 24, LEAST_TASK_ROWS = 1024, MOST_TASKS = 64, POLL_WORK = 1 << 20 };

void ct_adopt_row(const ct_mixed *rows, ptrdiff_t row, double *prototype) {
    const double *x = ct_point(&rows->points, row);
    for (ptrdiff_t c = 0; c < rows->points.d; c++)
        prototype[c] = isnan(x[c]) ? prototype[c] : x[c];
}

void ct_pack_prototypes(ct_pool *pool, const ct_mixed *rows, const double *prototypes,
                        ptrdiff_t count, ct_mixed *space, ct_panel *panel) {
    ct_points points = {prototypes, count, rows->points.d, CT_FLOAT64};
    bool holes = false;
    for (ptrdiff_t i = 0; i < count * points.d; i++)
        holes |= isnan(prototypes[i]);
    ct_mixed_init(space, pool->isa, points, rows->mixture, holes);
    panel->space = &space->space;
    ct_pack(panel, ct_range(0, count));
}

typedef struct {
    ct_pool *pool;
    const ct_prototype_problem *problem;
    const double *prototypes;
    ct_panel panel;
    ptrdiff_t task_rows, tally_size, buffer_size;
    ptrdiff_t *labels;
    double *tallies, *buffers;
    ct_prototype_pass passes[MOST_TASKS];
} step;

static inline ptrdiff_t nearest(const double *costs, ptrdiff_t k) {
    ptrdiff_t best = 0;
    double least = costs[0];
    for (ptrdiff_t j = 1; j < k; j++) {
        best = costs[j] < least ? j : best;
        least = ct_lesser(costs[j], least);
    }
    return best;
}

static inline void count_row(const ct_tally_layout *layout, const double *x,
                             const double *prototype, double weight, double *restrict tally) {
    for (ptrdiff_t c = 0; c < layout->d; c++) {
        double *entries = tally + layout->offsets[c];
        if (layout->kinds[c] == CT_NUMERIC) {
            if (!isnan(x[c]))
                entries[0] += weight * (x[c] - prototype[c]), entries[1] += weight;
        } else if (x[c] >= 0 && x[c] < (double)(layout->offsets[c + 1] - layout->offsets[c])) {
            entries[(ptrdiff_t)x[c]] += weight;
        }
    }
}

static void step_task(void *context, ptrdiff_t task, int worker) {
    step *job = context;
    const ct_mixed *rows = job->problem->rows;
    const ct_tally_layout *layout = &job->problem->layout;
    ptrdiff_t k = layout->k, d = layout->d, poll_steps = POLL_WORK / (STEP_ROWS * k * d) + 1;
    ct_rows mine = ct_slice(ct_range(0, rows->space.n), task * job->task_rows, job->task_rows);
    double *costs = job->buffers + worker * job->buffer_size;
    double *tally = job->tallies + task * job->tally_size;
    memset(tally, 0, (size_t)job->tally_size * sizeof(double));
    ct_prototype_pass pass = {0};
    for (ptrdiff_t s = 0; s * STEP_ROWS < mine.count; s++) {
        if (s % poll_steps == poll_steps - 1 && !ct_poll(job->pool, worker))
            break;
        ct_rows some = ct_slice(mine, s * STEP_ROWS, STEP_ROWS);
        ct_distances(&rows->space, some, &job->panel, costs, k);
        for (ptrdiff_t i = 0, row = some.first; i < some.count; i++, row++) {
            ptrdiff_t j = nearest(costs + i * k, k), before = job->labels[row];
            double cost = costs[i * k + j], weight = ct_prototype_weight(job->problem, row);
            job->labels[row] = j;
            if (weight == 0)
                continue;
            pass.moved += j != before;
            if (cost > pass.farthest_cost)
                pass.farthest = row, pass.farthest_cost = cost;
            if (job->tally_size) {
                double *cluster = tally + j * layout->offsets[d];
                cluster[CT_TALLY_WEIGHT] += weight;
                cluster[CT_TALLY_COST] += weight * cost;
                count_row(layout, ct_point(&rows->points, row), job->prototypes + j * d, weight,
                          cluster);
            }
        }
    }
    job->passes[task] = pass;
}

ct_prototype_pass ct_prototype_step(ct_pool *pool, const ct_prototype_problem *problem,
                                    const double *prototypes, ptrdiff_t *labels, double *tally) {
    const ct_space *space = &problem->rows->space;
    ptrdiff_t n = space->n, k = problem->layout.k, d = problem->layout.d;
    ptrdiff_t size = tally ? k * problem->layout.offsets[d] : 0;
    /* Each task has a tally, and together they take no more memory than the rows. */
    ptrdiff_t n_tasks = ct_clamp(ct_min(n / LEAST_TASK_ROWS, n * d / (size + 1)), 1, MOST_TASKS);
    step job = {.pool = pool,
                .problem = problem,
                .prototypes = prototypes,
                .labels = labels,
                .task_rows = ct_ceil_div(n, n_tasks),
                .tally_size = ct_round_up(size, 8),
                .buffer_size = STEP_ROWS * k};
    ct_arena arena = {0};
    job.panel = ct_panel_new(&arena, space, k);
    job.tallies = CT_NEW(&arena, double, n_tasks *job.tally_size);
    job.buffers = CT_NEW(&arena, double, pool->size *job.buffer_size);
    ct_prototype_pass all = {0};
    ct_mixed packed;
    if (ct_allocated(pool, &arena))
        ct_pack_prototypes(pool, problem->rows, prototypes, k, &packed, &job.panel);
    if (ct_parallel(pool, n_tasks, (double)n * (double)(k + 8) * space->pair_work, step_task, &job))
        for (ptrdiff_t task = 0; task < n_tasks; task++) {
            for (ptrdiff_t i = 0; i < size; i++)
                tally[i] = (task ? tally[i] : 0) + job.tallies[task * job.tally_size + i];
            ct_prototype_pass pass = job.passes[task];
            all.moved += pass.moved;
            if (pass.farthest_cost > all.farthest_cost)
                all.farthest = pass.farthest, all.farthest_cost = pass.farthest_cost;
        }
    ct_arena_free(&arena);
    return all;
}

static double mode(const double *weights, ptrdiff_t count, double otherwise) {
    double most = 0;
    for (ptrdiff_t code = 0; code < count; code++)
        if (weights[code] > most)
            most = weights[code], otherwise = (double)code;
    return otherwise;
}

bool ct_move_prototypes(const ct_tally_layout *layout, const double *tally, double *prototypes) {
    const ptrdiff_t *offsets = layout->offsets;
    bool changed = false;
    for (ptrdiff_t j = 0; j < layout->k; j++)
        for (ptrdiff_t c = 0; c < layout->d; c++) {
            const double *entries = tally + j * offsets[layout->d] + offsets[c];
            double *value = &prototypes[j * layout->d + c], before = *value;
            if (layout->kinds[c] != CT_NUMERIC)
                *value = mode(entries, offsets[c + 1] - offsets[c], before);
            else if (entries[1] > 0)
                *value += entries[0] / entries[1];
            changed |= *value != before && !isnan(*value);
        }
    return changed;
}

/* The first one; k if there is none. */
static ptrdiff_t empty_cluster(const ct_tally_layout *layout, const double *tally) {
    ptrdiff_t j = 0;
    while (j < layout->k && tally[j * layout->offsets[layout->d] + CT_TALLY_WEIGHT] > 0)
        j++;
    return j;
}

/* A step, repeated while an empty cluster can take the farthest row. Each repeat leaves one more
 * row at no cost, so it ends. Gives how many rows moved, or -1 if it could not fill every cluster.
 */
static ptrdiff_t whole_step(ct_pool *pool, const ct_prototype_problem *problem, double *prototypes,
                            ptrdiff_t *labels, double *tally) {
    for (ptrdiff_t moved = 0;;) {
        ct_prototype_pass pass = ct_prototype_step(pool, problem, prototypes, labels, tally);
        if (!ct_poll(pool, 0))
            return -1;
        moved += pass.moved;
        ptrdiff_t empty = empty_cluster(&problem->layout, tally);
        if (empty == problem->layout.k)
            return moved;
        if (pass.farthest_cost == 0)
            return -1;
        ct_adopt_row(problem->rows, pass.farthest, prototypes + empty * problem->layout.d);
    }
}

ct_prototype_fit ct_kprototypes(ct_pool *pool, const ct_prototype_problem *problem,
                                ptrdiff_t max_iter, double *prototypes, ptrdiff_t *labels,
                                double *tally) {
    memset(labels, -1, (size_t)problem->rows->space.n * sizeof *labels);
    ct_stage(pool, "k-prototypes", max_iter);
    /* Means are summed from the prototypes before them, which may have been far off. So once the
     * labels are still, the means are taken once more. */
    bool still = false;
    for (ptrdiff_t n_iter = 0;;) {
        ptrdiff_t moved = whole_step(pool, problem, prototypes, labels, tally);
        if (moved < 0 || (moved ? n_iter == max_iter : still))
            return (ct_prototype_fit){n_iter, moved == 0};
        if (n_iter < max_iter)
            n_iter++, ct_advance(pool, 1);
        still = moved == 0;
        if (!ct_move_prototypes(&problem->layout, tally, prototypes) && still)
            return (ct_prototype_fit){n_iter, true};
    }
}
