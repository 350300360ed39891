/* A block of rows goes through each step together: its rows are screened against groups of centres,
 * the centres that may be nearest are listed, and the rows that have several are decided by exact
 * costs. Each step is one flat loop, since a loop for each row would be mispredicted once a row. */
#include "algorithms/kmeans/assign_screened.h"

enum {
    PANEL = CT_BYTE_BLOCK,
    BATCH = 24,          /* rows: whole tiles on every instruction set */
    BLOCK_ROWS = 480,    /* their codes stay in the cache while the panels pass */
    LISTED_PER_ROW = 16, /* the room for candidates, on average */
    ROWS_AHEAD = 2,      /* that are prefetched */
};

/* A centre that may be a row's nearest. `lower`, like a row's radius, is multiplied by the centre's
 * factor (center_codes.h). */
typedef struct {
    int16_t row, group;
    int32_t slot;
    float lower;
} candidate;

typedef struct {
    float radius; /* the nearest centre is no farther than this */
    int32_t own;  /* the slot of its present centre, or -1 */
    int32_t n_listed;
    uint64_t most_likely; /* the least `lower` in the high half; its index in the low half */
    candidate best;       /* the best of those that have been computed */
    double best_cost;     /* its exact cost, times the squared factor */
} row_search;

typedef struct ct_screened_workspace {
    row_search *rows;
    candidate *listed;
    int16_t *queued; /* for each group, the rows to screen against it */
    int16_t n_queued[CT_MOST_GROUPS];
    ct_byte_batch batch;
} __attribute__((aligned(64))) workspace;

void ct_screened_search_init(ct_screened_search *search, ct_pool *pool, ct_arena *arena,
                             const ct_sample *sample, const ct_center_codes *codes,
                             ptrdiff_t capacity) {
    ptrdiff_t n = sample->rows.count, n_groups = ct_ceil_div(capacity, codes->group_size);
    *search = (ct_screened_search){
        .pool = pool,
        .sample = sample,
        .codes = codes,
        .kernels = CT_KERNELS_OF(ct_yinyang_bounds, pool->isa, f32),
        .block_rows = ct_min(BLOCK_ROWS, ct_round_up(1 + n / 8, BATCH)),
        .stride = ct_round_up(n_groups, CT_GROUP_STRIP),
        .workspaces = CT_NEW(arena, workspace, pool->size),
    };
    for (int worker = 0; search->workspaces && worker < pool->size; worker++) {
        workspace *ws = &search->workspaces[worker];
        ws->rows = CT_NEW(arena, row_search, search->block_rows);
        ws->listed = CT_NEW(arena, candidate, search->block_rows * LISTED_PER_ROW + BATCH * PANEL);
        ws->queued = CT_NEW(arena, int16_t, (n_groups * search->block_rows));
    }
}

/* The budget of exact costs is small: each takes as long as several float32 scores, and the float32
 * search skips centres too. */
bool ct_screen_blocks(ct_screened_search *search, ct_task task, void *context) {
    ptrdiff_t n = search->sample->rows.count, k = search->codes->centers.n;
    search->exact_budget = n * (3 + k / 16) + 4 * k;
    double work = (double)n * (double)search->codes->centers.d * (2 + (double)k / 8);
    ct_parallel(search->pool, ct_ceil_div(n, search->block_rows), work, task, context);
    return search->exact_budget >= 0;
}

void ct_encode_block(const ct_screened_search *search, const ct_encoded_block *block) {
    const ct_sample *sample = search->sample;
    const ct_byte_screen *screen = &search->codes->screen;
    for (ptrdiff_t r = 0; r < block->count; r++) {
        if (r + ROWS_AHEAD < block->count)
            ct_prefetch_row(sample, block->first + r + ROWS_AHEAD);
        ct_encode(screen, &sample->points, ct_row(sample->rows, block->first + r),
                  ct_byte_row_at(screen, block->codes, r));
    }
}

