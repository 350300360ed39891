/* A block of rows goes through each step together: its rows are screened against groups of centres,
 * the centres that may be nearest are listed, and the rows that have several are decided by exact
 * costs. Each step is one flat loop, since a loop for each row would be mispredicted once a row. */
#include "algorithms/kmeans/assign_screened.h"

enum {
    PANEL = CT_BYTE_BLOCK,
    BATCH = 24,          /* rows: whole tiles on every instruction set */
    BLOCK_ROWS = 480,    /* their codes stay in the cache while the panels pass */
    RIVALS_PER_ROW = 16, /* the room for rivals, on average */
    ROWS_AHEAD = 2,      /* that are prefetched */
};

_Static_assert(BLOCK_ROWS % CT_GROUP_STRIP == 0, "the kernels read whole strips of rows");

/* A centre that may be a row's nearest. `lower`, like a row's radius, is multiplied by the centre's
 * factor (center_codes.h). */
typedef struct {
    int32_t slot;
    float lower;
} candidate;

/* A row keeps its likeliest candidate. The others, its *rivals*, go in one list for the block. */
typedef struct {
    candidate best;   /* by the lower bounds, until exact costs are computed */
    double best_cost; /* exact, times the squared factor; infinite until it is computed */
} row_search;

typedef struct {
    ptrdiff_t row;
    candidate center;
} rival;

/* The search of one block. Each worker has one. */
typedef struct ct_block_search {
    ct_screened_search *search;
    const ct_center_codes *codes;
    ct_encoded_block block;
    ct_group_bounds groups;
    int worker;

    float radii[BLOCK_ROWS];
    int32_t own_slots[BLOCK_ROWS], own_groups[BLOCK_ROWS]; /* of its present centre, or -1 */
    row_search rows[BLOCK_ROWS];
    ct_byte_batch batch;
    ptrdiff_t n_rivals;
    rival *rivals;
} __attribute__((aligned(64))) block_search;

