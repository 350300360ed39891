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
    double *totals; /* each block's share of the draw */
    double cap;     /* a row that costs more would be trimmed */

    ptrdiff_t *seeds;                 /* rows of the space */
    ptrdiff_t trials[CT_PANEL_STRIP]; /* CT_TRIALS of them, repeated to fill a panel */
    ct_panel panel;
    double *seed_costs; /* from each seed to each trial */
    double *safe; /* a row of this seed that costs no more is nearer to it than to any trial */
    double (*gains)[CT_TRIALS]; /* each block's */
    uint8_t *nearer;            /* each row's: the trials that are nearer than its seed */
    int winner;
} seeding;

static double share(const void *context, ptrdiff_t i) {
    const seeding *job = context;
    double cost = job->model->row_costs[i];
    return cost <= job->cap ? cost * ct_weight(&job->model->sample, i) : 0;
}

static void total_block(void *context, ptrdiff_t block, int worker) {
    seeding *job = context;
    double parts[4] = {0};
    ptrdiff_t i = block * BLOCK, end = ct_min(job->model->n, i + BLOCK);
    for (; i + 4 <= end; i += 4)
        for (int p = 0; p < 4; p++)
            parts[p] += share(job, i + p);
    for (; i < end; i++)
        parts[0] += share(job, i);
    job->totals[block] = (parts[0] + parts[1]) + (parts[2] + parts[3]);
}

/* Where no row has a share, the first will do: the run refills the cluster that this empties. */
static ptrdiff_t draw(const seeding *job, ct_random *random) {
    return ct_max(0, ct_draw(random, job->model->n, BLOCK, job->totals, share, job));
}

/* Every row costs the same, so that the draw goes by weight alone. */
static bool start_by_weight(seeding *job, ct_model *model) {
    *job = (seeding){.model = model, .n_blocks = ct_ceil_div(model->n, BLOCK), .cap = INFINITY};
    job->totals = CT_NEW(&job->arena, double, job->n_blocks);
    for (ptrdiff_t i = 0; i < model->n && ct_goes_on(model->pool, i); i++)
        model->row_costs[i] = 1;
    return ct_allocated(model->pool, &job->arena) &&
           ct_parallel(model->pool, job->n_blocks, 8.0 * model->n, total_block, job);
}

void ct_seed_random(ct_model *model, ptrdiff_t k, ct_random *random) {
    seeding job;
    for (bool ok = start_by_weight(&job, model); ok && model->k < k; ok = ct_poll(model->pool, 0)) {
        ptrdiff_t row = draw(&job, random);
        ct_set_center_at_row(model, model->k, row);
        model->row_costs[row] = 0;
        total_block(&job, row / BLOCK, 0);
    }
    ct_arena_free(&job.arena);
}

/* Rejection sampling. The row was drawn by its cost from before this round, so it is kept with
 * probability (its cost now) / (that cost). Only the new centres drawn from its own cluster are
 * checked; `last` and `previous` list them. */
static bool is_still_far(const ct_model *model, ptrdiff_t row, ptrdiff_t last,
                         const ptrdiff_t *previous, ct_random *random) {
    double needed = model->row_costs[row] * ct_random_unit(random);
    for (ptrdiff_t j = last; j > 0; j = previous[j])
        if (ct_cost(model, row, j) <= needed)
            return false;
    return true;
}

