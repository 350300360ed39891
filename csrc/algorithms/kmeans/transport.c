/* A transport problem with k sinks, solved by successive shortest paths among the clusters.
 *
 * Each cluster has a price, and each row is where its cost and the price together are least. Each
 * cluster also has a quota within the limits: the upper one if its price is above the hub's, and
 * the lower one if below. The hub is one more node, through which clusters trade their quotas.
 * Once every size equals its quota, these are the conditions for an optimum. Until then, a row is
 * passed along the shortest path from a node with too many to one with too few, and the prices rise
 * so as to keep the conditions. Starting from the last assignment's prices leaves few rows to pass
 * on. */
#include "algorithms/kmeans/transport.h"

#include "algorithms/kmeans/transfers.h"

typedef struct {
    ptrdiff_t node;
    double distance;
} settled_node;

/* Arrays over the nodes hold the clusters, then padding, then the hub. */
typedef struct ct_transport {
    ct_transfers transfers;
    ct_size_limits limits;
    ptrdiff_t k, hub;
    ptrdiff_t *quotas, *excess;
    double *prices, *hub_edges;
    ct_keyed *ranked_prices;

    double *unsettled_prices, *distances; /* both infinite at a settled node */
    settled_node *settled;
    int64_t *parents;
    double *path_edges; /* by node: the edge from its parent, as the search saw it */
    ptrdiff_t *path_rows;
} ct_transport;

void ct_limit_sizes(ct_model *model, ct_size_limits limits) {
    ct_arena *arena = &model->arena;
    ptrdiff_t n = model->n, k = model->k, hub = ct_padded_width(k);
    ct_transport transport = {
        .transfers = ct_transfers_new(arena, model),
        .limits = {ct_max(limits.min_size, n - (k - 1) * limits.max_size),
                   ct_min(limits.max_size, n - (k - 1) * limits.min_size)},
        .k = k,
        .hub = hub,
        .quotas = CT_NEW(arena, ptrdiff_t, k),
        .excess = CT_ZEROS(arena, ptrdiff_t, hub + 1),
        .prices = CT_ZEROS(arena, double, hub + 1),
        .hub_edges = CT_ZEROS(arena, double, hub),
        .ranked_prices = CT_NEW(arena, ct_keyed, k),
        .unsettled_prices = CT_NEW(arena, double, hub + 1),
        .distances = CT_NEW(arena, double, hub + 1),
        .settled = CT_NEW(arena, settled_node, hub + 1),
        .parents = CT_ZEROS(arena, int64_t, hub + 1),
        .path_edges = CT_NEW(arena, double, hub + 1),
        .path_rows = CT_NEW(arena, ptrdiff_t, hub + 1),
    };
    model->transport = CT_NEW(arena, ct_transport, 1);
    if (!ct_allocated(model->pool, arena))
        return;
    for (ptrdiff_t j = k; j < hub; j++)
        transport.prices[j] = INFINITY;
    *model->transport = transport;
}

ct_size_limits ct_limits_of(const ct_model *model) { return model->transport->limits; }

double *ct_prices(const ct_model *model) { return model->transport->prices; }

static void set_quota(ct_transport *t, ptrdiff_t j, ptrdiff_t quota) {
    t->quotas[j] = quota;
    t->hub_edges[j] = quota > t->limits.min_size ? 0 : INFINITY;
}

static inline double edge(const ct_transport *t, ptrdiff_t from, ptrdiff_t to) {
    if (to == t->hub)
        return t->quotas[from] < t->limits.max_size ? 0 : INFINITY;
    return from == t->hub ? t->hub_edges[to] : ct_edges(&t->transfers, from)[to];
}

/* Dijkstra's search for the nearest node with too few rows. The prices then rise so that the path
 * to it has no length, and no edge has a negative one. */
