#include "algorithms/kmeans/seeding.h"

#include <string.h>

#include "base/arith.h"
#include "base/draw.h"
#include "base/quantile.h"
#include "kernels/tiles.h"

enum { BLOCK = 1536, STEP = 24, SLOW_ROW = 4096 };

/* The model's `row_costs` and labels follow the seeds so far. */
typedef struct {
    ct_model *model;
    ct_arena arena;
    ptrdiff_t n_blocks;
    double *totals;   /* each block's total draw weight */
    double trim_cost; /* a row that costs more would be trimmed */

    ptrdiff_t *seeds;                 /* rows of the space */
    ptrdiff_t trials[CT_PANEL_STRIP]; /* CT_TRIALS of them, repeated to fill a panel */
    ct_panel panel;
    double *seed_costs;         /* from each seed to each trial */
    double *safe_costs;         /* by seed: up to this cost, no trial can be nearer to a row */
    double (*gains)[CT_TRIALS]; /* for each block */
    uint8_t *nearer; /* for each row, a bit for each trial that is nearer than its seed */
    int best_trial;
} seeding_job;

static double draw_weight(const void *context, ptrdiff_t i) {
    const seeding_job *job = context;
    double cost = job->model->row_costs[i];
    return cost <= job->trim_cost ? cost * ct_weight(&job->model->sample, i) : 0;
}

static void sum_draw_weights(void *context, ptrdiff_t block, int worker) {
    seeding_job *job = context;
    double parts[4] = {0};
    ptrdiff_t i = block * BLOCK, end = ct_min(job->model->n, i + BLOCK);
    for (; i + 4 <= end; i += 4)
        for (int p = 0; p < 4; p++)
            parts[p] += draw_weight(job, i + p);
    for (; i < end; i++)
        parts[0] += draw_weight(job, i);
    job->totals[block] = (parts[0] + parts[1]) + (parts[2] + parts[3]);
}

/* If every draw weight is 0, this returns the first row. Lloyd's iterations then restart the
 * cluster that is left empty. */
static ptrdiff_t draw(const seeding_job *job, ct_random *random) {
    return ct_max(0, ct_draw(random, job->model->n, BLOCK, job->totals, draw_weight, job));
}

/* Every row costs the same, so that the draw goes by weight alone. */
static bool start_by_weight(seeding_job *job, ct_model *model) {
    *job = (seeding_job){
        .model = model, .n_blocks = ct_ceil_div(model->n, BLOCK), .trim_cost = INFINITY};
    job->totals = CT_NEW(&job->arena, double, job->n_blocks);
    for (ptrdiff_t i = 0; i < model->n && ct_poll_rarely(model->pool, i); i++)
        model->row_costs[i] = 1;
    return ct_allocated(model->pool, &job->arena) &&
           ct_parallel(model->pool, job->n_blocks, 8.0 * model->n, sum_draw_weights, job);
}

void ct_seed_random(ct_model *model, ptrdiff_t k, ct_random *random) {
    seeding_job job;
    for (bool ok = start_by_weight(&job, model); ok && model->k < k; ok = ct_poll(model->pool, 0)) {
        ptrdiff_t row = draw(&job, random);
        ct_set_center_at_row(model, model->k, row);
        model->row_costs[row] = 0;
        sum_draw_weights(&job, row / BLOCK, 0);
    }
    ct_arena_free(&job.arena);
}

/* Rejection sampling. The row was drawn by its cost from before this round, so it is kept with
 * probability (its cost now) / (that cost). Only the new centres drawn from its own cluster are
 * checked; `last` and `previous` list them. */
static bool is_accepted(const ct_model *model, ptrdiff_t row, ptrdiff_t last,
                        const ptrdiff_t *previous, ct_random *random) {
    double needed = model->row_costs[row] * ct_random_unit(random);
    for (ptrdiff_t j = last; j > 0; j = previous[j])
        if (ct_cost(model, row, j) <= needed)
            return false;
    return true;
}