/* The search of one block. */
typedef struct {
    ct_screened_search *search;
    const ct_center_codes *codes;
    ct_encoded_block block;
    workspace *ws;
    int worker;
    int16_t pending[BLOCK_ROWS]; /* the rows whose bounds do not prove their labels */
    ptrdiff_t n_pending, n_listed;
} block_search;

static inline float *bounds_of(const block_search *job, ptrdiff_t r) {
    return job->block.group_bounds + r * job->search->stride;
}

static inline int32_t group_of(const block_search *job, int32_t slot) {
    return slot / (int32_t)job->codes->group_size;
}

static inline float factor_of(const block_search *job, const row_search *row, int32_t slot) {
    return (slot == row->own ? job->codes->leaving : job->codes->joining)[slot];
}

static bool can_continue(const block_search *job) {
    return job->search->exact_budget >= 0 && ct_poll(job->search->pool, job->worker);
}

/* --- Deciding among the candidates --- */

/* Lowers a group's bound to that of one of its centres, which is not the row's nearest. A row that
 * leaves its own centre may come back to it later, so that bound takes the joining factor. */
static inline void rule_out(const block_search *job, candidate loser) {
    float *bound = bounds_of(job, loser.row) + loser.group;
    if (job->codes->is_hartigan && loser.slot == job->ws->rows[loser.row].own)
        loser.lower *= job->codes->joining[loser.slot] / job->codes->leaving[loser.slot];
    *bound = ct_lesserf(*bound, loser.lower);
}

/* Drops the candidates that lie beyond their rows' radii. Counts each row's remaining ones, and
 * finds the one with the least lower bound. */
static void rule_out_beyond_radii(block_search *job) {
    static const float INFINITE_IF_KEPT[] = {0, INFINITY};
    candidate *listed = job->ws->listed;
    row_search *rows = job->ws->rows;
    for (ptrdiff_t f = 0; f < job->n_pending; f++)
        rows[job->pending[f]].n_listed = 0, rows[job->pending[f]].most_likely = UINT64_MAX;
    ptrdiff_t n_kept = 0;
    for (ptrdiff_t c = 0; c < job->n_listed; c++) {
        candidate center = listed[n_kept] = listed[c];
        row_search *row = &rows[center.row];
        bool is_kept = center.lower <= row->radius;
        uint32_t bits;
        memcpy(&bits, &center.lower, sizeof bits);
        uint64_t key = (uint64_t)bits << 32 | (uint64_t)n_kept;
        row->most_likely = key < row->most_likely ? key : row->most_likely;
        row->n_listed += is_kept;
        n_kept += is_kept;
        center.lower += INFINITE_IF_KEPT[is_kept];
        rule_out(job, center);
    }
    job->n_listed = n_kept;
}

static inline candidate *most_likely_of(const block_search *job, ptrdiff_t r) {
    return &job->ws->listed[(uint32_t)job->ws->rows[r].most_likely];
}

static inline void compute_exactly(const block_search *job, candidate center) {
    const ct_center_codes *codes = job->codes;
    row_search *row = &job->ws->rows[center.row];
    int32_t j = codes->order[center.slot];
    double cost = ct_row_cost(job->search->sample, job->block.first + center.row,
                              ct_point(&codes->centers, j), (ct_wide_sum){0});
    double factor = factor_of(job, row, center.slot);
    cost = cost * factor * factor;
    double distance = sqrt(cost) * codes->screen.scale;
    center.lower = ct_bound_below(distance);
    bool wins =
        (cost < row->best_cost) | ((cost == row->best_cost) & (j < codes->order[row->best.slot]));
    const candidate both[] = {center, row->best};
    row->best = both[!wins];
    row->best_cost = ct_lesser(row->best_cost, cost);
    row->radius = ct_lesserf(row->radius, ct_bound_above(distance));
    rule_out(job, both[wins]);
}

/* Decides among the listed candidates, and empties the list. At the end of the search, a row's only
 * candidate need not be computed. */
