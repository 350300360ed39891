#include "algorithms/kmeans/transfers.h"

#include "base/heap.h"

enum {
    FIRST_RANK = 16, /* members are partitioned at ranks FIRST_RANK * RANK_RATIO^i */
    RANK_RATIO = 4,
    FIRST_QUEUE = 4,
    SMALL_CLUSTER = 12,
    FEW_CENTERS = 32, /* with no more centres, it does not pay to rule any out */
};

/* The cheapest transfers along one edge. No row outside the heap is cheaper than `floor`. */
typedef struct ct_transfer_queue {
    struct ct_transfer_queue *next;
    ptrdiff_t to, count, capacity;
    double floor;
    ct_heap_entry *heap;
} queue;

typedef struct ct_transfer_scratch {
    ct_transfer_block block;
    ct_priced_centers near;
    double *near_edges;
} scratch;

static ptrdiff_t member_capacity(ptrdiff_t size) { return size + size / 8 + 8; }

ct_transfers ct_transfers_new(ct_arena *arena, const ct_model *model) {
    ptrdiff_t n = model->n, k = model->k, width = ct_padded_width(k);
    ct_transfers t = {.model = model,
                      .kernels = CT_KERNELS_OF(ct_transport_steps, model->pool->isa, f64),
                      .labels = CT_NEW(arena, int32_t, n),
                      .sizes = CT_NEW(arena, ptrdiff_t, k),
                      .least = CT_NEW(arena, double, (k * width)),
                      .all = ct_all_centers_new(arena, model),
                      .members = CT_NEW(arena, ct_cluster_rows, k),
                      .member_rows =
                          CT_NEW(arena, ct_keyed, member_capacity(n) + k * member_capacity(0)),
                      .scratch = CT_NEW(arena, scratch, model->pool->size)};
    for (int worker = 0; t.scratch && worker < model->pool->size; worker++)
        t.scratch[worker] =
            (scratch){ct_transfer_block_new(arena, model),
                      ct_priced_centers_new(arena, model, k / 2 + 2), CT_NEW(arena, double, width)};
    return t;
}

static inline double transfer_cost(const ct_transfer_block *block, ptrdiff_t r, ptrdiff_t width,
                                   ptrdiff_t from, ptrdiff_t to) {
    return block->weights[r] * (block->costs[r * width + to] - block->costs[r * width + from]);
}

/* The centres that a cluster's rows are measured against. */
typedef struct {
    const ct_priced_centers *centers;
    ptrdiff_t own;    /* the cluster's place among them */
    double *edges;    /* one for each of them */
    double max_slack; /* no row has less slack towards a centre that is not among them */
} candidates;

static candidates all_centers(const ct_transfers *t, ptrdiff_t cluster) {
    return (candidates){&t->all, cluster, ct_edges(t, cluster), INFINITY};
}

static void clear_edges(const candidates *among) {
    for (ptrdiff_t c = 0; c < among->centers->width; c++)
        among->edges[c] = INFINITY;
}

static int32_t cheapest_cluster(const ct_transfer_block *block, ptrdiff_t r,
                                const candidates *among) {
    const ct_priced_centers *centers = among->centers;
    ptrdiff_t best = among->own;
    double least = centers->prices[best];
    for (ptrdiff_t c = 0; c < centers->count; c++) {
        double cost = transfer_cost(block, r, centers->width, among->own, c) + centers->prices[c];
        best = cost < least ? c : best;
        least = ct_lesser(cost, least);
    }
    return (int32_t)centers->clusters[best];
}

/* Gives rows their slacks, and lowers the edges to their transfers. A row with less than
 * `min_slack` takes the label of its cheapest cluster instead. */