void ct_seed_in_rounds(ct_model *model, ptrdiff_t k, ct_random *random, const char *stage) {
    enum { GROWTH = 3, MAX_REJECTED = 16 };
    if (stage)
        ct_stage(model->pool, stage, k);
    seeding_job job;
    start_by_weight(&job, model);
    ptrdiff_t *last = CT_NEW(&job.arena, ptrdiff_t, k),
              *previous = CT_NEW(&job.arena, ptrdiff_t, k);
    if (ct_allocated(model->pool, &job.arena))
        ct_set_center_at_row(model, 0, draw(&job, random));
    while (model->k < k && ct_ok(model->pool)) {
        ct_assign(model);
        ct_measure_costs(model);
        if (!ct_parallel(model->pool, job.n_blocks, 8.0 * model->n, sum_draw_weights, &job))
            break;
        ptrdiff_t before = model->k, wanted = k;
        while (wanted > GROWTH * before)
            wanted = ct_ceil_div(wanted, GROWTH);
        memset(last, 0, (size_t)before * sizeof *last);
        for (int n_rejected = 0;
             model->k < wanted && n_rejected < MAX_REJECTED && ct_poll(model->pool, 0);) {
            ptrdiff_t row = draw(&job, random), *own = &last[model->bounds[row].label];
            bool is_kept = model->cost == 0 || is_accepted(model, row, *own, previous, random);
            n_rejected = is_kept ? 0 : n_rejected + 1;
            if (is_kept) {
                previous[model->k] = *own, *own = model->k;
                ct_set_center_at_row(model, model->k, row);
            }
        }
        ct_advance(model->pool, stage ? model->k - before : 0);
    }
    ct_arena_free(&job.arena);
}

static ptrdiff_t list_nearer(const seeding_job *job, ptrdiff_t block, int bit,
                             ptrdiff_t *positions) {
    ptrdiff_t count = 0, end = ct_min(job->model->n, (block + 1) * BLOCK);
    for (ptrdiff_t first = block * BLOCK; first < end; first += 8) {
        uint64_t flags;
        memcpy(&flags, job->nearer + first, sizeof flags);
        for (ptrdiff_t i = first; flags >> bit & 0x0101010101010101u && i < first + 8; i++) {
            positions[count] = i;
            count += job->nearer[i] >> bit & 1;
        }
    }
    return count;
}

static void try_on_block(void *context, ptrdiff_t block, int worker) {
    seeding_job *job = context;
    const ct_model *model = job->model;
    const ct_sample *sample = &model->sample;
    ptrdiff_t first = block * BLOCK, end = ct_min(model->n, first + BLOCK);
    memset(job->gains[block], 0, sizeof job->gains[block]);
    for (ptrdiff_t i = first; i < end; i++)
        job->nearer[i] = model->row_costs[i] > job->safe_costs[model->bounds[i].label];
    ptrdiff_t positions[BLOCK], rows[STEP], count = list_nearer(job, block, 0, positions);
    bool slow = ct_row_work(sample) > SLOW_ROW;
    for (ptrdiff_t p = 0; p < count && (!slow || ct_poll(model->pool, worker)); p += STEP) {
        ct_rows tried = ct_slice(ct_listed(positions, count), p, STEP);
        for (ptrdiff_t r = 0; r < tried.count; r++) {
            rows[r] = ct_row(sample->rows, tried.index[r]);
            if (p + STEP + r < count && sample->points.d > 4)
                ct_prefetch_row(sample, tried.index[STEP + r]);
        }
        double costs[STEP * CT_PANEL_STRIP];
        ct_distances(sample->space, ct_listed(rows, tried.count), &job->panel, costs,
                     CT_PANEL_STRIP);
        sample->math->add_trial_gains(costs, CT_PANEL_STRIP, tried, model->row_costs,
                                      sample->weights, job->trim_cost, job->gains[block],
                                      job->nearer);
    }
}

static void join_new_seed(void *context, ptrdiff_t block, int worker) {
    seeding_job *job = context;
    const ct_model *model = job->model;
    ptrdiff_t positions[BLOCK], count = list_nearer(job, block, job->best_trial, positions);
    bool slow = ct_row_work(&model->sample) > SLOW_ROW;
    for (ptrdiff_t p = 0; p < count && (!slow || ct_poll(model->pool, worker)); p++) {
        if (p + 8 < count)
            ct_prefetch_row(&model->sample, positions[p + 8]);
        model->row_costs[positions[p]] = ct_cost(model, positions[p], model->k - 1);
        model->bounds[positions[p]] = ct_unknown_bounds((int32_t)model->k - 1);
    }
    if (count)
        sum_draw_weights(job, block, worker);
}

/* Any trial will do for the first seed. With trimming it is the most central one, so as not to
 * start at an outlier. */
static int choose_first_trial(seeding_job *job) {
    const ct_sample *sample = &job->model->sample;
    memset(job->nearer, UINT8_MAX, (size_t)job->model->n);
    if (job->model->trim == 0)
        return 0;
    double costs[CT_TRIALS][CT_PANEL_STRIP], sums[CT_TRIALS] = {0};
    ct_distances(sample->space, ct_listed(job->trials, CT_TRIALS), &job->panel, *costs,
                 CT_PANEL_STRIP);
    int best_trial = 0;
    for (int t = 0; t < CT_TRIALS; t++) {
        for (int other = 0; other < CT_TRIALS; other++)
            sums[t] += ct_cost_to_distance(sample, costs[t][other]);
        best_trial = sums[t] < sums[best_trial] ? t : best_trial;
    }
    return best_trial;
}

