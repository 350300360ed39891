#include "algorithms/kmeans/shadows.h"

enum { WIDEST = 64, BLOCK = CT_PROJECTED_ROWS, PROBES = 5 * BLOCK };

static bool could_pay(const ct_model *model, ptrdiff_t k) {
    return !ct_is_sparse(&model->sample) && !ct_is_absolute(&model->sample) && model->d >= 192 &&
           model->d <= 1 << 16 && k >= 96 && model->n >= 2048 && (double)model->n * k >= 1 << 19;
}

/* Finds the axes, the first time. */
static ct_shadows *shadows_of(ct_model *model) {
    if (!model->shadows && ct_ok(model->pool)) {
        ct_arena *arena = &model->arena;
        ptrdiff_t d = model->d, width = ct_clamp(ct_round_up(d / 12, CT_AXIS_GROUP), 16, WIDEST);
        ct_shadows shadows = {
            .axes =
                ct_find_axes(model->pool, arena, &model->sample.points, model->sample.rows,
                             ct_clamp(model->n / 32, 2 * width, 16 * width), width, model->scale),
            .rows = {NULL, model->n, width, CT_FLOAT32},
            /* The length of the rest is the root of a difference, which halves its digits. */
            .blur = sqrt((double)(width * d) * 0x1p-50) + 0x1p-21,
        };
        shadows.centers = (ct_points){CT_NEW(arena, double, (model->capacity * width)),
                                      model->capacity, width, CT_FLOAT64};
        shadows.sizes = CT_NEW(arena, double, model->capacity);
        shadows.scratch = CT_NEW(arena, double, (model->pool->size * BLOCK * d));
        if ((model->shadows = CT_NEW(arena, ct_shadows, 1)))
            *model->shadows = shadows;
    }
    return ct_allocated(model->pool, &model->arena) ? model->shadows : NULL;
}

typedef struct {
    const ct_shadows *shadows;
    ct_points points;
    ct_rows rows;
    ct_points out;
    double *sizes; /* may be NULL */
} casting;

static void cast_block(void *context, ptrdiff_t block, int worker) {
    const casting *job = context;
    const ct_axes *axes = &job->shadows->axes;
    ct_rows rows = ct_slice(job->rows, block * BLOCK, BLOCK);
    double squares[BLOCK], parts[BLOCK * WIDEST];
    ct_project(axes, &job->points, rows, job->shadows->scratch + worker * BLOCK * axes->d, squares,
               parts);
    for (ptrdiff_t r = 0, i = block * BLOCK; r < rows.count; r++, i++) {
        double *shadow = parts + r * axes->count, rest = squares[r];
        for (ptrdiff_t a = 0; a < axes->count - 1; a++)
            rest -= shadow[a] * shadow[a];
        shadow[axes->count - 1] = sqrt(ct_greater(rest, 0));
        for (ptrdiff_t a = 0; a < axes->count; a++)
            ct_write((void *)job->out.values, job->out.type, i * axes->count + a, shadow[a]);
        if (job->sizes)
            job->sizes[i] = sqrt(squares[r]);
    }
}

static bool cast(const ct_model *model, casting job) {
    return ct_parallel(model->pool, ct_ceil_div(job.rows.count, BLOCK),
                       (double)job.rows.count * model->d * job.out.d, cast_block, &job);
}

void ct_cast_centers(const ct_model *model) {
    const ct_shadows *shadows = model->shadows;
    cast(model, (casting){shadows,
                          {model->centers, model->k, model->d, CT_FLOAT64},
                          ct_range(0, model->k),
                          shadows->centers,
                          shadows->sizes});
}

const ct_shadows *ct_row_shadows(ct_model *model, ptrdiff_t k) {
    ct_shadows *shadows = could_pay(model, k) ? shadows_of(model) : NULL;
    if (shadows && !shadows->rows.values) {
        shadows->rows.values = CT_NEW(&model->arena, float, (model->n * shadows->rows.d));
        if (ct_allocated(model->pool, &model->arena))
            cast(model,
                 (casting){shadows, model->sample.points, model->sample.rows, shadows->rows, NULL});
    }
    return ct_ok(model->pool) ? shadows : NULL;
}

static ptrdiff_t probed(const ct_model *model, int probe) { return model->n * probe / PROBES; }

/* The mean number of centres that the triangle inequality leaves to a row, from some of them. */
static double count_candidates(const ct_model *model) {
    if (!model->labelled)
        return (double)model->k;
    ptrdiff_t step = ct_ceil_div(model->k, 64), count = 0;
    for (int probe = 0; probe < PROBES && ct_poll(model->pool, 0); probe++) {
        int32_t own = model->bounds[probed(model, probe)].label;
        double cost = ct_cost(model, probed(model, probe), own);
        for (ptrdiff_t j = probe % step; j < model->k; j += step)
            count += ct_gap(model, ct_center(model, own), ct_center(model, j)) <= 4 * cost;
    }
    return (double)(count * step) / PROBES;
}

/* And that shadows leave. */
static double count_survivors(const ct_model *model) {
    const ct_shadows *shadows = model->shadows;
    ptrdiff_t rows[PROBES], width = shadows->rows.d, count = 0;
    double cast_rows[PROBES * WIDEST];
    for (int probe = 0; probe < PROBES; probe++)
        rows[probe] = ct_row(model->sample.rows, probed(model, probe));
    ct_cast_centers(model);
    cast(model, (casting){shadows,
                          model->sample.points,
                          ct_listed(rows, PROBES),
                          {cast_rows, PROBES, width, CT_FLOAT64},
                          NULL});
    const ct_center_kernels *math = CT_KERNELS_OF(ct_center_math, model->pool->isa, f64);
    for (int probe = 0; probe < PROBES && ct_poll(model->pool, 0); probe++) {
        const double *shadow = cast_rows + probe * width;
        ptrdiff_t guess = 0;
        double least = INFINITY;
        for (ptrdiff_t j = 0; j < model->k; j++) {
            double gap = math->cost(shadow, ct_point(&shadows->centers, j), width, false);
            if (gap < least)
                least = gap, guess = j;
        }
        double distance = ct_upper_bound(model, ct_cost(model, probed(model, probe), guess));
        double reach = ct_shadow_reach(shadows, distance, shadows->sizes[guess] + distance);
        for (ptrdiff_t j = 0; j < model->k; j++)
            count +=
                math->cost(shadow, ct_point(&shadows->centers, j), width, false) <= reach * reach;
    }
    return (double)count / PROBES;
}

/* Costs are measured ones, in units of screening one candidate for one row. */
bool ct_shadows_pay(ct_model *model) {
    const double gathering = 20, exact = 6 + 1500.0 / (double)model->d;
    double candidates = could_pay(model, model->k) ? count_candidates(model) : 0;
    if (candidates < gathering || !shadows_of(model))
        return false;
    double share = (double)model->shadows->rows.d / (double)model->d;
    return (count_survivors(model) + 1) * exact < (1 - share) * candidates + gathering;
}
