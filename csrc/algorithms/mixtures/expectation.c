/* The E step: one pass, in which each block of rows gets its posteriors and adds to the sums. */
#include <math.h>
#include <string.h>

#include "algorithms/mixtures/densities.h"
#include "kernels/mixture_cells.h"

enum {
    BLOCK_BYTES = 48 << 10,
    MANY_COEFFICIENTS = 1 << 15,
    MAX_PARTS = 64,
    PARTS_BYTES = 1 << 24, /* of partial sums, beyond which there are only MIN_PARTS */
    MIN_PARTS = 8,
    FLOAT32_ROWS = 512, /* float32 sums are added to float64 ones after this many rows */
};

typedef struct {
    ct_feature_block block;
    ct_cell_block cells;
    void *values;
    float *float32_moments;
    double *corrections;
} workspace;

typedef struct {
    ct_pool *pool;
    ct_arena arena;
    const ct_mixture_model *model;
    const ct_mixture_rows *rows;
    ct_densities densities;
    float *float32_coefficients; /* NULL where float32 is never used */
    ptrdiff_t n_parts, part_size;
    double *parts;
    workspace *workspaces;

    /* Of one pass. */
    ct_type type;
    const ptrdiff_t *given_labels;
    const ct_posteriors *posteriors; /* if not NULL, only the likelihood is summed */
} e_step_job;

/* As many rows as keep their features in the first-level cache. With many coefficients a block is
 * longer, because each block reads them all from a slower cache. */
static ptrdiff_t block_size(const ct_mixture_layout *layout, ct_type type) {
    ptrdiff_t step = 2 * CT_WIDEST_VECTOR;
    ptrdiff_t n_arrays = layout->own.n_features + layout->common.n_features + layout->k;
    ptrdiff_t min_steps = layout->levels_start > MANY_COEFFICIENTS ? 2 : 1;
    ptrdiff_t bytes = ct_max(BLOCK_BYTES / n_arrays / step, min_steps) * step;
    return ct_min(bytes / ct_type_size(type), CT_MAX_BLOCK_ROWS);
}

static void allocate_workspace(e_step_job *job, workspace *buffers) {
    const ct_mixture_layout *layout = &job->densities.layout;
    ct_arena *arena = &job->arena;
    ptrdiff_t d = layout->d, m = job->rows->most_gaps, width = layout->width;
    ptrdiff_t size = block_size(layout, CT_FLOAT64); /* float32 blocks take no more bytes */
    ptrdiff_t n_features = layout->own.n_features + layout->common.n_features;
    *buffers = (workspace){.block = {.d = d, .diagonal = layout->diagonal}};
    buffers->block.features =
        CT_NEW(arena, double, size *ct_min(n_features, 1 + d + CT_FEATURES_AT_ONCE));
    buffers->block.transposed =
        CT_NEW(arena, char, CT_MOMENT_VECTORS * CT_WIDEST_VECTOR * 2 * size);
    buffers->values = CT_ZEROS(arena, double, size *width);
    if (job->float32_coefficients)
        buffers->float32_moments = CT_ZEROS(arena, float, layout->levels_start);

    ct_cell_block *cells = &buffers->cells;
    *cells = (ct_cell_block){
        .block = &buffers->block, .k = layout->k, .width = width, .values = buffers->values};
    cells->levels.items = CT_NEW(arena, int32_t, size *(job->model->n_categorical + m) + 1);
    if (job->densities.gradients) {
        cells->gaps.items = CT_NEW(arena, int32_t, size *m + 1);
        cells->root = CT_NEW(arena, double, width *(m * m + 1));
        cells->pattern = CT_NEW(arena, int32_t, m);
        cells->expected = CT_NEW(arena, double, size * m * width);
        cells->products = CT_NEW(arena, double, size * m * width);
        buffers->corrections = CT_ZEROS(arena, double, width * d * (1 + d));
    }
}

static double work_of(const e_step_job *job) {
    const ct_mixture_layout *layout = &job->densities.layout;
    double per_component = 32 + 8.0 * (job->model->n_categorical + job->rows->most_gaps);
    return job->rows->points.n * (2.0 * layout->levels_start + layout->k * per_component);
}

