#include "algorithms/kmeans/priced_centers.h"

#include "kernels/tiles.h"

static const ct_tile_kernels *tiles_of(const ct_model *model) {
    return CT_KERNELS_OF(ct_tiles, model->pool->isa, f64);
}

static void tile_costs(const ct_model *model, ct_points points, ct_rows rows,
                       const ct_priced_centers *centers, double *costs) {
    tiles_of(model)->distances(ct_cost_metric(&model->sample), &points, rows, centers->panel,
                               centers->width, costs, centers->width);
}

ct_priced_centers ct_priced_centers_new(ct_arena *arena, const ct_model *model,
                                        ptrdiff_t capacity) {
    capacity = ct_round_up(capacity, CT_PANEL_STRIP);
    ptrdiff_t d = ct_is_sparse(&model->sample) ? 0 : model->d;
    return (ct_priced_centers){.clusters = CT_NEW(arena, ptrdiff_t, capacity),
                               .prices = CT_NEW(arena, double, capacity),
                               .panel = CT_NEW(arena, double, (capacity * d))};
}

ct_priced_centers ct_all_centers_new(ct_arena *arena, const ct_model *model) {
    ct_priced_centers all = ct_priced_centers_new(arena, model, model->k);
    for (; !arena->failed && all.count < model->k; all.count++)
        all.clusters[all.count] = all.count;
    return all;
}

ct_transfer_block ct_transfer_block_new(ct_arena *arena, const ct_model *model) {
    ptrdiff_t d = ct_is_sparse(&model->sample) ? 0 : model->d;
    return (ct_transfer_block){
        .costs = CT_ZEROS(arena, double, (CT_BLOCK_ROWS * ct_padded_width(model->k))),
        .copies = CT_NEW(arena, double, (CT_BLOCK_ROWS * d))};
}

void ct_price_centers(ct_priced_centers *centers, const ct_model *model, const double *prices) {
    centers->width = ct_padded_width(centers->count);
    for (ptrdiff_t c = 0; c < centers->count; c++)
        centers->prices[c] = prices[centers->clusters[c]];
    for (ptrdiff_t c = centers->count; c < centers->width; c++)
        centers->clusters[c] = centers->clusters[0], centers->prices[c] = INFINITY;
    ct_points points = ct_center_points(model);
    if (!ct_is_sparse(&model->sample))
        tiles_of(model)->pack(&points, ct_listed(centers->clusters, centers->width),
                              centers->panel);
}

void ct_block_costs(ct_transfer_block *block, const ct_model *model,
                    const ct_priced_centers *centers) {
    const ct_sample *sample = &model->sample;
    ptrdiff_t count = block->count, rows[CT_BLOCK_ROWS];
    for (ptrdiff_t r = 0; r < count; r++) {
        block->weights[r] = ct_transfer_weight(model, block->rows[r]);
        rows[r] = ct_row(sample->rows, block->rows[r]);
    }
    if (ct_is_sparse(sample)) {
        for (ptrdiff_t c = 0; c < centers->count; c++)
            for (ptrdiff_t r = 0; r < count; r++)
                block->costs[r * centers->width + c] =
                    ct_cost(model, block->rows[r], centers->clusters[c]);
    } else if (sample->points.type == CT_FLOAT64) {
        tile_costs(model, sample->points, ct_listed(rows, count), centers, block->costs);
    } else {
        for (ptrdiff_t r = 0; r < count; r++)
            ct_copy_row(sample, block->rows[r], block->copies + r * model->d);
        ct_points copies = {block->copies, count, model->d, CT_FLOAT64};
        tile_costs(model, copies, ct_range(0, count), centers, block->costs);
    }
}

void ct_costs_between_centers(const ct_model *model, ptrdiff_t j, const ct_priced_centers *centers,
                              double *costs) {
    tile_costs(model, ct_center_points(model), ct_range(j, 1), centers, costs);
}
