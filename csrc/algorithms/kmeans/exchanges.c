#include "algorithms/kmeans/exchanges.h"

#include "algorithms/kmeans/priced_centers.h"
#include "algorithms/local_search/hartigan.h"

enum { NO_ROW = -1 };

typedef struct {
    ct_model *model;
    ptrdiff_t *sizes;
    ptrdiff_t *first, *next; /* lists of each cluster's rows, as they were before the pass */
    double *row;

    /* For bounds on the change in cost, also from the clusters as they were before the pass. */
    ct_priced_centers centers;
    ct_transfer_block block;
    double *inverse_masses, *least_bounds;
    double *partner_bounds; /* [a][b]: the least bound for a among the rows of b */
} search;

/* A row that joins or leaves a cluster, and its cost at that centre. */
typedef struct {
    double weight, cost;
} mover;

static mover mover_at(const ct_model *model, ptrdiff_t i, ptrdiff_t j) {
    return (mover){ct_weight(&model->sample, i), ct_cost(model, i, j)};
}

/* The change in cluster j's cost. `between` is the cost between the two rows. */
static double cost_change(const ct_model *model, ptrdiff_t j, mover in, mover out, double between) {
    double mass = ct_wide_value(model->clusters[j].weight) + in.weight;
    if (!ct_can_leave(mass, out.weight))
        return INFINITY;
    double rise = in.weight * in.cost - out.weight * out.cost, after = mass - out.weight;
    return rise - (in.weight - out.weight) / after * rise -
           in.weight / after * out.weight * between;
}

static void move(const search *s, ptrdiff_t i, ptrdiff_t to) {
    s->sizes[s->model->bounds[i].label]--, s->sizes[to]++;
    ct_move_row(s->model, i, (int32_t)to);
}

/* Makes the best change that takes row i to another cluster, if one helps. */
static bool improve(const search *s, ptrdiff_t i, ptrdiff_t to) {
    ct_model *model = s->model;
    const ct_sample *sample = &model->sample;
    ptrdiff_t from = model->bounds[i].label, partner = NO_ROW;
    ct_size_limits limits = ct_limits_of(model);
    mover out = mover_at(model, i, from), in = mover_at(model, i, to), no_row = {0, 0};
    double least = INFINITY;
    if (s->sizes[from] > limits.min_size && s->sizes[to] < limits.max_size)
        least = cost_change(model, from, no_row, out, 0) + cost_change(model, to, in, no_row, 0);
    ct_copy_row(sample, i, s->row);
    ct_wide_sum norm =
        ct_is_sparse(sample) ? sample->math->norm(s->row, model->d, false) : (ct_wide_sum){0, 0};
    for (ptrdiff_t other = s->first[to]; other != NO_ROW; other = s->next[other]) {
        if (model->bounds[other].label != to)
            continue;
        double between = ct_row_cost(sample, other, s->row, norm);
        double both = cost_change(model, from, mover_at(model, other, from), out, between) +
                      cost_change(model, to, in, mover_at(model, other, to), between);
        if (both < least)
            least = both, partner = other;
    }
    if (!(least < -1e-10 * out.weight * (out.cost + in.cost)))
        return false;
    move(s, i, to);
    if (partner != NO_ROW)
        move(s, partner, from);
    ct_update_centers(model);
    return true;
}

/* For each cluster, a lower bound on row i's part of the change in cost from an exchange with it.
 * The bound is reached if the partner lies opposite the row about both centres. With equal weights,
 * an exchange changes the cost by at least the sum of its two rows' bounds. */
static const double *change_bounds_of(search *s, ptrdiff_t i) {
    ptrdiff_t own = s->model->bounds[i].label;
    s->block.count = 1, s->block.rows[0] = i;
    ct_block_costs(&s->block, s->model, &s->centers);
    double *costs = s->block.costs, weight = s->block.weights[0];
    double leaving = costs[own] * (1 + 2 * weight * s->inverse_masses[own]);
    for (ptrdiff_t j = 0; j < s->model->k; j++)
        costs[j] = weight * (costs[j] * (1 - 2 * weight * s->inverse_masses[j]) - leaving);
    return costs;
}

static void prepare(search *s) {
    const ct_model *model = s->model;
    ptrdiff_t k = model->k;
    ct_price_centers(&s->centers, model, ct_prices(model));
    for (ptrdiff_t j = 0; j < k; j++)
        s->first[j] = NO_ROW, s->inverse_masses[j] = 1 / ct_wide_value(model->clusters[j].weight);
    for (ptrdiff_t i = 0; i < model->n; i++) {
        ptrdiff_t j = model->bounds[i].label;
        s->next[i] = s->first[j], s->first[j] = i, s->sizes[j]++;
    }
    for (ptrdiff_t b = 0; b < k && ct_poll(model->pool, 0); b++) {
        /* A cluster that may grow can take a row without giving one back. */
        bool may_grow = s->sizes[b] < ct_limits_of(model).max_size;
        double *least = s->least_bounds;
        for (ptrdiff_t a = 0; a < k; a++)
            least[a] = may_grow ? 0 : INFINITY;
        for (ptrdiff_t i = s->first[b]; i != NO_ROW; i = s->next[i]) {
            const double *bounds = change_bounds_of(s, i);
            for (ptrdiff_t a = 0; a < k; a++)
                least[a] = ct_lesser(bounds[a], least[a]);
        }
        for (ptrdiff_t a = 0; a < k; a++)
            s->partner_bounds[a * k + b] = least[a];
    }
}

bool ct_exchange_rows(ct_model *model) {
    ptrdiff_t n = model->n, k = model->k;
    ct_arena arena = {0};
    search s = {.model = model,
                .sizes = CT_ZEROS(&arena, ptrdiff_t, k),
                .first = CT_NEW(&arena, ptrdiff_t, k),
                .next = CT_NEW(&arena, ptrdiff_t, n),
                .row = CT_NEW(&arena, double, model->d),
                .centers = ct_all_centers_new(&arena, model),
                .block = ct_transfer_block_new(&arena, model),
                .inverse_masses = CT_NEW(&arena, double, k),
                .least_bounds = CT_NEW(&arena, double, k),
                .partner_bounds = CT_NEW(&arena, double, (k * k))};
    if (ct_allocated(model->pool, &arena))
        prepare(&s);
    bool moved = false;
    for (ptrdiff_t i = 0; i < n && (i % 16 ? ct_ok(model->pool) : ct_poll(model->pool, 0)); i++) {
        ptrdiff_t own = model->bounds[i].label;
        const double *bounds = change_bounds_of(&s, i);
        const double *partner_bounds = s.partner_bounds + own * k;
        for (ptrdiff_t j = 0; j < k; j++)
            if (bounds[j] + partner_bounds[j] < 0 && j != own && improve(&s, i, j)) {
                moved = true;
                break;
            }
    }
    ct_arena_free(&arena);
    return moved;
}