/* The caller frees the job's arena, even if this fails. */
static bool start(e_step_job *job, ct_pool *pool, const ct_mixture_model *model,
                  const ct_mixture_rows *rows) {
    *job = (e_step_job){.pool = pool, .model = model, .rows = rows, .type = CT_FLOAT64};
    job->densities = ct_new_densities(pool, &job->arena, model, rows->most_gaps > 0);
    const ct_mixture_layout *layout = &job->densities.layout;
    if (rows->points.type == CT_FLOAT32 && layout->diagonal && !rows->most_gaps &&
        !model->n_categorical)
        job->float32_coefficients = CT_NEW(&job->arena, float, layout->levels_start);

    job->part_size = ct_round_up(layout->size + 1, 8);
    ptrdiff_t max_parts = ct_clamp(PARTS_BYTES / (8 * job->part_size), MIN_PARTS, MAX_PARTS);
    ptrdiff_t worthwhile = (ptrdiff_t)(work_of(job) / (2e5 + 256.0 * job->part_size));
    job->n_parts = ct_clamp(worthwhile, 1, max_parts);
    job->parts = CT_NEW(&job->arena, double, job->n_parts * job->part_size);
    job->workspaces = CT_NEW(&job->arena, workspace, pool->size);
    for (int worker = 0; job->workspaces && worker < pool->size; worker++)
        allocate_workspace(job, &job->workspaces[worker]);
    return ct_allocated(pool, &job->arena);
}

/* Lists the levels and the gaps of a block's rows. Subtracts the constants of a row's gaps from its
 * `offsets`. Every column is written, and `end` advances only past a gap, because a branch would
 * often be mispredicted. */
static void list_cells(const e_step_job *job, ct_rows rows, ct_cell_block *cells, double *offsets) {
    const ct_mixture_model *model = job->model;
    const ct_mixture_layout *layout = &job->densities.layout;
    const ct_points points = job->rows->points;
    ct_row_lists *levels = &cells->levels, *gaps = layout->diagonal ? levels : &cells->gaps;
    ptrdiff_t first_gap = layout->diagonal ? layout->first_gap_level : 0;
    ptrdiff_t n_searched = job->rows->most_gaps ? layout->d : 0;
    cells->count = rows.count;
    for (ptrdiff_t r = 0; r < rows.count; r++) {
        ptrdiff_t row = ct_row(rows, r), end = gaps->starts[r];
        for (ptrdiff_t c = 0; c < n_searched; c++) {
            gaps->items[end] = (int32_t)(first_gap + c);
            end += isnan(ct_coordinate(&points, row, model->numeric.index[c])) != 0;
        }
        for (ptrdiff_t at = gaps->starts[r]; at < end; at++)
            offsets[r] -= job->densities.constants[gaps->items[at] - first_gap];
        gaps->starts[r + 1] = end;

        end = layout->diagonal ? end : levels->starts[r];
        for (ptrdiff_t c = 0; c < model->n_categorical; c++) {
            double code = ct_coordinate(&points, row, model->categorical[c]);
            ptrdiff_t first = model->first_levels[c];
            if (code >= 0 && code < model->first_levels[c + 1] - first)
                levels->items[end++] = (int32_t)first + (int32_t)code;
        }
        levels->starts[r + 1] = end;
    }
}

static void write_posteriors(const e_step_job *job, const workspace *buffers, ct_rows rows,
                             const double *labels, const double *log_densities) {
    const ct_posteriors out = *job->posteriors;
    const double *values = buffers->values;
    ptrdiff_t k = job->model->k, size = buffers->block.size;
    for (ptrdiff_t r = 0; r < rows.count; r++) {
        ptrdiff_t row = ct_row(rows, r), label = (ptrdiff_t)labels[r];
        if (out.labels)
            out.labels[row] = label;
        if (out.certainties)
            out.certainties[row] = values[label * size + r];
        if (out.log_densities)
            out.log_densities[row] = log_densities[r] / CT_LOG2_E;
        for (ptrdiff_t j = 0; out.probabilities && j < k; j++)
            out.probabilities[row * k + j] = values[j * size + r];
    }
}

static void assign_by_labels(const e_step_job *job, const workspace *buffers, ct_rows rows,
                             const double *weights) {
    ptrdiff_t size = buffers->block.size;
    double *values = memset(buffers->values, 0, job->model->k * size * sizeof(double));
    for (ptrdiff_t r = 0; r < rows.count; r++)
        values[job->given_labels[ct_row(rows, r)] * size + r] = weights[r];
}