static void compute_transfers(const ct_transfers *t, ct_keyed *rows, ptrdiff_t count,
                              const candidates *among, double min_slack, int worker) {
    const ct_model *model = t->model;
    ct_transfer_block *block = &t->scratch[worker].block;
    for (ptrdiff_t first = 0; first < count; first += CT_BLOCK_ROWS) {
        if (first % (8 * CT_BLOCK_ROWS) == CT_BLOCK_ROWS && !ct_poll(model->pool, worker))
            return;
        block->count = ct_min(CT_BLOCK_ROWS, count - first);
        for (ptrdiff_t r = 0; r < block->count; r++) {
            block->rows[r] = rows[first + r].index;
            if (first + r + CT_BLOCK_ROWS < count)
                ct_prefetch_row(&model->sample, rows[first + r + CT_BLOCK_ROWS].index);
        }
        ct_block_costs(block, model, among->centers);
        double slacks[CT_BLOCK_ROWS];
        ct_cost_block costs = {block->costs, block->weights, block->count, among->centers->width,
                               among->own};
        t->kernels->lower_edges(&costs, among->centers->prices, min_slack, slacks, among->edges);
        for (ptrdiff_t r = 0; r < block->count; r++) {
            rows[first + r].key = ct_key_of(ct_lesser(slacks[r], among->max_slack));
            if (slacks[r] < min_slack)
                t->labels[block->rows[r]] = cheapest_cluster(block, r, among);
        }
    }
}

/* A row within r of its centre is at least D - r from a centre that is D from that one. Centres
 * that this puts well out of reach get the bound as their edge, and the others are candidates. */
static candidates near_centers(const ct_transfers *t, ptrdiff_t cluster, int worker) {
    const ct_model *model = t->model;
    const ct_sample *sample = &model->sample;
    const ct_cluster_rows *members = &t->members[cluster];
    double farthest = 0, lightest = INFINITY, heaviest = 0;
    for (ptrdiff_t m = 0; m < members->count; m++) {
        ptrdiff_t i = members->rows[m].index;
        if (m + 8 < members->count)
            ct_prefetch_row(sample, members->rows[m + 8].index);
        farthest = ct_greater(farthest, ct_cost(model, i, cluster));
        lightest = ct_lesser(lightest, ct_transfer_weight(model, i));
        heaviest = ct_greater(heaviest, ct_transfer_weight(model, i));
    }
    /* The margin is far more than the rounding of either distance. */
    double radius = ct_cost_to_distance(sample, farthest) * (1 + 0x1p-20);
    double own_cost = ct_distance_to_cost(sample, radius), max_slack = lightest * own_cost;
    double *edges = ct_edges(t, cluster), *prices = t->all.prices;
    scratch *ws = &t->scratch[worker];
    ct_priced_centers *near = &ws->near;
    ct_costs_between_centers(model, cluster, &t->all, edges);
    near->clusters[0] = cluster, near->count = 1;
    for (ptrdiff_t j = 0; j < model->k; j++) {
        double beyond = ct_greater(ct_cost_to_distance(sample, edges[j]) - radius, 0);
        double rise = ct_distance_to_cost(sample, beyond * (1 - 0x1p-20)) - own_cost;
        edges[j] = rise * (rise > 0 ? lightest : heaviest);
        if (j != cluster && edges[j] + (prices[j] - prices[cluster]) <= max_slack)
            near->clusters[near->count++] = j;
        if (near->count > model->k / 2)
            return all_centers(t, cluster);
    }
    ct_price_centers(near, model, prices);
    return (candidates){near, 0, ws->near_edges, max_slack};
}

static void compute_for_members(void *context, ptrdiff_t cluster, int worker) {
    const ct_transfers *t = context;
    const ct_model *model = t->model;
    ct_cluster_rows *members = &t->members[cluster];
    bool prunes = model->k > FEW_CENTERS && members->count && !ct_is_sparse(&model->sample);
    candidates among = prunes ? near_centers(t, cluster, worker) : all_centers(t, cluster);
    clear_edges(&among);
    compute_transfers(t, members->rows, members->count, &among, 0, worker);
    for (ptrdiff_t c = 0; among.centers != &t->all && c < among.centers->count; c++)
        ct_edges(t, cluster)[among.centers->clusters[c]] = among.edges[c];

    ptrdiff_t rank = FIRST_RANK, end = members->n_ranked = members->count;
    while (rank < end)
        rank *= RANK_RATIO;
    for (rank /= RANK_RATIO; rank >= FIRST_RANK; end = rank, rank /= RANK_RATIO)
        ct_select(model->pool, worker, members->rows, end, rank);
}

static void compute_for_arrivals(void *context, ptrdiff_t cluster, int worker) {
    const ct_transfers *t = context;
    const ct_cluster_rows *members = &t->members[cluster];
    candidates among = all_centers(t, cluster);
    compute_transfers(t, members->rows + members->n_ranked, members->count - members->n_ranked,
                      &among, -INFINITY, worker);
}

