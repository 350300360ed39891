#include "algorithms/kmeans/principal.h"

enum { WIDEST = 64, BLOCK = CT_PROJECTED_ROWS, PROBES = 5 * BLOCK };

/* The job must repay finding the axes, and no projection may leave the range of float32 scores. */
static bool could_pay(const ct_model *model) {
    return model->yinyang && model->d >= 192 && model->k >= 96 && model->n >= 2048 &&
           (double)model->n * model->k >= 1 << 19 &&
           model->sample.largest * model->scale < 0x1p30 &&
           !ct_is_compact(model->sample.points.type);
}

static ct_projections *new_projections(ct_model *model) {
    ct_arena *arena = &model->arena;
    ptrdiff_t d = model->d, width = ct_clamp(ct_round_up(d / 12, CT_AXIS_GROUP), 16, WIDEST);
    ct_projections made = {
        .axes = ct_find_axes(model->pool, arena, &model->sample.points, model->sample.rows,
                             ct_clamp(model->n / 32, 2 * width, 16 * width), width, model->scale),
        .rows = {NULL, model->n, width, CT_FLOAT32},
        /* The length of the rest is the root of a difference, which halves its digits. */
        .error = sqrt((double)(width * d) * 0x1p-50) + 0x1p-21,
    };
    made.centers = (ct_points){CT_NEW(arena, double, (model->capacity * width)), model->capacity,
                               width, CT_FLOAT64};
    made.norms = CT_NEW(arena, double, model->capacity);
    made.scratch = CT_NEW(arena, double, (model->pool->size * BLOCK * d));
    ct_projections *kept = CT_NEW(arena, ct_projections, 1);
    if (kept)
        *kept = made;
    return kept;
}

typedef struct {
    const ct_projections *projections;
    ct_points points;
    ct_rows rows;
    ct_points out;
    double *norms; /* may be NULL */
} projection_job;

static void project_block(void *context, ptrdiff_t block, int worker) {
    const projection_job *job = context;
    const ct_axes *axes = &job->projections->axes;
    ct_rows rows = ct_slice(job->rows, block * BLOCK, BLOCK);
    double squares[BLOCK], parts[BLOCK * WIDEST];
    ct_project(axes, &job->points, rows, job->projections->scratch + worker * BLOCK * axes->d,
               squares, parts);
    for (ptrdiff_t r = 0, i = block * BLOCK; r < rows.count; r++, i++) {
        double *own = parts + r * axes->count, rest = squares[r];
        for (ptrdiff_t a = 0; a < axes->count - 1; a++)
            rest -= own[a] * own[a];
        own[axes->count - 1] = sqrt(ct_greater(rest, 0));
        for (ptrdiff_t a = 0; a < axes->count; a++)
            ct_write((void *)job->out.values, job->out.type, i * axes->count + a, own[a]);
        if (job->norms)
            job->norms[i] = sqrt(squares[r]);
    }
}

static void project(const ct_model *model, ct_points points, ct_rows rows, ct_points out,
                    double *norms) {
    projection_job job = {model->projections, points, rows, out, norms};
    ct_parallel(model->pool, ct_ceil_div(rows.count, BLOCK), (double)rows.count * model->d * out.d,
                project_block, &job);
}

static void project_centers(const ct_model *model) {
    project(model, ct_center_points(model), ct_range(0, model->k), model->projections->centers,
            model->projections->norms);
}

static ptrdiff_t probed_row(const ct_model *model, int probe) { return model->n * probe / PROBES; }

/* The mean number of centres that the triangle inequality leaves to a row, from a few rows. */
static double count_candidates(const ct_model *model) {
    if (!model->labeled)
        return (double)model->k;
    ptrdiff_t step = ct_ceil_div(model->k, 64), count = 0;
    for (int probe = 0; probe < PROBES && ct_poll(model->pool, 0); probe++) {
        int32_t own = model->bounds[probed_row(model, probe)].label;
        double cost = ct_cost(model, probed_row(model, probe), own);
        for (ptrdiff_t j = probe % step; j < model->k; j += step)
            count += ct_center_cost(model, ct_center(model, own), ct_center(model, j)) <= 4 * cost;
    }
    return (double)(count * step) / PROBES;
}

/* The mean number of centres that the projections leave to a row. */
static double count_survivors(const ct_model *model) {
    const ct_points *centers = &model->projections->centers;
    const ct_center_kernels *math = ct_center_kernels_for(model->pool->isa);
    ptrdiff_t rows[PROBES], width = centers->d, count = 0;
    double projected[PROBES * WIDEST];
    for (int probe = 0; probe < PROBES; probe++)
        rows[probe] = ct_row(model->sample.rows, probed_row(model, probe));
    project_centers(model);
    project(model, model->sample.points, ct_listed(rows, PROBES),
            (ct_points){projected, PROBES, width, CT_FLOAT64}, NULL);
    for (int probe = 0; probe < PROBES && ct_poll(model->pool, 0); probe++) {
        const double *row = projected + probe * width;
        ptrdiff_t guess = 0;
        double least = INFINITY;
        for (ptrdiff_t j = 0; j < model->k; j++) {
            double cost = math->cost(row, ct_point(centers, j), width, false);
            if (cost < least)
                least = cost, guess = j;
        }
        double radius = ct_scaled_distance(model, ct_cost(model, probed_row(model, probe), guess));
        radius += ct_projection_error(model->projections, radius,
                                      model->projections->norms[guess] + radius);
        for (ptrdiff_t j = 0; j < model->k; j++)
            count += math->cost(row, ct_point(centers, j), width, false) <= radius * radius;
    }
    return (double)count / PROBES;
}

/* The times are measured ones, in units of one float32 score of a whole row. */
static bool would_pay(const ct_model *model) {
    const double gathering = 20, exact = 6 + 1500.0 / (double)model->d;
    double candidates = count_candidates(model);
    double share = (double)model->projections->rows.d / (double)model->d;
    return candidates >= gathering &&
           (count_survivors(model) + 1) * exact < (1 - share) * candidates + gathering;
}

const ct_projections *ct_useful_projections(ct_model *model) {
    if (!could_pay(model))
        return NULL;
    ct_projections *projections = model->projections;
    if (!projections && ct_ok(model->pool))
        projections = model->projections = new_projections(model);
    if (!ct_allocated(model->pool, &model->arena))
        return NULL;
    ptrdiff_t assignment = projections->n_assignments++;
    if ((assignment & (assignment - 1)) ==
        0) /* the centres move less and less, so test at powers of 2 */
        projections->pays = would_pay(model);
    if (!projections->pays)
        return NULL;
    if (!projections->rows.values) {
        projections->rows.values = CT_NEW(&model->arena, float, (model->n * projections->rows.d));
        if (ct_allocated(model->pool, &model->arena))
            project(model, model->sample.points, model->sample.rows, projections->rows, NULL);
    }
    project_centers(model);
    return projections;
}
