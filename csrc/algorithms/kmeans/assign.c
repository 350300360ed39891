/* Lloyd's first step. Long dense rows go through the 8-bit screen, unless it turns out to leave too
 * many centres undecided. All other rows go through float32 scores. The labels are the same either
 * way. */
#include "algorithms/kmeans/assign_screened.h"
#include "algorithms/kmeans/hamerly.h"

void ct_assign(ct_model *model) {
    model->n_moved = 0;
    if (model->screened && !model->yinyang && ct_ok(model->pool))
        model->yinyang = ct_yinyang_new(model);
    if (!ct_allocated(model->pool, &model->arena))
        return;
    model->screened = model->screened && ct_yinyang_assign(model->yinyang, model->hartigan);
    if (!model->screened)
        ct_hamerly_assign(model);
    if (!ct_ok(model->pool))
        return;
    memset(model->drifts, 0, (size_t)model->k * sizeof *model->drifts);
    model->labeled = true;
    model->measured &= model->n_moved == 0;
}

void ct_center_norms(ct_pool *pool, const ct_sample *sample, const double *centers, ptrdiff_t k,
                     ct_wide_sum *norms) {
    ptrdiff_t d = sample->points.d;
    for (ptrdiff_t j = 0; j < k && ct_poll(pool, 0); j++)
        norms[j] = sample->math->norm(centers + j * d, d, ct_is_absolute(sample));
}

void ct_label_directly(ct_pool *pool, const ct_sample *sample, const double *centers,
                       const ct_wide_sum *norms, ptrdiff_t k, ptrdiff_t *labels, double *costs) {
    double cost;
    for (ptrdiff_t i = 0; i < sample->rows.count && (i ? ct_poll(pool, 0) : ct_ok(pool)); i++)
        labels[i] = ct_nearest_of(sample, i, centers, norms, k, costs ? costs + i : &cost);
    ct_advance(pool, sample->rows.count);
}

/* For a few rows, computing every cost is quicker than setting up a search. */
static void label_few(ct_pool *pool, const ct_sample *sample, const double *centers, ptrdiff_t k,
                      ptrdiff_t *labels, double *costs) {
    ct_arena arena = {0};
    ct_wide_sum *norms = CT_ZEROS(&arena, ct_wide_sum, k);
    if (ct_allocated(pool, &arena) && ct_is_sparse(sample))
        ct_center_norms(pool, sample, centers, k, norms);
    ct_label_directly(pool, sample, centers, norms, k, labels, costs);
    ct_arena_free(&arena);
}

/* One small model is reused for block after block, since touching fresh memory for all the rows
 * would take longer than a simple search. */
static void label_in_blocks(ct_pool *pool, const ct_sample *sample, const double *centers,
                            ptrdiff_t k, ptrdiff_t *labels, double *costs) {
    ptrdiff_t block = 16384 * pool->size;
    ct_sample part = *sample;
    part.rows = ct_slice(sample->rows, 0, block);
    ct_model model;
    if (ct_model_init(&model, pool, &part, k, 0, NULL))
        ct_set_centers(&model, centers, k);
    model.screened = false;
    for (ptrdiff_t first = 0; first < sample->rows.count && ct_ok(pool); first += block) {
        model.sample.rows = ct_slice(sample->rows, first, block);
        model.n = model.sample.rows.count;
        model.labeled = model.measured = false;
        ct_assign(&model);
        if (costs) {
            model.row_costs = costs + first;
            ct_measure_costs(&model);
        }
        if (ct_ok(pool))
            ct_read_labels(&model, labels + first);
        ct_advance(pool, model.n);
    }
    ct_model_free(&model);
}

void ct_label(ct_pool *pool, const ct_sample *sample, const double *centers, ptrdiff_t k,
              const ct_center_codes *codes, ptrdiff_t *labels, double *costs) {
    enum { FEW = 4 };
    ptrdiff_t n = sample->rows.count;
    ct_arena arena = {0};
    ct_center_codes own;
    if (!codes && n >= CT_MIN_SCREENED && ct_suits_screen(sample, k, false)) {
        ct_points points = {centers, k, sample->points.d, CT_FLOAT64};
        own = ct_center_codes_of(pool, &arena, points, NULL, NULL), codes = &own;
    }
    if (ct_ok(pool) && !(codes && ct_label_screened(pool, sample, codes, labels, costs)))
        (n <= FEW ? label_few : label_in_blocks)(pool, sample, centers, k, labels, costs);
    ct_arena_free(&arena);
}