/* Lists a row that has just taken another label. */
static bool add_member(ct_transfers *t, ptrdiff_t row, ptrdiff_t from) {
    ptrdiff_t to = t->labels[row];
    ct_cluster_rows *members = &t->members[to];
    if (members->count == members->capacity) {
        ct_keyed *rows = CT_NEW(&t->step, ct_keyed, 2 * members->capacity);
        if (!ct_allocated(t->model->pool, &t->step))
            return false;
        members->rows = memcpy(rows, members->rows, (size_t)members->count * sizeof *rows);
        members->capacity *= 2;
    }
    members->rows[members->count++] = (ct_keyed){0, row};
    t->sizes[from]--, t->sizes[to]++;
    return true;
}

void ct_open_transfers(ct_transfers *t, const double *prices) {
    const ct_model *model = t->model;
    ct_pool *pool = model->pool;
    ptrdiff_t n = model->n, k = model->k, n_arrivals = 0;
    ct_price_centers(&t->all, model, prices);
    for (ptrdiff_t j = 0, first = 0; j < k; first += t->members[j++].capacity)
        t->members[j] = (ct_cluster_rows){.rows = t->member_rows + first,
                                          .capacity = member_capacity(t->sizes[j])};
    for (ptrdiff_t i = 0; i < n && ct_poll_rarely(pool, i); i++) {
        ct_cluster_rows *members = &t->members[t->labels[i]];
        members->rows[members->count++].index = i;
    }
    double row_work = (double)k * ct_row_work(&model->sample) / 2 + 32;
    ct_parallel(pool, k, (double)n * row_work, compute_for_members, t);
    for (ptrdiff_t j = 0; j < k && ct_poll(pool, 0); j++)
        for (ptrdiff_t m = 0; m < t->members[j].n_ranked; m++) {
            ct_keyed member = t->members[j].rows[m];
            if (member.key < ct_key_of(0) && t->labels[member.index] != j)
                n_arrivals += add_member(t, member.index, j);
        }
    ct_parallel(pool, k, (double)n_arrivals * row_work, compute_for_arrivals, t);
}

void ct_close_transfers(ct_transfers *t) { ct_arena_free(&t->step); }

static void push(queue *q, ct_heap_entry entry) {
    ptrdiff_t at = q->count++;
    for (; at > 0 && ct_heap_precedes(entry, q->heap[(at - 1) / 2]); at = (at - 1) / 2)
        q->heap[at] = q->heap[(at - 1) / 2];
    q->heap[at] = entry;
}