static ptrdiff_t shortest_path(ct_transport *t, ptrdiff_t source) {
    ptrdiff_t hub = t->hub, node = source, n_settled = 0;
    double *distances = t->distances, distance = 0;
    memcpy(t->unsettled_prices, t->prices, (size_t)(hub + 1) * sizeof *t->prices);
    for (ptrdiff_t j = 0; j <= hub; j++)
        distances[j] = INFINITY;
    while (t->excess[node] >= 0) {
        t->settled[n_settled++] = (settled_node){node, distance};
        distances[node] = t->unsettled_prices[node] = INFINITY;
        double price = t->prices[node];
        if (node != hub) {
            double length = ct_greater(edge(t, node, hub) + (t->unsettled_prices[hub] - price), 0);
            if (distance + length < distances[hub])
                distances[hub] = distance + length, t->parents[hub] = node;
        }
        const double *edges = node == hub ? t->hub_edges : ct_edges(&t->transfers, node);
        node = t->transfers.kernels->relax(node, distance, price, edges, t->unsettled_prices, hub,
                                           distances, t->parents);
        node = distances[hub] <= distances[node] ? hub : node;
        distance = distances[node];
    }
    for (ptrdiff_t s = 0; s < n_settled; s++)
        t->prices[t->settled[s].node] += distance - t->settled[s].distance;
    for (ptrdiff_t to = node; to != source; to = t->parents[to])
        t->path_edges[to] = edge(t, t->parents[to], to);
    return node;
}

/* Dijkstra's search used lower bounds on the edges. Finds the cheapest row for each edge of the
 * path, and returns whether every bound was attained. */
static bool path_is_tight(ct_transport *t, ptrdiff_t source, ptrdiff_t target) {
    bool is_tight = true;
    for (ptrdiff_t to = target, from; to != source; to = from) {
        from = t->parents[to];
        if (from != t->hub && to != t->hub)
            t->path_rows[to] = ct_cheapest_transfer(&t->transfers, from, to);
        is_tight &= edge(t, from, to) <= t->path_edges[to];
    }
    return is_tight && ct_ok(t->transfers.model->pool);
}

static void augment(ct_transport *t, ptrdiff_t source, ptrdiff_t target) {
    for (ptrdiff_t to = target, from; to != source; to = from) {
        from = t->parents[to];
        if (to == t->hub)
            set_quota(t, from, t->quotas[from] + 1);
        else if (from == t->hub)
            set_quota(t, to, t->quotas[to] - 1);
        else
            ct_transfer(&t->transfers, t->path_rows[to], to);
    }
    t->excess[source]--, t->excess[target]++;
}

/* Between assignments the hub's price is 0. Returns the number of rows that are to be passed on. */
static ptrdiff_t start_assignment(ct_transport *t, ptrdiff_t n) {
    ptrdiff_t low = t->limits.min_size, high = t->limits.max_size, total = 0;
    ct_open_transfers(&t->transfers, t->prices);
    t->excess[t->hub] = -n;
    for (ptrdiff_t j = 0; j < t->k; j++) {
        ptrdiff_t size = t->transfers.sizes[j];
        double price = t->prices[j];
        set_quota(t, j, price > 0 ? high : price < 0 ? low : ct_clamp(size, low, high));
        t->excess[j] = size - t->quotas[j];
        t->excess[t->hub] += t->quotas[j];
        total += ct_max(t->excess[j], 0);
    }
    return total + ct_max(t->excess[t->hub], 0);
}

/* Sets all prices to 0, and returns whether any was not. */
static bool drop_prices(ct_transport *t) {
    bool any = false;
    for (ptrdiff_t j = 0; j < t->k; j++)
        any |= t->prices[j] != 0, t->prices[j] = 0;
    return any;
}

static double median_price(const ct_transport *t, ct_pool *pool) {
    for (ptrdiff_t j = 0; j < t->k; j++)
        t->ranked_prices[j] = (ct_keyed){ct_key_of(t->prices[j]), j};
    ct_select(pool, 0, t->ranked_prices, t->k, t->k / 2);
    return ct_value_of(t->ranked_prices[t->k / 2].key);
}

/* With equal sizes no path reaches the hub, so only the differences between prices matter. The
 * median keeps most prices small, and so precise, beside the huge one of a cluster that holds an
 * outlier. */