static int choose_trial(seeding_job *job, double work) {
    const ct_model *model = job->model;
    ct_distances(model->sample.space, ct_listed(job->seeds, model->k), &job->panel, job->seed_costs,
                 CT_PANEL_STRIP);
    for (ptrdiff_t j = 0; j < model->k; j++) {
        double least = INFINITY;
        for (int t = 0; t < CT_TRIALS; t++)
            least = ct_lesser(least, job->seed_costs[j * CT_PANEL_STRIP + t]);
        job->safe_costs[j] = least * ct_distance_to_cost(&model->sample, 0.5);
    }
    if (!ct_parallel(model->pool, job->n_blocks, work, try_on_block, job))
        return 0;
    double gains[CT_TRIALS] = {0};
    int best_trial = 0;
    for (int t = 0; t < CT_TRIALS; t++) {
        for (ptrdiff_t block = 0; block < job->n_blocks; block++)
            gains[t] += job->gains[block][t];
        best_trial = gains[t] > gains[best_trial] ? t : best_trial;
    }
    return best_trial;
}

static void add_seed(seeding_job *job, ct_random *random) {
    ct_model *model = job->model;
    const ct_sample *sample = &model->sample;
    ptrdiff_t positions[CT_PANEL_STRIP];
    for (int t = 0; t < CT_TRIALS; t++) {
        positions[t] = positions[t + CT_TRIALS] = draw(job, random);
        job->trials[t] = job->trials[t + CT_TRIALS] = ct_row(sample->rows, positions[t]);
    }
    /* A float32 tile is twice as wide, and fastest when it is full. */
    bool wide = !ct_is_sparse(sample) && sample->points.type == CT_FLOAT32;
    ct_pack(&job->panel, ct_listed(job->trials, wide ? CT_PANEL_STRIP : CT_TRIALS));

    double work = (double)model->n * ct_row_work(sample);
    job->best_trial = model->k ? choose_trial(job, 4 * work) : choose_first_trial(job);
    job->seeds[model->k] = job->trials[job->best_trial];
    ct_set_center_at_row(model, model->k, positions[job->best_trial]);
    if (ct_parallel(model->pool, job->n_blocks, work, join_new_seed, job) && model->trim > 0) {
        job->trim_cost =
            ct_trimming_cost(model->pool, model->row_costs, sample->weights, model->n, model->trim);
        ct_parallel(model->pool, job->n_blocks, 8.0 * model->n, sum_draw_weights, job);
    }
}

void ct_seed_plus_plus(ct_model *model, ptrdiff_t k, ct_random *random, const char *stage) {
    if (stage)
        ct_stage(model->pool, stage, k);
    seeding_job job;
    start_by_weight(&job, model);
    job.seeds = CT_NEW(&job.arena, ptrdiff_t, k);
    job.seed_costs = CT_NEW(&job.arena, double, k *CT_PANEL_STRIP);
    job.safe_costs = CT_NEW(&job.arena, double, k);
    job.gains = ct_allocate(&job.arena, job.n_blocks, sizeof *job.gains);
    job.nearer = CT_ZEROS(&job.arena, uint8_t, ct_round_up(model->n, 8));
    job.panel = ct_panel_new(&job.arena, model->sample.space, CT_PANEL_STRIP);
    while (model->k < k && ct_allocated(model->pool, &job.arena)) {
        add_seed(&job, random);
        ct_advance(model->pool, stage != NULL);
    }
    /* The labels speed up the first assignment. The bounds are all unknown. */
    model->labeled = model->measured = true;
    ct_measure_costs(model);
    ct_arena_free(&job.arena);
}

void ct_seed_groups(ct_model *model, ptrdiff_t k, const ptrdiff_t *labels) {
    /* The centres start at one row. A group whose directions cancel keeps that centre, so the row
     * must have a direction, as those with weight do. */
    ptrdiff_t row = 0;
    while (row + 1 < model->n && ct_weight(&model->sample, row) == 0)
        row++;
    while (model->k < k)
        ct_set_center_at_row(model, model->k, row);
    for (ptrdiff_t i = 0; i < model->n && ct_poll_rarely(model->pool, i); i++)
        model->bounds[i] = ct_unknown_bounds((int32_t)labels[i]);
    model->labeled = true;
    ct_sum_clusters(model);
    ct_update_centers(model);
    ct_measure_costs(model);
}