static void decide(block_search *job, bool is_end) {
    row_search *rows = job->ws->rows;
    int16_t undecided[BLOCK_ROWS], decided[BLOCK_ROWS];
    ptrdiff_t n_undecided = 0, n_decided = 0;
    rule_out_beyond_radii(job);
    for (ptrdiff_t f = 0; f < job->n_pending; f++) {
        const row_search *row =
            &rows[undecided[n_undecided] = decided[n_decided] = job->pending[f]];
        bool is_decided = is_end & (row->n_listed == 1) & (row->best_cost == INFINITY);
        n_decided += is_decided;
        n_undecided += !is_decided & (row->n_listed > 0);
    }
    for (ptrdiff_t s = 0; s < n_decided; s++) {
        rows[decided[s]].best = *most_likely_of(job, decided[s]);
        most_likely_of(job, decided[s])->lower = INFINITY;
    }
    /* The most likely go first, since their exact distances rule out most of the others. */
    for (ptrdiff_t s = 0; s < n_undecided; s++) {
        if (s + ROWS_AHEAD < n_undecided)
            ct_prefetch_row(job->search->sample, job->block.first + undecided[s + ROWS_AHEAD]);
        compute_exactly(job, *most_likely_of(job, undecided[s]));
        most_likely_of(job, undecided[s])->lower = INFINITY;
    }
    rule_out_beyond_radii(job);
    for (ptrdiff_t c = 0; c < job->n_listed; c++)
        compute_exactly(job, job->ws->listed[c]);
    job->search->exact_budget -= n_undecided + job->n_listed;
    job->n_listed = 0;
}

/* --- Screening against the panels --- */

static inline void list_center(block_search *job, candidate center) {
    center.lower = center.lower > 0 ? ct_lesserf(center.lower, CT_FAR) : 0;
    job->ws->listed[job->n_listed++] = center;
}

/* A row's own centre has another factor, so it is listed here and hidden from the kernel. */
static inline void list_own(block_search *job, int i, candidate own, const ct_byte_panel *panel) {
    row_search *row = &job->ws->rows[own.row];
    float *square = &job->ws->batch.squares[i][own.slot % PANEL];
    float root = sqrtf(*square > 0 ? *square : 0), factor = job->codes->leaving[own.slot];
    float error = job->ws->batch.rows[i]->error + panel->errors[own.slot % PANEL];
    row->radius = ct_lesserf(row->radius, (root + error) * factor);
    own.lower = (root - error) * factor;
    list_center(job, own);
    *square = INFINITY;
}

static void screen_panel(block_search *job, int32_t first_slot, const int16_t *queued, int count) {
    const ct_byte_screen *screen = &job->codes->screen;
    const ct_byte_panel *panel = ct_byte_panel_at(screen, job->codes->panels, first_slot / PANEL);
    const int16_t group = (int16_t)group_of(job, first_slot);
    ct_byte_batch *batch = &job->ws->batch;
    row_search *rows = job->ws->rows;
    ct_mask near[BATCH], in_own_panel = 0;
    float others[BATCH];
    for (int i = 0; i < count; i++) {
        batch->rows[i] = ct_byte_row_at(screen, job->block.codes, queued[i]);
        batch->radii[i] = rows[queued[i]].radius;
        in_own_panel |= (ct_mask)((uint32_t)(rows[queued[i]].own - first_slot) < PANEL) << i;
    }
    screen->kernels->find_squares(screen, batch, count, panel);
    CT_EACH_BIT(i, in_own_panel) {
        list_own(job, (int)i, (candidate){queued[i], group, rows[queued[i]].own, 0}, panel);
        batch->radii[i] = rows[queued[i]].radius;
    }
    const float *factors = job->codes->joining + first_slot;
    CT_EACH_BIT(i,
                job->search->kernels->find_candidates(batch, count, panel, factors, near, others)) {
        rows[queued[i]].radius = batch->radii[i];
        CT_EACH_BIT(lane, near[i]) {
            list_center(job, (candidate){queued[i], group, first_slot + (int32_t)lane,
                                         batch->squares[i][lane]});
        }
    }
    for (int i = 0; i < count; i++) {
        float *bound = bounds_of(job, queued[i]) + group;
        *bound = ct_lesserf(*bound, others[i]);
    }
}