/* Leaves the responsibilities in the workspace, each row's multiplied by its weight. */
static void find_responsibilities(const e_step_job *job, workspace *buffers, ct_rows rows,
                                  const double *weights, double *labels, double *log_densities) {
    const ct_densities *densities = &job->densities;
    const ct_mixture_layout *layout = &densities->layout;
    const ct_gaussian_kernels *gaussians = CT_KERNELS(ct_gaussians, job->pool->isa, job->type);
    const ct_cell_kernels *cells = CT_KERNELS_OF(ct_cells, job->pool->isa, f64);
    const void *coefficients = job->type == CT_FLOAT32 ? (void *)job->float32_coefficients
                                                       : (void *)densities->coefficients;
    double offsets[CT_MAX_BLOCK_ROWS], log_totals[CT_MAX_BLOCK_ROWS];
    gaussians->load(&buffers->block, &job->rows->points, rows, &job->model->numeric);
    memset(offsets, 0, rows.count * sizeof(double));
    if (!job->given_labels) {
        gaussians->evaluate(&buffers->block, &layout->own, coefficients, buffers->values);
        gaussians->evaluate(&buffers->block, &layout->common,
                            densities->coefficients + layout->common_start, offsets);
    }
    if (job->model->n_categorical || job->rows->most_gaps) {
        list_cells(job, rows, &buffers->cells, offsets);
        cells->add_levels(&buffers->cells, densities->coefficients + layout->levels_start);
        if (densities->gradients)
            cells->integrate_gaps(&buffers->cells, densities->gradients);
    }
    if (job->given_labels) {
        assign_by_labels(job, buffers, rows, weights);
        memset(log_densities, 0, rows.count * sizeof(double));
        return;
    }
    gaussians->normalize(buffers->values, layout->k, buffers->block.size, weights, log_totals,
                         labels);
    for (ptrdiff_t r = 0; r < rows.count; r++)
        log_densities[r] = log_totals[r] + offsets[r] + densities->constants[layout->d];
}

static void add_to_sums(const e_step_job *job, workspace *buffers, const double *weights,
                        double *sums) {
    const ct_mixture_layout *layout = &job->densities.layout;
    const ct_gaussian_kernels *gaussians = CT_KERNELS(ct_gaussians, job->pool->isa, job->type);
    const ct_cell_kernels *cells = CT_KERNELS_OF(ct_cells, job->pool->isa, f64);
    void *moments = job->type == CT_FLOAT32 ? (void *)buffers->float32_moments : (void *)sums;
    gaussians->add_moments(&buffers->block, &layout->own, buffers->values, moments);
    gaussians->add_moments(&buffers->block, &layout->common, weights, sums + layout->common_start);
    cells->count_levels(&buffers->cells, sums + layout->levels_start);
    if (job->densities.gradients)
        cells->add_gap_moments(&buffers->cells, job->densities.gradients, buffers->corrections);
}

static void pass_over_block(const e_step_job *job, workspace *buffers, ct_rows rows, double *sums) {
    double weights[CT_MAX_BLOCK_ROWS], log_densities[CT_MAX_BLOCK_ROWS];
    for (ptrdiff_t r = 0; r < rows.count; r++)
        weights[r] = job->rows->weights ? job->rows->weights[ct_row(rows, r)] : 1;
    for (ptrdiff_t r = rows.count; r < buffers->block.size; r++)
        weights[r] = 0;
    if (job->posteriors) {
        double ones[CT_MAX_BLOCK_ROWS], labels[CT_MAX_BLOCK_ROWS];
        for (ptrdiff_t r = 0; r < buffers->block.size; r++)
            ones[r] = 1;
        find_responsibilities(job, buffers, rows, ones, labels, log_densities);
        write_posteriors(job, buffers, rows, labels, log_densities);
    } else {
        find_responsibilities(job, buffers, rows, weights, NULL, log_densities);
        add_to_sums(job, buffers, weights, sums);
    }
    double total = 0;
    for (ptrdiff_t r = 0; r < rows.count; r++)
        total += weights[r] * log_densities[r];
    sums[job->densities.layout.size] += total / CT_LOG2_E;
}

static void flush_float32_moments(const ct_mixture_layout *layout, float *moments, double *sums) {
    for (ptrdiff_t at = 0, end = layout->levels_start; at < end; at++) {
        sums[at] += moments[at];
        moments[at] = 0;
    }
}

static void flush_corrections(const ct_mixture_layout *layout, double *corrections, double *sums) {
    ptrdiff_t d = layout->d, width = layout->width;
    for (ptrdiff_t j = 0; j < layout->k; j++) {
        double *products = sums + ct_products_at(layout, j);
        for (ptrdiff_t a = 0; a < d; a++) {
            sums[ct_linear_at(layout, j) + 1 + a] += corrections[a * (1 + d) * width + j];
            for (ptrdiff_t b = 0; b <= a; b++)
                *products++ += corrections[(a * (1 + d) + 1 + b) * width + j] +
                               corrections[(b * (1 + d) + 1 + a) * width + j];
        }
    }
    memset(corrections, 0, d * (1 + d) * width * sizeof(double));
}

CT_INLINE void prefetch_rows(const ct_points *points, ct_rows rows) {
    ptrdiff_t bytes = points->d * ct_type_size(points->type);
    for (ptrdiff_t r = 0; (rows.index || bytes >= 64) && r < rows.count; r++)
        ct_prefetch(ct_point(points, ct_row(rows, r)), bytes);
}