static void rebase_prices(ct_transport *t, ct_pool *pool) {
    ptrdiff_t low = t->limits.min_size, high = t->limits.max_size;
    double origin = low == high ? median_price(t, pool) : t->prices[t->hub];
    for (ptrdiff_t j = 0; j < t->k; j++)
        t->prices[j] = low < t->quotas[j] && t->quotas[j] < high ? 0 : t->prices[j] - origin;
    t->prices[t->hub] = 0;
}

static void balance(ct_transport *t, const ct_model *model) {
    ptrdiff_t steps = 0;
    for (bool balanced = false; !balanced;) {
        balanced = true;
        for (ptrdiff_t source = 0; source <= t->hub; source++) {
            if (t->excess[source] <= 0)
                continue;
            balanced = false;
            ptrdiff_t target = shortest_path(t, source);
            /* Equal rows have equal transfer costs, so one path can serve several. */
            do {
                if (!ct_poll_every(model->pool, 0, ++steps, 16))
                    return;
                if (!path_is_tight(t, source, target))
                    break;
                augment(t, source, target);
            } while (t->excess[source] > 0 && t->excess[target] < 0);
            if (!ct_ok(model->pool))
                return;
        }
    }
    rebase_prices(t, model->pool);
}

/* Returns whether the model's labels are within the limits. */
static bool read_labels(ct_transport *t, const ct_model *model) {
    ptrdiff_t *sizes = memset(t->transfers.sizes, 0, (size_t)t->k * sizeof *sizes);
    for (ptrdiff_t i = 0; i < model->n && ct_poll_rarely(model->pool, i); i++)
        sizes[t->transfers.labels[i] = model->bounds[i].label]++;
    bool within = true;
    for (ptrdiff_t j = 0; j < t->k; j++)
        within &= t->limits.min_size <= sizes[j] && sizes[j] <= t->limits.max_size;
    return within;
}

/* Labels that were within the limits stay unless the new ones are cheaper by more than rounding.
 * Otherwise tied rows could change places for ever. */
static void write_labels(const ct_transport *t, ct_model *model, bool were_within) {
    const int32_t *labels = t->transfers.labels;
    ptrdiff_t n_moved = 0;
    ct_wide_sum gain = {0, 0};
    double magnitude = 0;
    for (ptrdiff_t i = 0; i < model->n && ct_poll_rarely(model->pool, i); i++) {
        int32_t old = model->bounds[i].label;
        model->bounds[i] = ct_unknown_bounds(old);
        if (labels[i] == old)
            continue;
        double weight = ct_transfer_weight(model, i), before = weight * ct_cost(model, i, old);
        ct_add_wide(&gain, before);
        ct_add_wide(&gain, -weight * ct_cost(model, i, labels[i]));
        magnitude += before;
        model->moved[n_moved] = i, model->old_labels[n_moved++] = old;
    }
    bool stay = were_within && ct_wide_value(gain) <= 0x1p-50 * magnitude;
    model->n_moved = stay ? 0 : n_moved;
    for (ptrdiff_t m = 0; m < model->n_moved; m++)
        model->bounds[model->moved[m]].label = labels[model->moved[m]];
    model->measured &= model->n_moved == 0;
    memset(model->drifts, 0, (size_t)model->k * sizeof *model->drifts);
}

void ct_assign_within_limits(ct_model *model) {
    ct_transport *t = model->transport;
    if (!model->labeled)
        ct_assign(model);
    if (!ct_ok(model->pool))
        return;
    bool were_within = read_labels(t, model);
    /* After the centres have moved far, the old prices are a worse start than none. */
    if (start_assignment(t, model->n) > model->n / 8 && drop_prices(t) && ct_ok(model->pool))
        start_assignment(t, model->n);
    if (ct_ok(model->pool))
        balance(t, model);
    if (ct_ok(model->pool))
        write_labels(t, model, were_within);
    ct_close_transfers(&t->transfers);
}