void ct_screened_search_init(ct_screened_search *search, ct_pool *pool, ct_arena *arena,
                             const ct_sample *sample, const ct_center_codes *codes,
                             ptrdiff_t capacity) {
    ptrdiff_t block_rows = ct_min(BLOCK_ROWS, ct_round_up(1 + sample->rows.count / 8, BATCH));
    *search = (ct_screened_search){
        .pool = pool,
        .sample = sample,
        .codes = codes,
        .kernels = CT_KERNELS_OF(ct_yinyang_bounds, pool->isa, f32),
        .block_rows = block_rows,
        .bounds_per_block =
            ct_ceil_div(capacity, codes->group_size) * ct_round_up(block_rows, CT_GROUP_STRIP),
        .jobs = CT_NEW(arena, block_search, pool->size),
    };
    for (int worker = 0; search->jobs && worker < pool->size; worker++)
        search->jobs[worker].rivals =
            CT_NEW(arena, rival, block_rows * RIVALS_PER_ROW + BATCH * PANEL);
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

static inline float factor_of(const block_search *job, ptrdiff_t r, int32_t slot) {
    return (slot == job->own_slots[r] ? job->codes->leaving : job->codes->joining)[slot];
}

static inline int32_t group_of(const block_search *job, int32_t slot) {
    return slot / (int32_t)job->codes->group_size;
}

static bool can_continue(const block_search *job) {
    return job->search->exact_budget >= 0 && ct_poll(job->search->pool, job->worker);
}

/* --- Deciding among the candidates --- */

/* Without a branch, which would often be mispredicted. */
static inline void swap_if(bool swaps, candidate *a, candidate *b) {
    uint64_t x, y;
    memcpy(&x, a, sizeof x), memcpy(&y, b, sizeof y);
    uint64_t difference = (x ^ y) & -(uint64_t)swaps;
    x ^= difference, y ^= difference;
    memcpy(a, &x, sizeof x), memcpy(b, &y, sizeof y);
}

static inline void add_candidate(block_search *job, ptrdiff_t r, candidate center) {
    row_search *row = &job->rows[r];
    bool is_first = row->best.slot < 0;
    swap_if((center.lower < row->best.lower) & (row->best_cost == INFINITY), &center, &row->best);
    job->rivals[job->n_rivals] = (rival){r, center};
    job->n_rivals += !is_first;
}

/* Lowers a group's bound to that of one of its centres, which is not the row's nearest. A row that
 * leaves its own centre may come back to it later, so that bound takes the joining factor. */
static inline void rule_out(const block_search *job, ptrdiff_t r, candidate loser) {
    float *bound = job->groups.bounds + group_of(job, loser.slot) * job->groups.stride + r;
    if (job->codes->is_hartigan && loser.slot == job->own_slots[r])
        loser.lower *= job->codes->joining[loser.slot] / job->codes->leaving[loser.slot];
    *bound = ct_lesserf(*bound, loser.lower);
}

static void rule_out_beyond_radii(block_search *job) {
    static const float INFINITE_IF_KEPT[] = {0, INFINITY}; /* branchless */
    ptrdiff_t n_kept = 0;
    for (ptrdiff_t c = 0; c < job->n_rivals; c++) {
        rival next = job->rivals[n_kept] = job->rivals[c];
        bool is_kept = next.center.lower <= job->radii[next.row];
        n_kept += is_kept;
        next.center.lower += INFINITE_IF_KEPT[is_kept];
        rule_out(job, next.row, next.center);
    }
    job->n_rivals = n_kept;
}

/* Returns the cost times the squared factor, and tightens `lower` and the row's radius. */
static inline double exact_cost(block_search *job, ptrdiff_t r, candidate *center) {
    const ct_center_codes *codes = job->codes;
    double cost =
        ct_row_cost(job->search->sample, job->block.first + r,
                    ct_point(&codes->centers, codes->order[center->slot]), (ct_wide_sum){0});
    double factor = factor_of(job, r, center->slot);
    cost = cost * factor * factor;
    double distance = sqrt(cost) * codes->screen.scale;
    center->lower = ct_bound_below(distance);
    job->radii[r] = ct_lesserf(job->radii[r], ct_bound_above(distance));
    return cost;
}

/* Compares each rival with its row's best, by exact costs, and empties the list. */
static void decide(block_search *job) {
    const int32_t *order = job->codes->order;
    ptrdiff_t n_exact = 0, ahead = ROWS_AHEAD + 1024 / job->codes->centers.d;
    for (ptrdiff_t c = -ahead; c < job->n_rivals; c++) {
        if (c + ahead < job->n_rivals)
            ct_prefetch_row(job->search->sample, job->block.first + job->rivals[c + ahead].row);
        if (c < 0)
            continue;
        ptrdiff_t r = job->rivals[c].row;
        candidate center = job->rivals[c].center;
        row_search *row = &job->rows[r];
        if (row->best_cost == INFINITY)
            row->best_cost = exact_cost(job, r, &row->best), n_exact++;
        if (center.lower <= job->radii[r]) {
            double cost = exact_cost(job, r, &center);
            bool wins_tie = order[center.slot] < order[row->best.slot];
            swap_if((cost < row->best_cost) | ((cost == row->best_cost) & wins_tie), &center,
                    &row->best);
            row->best_cost = ct_lesser(row->best_cost, cost);
            n_exact++;
        }
        rule_out(job, r, center);
    }
    job->search->exact_budget -= n_exact;
    job->n_rivals = 0;
}

/* Makes room for another batch's rivals. Returns whether the search goes on. */
static bool shorten_full_list(block_search *job) {
    ptrdiff_t room = job->search->block_rows * RIVALS_PER_ROW;
    if (job->n_rivals <= room)
        return true;
    rule_out_beyond_radii(job);
    if (job->n_rivals > room / 2)
        decide(job);
    return can_continue(job);
}

/* --- Screening against the panels --- */

static void screen_panel(block_search *job, int32_t first_slot, const int16_t *rows, int count) {
    const ct_center_codes *codes = job->codes;
    const ct_byte_screen screen = codes->screen;
    const ct_center_panel centers = {ct_byte_panel_at(&screen, codes->panels, first_slot / PANEL),
                                     ct_min(PANEL, codes->centers.n - first_slot),
                                     codes->joining + first_slot, codes->leaving + first_slot};
    ct_byte_batch *batch = &job->batch;
    int32_t own_lanes[PANEL];
    for (int i = 0; i < count; i++) {
        batch->rows[i] = ct_byte_row_at(&screen, job->block.codes, rows[i]);
        batch->radii[i] = job->radii[rows[i]];
        own_lanes[i] = job->own_slots[rows[i]] - first_slot;
    }
    screen.kernels->find_squares(&screen, batch, count, centers.panel);
    ct_mask near[BATCH];
    float others[PANEL];
    ct_mask any =
        job->search->kernels->find_candidates(batch, count, own_lanes, &centers, near, others);
    CT_EACH_BIT(i, any) {
        job->radii[rows[i]] = batch->radii[i];
        CT_EACH_BIT(lane, near[i]) {
            add_candidate(job, rows[i],
                          (candidate){first_slot + (int32_t)lane, batch->squares[i][lane]});
        }
    }
    int32_t group = group_of(job, first_slot);
    float *bounds = job->groups.bounds + group * job->groups.stride;
    bool starts_group = first_slot == group * codes->group_size;
    for (int i = 0; i < count; i++)
        bounds[rows[i]] = starts_group ? others[i] : ct_lesserf(bounds[rows[i]], others[i]);
}

/* Screens each row against its `own` group, or else against the others whose bounds fail. Returns
 * whether the search goes on. */
static bool screen_groups(block_search *job, bool own) {
    int16_t rows[BLOCK_ROWS];
    for (int32_t slot = 0, count = 0; slot < job->codes->centers.n; slot += PANEL) {
        if (slot % job->codes->group_size == 0)
            count = job->search->kernels->list_rows(&job->groups, group_of(job, slot), own, rows);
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

/* Loosens the bounds. Only the rows whose labels they no longer prove get an own group. */
static void start_rows(block_search *job, const ct_group_moves *moves, const float *drifts) {
    const ct_center_codes *codes = job->codes;
    const ct_encoded_block block = job->block;
    for (ptrdiff_t r = 0; r < block.count; r++) {
        ct_row_bounds *row = &block.bounds[r];
        int32_t own = job->own_slots[r] = row->label < 0 ? -1 : codes->slot[row->label];
        block.labels[r] = row->label;
        job->rows[r] = (row_search){{-1, INFINITY}, INFINITY};
        job->radii[r] = CT_FAR;
        if (row->upper < CT_FAR) { /* else its label came from elsewhere, without bounds */
            row->upper = ct_lesserf((row->upper + drifts[row->label]) * (1 + 0x1p-22f), CT_FAR);
            job->radii[r] = ct_lesserf(row->upper * codes->leaving[own], CT_FAR);
        }
    }
    for (ptrdiff_t r = block.count; r < job->groups.stride; r++)
        job->radii[r] = CT_FAR, job->own_groups[r] = -1;
    job->search->kernels->loosen(&job->groups, moves);
    for (ptrdiff_t r = block.count; r < job->groups.stride; r++)
        job->radii[r] = -1; /* so that the padding is never listed */

    float least[BLOCK_ROWS];
    job->search->kernels->least(&job->groups, least);
    for (ptrdiff_t r = 0; r < block.count; r++) {
        bool is_proved = least[r] > job->radii[r];
        job->own_groups[r] =
            is_proved || job->own_slots[r] < 0 ? -1 : group_of(job, job->own_slots[r]);
        if (!is_proved)
            ct_prefetch((char *)ct_byte_row_at(&codes->screen, block.codes, r),
                        codes->screen.row_bytes);
    }
}

static void finish_rows(const block_search *job) {
    float least[BLOCK_ROWS];
    job->search->kernels->least(&job->groups, least);
    for (ptrdiff_t r = 0; r < job->block.count; r++) {
        ct_row_bounds *row = &job->block.bounds[r];
        int32_t slot = job->rows[r].best.slot;
        row->lower = least[r];
        if (slot < 0) /* its bounds proved its label */
            continue;
        float upper = job->radii[r] / factor_of(job, r, slot) * (1 + 0x1p-22f);
        row->upper = job->radii[r] < CT_FAR ? ct_lesserf(upper, CT_FAR) : CT_FAR;
        job->block.labels[r] = job->codes->order[slot];
    }
}

void ct_search_block(ct_screened_search *search, const ct_encoded_block *block,
                     const ct_group_moves *moves, const float *drifts, int worker) {
    if (search->exact_budget < 0)
        return;
    block_search *job = &search->jobs[worker];
    job->search = search, job->codes = search->codes, job->block = *block;
    job->worker = worker, job->n_rivals = 0;
    job->groups =
        (ct_group_bounds){ct_count_groups(job->codes), ct_round_up(block->count, CT_GROUP_STRIP),
                          block->group_bounds, job->radii, job->own_groups};
    start_rows(job, moves, drifts);
    /* A row's own group comes first, which gives it a tight radius for the others. */
    if (!screen_groups(job, true) || !screen_groups(job, false))
        return;
    rule_out_beyond_radii(job);
    decide(job);
    finish_rows(job);
}

/* Rows without a model: each worker has the memory of one block. */

typedef struct {
    ct_screened_search search;
    ct_encoded_block *blocks;
    ptrdiff_t *labels;
    double *costs;
} labeling_job;

static void label_block(void *context, ptrdiff_t task, int worker) {
    labeling_job *job = context;
    ct_screened_search *search = &job->search;
    ct_encoded_block block = job->blocks[worker];
    block.first = task * search->block_rows;
    block.count = ct_min(search->block_rows, search->sample->rows.count - block.first);
    for (ptrdiff_t r = 0; r < block.count; r++)
        block.bounds[r] = ct_unknown_bounds(-1);
    if (search->exact_budget >= 0)
        ct_encode_block(search, &block);
    static const ct_group_moves NO_MOVES;
    ct_search_block(search, &block, &NO_MOVES, NULL, worker);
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
    labeling_job job = {
        .blocks = CT_NEW(&arena, ct_encoded_block, pool->size), .labels = labels, .costs = costs};
    ct_screened_search_init(&job.search, pool, &arena, sample, codes, codes->centers.n);
    ptrdiff_t rows = job.search.block_rows;
    for (int worker = 0; job.blocks && worker < pool->size; worker++)
        job.blocks[worker] = (ct_encoded_block){
            .codes = ct_allocate(&arena, rows, (size_t)codes->screen.row_bytes),
            .group_bounds = CT_NEW(&arena, float, job.search.bounds_per_block),
            .bounds = CT_NEW(&arena, ct_row_bounds, rows),
            .labels = CT_NEW(&arena, int32_t, rows),
        };
    bool done = !ct_allocated(pool, &arena) || ct_screen_blocks(&job.search, label_block, &job);
    ct_arena_free(&arena);
    return done;
}