void ct_seed_in_rounds(ct_model *model, ptrdiff_t k, ct_random *random, const char *stage) {
    enum { GROWTH = 3, MOST_REJECTED = 16 };
    if (stage)
        ct_stage(model->pool, stage, k);
    seeding job;
    start_by_weight(&job, model);
    ptrdiff_t *last = CT_NEW(&job.arena, ptrdiff_t, k),
              *previous = CT_NEW(&job.arena, ptrdiff_t, k);
    if (ct_allocated(model->pool, &job.arena))
        ct_set_center_at_row(model, 0, draw(&job, random));
    while (model->k < k && ct_ok(model->pool)) {
        ct_assign(model);
        ct_measure_costs(model);
        if (!ct_parallel(model->pool, job.n_blocks, 8.0 * model->n, total_block, &job))
            break;
        ptrdiff_t before = model->k, wanted = k;
        while (wanted > GROWTH * before)
            wanted = ct_ceil_div(wanted, GROWTH);
        memset(last, 0, (size_t)before * sizeof *last);
        for (int n_rejected = 0;
             model->k < wanted && n_rejected < MOST_REJECTED && ct_poll(model->pool, 0);) {
            ptrdiff_t row = draw(&job, random), *own = &last[model->bounds[row].label];
            bool is_kept = model->cost == 0 || is_still_far(model, row, *own, previous, random);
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

static ptrdiff_t list_nearer(const seeding *job, ptrdiff_t block, int bit, ptrdiff_t *positions) {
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
    seeding *job = context;
    const ct_model *model = job->model;
    const ct_sample *sample = &model->sample;
    ptrdiff_t first = block * BLOCK, end = ct_min(model->n, first + BLOCK);
    memset(job->gains[block], 0, sizeof job->gains[block]);
    for (ptrdiff_t i = first; i < end; i++)
        job->nearer[i] = model->row_costs[i] > job->safe[model->bounds[i].label];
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
                                      sample->weights, job->cap, job->gains[block], job->nearer);
    }
}

static void join_winner(void *context, ptrdiff_t block, int worker) {
    seeding *job = context;
    const ct_model *model = job->model;
    ptrdiff_t positions[BLOCK], count = list_nearer(job, block, job->winner, positions);
    bool slow = ct_row_work(&model->sample) > SLOW_ROW;
    for (ptrdiff_t p = 0; p < count && (!slow || ct_poll(model->pool, worker)); p++) {
        if (p + 8 < count)
            ct_prefetch_row(&model->sample, positions[p + 8]);
        model->row_costs[positions[p]] = ct_cost(model, positions[p], model->k - 1);
        model->bounds[positions[p]] = (ct_row_bounds){CT_FAR, 0, (int32_t)model->k - 1};
    }
    if (count)
        total_block(job, block, worker);
}

/* With trimming, the most central trial, which is no outlier. */
static int first_winner(seeding *job) {
    const ct_sample *sample = &job->model->sample;
    memset(job->nearer, UINT8_MAX, (size_t)job->model->n);
    if (job->model->trim == 0)
        return 0;
    double costs[CT_TRIALS][CT_PANEL_STRIP], sums[CT_TRIALS] = {0};
    ct_distances(sample->space, ct_listed(job->trials, CT_TRIALS), &job->panel, *costs,
                 CT_PANEL_STRIP);
    int winner = 0;
    for (int t = 0; t < CT_TRIALS; t++) {
        for (int other = 0; other < CT_TRIALS; other++)
            sums[t] += ct_cost_to_distance(sample, costs[t][other]);
        winner = sums[t] < sums[winner] ? t : winner;
    }
    return winner;
}

static int next_winner(seeding *job, double work) {
    const ct_model *model = job->model;
    ct_distances(model->sample.space, ct_listed(job->seeds, model->k), &job->panel, job->seed_costs,
                 CT_PANEL_STRIP);
    for (ptrdiff_t j = 0; j < model->k; j++) {
        double least = INFINITY;
        for (int t = 0; t < CT_TRIALS; t++)
            least = ct_lesser(least, job->seed_costs[j * CT_PANEL_STRIP + t]);
        job->safe[j] = least * ct_distance_to_cost(&model->sample, 0.5);
    }
    if (!ct_parallel(model->pool, job->n_blocks, work, try_on_block, job))
        return 0;
    double gains[CT_TRIALS] = {0};
    int winner = 0;
    for (int t = 0; t < CT_TRIALS; t++) {
        for (ptrdiff_t block = 0; block < job->n_blocks; block++)
            gains[t] += job->gains[block][t];
        winner = gains[t] > gains[winner] ? t : winner;
    }
    return winner;
}

static void add_seed(seeding *job, ct_random *random) {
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
    job->winner = model->k ? next_winner(job, 4 * work) : first_winner(job);
    job->seeds[model->k] = job->trials[job->winner];
    ct_set_center_at_row(model, model->k, positions[job->winner]);
    if (ct_parallel(model->pool, job->n_blocks, work, join_winner, job) && model->trim > 0) {
        job->cap =
            ct_trimming_cost(model->pool, model->row_costs, sample->weights, model->n, model->trim);
        ct_parallel(model->pool, job->n_blocks, 8.0 * model->n, total_block, job);
    }
}

void ct_seed_plus_plus(ct_model *model, ptrdiff_t k, ct_random *random, const char *stage) {
    if (stage)
        ct_stage(model->pool, stage, k);
    seeding job;
    start_by_weight(&job, model);
    job.seeds = CT_NEW(&job.arena, ptrdiff_t, k);
    job.seed_costs = CT_NEW(&job.arena, double, k *CT_PANEL_STRIP);
    job.safe = CT_NEW(&job.arena, double, k);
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
    /* A group whose directions cancel keeps this row, so it must be one that has a direction. */
    ptrdiff_t row = 0;
    while (row + 1 < model->n && ct_weight(&model->sample, row) == 0)
        row++;
    while (model->k < k)
        ct_set_center_at_row(model, model->k, row);
    for (ptrdiff_t i = 0; i < model->n && ct_goes_on(model->pool, i); i++)
        model->bounds[i] = (ct_row_bounds){CT_FAR, 0, (int32_t)labels[i]};
    model->labeled = true;
    ct_sum_clusters(model);
    ct_update_centers(model);
    ct_measure_costs(model);
}