/* Returns whether the search goes on. */
static bool shorten_full_list(block_search *job) {
    ptrdiff_t room = job->search->block_rows * LISTED_PER_ROW;
    if (job->n_listed <= room)
        return true;
    rule_out_beyond_radii(job);
    if (job->n_listed > room / 2)
        decide(job, false);
    return can_continue(job);
}

static inline void enqueue(const block_search *job, ptrdiff_t r, ptrdiff_t group) {
    job->ws->queued[group * job->search->block_rows + job->ws->n_queued[group]++] = (int16_t)r;
    bounds_of(job, r)[group] = CT_FAR;
}

static bool screen_queued_rows(block_search *job) {
    for (int32_t slot = 0; slot < job->codes->centers.n; slot += PANEL) {
        int32_t group = group_of(job, slot), count = job->ws->n_queued[group];
        const int16_t *rows = job->ws->queued + group * job->search->block_rows;
        if (slot % (16 * PANEL) == 0 && !can_continue(job))
            return false;
        for (int i = 0; i < count; i += BATCH) {
            if (!shorten_full_list(job))
                return false;
            screen_panel(job, slot, rows + i, (int)ct_min(BATCH, count - i));
        }
    }
    return true;
}

static bool screen_own_groups(block_search *job) {
    const ct_byte_screen *screen = &job->codes->screen;
    memset(job->ws->n_queued, 0, sizeof job->ws->n_queued);
    for (ptrdiff_t f = 0; f < job->n_pending; f++) {
        ptrdiff_t r = job->pending[f];
        ct_prefetch((char *)ct_byte_row_at(screen, job->block.codes, r), screen->row_bytes);
        if (job->ws->rows[r].own >= 0)
            enqueue(job, r, group_of(job, job->ws->rows[r].own));
    }
    return screen_queued_rows(job);
}

static bool screen_failing_groups(block_search *job) {
    const uint64_t all = UINT64_MAX >> (CT_MOST_GROUPS - ct_count_groups(job->codes));
    memset(job->ws->n_queued, 0, sizeof job->ws->n_queued);
    uint64_t failing_groups[BLOCK_ROWS];
    for (ptrdiff_t f = 0; f < job->n_pending; f++) {
        const row_search *row = &job->ws->rows[job->pending[f]];
        failing_groups[f] =
            all & job->search->kernels->failing_groups(bounds_of(job, job->pending[f]),
                                                       job->search->stride, row->radius);
        if (row->own >= 0)
            failing_groups[f] &= ~((uint64_t)1 << group_of(job, row->own));
    }
    for (ptrdiff_t f = 0; f < job->n_pending; f++)
        for (uint64_t groups = failing_groups[f]; groups; groups &= groups - 1)
            enqueue(job, job->pending[f], __builtin_ctzll(groups));
    return screen_queued_rows(job);
}

/* Loosens the row's bounds, and returns whether they no longer prove its label. */
static inline bool start_row(const block_search *job, ptrdiff_t r, const ct_group_moves *moves,
                             const float *drifts) {
    ct_row_bounds *row = &job->block.bounds[r];
    ptrdiff_t stride = job->search->stride;
    job->block.labels[r] = row->label;
    row_search *state = &job->ws->rows[r];
    *state = (row_search){.radius = CT_FAR,
                          .own = row->label < 0 ? -1 : job->codes->slot[row->label],
                          .best = {.row = (int16_t)r, .lower = INFINITY},
                          .best_cost = INFINITY};
    if (row->upper >= CT_FAR) { /* its label came from elsewhere, so its group bounds are invalid */
        for (ptrdiff_t g = 0, n_groups = ct_count_groups(job->codes); g < stride; g++)
            bounds_of(job, r)[g] = g < n_groups ? 0 : CT_FAR;
        return true;
    }
    row->upper = ct_lesserf((row->upper + drifts[row->label]) * (1 + 0x1p-22f), CT_FAR);
    state->radius = ct_lesserf(row->upper * job->codes->leaving[state->own], CT_FAR);
    row->lower = job->search->kernels->loosen(moves, bounds_of(job, r), stride);
    return row->lower <= state->radius;
}

