/* k-means on a small table: the callbacks that random swap and Hartigan's method need. */
#include <string.h>

#include "algorithms/kmeans/refine.h"
#include "algorithms/local_search/hartigan.h"
#include "algorithms/local_search/random_swap.h"
#include "base/rows.h"
#include "kernels/tiles.h"

/* The rows are copied: dense, in float64, and centred, so that ordinary sums are accurate enough.
 */
typedef struct {
    ct_model *model;
    ct_hartigan hartigan;
    const ct_tile_kernels *tiles;
    const ct_center_kernels *math;
    ct_points rows;
    double *panel, *sums, *weights;
} table;

static void find_costs(void *context, const double *centers, double *costs) {
    const table *t = context;
    ct_points points = {centers, t->model->k, t->rows.d, CT_FLOAT64};
    t->tiles->distances(CT_SQEUCLIDEAN, &points, ct_range(0, points.n), t->panel, t->rows.n, costs,
                        t->rows.n);
}

static void clear(void *context) {
    const table *t = context;
    memset(t->sums, 0, (size_t)(t->model->k * t->rows.d) * sizeof *t->sums);
    memset(t->weights, 0, (size_t)t->model->k * sizeof *t->weights);
}

static void add(void *context, ptrdiff_t row, ptrdiff_t j, double weight) {
    const table *t = context;
    const double *x = ct_point(&t->rows, row);
    double *restrict sum = t->sums + j * t->rows.d;
    for (ptrdiff_t c = 0; c < t->rows.d; c++)
        sum[c] += weight * x[c];
    t->weights[j] += weight;
}

static double update_center(void *context, ptrdiff_t j, double *center) {
    const table *t = context;
    ptrdiff_t d = t->rows.d;
    if (t->weights[j] == 0)
        return 0;
    double inverse = 1 / t->weights[j];
    for (ptrdiff_t c = 0; c < d; c++)
        center[c] = t->sums[j * d + c] * inverse;
    return t->weights[j] * (t->model->sample.rule == CT_MEANS ? 1 : t->math->normalize(center, d));
}

static double cost_change(void *context, ptrdiff_t row, ptrdiff_t j, double weight,
                          const double *center, double mass) {
    const table *t = context;
    double cost = t->math->cost(ct_point(&t->rows, row), center, t->rows.d, false);
    return ct_joining_cost(t->model->sample.rule, mass, weight, cost);
}

static const ct_cluster_methods METHODS = {find_costs, clear, add, update_center, cost_change};

static void copy_row(void *context, ptrdiff_t row, void *center) {
    const table *t = context;
    memcpy(center, ct_point(&t->rows, row), (size_t)t->rows.d * sizeof(double));
}

/* Hartigan's moves need a formula for the change in cost, which medians and trimming lack. */
static bool suits_hartigan(const ct_model *model) {
    return model->sample.rule != CT_MEDIANS && model->trim == 0;
}

static double pass_work(const ct_model *model) {
    double n = (double)model->n, k = (double)model->k, d = (double)model->d;
    double work = n * (k * (d / 3 + 2) + d + 10) + 200;
    return suits_hartigan(model) ? work : work + n * 20 * (d + 1) + 5000;
}

bool ct_is_small_table(const ct_model *model, double effort) {
    return ct_can_afford_search(pass_work(model), effort);
}

static double descend_by_hartigan(void *context, void *centers, double *work) {
    return ct_hartigan_descend(&((const table *)context)->hartigan, centers, work);
}

static double descend_by_lloyd(void *context, void *centers, double *work) {
    ct_model *model = ((const table *)context)->model;
    ct_set_centers(model, centers, model->k);
    ct_outcome outcome = ct_rough_run(model, 40, 0);
    ct_read_centers(model, centers);
    *work += (double)(outcome.n_iter + 1) * pass_work(model);
    return model->cost;
}

static void shift(double *points, ptrdiff_t count, ptrdiff_t d, const double *origin, int sign) {
    for (ptrdiff_t i = 0; i < count; i++)
        for (ptrdiff_t c = 0; c < d; c++)
            points[i * d + c] += sign * origin[c];
}

bool ct_search_small_table(ct_model *model, double effort, ct_random *random) {
    ct_pool *pool = model->pool;
    ptrdiff_t n = model->n, k = model->k, d = model->d;
    size_t row_bytes = (size_t)d * sizeof(double);
    ct_arena arena = {0};
    double *rows = CT_NEW(&arena, double, (n * d)), *origin = CT_ZEROS(&arena, double, d);
    double *before = CT_NEW(&arena, double, (k * d)), *centers = CT_NEW(&arena, double, (k * d));
    table t = {
        .model = model,
        .hartigan = {&METHODS, &t, n, k, d, model->full_weights, .pass_work = pass_work(model)},
        .tiles = CT_KERNELS_OF(ct_tiles, pool->isa, f64),
        .math = ct_center_kernels_for(pool->isa),
        .rows = {rows, n, d, CT_FLOAT64},
        .panel = CT_NEW(&arena, double, (ct_round_up(n, CT_PANEL_STRIP) * d)),
        .sums = CT_NEW(&arena, double, (k * d)),
        .weights = CT_NEW(&arena, double, k),
    };
    ct_hartigan_init(&t.hartigan, &arena);
    bool lowered = false, hartigan = suits_hartigan(model);
    if (ct_allocated(pool, &arena)) {
        for (ptrdiff_t i = 0; i < n; i++)
            ct_copy_row(&model->sample, i, rows + i * d);
        if (hartigan && model->sample.rule == CT_MEANS)
            ct_median_point(pool, &t.rows, ct_range(0, n), origin);
        ct_read_centers(model, before);
        shift(memcpy(centers, before, (size_t)k * row_bytes), k, d, origin, -1);
        shift(rows, n, d, origin, -1);
        t.tiles->pack(&t.rows, ct_range(0, n), t.panel);

        ct_swap_problem problem = {n,
                                   k,
                                   model->full_weights,
                                   row_bytes,
                                   &t,
                                   copy_row,
                                   hartigan ? descend_by_hartigan : descend_by_lloyd};
        lowered = ct_random_swap(pool, &problem, effort, random, centers, model->cost);
        shift(centers, k, d, origin, 1);
        ct_set_centers(model, lowered ? centers : before, k);
        if (!hartigan)
            ct_rough_run(model, 0, 0);
    }
    ct_arena_free(&arena);
    return lowered;
}
