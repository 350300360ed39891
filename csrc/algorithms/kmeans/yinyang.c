/* Yinyang k-means (Ding et al., 2015) on the 8-bit screen. On long rows the centres are all
 * about equally far apart, so Hamerly's one lower bound fails at the least drift of any of them. A
 * bound for each group of centres fails only by that group's drift, and is renewed by one panel. */
#include "algorithms/kmeans/assign_screened.h"
#include "spaces/axes.h"

struct ct_yinyang {
    ct_model *model;
    ct_center_codes codes;
    ct_screened_search search;
    void *row_codes;
    float *group_bounds;
    ct_group_moves moves;
    bool has_codes, has_bounds, is_grouped;
};

/* The rows' first principal axis, as the screen takes it; NULL if the job is too small to repay it.
 */
static const float *main_axis(ct_model *model) {
    enum { MIN_ROWS = 1024, MIN_PAIRS = 1 << 16, N_SAMPLED = 64 };
    const ct_sample *sample = &model->sample;
    if (model->n < MIN_ROWS || model->n * model->capacity < MIN_PAIRS ||
        ct_is_compact(sample->points.type))
        return NULL;
    ct_axes axes = ct_find_axes(model->pool, &model->arena, &sample->points, sample->rows,
                                N_SAMPLED, CT_AXIS_GROUP, model->scale);
    float *axis = CT_ZEROS(&model->arena, float, ct_round_up(model->d, 16));
    for (ptrdiff_t c = 0; c < model->d && ct_allocated(model->pool, &model->arena); c++)
        axis[c] = (float)axes.basis[c * axes.count];
    return axis;
}

ct_yinyang *ct_yinyang_new(ct_model *model) {
    ct_arena *arena = &model->arena;
    const ct_sample *sample = &model->sample;
    ct_byte_screen screen =
        ct_byte_screen_fit(model->pool, arena, &sample->points, sample->rows, model->d);
    screen.scale = model->scale; /* so that its bounds are in the model's units */
    screen.axis = main_axis(model);
    ct_yinyang *state = CT_ZEROS(arena, ct_yinyang, 1);
    if (!state)
        return NULL;
    state->model = model;
    state->codes = ct_center_codes_new(
        arena, screen, (ct_points){model->centers, 0, model->d, CT_FLOAT64}, model->capacity);
    ct_screened_search_init(&state->search, model->pool, arena, sample, &state->codes,
                            model->capacity);
    state->row_codes = ct_allocate(arena, model->n, (size_t)screen.row_bytes);
    ptrdiff_t n_blocks = ct_ceil_div(model->n, state->search.block_rows);
    state->group_bounds = CT_NEW(arena, float, (n_blocks * state->search.bounds_per_block));
    return state;
}

/* New centres take the next slots, which keeps the bounds valid. Grouping nearby centres makes the
 * bounds invalid, so it waits for the next assignment. By then the first update has moved the
 * centres so far that little is lost. */
static void arrange_centers(ct_yinyang *state) {
    ct_model *model = state->model;
    ct_center_codes *codes = &state->codes;
    ptrdiff_t k = model->k, before = model->labeled ? codes->centers.n : 0;
    codes->centers.n = k;
    state->has_codes &= model->labeled;
    state->has_bounds &= state->has_codes;
    if (k > before) {
        for (int32_t j = (int32_t)before; j < k; j++)
            codes->order[j] = codes->slot[j] = j;
        state->is_grouped = false;
    } else if (k < before || (!state->is_grouped && ct_count_groups(codes) > 2)) {
        ct_group_centers(model->pool, codes);
        state->is_grouped = true, state->has_bounds = false;
    }
    if (ct_ok(model->pool))
        ct_encode_centers(model->pool, codes, state->has_bounds ? model->drifts : NULL);
}

/* Sets Hartigan's factors, for a row of the mean weight, and finds how far each group's bounds must
 * be lowered. */
static void find_group_moves(ct_yinyang *state, bool hartigan) {
    const ct_model *model = state->model;
    ct_center_codes *codes = &state->codes;
    codes->is_hartigan = hartigan;
    double total = 0, count = 0;
    for (ptrdiff_t j = 0; hartigan && j < model->k; j++) {
        total += ct_wide_value(model->clusters[j].weight);
        count += (double)model->clusters[j].count;
    }
    for (ptrdiff_t g = 0; g < CT_MAX_GROUPS; g++)
        state->moves.shrink[g] = 1, state->moves.drift[g] = 0;
    for (ptrdiff_t slot = 0; slot < model->k; slot++) {
        ptrdiff_t j = codes->order[slot], g = slot / codes->group_size;
        double rows = hartigan ? ct_wide_value(model->clusters[j].weight) / total * count : 0;
        float joining = hartigan ? (float)sqrt(1 - 1 / (ct_greater(rows, 1) + 1)) : 1;
        float shrink = joining / codes->joining[slot] * (1 - 0x1p-21f);
        state->moves.shrink[g] = (float)ct_lesser(state->moves.shrink[g], shrink);
        state->moves.drift[g] = (float)ct_greater(state->moves.drift[g], model->drifts[j]);
        codes->joining[slot] = joining;
        codes->leaving[slot] = hartigan && rows > 1.5 ? (float)sqrt(rows / (rows - 1)) : joining;
    }
}

static void assign_block(void *context, ptrdiff_t task, int worker) {
    ct_yinyang *state = context;
    const ct_model *model = state->model;
    ptrdiff_t first = task * state->search.block_rows;
    ct_encoded_block block = {
        first,
        ct_min(state->search.block_rows, model->n - first),
        ct_byte_row_at(&state->codes.screen, state->row_codes, first),
        state->group_bounds + task * state->search.bounds_per_block,
        model->bounds + first,
        model->old_labels + first,
    };
    for (ptrdiff_t r = 0; !state->has_bounds && r < block.count; r++)
        block.bounds[r] = ct_unknown_bounds(model->labeled ? block.bounds[r].label : -1);
    if (!state->has_codes && state->search.exact_budget >= 0)
        ct_encode_block(&state->search, &block);
    ct_search_block(&state->search, &block, &state->moves, model->drifts, worker);
}

bool ct_yinyang_assign(ct_yinyang *state, bool hartigan) {
    ct_model *model = state->model;
    arrange_centers(state);
    if (!ct_ok(model->pool))
        return true;
    find_group_moves(state, hartigan);
    if (!ct_screen_blocks(&state->search, assign_block, state)) {
        for (ptrdiff_t i = 0; i < model->n; i++)
            model->bounds[i] = ct_unknown_bounds(model->bounds[i].label);
        return false;
    }
    state->has_codes = state->has_bounds = true;
    if (ct_ok(model->pool))
        ct_take_new_labels(model);
    return true;
}
