/* Assigns each row to its nearest medoid. */
#include <math.h>

#include "algorithms/medoids/medoids.h"
#include "base/arith.h"

enum { STEP_ROWS = 24, TASK_STEPS = 32 };

typedef struct {
    ct_pool *pool;
    const ct_space *space;
    ct_panel *panels;
    ptrdiff_t n_panels, panel_rows, task_rows;
    double *buffers;
    ptrdiff_t *labels;
    double *distances;
} assign_job;

/* The minimum, taken in four independent parts so that the comparisons can overlap. */
static inline double least_of(const double *values, ptrdiff_t count) {
    double parts[4] = {INFINITY, INFINITY, INFINITY, INFINITY};
    ptrdiff_t j = 0;
    for (; j + 4 <= count; j += 4)
        for (int part = 0; part < 4; part++)
            parts[part] = ct_lesser(parts[part], values[j + part]);
    for (; j < count; j++)
        parts[0] = ct_lesser(parts[0], values[j]);
    return ct_lesser(ct_lesser(parts[0], parts[1]), ct_lesser(parts[2], parts[3]));
}

static void assign_step(assign_job *job, ct_rows rows, ptrdiff_t p, double *buffer) {
    ptrdiff_t count = job->panels[p].rows.count;
    ct_distances(job->space, rows, &job->panels[p], buffer, count);
    for (ptrdiff_t i = rows.first; i < rows.first + rows.count; i++, buffer += count) {
        double least = least_of(buffer, count);
        if (p > 0 && least >= job->distances[i])
            continue;
        ptrdiff_t j = 0;
        while (j + 1 < count && buffer[j] != least)
            j++;
        job->distances[i] = least;
        job->labels[i] = p * job->panel_rows + j;
    }
}

static void assign_task(void *context, ptrdiff_t task, int worker) {
    assign_job *job = context;
    ct_rows rows = ct_slice(ct_range(0, job->space->n), task * job->task_rows, job->task_rows);
    double *buffer = job->buffers + worker * STEP_ROWS * job->panel_rows;
    for (ptrdiff_t p = 0; p < job->n_panels && ct_poll(job->pool, worker); p++)
        for (ptrdiff_t i = 0; i < rows.count; i += STEP_ROWS)
            assign_step(job, ct_slice(rows, i, STEP_ROWS), p, buffer);
    ct_advance(job->pool, rows.count);
}

void ct_assign_to_medoids(ct_pool *pool, const ct_space *space, const ct_space *medoid_space,
                          ct_rows medoids, ptrdiff_t *labels, double *distances) {
    ct_arena arena = {0};
    assign_job job = {.pool = pool, .space = space, .labels = labels, .distances = distances};
    job.panel_rows = ct_min(ct_block_side(medoid_space), medoids.count);
    job.n_panels = ct_ceil_div(medoids.count, job.panel_rows);
    job.task_rows = STEP_ROWS * (space->pair_work > 100 ? 1 : TASK_STEPS);
    job.panels = ct_panels_new(&arena, medoid_space, job.panel_rows, job.n_panels);
    job.buffers = CT_NEW(&arena, double, pool->size * STEP_ROWS * job.panel_rows);
    if (ct_allocated(pool, &arena)) {
        ct_stage(pool, "labels", space->n);
        for (ptrdiff_t p = 0; p < job.n_panels; p++)
            ct_pack(&job.panels[p], ct_slice(medoids, p * job.panel_rows, job.panel_rows));
        double work = (double)space->n * (double)medoids.count * space->pair_work;
        ct_parallel(pool, ct_ceil_div(space->n, job.task_rows), work, assign_task, &job);
    }
    ct_arena_free(&arena);
}
