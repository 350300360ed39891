/* The centre rules: means, directions and medians. */
#include <string.h>

#include "algorithms/kmeans/model.h"
#include "base/arith.h"
#include "base/quantile.h"

enum { POLL_ROWS = 1 << 16 };

typedef struct {
    ct_model *model;
    ptrdiff_t *stale;
    double *gains;
    ptrdiff_t *starts, *members; /* medians: the stale clusters' rows */
    ct_weighted *items;          /* medians: one for each member */
} update_job;

static double median(const update_job *job, ptrdiff_t j, ptrdiff_t column, int worker) {
    const ct_model *model = job->model;
    const ct_sample *sample = &model->sample;
    ptrdiff_t count = model->clusters[j].count, *members = job->members + job->starts[j];
    ct_weighted *items = job->items + job->starts[j];
    for (ptrdiff_t m = 0; m < count; m++) {
        if (m && m % POLL_ROWS == 0 && !ct_poll(model->pool, worker))
            return 0;
        items[m] =
            (ct_weighted){ct_row_value(sample, members[m], column), ct_weight(sample, members[m])};
    }
    double half = ct_wide_value(model->clusters[j].weight) / 2, next;
    double middle = ct_quantile(model->pool, worker, items, count, half, &next);
    return (middle + next) / 2;
}

/* The weight of the sparse rows that have each column. Below half of the total, the median is 0. */
static void sum_present_weights(const update_job *job, ptrdiff_t j, double *present) {
    const ct_sample *sample = &job->model->sample;
    memset(present, 0, (size_t)job->model->d * sizeof *present);
    for (ptrdiff_t m = 0; m < job->model->clusters[j].count; m++) {
        ptrdiff_t i = job->members[job->starts[j] + m], row = ct_row(sample->rows, i);
        for (ptrdiff_t e = sample->csr.starts[row]; e < sample->csr.starts[row + 1]; e++)
            present[sample->csr.columns[e]] += ct_weight(sample, i);
    }
}

static void take_medians(const update_job *job, ptrdiff_t j, double *center, int worker) {
    const ct_model *model = job->model;
    bool sparse = ct_is_sparse(&model->sample);
    double least_weight = 0.49 * ct_wide_value(model->clusters[j].weight);
    if (sparse)
        sum_present_weights(job, j, center);
    for (ptrdiff_t c = 0; c < model->d; c++) {
        bool needed = (!sparse || center[c] >= least_weight) && ct_poll(model->pool, worker);
        center[c] = needed ? median(job, j, c, worker) : 0;
    }
}

static void update_task(void *context, ptrdiff_t task, int worker) {
    const update_job *job = context;
    ct_model *model = job->model;
    const ct_sample *sample = &model->sample;
    ptrdiff_t j = job->stale[task], d = model->d;
    double *center = model->scratch + worker * d;
    /* The cost falls by the mass times the centre's squared move. */
    double mass = 0;
    if (sample->rule == CT_MEDIANS) {
        take_medians(job, j, center, worker);
    } else {
        sample->math->mean(model->sums + 2 * j * d, model->clusters[j].weight, d, center);
        mass = ct_wide_value(model->clusters[j].weight);
    }
    if (sample->rule == CT_DIRECTIONS)
        mass *= sample->math->normalize(center, d);
    /* If the directions cancel, every centre costs the same, so the old one stays. */
    bool keep = sample->rule == CT_DIRECTIONS && mass == 0;
    job->gains[task] = keep ? 0 : mass * ct_set_center(model, j, center);
    model->clusters[j].stale = false;
}

static void list_members(update_job *job, ct_arena *arena, ptrdiff_t n_stale) {
    const ct_model *model = job->model;
    ptrdiff_t total = 0;
    job->starts = CT_NEW(arena, ptrdiff_t, model->k);
    for (ptrdiff_t s = 0; job->starts && s < n_stale; s++)
        job->starts[job->stale[s]] = total += model->clusters[job->stale[s]].count;
    job->members = CT_NEW(arena, ptrdiff_t, total);
    job->items = CT_NEW(arena, ct_weighted, total);
    for (ptrdiff_t i = model->n - 1; !arena->failed && i >= 0 && ct_poll_rarely(model->pool, i);
         i--) {
        int32_t j = model->bounds[i].label;
        if (model->clusters[j].stale && ct_weight(&model->sample, i) > 0)
            job->members[--job->starts[j]] = i;
    }
}

double ct_update_centers(ct_model *model) {
    double gain = 0;
    model->measured = false;
    ct_arena arena = {0};
    update_job job = {.model = model,
                      .stale = CT_NEW(&arena, ptrdiff_t, model->k),
                      .gains = CT_NEW(&arena, double, model->k)};
    if (ct_allocated(model->pool, &arena)) {
        ptrdiff_t n_stale = 0;
        for (ptrdiff_t j = 0; j < model->k; j++)
            if (model->clusters[j].stale && model->clusters[j].count)
                job.stale[n_stale++] = j;
        double work = 16.0 * n_stale * model->d;
        if (model->sample.rule == CT_MEDIANS) {
            list_members(&job, &arena, n_stale);
            work += 32.0 * model->n * ct_row_work(&model->sample) * n_stale / model->k;
        }
        if (ct_allocated(model->pool, &arena) &&
            ct_parallel(model->pool, n_stale, work, update_task, &job))
            for (ptrdiff_t s = 0; s < n_stale; s++)
                gain += job.gains[s];
    }
    ct_arena_free(&arena);
    return gain;
}