void ct_search_block(ct_screened_search *search, const ct_encoded_block *block,
                     const ct_group_moves *moves, const float *drifts, int worker) {
    if (search->exact_budget < 0)
        return;
    block_search job = {search, search->codes, *block, &search->workspaces[worker],
                        .worker = worker};
    for (ptrdiff_t r = 0; r < block->count; r++) {
        job.pending[job.n_pending] = (int16_t)r;
        job.n_pending += start_row(&job, r, moves, drifts);
    }
    /* A row's own group comes first, which gives it a tight radius for the others. */
    if (!screen_own_groups(&job) || !screen_failing_groups(&job))
        return;
    decide(&job, true);
    for (ptrdiff_t f = 0; f < job.n_pending; f++) {
        ptrdiff_t r = job.pending[f];
        const row_search *row = &job.ws->rows[r];
        float upper = row->radius / factor_of(&job, row, row->best.slot) * (1 + 0x1p-22f);
        block->labels[r] = search->codes->order[row->best.slot];
        block->bounds[r].upper = row->radius < CT_FAR ? ct_lesserf(upper, CT_FAR) : CT_FAR;
        block->bounds[r].lower = search->kernels->least(bounds_of(&job, r), search->stride);
    }
}

/* Rows without a model: each worker has the memory of one block. */

typedef struct {
    ct_screened_search search;
    ct_encoded_block *blocks;
    ptrdiff_t *labels;
    double *costs;
} labeling;

static void label_block(void *context, ptrdiff_t task, int worker) {
    labeling *job = context;
    ct_screened_search *search = &job->search;
    ct_encoded_block block = job->blocks[worker];
    block.first = task * search->block_rows;
    block.count = ct_min(search->block_rows, search->sample->rows.count - block.first);
    for (ptrdiff_t r = 0; r < block.count; r++)
        block.bounds[r] = ct_unknown_bounds(-1);
    if (search->exact_budget >= 0)
        ct_encode_block(search, &block);
    ct_search_block(search, &block, NULL, NULL, worker);
    if (search->exact_budget < 0 || !ct_ok(search->pool))
        return;
    for (ptrdiff_t r = 0, i = block.first; r < block.count; r++, i++) {
        job->labels[i] = block.labels[r];
        if (job->costs)
            job->costs[i] =
                ct_row_cost(search->sample, i, ct_point(&search->codes->centers, block.labels[r]),
                            (ct_wide_sum){0});
    }
    ct_advance(search->pool, block.count);
}

bool ct_label_screened(ct_pool *pool, const ct_sample *sample, const ct_center_codes *codes,
                       ptrdiff_t *labels, double *costs) {
    ct_arena arena = {0};
    labeling job = {
        .blocks = CT_NEW(&arena, ct_encoded_block, pool->size), .labels = labels, .costs = costs};
    ct_screened_search_init(&job.search, pool, &arena, sample, codes, codes->centers.n);
    ptrdiff_t rows = job.search.block_rows;
    for (int worker = 0; job.blocks && worker < pool->size; worker++)
        job.blocks[worker] = (ct_encoded_block){
            .codes = ct_allocate(&arena, rows, (size_t)codes->screen.row_bytes),
            .group_bounds = CT_NEW(&arena, float, (rows * job.search.stride)),
            .bounds = CT_NEW(&arena, ct_row_bounds, rows),
            .labels = CT_NEW(&arena, int32_t, rows),
        };
    bool done = !ct_allocated(pool, &arena) || ct_screen_blocks(&job.search, label_block, &job);
    ct_arena_free(&arena);
    return done;
}