static void pass_over_part(void *context, ptrdiff_t part, int worker) {
    const e_step_job *job = context;
    const ct_mixture_layout *layout = &job->densities.layout;
    workspace *buffers = &job->workspaces[worker];
    double *sums = memset(job->parts + part * job->part_size, 0, job->part_size * sizeof(double));
    ptrdiff_t n = job->rows->points.n, size = block_size(layout, job->type);
    ptrdiff_t n_blocks = ct_ceil_div(n, size), end = n_blocks * (part + 1) / job->n_parts;
    ptrdiff_t blocks_per_poll = 1 + (1 << 20) / (size * layout->size);
    ct_rows all = {job->rows->order, 0, n};
    buffers->block.size = size;
    buffers->cells.pattern_size = 0;
    for (ptrdiff_t b = n_blocks * part / job->n_parts, done = 1; b < end; b++, done++) {
        if (!ct_poll_every(job->pool, worker, done, blocks_per_poll))
            return;
        if (b + 1 < end)
            prefetch_rows(&job->rows->points, ct_slice(all, (b + 1) * size, size));
        pass_over_block(job, buffers, ct_slice(all, b * size, size), sums);
        if (job->type == CT_FLOAT32 && (done % (FLOAT32_ROWS / size) == 0 || b == end - 1))
            flush_float32_moments(layout, buffers->float32_moments, sums);
    }
    if (buffers->corrections && !job->posteriors)
        flush_corrections(layout, buffers->corrections, sums);
    if (job->posteriors)
        ct_advance(job->pool, 1);
}

/* Expanding (x - mean)^2 in x and x * x magnifies rounding by (mean / deviation)^2. So float32 is
 * used only while each component is near the origin, and of moderate width. */
static bool suits_float32(const ct_mixture_model *model) {
    for (ptrdiff_t at = 0; at < model->k * model->numeric.d; at++) {
        double mean = model->means[at], variance = model->covariances[at];
        double factor = model->numeric.inverse_scales[at % model->numeric.d];
        if (mean * mean > 100 * variance || variance < 1e-4 || variance > 1e4 || factor < 1e-30 ||
            factor > 1e30)
            return false;
    }
    return true;
}

/* Leaves the totals in the first part. */
static bool pass(e_step_job *job) {
    ct_update_densities(&job->densities);
    bool in_float32 = job->float32_coefficients && !job->given_labels && !job->posteriors &&
                      suits_float32(job->model);
    job->type = in_float32 ? CT_FLOAT32 : CT_FLOAT64;
    for (ptrdiff_t at = 0; in_float32 && at < job->densities.layout.levels_start; at++)
        job->float32_coefficients[at] = (float)job->densities.coefficients[at];
    if (!ct_parallel(job->pool, job->n_parts, work_of(job), pass_over_part, job))
        return false;
    for (ptrdiff_t part = 1; part < job->n_parts && ct_poll(job->pool, 0); part++)
        for (ptrdiff_t at = 0; at < job->part_size; at++)
            job->parts[at] += job->parts[part * job->part_size + at];
    return ct_ok(job->pool);
}

ptrdiff_t ct_mixture_sum_count(const ct_mixture_model *model) {
    return ct_layout_of(model).size + 1;
}

void ct_e_step(ct_pool *pool, const ct_mixture_model *model, const ct_mixture_rows *rows,
               const ptrdiff_t *labels, double *sums) {
    e_step_job job;
    bool started = start(&job, pool, model, rows);
    job.given_labels = labels;
    if (started && pass(&job))
        memcpy(sums, job.parts, ct_mixture_sum_count(model) * sizeof(double));
    ct_arena_free(&job.arena);
}

void ct_run_em(ct_pool *pool, ct_mixture_model *model, const ct_mixture_rows *rows, ct_em *em) {
    e_step_job job;
    ct_stage(pool, "iterating", em->max_iter - em->n_iter);
    if (start(&job, pool, model, rows))
        while (!ct_em_is_done(em) && pass(&job)) {
            ct_m_step(pool, model, job.parts, em);
            ct_advance(pool, 1);
        }
    ct_arena_free(&job.arena);
}

double ct_find_posteriors(ct_pool *pool, const ct_mixture_model *model, const ct_mixture_rows *rows,
                          ct_posteriors out) {
    e_step_job job;
    bool started = start(&job, pool, model, rows);
    job.posteriors = &out;
    ct_stage(pool, "predicting", job.n_parts);
    double log_likelihood = started && pass(&job) ? job.parts[job.densities.layout.size] : 0;
    ct_arena_free(&job.arena);
    return log_likelihood;
}