static void pop(queue *q) {
    ct_heap_entry *heap = q->heap, last = heap[--q->count];
    ptrdiff_t at = 0;
    for (ptrdiff_t child; (child = 2 * at + 1) < q->count; at = child) {
        child += child + 1 < q->count && ct_heap_precedes(heap[child + 1], heap[child]);
        if (!ct_heap_precedes(heap[child], last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
}

/* While a queue is filled its keys are negated, so that the costliest row is the one to drop. */
static void offer_block(const ct_transfers *t, queue *q, const ct_priced_centers *pair) {
    ct_transfer_block *block = &t->scratch->block;
    ct_block_costs(block, t->model, pair);
    for (ptrdiff_t r = 0; r < block->count; r++) {
        double cost = transfer_cost(block, r, pair->width, 0, 1);
        if (cost >= q->floor)
            continue;
        push(q, (ct_heap_entry){-cost, block->rows[r]});
        if (q->count > q->capacity / 2) {
            q->floor = -q->heap[0].key;
            pop(q);
        }
    }
    block->count = 0;
}

/* Fills half of the queue with the cheapest transfers, and leaves the rest for rows that arrive. A
 * row's slack bounds its transfers, so that most rows need not be measured. */
static void fill(ct_transfers *t, ptrdiff_t from, queue *q) {
    const ct_cluster_rows *members = &t->members[from];
    ct_transfer_block *block = &t->scratch->block;
    ct_priced_centers *pair = &t->scratch->near;
    pair->clusters[0] = from, pair->clusters[1] = q->to, pair->count = 2;
    ct_price_centers(pair, t->model, t->all.prices);
    double price_rise = pair->prices[1] - pair->prices[0];
    q->count = block->count = 0, q->floor = INFINITY;
    uint64_t most_slack = UINT64_MAX;
    for (ptrdiff_t m = 0, rank = FIRST_RANK; m < members->count; m++) {
        ct_keyed member = members->rows[m];
        if (m == rank && m < members->n_ranked) {
            rank *= RANK_RATIO;
            if (member.key > most_slack)
                m = members->n_ranked - 1;
        }
        if (member.key > most_slack || t->labels[member.index] != from)
            continue;
        ct_prefetch_row(&t->model->sample, member.index);
        block->rows[block->count++] = member.index;
        if (block->count == CT_BLOCK_ROWS / 2) {
            offer_block(t, q, pair);
            most_slack = ct_key_of(q->floor + price_rise);
        }
    }
    offer_block(t, q, pair);
    ptrdiff_t count = q->count;
    for (q->count = 0; q->count < count;)
        push(q, (ct_heap_entry){-q->heap[q->count].key, q->heap[q->count].item});
}

/* Drops the rows that have left. Returns whether the queue knows the cheapest transfer. */
static bool refresh(ct_transfers *t, ptrdiff_t from, queue *q) {
    while (q->count && t->labels[q->heap[0].item] != from)
        pop(q);
    bool known = q->count && q->heap[0].key <= q->floor;
    ct_edges(t, from)[q->to] = known ? q->heap[0].key : q->floor;
    return known;
}

ptrdiff_t ct_cheapest_transfer(ct_transfers *t, ptrdiff_t from, ptrdiff_t to) {
    queue **link = &t->members[from].queues;
    while (*link && (*link)->to != to)
        link = &(*link)->next;
    queue *q = *link;
    if (q && refresh(t, from, q))
        return q->heap[0].item;
    /* A queue that runs out is replaced by a longer one, so that few fillings serve any flow. */
    ptrdiff_t capacity = 2 * ct_min(q ? 2 * q->capacity : FIRST_QUEUE, t->members[from].count + 1);
    if (!q || capacity > q->capacity) {
        queue *longer = ct_allocate(&t->step, 1, sizeof *q + (size_t)capacity * sizeof *q->heap);
        if (!ct_allocated(t->model->pool, &t->step))
            return -1;
        *longer =
            (queue){q ? q->next : NULL, to, .capacity = capacity, .heap = (void *)(longer + 1)};
        *link = q = longer;
    }
    fill(t, from, q);
    return refresh(t, from, q) ? q->heap[0].item : -1;
}

/* A row that leaves a small cluster was the cheapest on many edges, whose bounds would now be far
 * too low. */
static void recompute_edges(ct_transfers *t, ptrdiff_t cluster) {
    ct_cluster_rows *members = &t->members[cluster];
    ptrdiff_t count = 0;
    for (ptrdiff_t m = 0; m < members->count; m++)
        if (t->labels[members->rows[m].index] == cluster)
            members->rows[count++] = members->rows[m];
    members->count = count, members->n_ranked = 0;
    candidates among = all_centers(t, cluster);
    clear_edges(&among);
    compute_transfers(t, members->rows, count, &among, -INFINITY, 0);
}

void ct_transfer(ct_transfers *t, ptrdiff_t row, ptrdiff_t to) {
    ptrdiff_t from = t->labels[row];
    t->labels[row] = (int32_t)to;
    if (t->sizes[from] <= SMALL_CLUSTER)
        recompute_edges(t, from);
    for (queue *q = t->members[from].queues; q; q = q->next)
        if (q->count && q->heap[0].item == row)
            refresh(t, from, q);
    if (!add_member(t, row, from))
        return;
    ct_cluster_rows *members = &t->members[to];
    candidates among = all_centers(t, to);
    compute_transfers(t, members->rows + members->count - 1, 1, &among, -INFINITY, 0);
    for (queue *q = members->queues; q; q = q->next) {
        double cost = transfer_cost(&t->scratch->block, 0, t->all.width, to, q->to);
        if (cost < q->floor && q->count < q->capacity)
            push(q, (ct_heap_entry){cost, row});
        else
            q->floor = ct_lesser(q->floor, cost);
    }
}
