/* Initial prototypes, drawn at random or by greedy k-means++. */
#include <math.h>
#include <string.h>

#include "algorithms/prototypes/prototypes.h"
#include "base/arith.h"
#include "base/draw.h"

enum { MAX_TRIALS = 8, STEP_ROWS = 48, TASK_CELLS = 1 << 15 };

typedef struct {
    const ct_prototype_problem *problem;
    bool greedy;
    ptrdiff_t task_rows, n_tasks;
    double *costs_so_far; /* each row's cost to the nearest prototype so far */
    ct_panel panel;
    bool is_chosen;                    /* the panel's one candidate becomes a prototype */
    double (*totals_left)[MAX_TRIALS]; /* per task: the total draw weight after each candidate */
    double *draw_totals;               /* per task: the total draw weight of its rows */
} seeding_job;

static inline double draw_weight(const seeding_job *job, ptrdiff_t row, double cost) {
    double share = job->greedy && cost < INFINITY ? cost : cost > 0;
    return ct_prototype_weight(job->problem, row) * share;
}

static ct_rows rows_of(const seeding_job *job, ptrdiff_t task) {
    return ct_slice(ct_range(0, job->problem->rows->space.n), task * job->task_rows,
                    job->task_rows);
}

static void start_task(void *context, ptrdiff_t task, int worker) {
    seeding_job *job = context;
    ct_rows rows = rows_of(job, task);
    double sum = 0;
    for (ptrdiff_t row = rows.first; row < rows.first + rows.count; row++)
        sum += draw_weight(job, row, job->costs_so_far[row] = INFINITY);
    job->draw_totals[task] = sum;
}

static void try_task(void *context, ptrdiff_t task, int worker) {
    seeding_job *job = context;
    ct_rows rows = rows_of(job, task);
    ptrdiff_t count = job->panel.rows.count;
    double costs[STEP_ROWS][MAX_TRIALS], totals_left[MAX_TRIALS] = {0};
    for (ptrdiff_t first = 0; first < rows.count; first += STEP_ROWS) {
        ct_rows some = ct_slice(rows, first, STEP_ROWS);
        ct_distances(&job->problem->rows->space, some, &job->panel, &costs[0][0], MAX_TRIALS);
        for (ptrdiff_t i = 0, row = some.first; i < some.count; i++, row++) {
            for (ptrdiff_t t = 0; t < count; t++)
                totals_left[t] +=
                    draw_weight(job, row, ct_lesser(costs[i][t], job->costs_so_far[row]));
            if (job->is_chosen)
                job->costs_so_far[row] = ct_lesser(costs[i][0], job->costs_so_far[row]);
        }
    }
    memcpy(job->totals_left[task], totals_left, sizeof totals_left);
    if (job->is_chosen)
        job->draw_totals[task] = totals_left[0];
}

static double present_draw_weight(const void *context, ptrdiff_t row) {
    return draw_weight(context, row, ((const seeding_job *)context)->costs_so_far[row]);
}

/* If every draw weight is 0, it returns row 0. */
static ptrdiff_t draw(const seeding_job *job, ct_random *random) {
    ptrdiff_t n = job->problem->rows->space.n;
    return ct_max(0,
                  ct_draw(random, n, job->task_rows, job->draw_totals, present_draw_weight, job));
}

/* Returns the candidate that leaves the least cost. If there is only one, it becomes a prototype
 * and the rows' costs are updated. */
static ptrdiff_t try_candidates(ct_pool *pool, seeding_job *job, const double *candidates,
                                ptrdiff_t count) {
    const ct_mixed *rows = job->problem->rows;
    ct_mixed space = ct_prototype_space(pool, rows, candidates, count);
    job->panel.space = &space.space;
    ct_pack(&job->panel, ct_range(0, count));
    job->is_chosen = count == 1;
    double work = (double)rows->space.n * MAX_TRIALS * rows->space.pair_work, least = INFINITY;
    ptrdiff_t best = 0;
    bool done = ct_parallel(pool, job->n_tasks, work, try_task, job);
    for (ptrdiff_t t = 0; done && t < count; t++) {
        double total = 0;
        for (ptrdiff_t task = 0; task < job->n_tasks; task++)
            total += job->totals_left[task][t];
        if (total < least)
            least = total, best = t;
    }
    return best;
}

void ct_seed_prototypes(ct_pool *pool, const ct_prototype_problem *problem, bool greedy,
                        ct_random *random, const double *overall, double *prototypes) {
    const ct_space *space = &problem->rows->space;
    ptrdiff_t k = problem->layout.k, d = problem->layout.d;
    size_t row_bytes = (size_t)d * sizeof(double);
    seeding_job job = {
        .problem = problem, .greedy = greedy, .task_rows = ct_ceil_div(TASK_CELLS, d)};
    job.n_tasks = ct_ceil_div(space->n, job.task_rows);
    ct_arena arena = {0};
    job.costs_so_far = CT_NEW(&arena, double, space->n);
    job.totals_left = ct_allocate(&arena, job.n_tasks, sizeof *job.totals_left);
    job.draw_totals = CT_NEW(&arena, double, job.n_tasks);
    job.panel = ct_panel_new(&arena, space, MAX_TRIALS);
    double *candidates = CT_NEW(&arena, double, MAX_TRIALS *d);

    ct_stage(pool, "start", k);
    if (ct_allocated(pool, &arena))
        ct_parallel(pool, job.n_tasks, 4.0 * (double)space->n, start_task, &job);
    for (ptrdiff_t j = 0; j < k && ct_poll(pool, 0); j++) {
        ptrdiff_t n_trials = greedy && j > 0 ? MAX_TRIALS : 1;
        for (ptrdiff_t t = 0; t < n_trials; t++)
            ct_copy_present_values(problem->rows, draw(&job, random),
                                   memcpy(candidates + t * d, overall, row_bytes));
        ptrdiff_t best = n_trials > 1 ? try_candidates(pool, &job, candidates, n_trials) : 0;
        try_candidates(pool, &job, memcpy(prototypes + j * d, candidates + best * d, row_bytes), 1);
        ct_advance(pool, 1);
    }
    ct_arena_free(&arena);
}
