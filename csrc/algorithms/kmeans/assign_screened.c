#include "algorithms/kmeans/assign_screened.h"

enum {
    PANEL = CT_BYTE_BLOCK,
    BATCH = 24,       /* rows: whole tiles on every instruction set */
    BLOCK_ROWS = 480, /* their codes stay in the cache while the panels pass */
    MOST_LISTED = 40,
};

/* With bounds on the plain distance. */
typedef struct {
    int32_t slot;
    float lower, upper;
} candidate;

/* The centres that may still be a row's nearest. */
typedef struct {
    float radius;  /* the nearest is no farther than this, counted with its factor */
    int32_t own;   /* slot, or -1 */
    int32_t count; /* above MOST_LISTED, any centre may be nearest */
    candidate centers[MOST_LISTED];
} shortlist;

typedef struct ct_shortlists {
    shortlist *rows;
    int16_t *waiting; /* for each group, the rows that must meet it */
    int16_t n_waiting[CT_MOST_GROUPS];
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
        .shortlists = CT_NEW(arena, workspace, pool->size),
    };
    for (int worker = 0; search->shortlists && worker < pool->size; worker++) {
        search->shortlists[worker].rows = CT_NEW(arena, shortlist, search->block_rows);
        search->shortlists[worker].waiting =
            CT_NEW(arena, int16_t, (n_groups * search->block_rows));
    }
}

/* An exact cost takes as long as several float32 scores, and that search skips centres too. */
bool ct_screen_blocks(ct_screened_search *search, ct_task task, void *context) {
    ptrdiff_t n = search->sample->rows.count, k = search->codes->centers.n;
    search->exact_left = n * (3 + k / 16) + 4 * k;
    double work = (double)n * (double)search->codes->centers.d * (2 + (double)k / 8);
    ct_parallel(search->pool, ct_ceil_div(n, search->block_rows), work, task, context);
    return search->exact_left >= 0;
}

void ct_encode_block(const ct_screened_search *search, const ct_row_block *block) {
    const ct_sample *sample = search->sample;
    const ct_byte_screen *screen = &search->codes->screen;
    for (ptrdiff_t r = 0; r < block->count; r++) {
        if (r + 2 < block->count)
            ct_prefetch_row(sample, block->first + r + 2);
        ct_encode(screen, &sample->points, ct_row(sample->rows, block->first + r),
                  ct_byte_row_at(screen, block->codes, r));
    }
}

/* The search of one block. */
typedef struct {
    const ct_screened_search *search;
    const ct_center_codes *codes;
    ct_row_block block;
    workspace *at;
} block_search;

static inline float lesser(float a, float b) { return a < b ? a : b; }

static inline float *bounds_of(const block_search *job, ptrdiff_t r) {
    return job->block.group_bounds + r * job->search->stride;
}

static inline int32_t group_of(const block_search *job, int32_t slot) {
    return slot / (int32_t)job->codes->group_size;
}

static inline float factor_of(const block_search *job, const shortlist *list, int32_t slot) {
    return slot == list->own ? job->codes->leaving[slot] : job->codes->joining[slot];
}

/* A centre that leaves a shortlist is covered by its group's bound again. */
static void dismiss(const block_search *job, ptrdiff_t r, candidate loser) {
    float *bound = bounds_of(job, r) + group_of(job, loser.slot);
    *bound = lesser(*bound, loser.lower * job->codes->joining[loser.slot]);
}

static void dismiss_beyond_radius(const block_search *job, ptrdiff_t r) {
    shortlist *list = &job->at->rows[r];
    int32_t kept = 0;
    for (int32_t c = 0; c < list->count; c++) {
        candidate center = list->centers[c];
        if (center.lower * factor_of(job, list, center.slot) <= list->radius)
            list->centers[kept++] = center;
        else
            dismiss(job, r, center);
    }
    list->count = kept;
}

/* Lists the centre of this slot, which row i of the batch has just met. */
static inline void list_center(const block_search *job, ptrdiff_t r, ptrdiff_t i,
                               const ct_byte_panel *panel, int32_t slot) {
    shortlist *list = &job->at->rows[r];
    const ct_byte_batch *batch = &job->at->batch;
    if (list->count == MOST_LISTED)
        dismiss_beyond_radius(job, r);
    float square = batch->squares[i][slot % PANEL], root = sqrtf(square > 0 ? square : 0);
    float error = batch->rows[i]->error + panel->errors[slot % PANEL];
    if (list->count < MOST_LISTED)
        list->centers[list->count] =
            (candidate){slot, root > error ? root - error : 0, lesser(root + error, CT_FAR)};
    list->count += list->count <= MOST_LISTED;
}

/* A row's own centre has another factor, so it is listed here and hidden from the kernel. */
static void list_own(const block_search *job, ptrdiff_t r, ptrdiff_t i,
                     const ct_byte_panel *panel) {
    shortlist *list = &job->at->rows[r];
    list_center(job, r, i, panel, list->own);
    if (list->count <= MOST_LISTED) {
        candidate *own = &list->centers[list->count - 1];
        own->upper = lesser(own->upper, job->block.bounds[r].upper);
        list->radius = lesser(list->radius, own->upper * job->codes->leaving[list->own]);
    }
    job->at->batch.squares[i][list->own % PANEL] = INFINITY;
}

static void meet_panel(const block_search *job, int32_t first_slot, const int16_t *rows,
                       int count) {
    const ct_byte_screen *screen = &job->codes->screen;
    const ct_byte_panel *panel = ct_byte_panel_at(screen, job->codes->panels, first_slot / PANEL);
    ct_byte_batch *batch = &job->at->batch;
    shortlist *lists = job->at->rows;
    ct_mask near[CT_BYTE_BLOCK];
    float others[CT_BYTE_BLOCK];
    for (int i = 0; i < count; i++) {
        batch->rows[i] = ct_byte_row_at(screen, job->block.codes, rows[i]);
        batch->radii[i] = 0;
    }
    screen->kernels->within(screen, batch, ct_first_bits(count), panel, 0, NULL, near);
    for (int i = 0; i < count; i++) {
        if ((uint32_t)(lists[rows[i]].own - first_slot) < PANEL)
            list_own(job, rows[i], i, panel);
        batch->radii[i] = lists[rows[i]].radius;
    }
    job->search->kernels->sift(batch, count, panel, job->codes->joining + first_slot, near, others);
    int32_t group = group_of(job, first_slot);
    for (int i = 0; i < count; i++) {
        float *bound = bounds_of(job, rows[i]) + group;
        *bound = lesser(*bound, others[i]);
        lists[rows[i]].radius = batch->radii[i];
        CT_EACH_BIT(lane, near[i]) { list_center(job, rows[i], i, panel, first_slot + lane); }
    }
}

static inline void wait_for(const block_search *job, ptrdiff_t r, ptrdiff_t group) {
    job->at->waiting[group * job->search->block_rows + job->at->n_waiting[group]++] = (int16_t)r;
    bounds_of(job, r)[group] = CT_FAR;
}

static void meet_groups(const block_search *job, int worker) {
    const ct_center_codes *codes = job->codes;
    for (int32_t slot = 0; slot < codes->centers.n; slot += PANEL) {
        int32_t group = group_of(job, slot), count = job->at->n_waiting[group];
        const int16_t *rows = job->at->waiting + group * job->search->block_rows;
        if (slot % (16 * PANEL) == 0 && !ct_poll(job->search->pool, worker))
            break;
        for (int i = 0; i < count; i += BATCH)
            meet_panel(job, slot, rows + i, (int)ct_min(BATCH, count - i));
    }
    memset(job->at->n_waiting, 0, sizeof job->at->n_waiting);
}

/* The best of the centres so far, by exact cost times the squared factor. */
typedef struct {
    candidate center;
    double value;
} verdict;

static void compute(const block_search *job, ptrdiff_t r, int32_t slot, verdict *best) {
    const ct_center_codes *codes = job->codes;
    shortlist *list = &job->at->rows[r];
    double cost = ct_row_cost(job->search->sample, job->block.first + r,
                              ct_point(&codes->centers, codes->order[slot]), (ct_wide_sum){0});
    double distance = sqrt(cost) * codes->screen.scale, factor = factor_of(job, list, slot);
    verdict found = {{slot, ct_bound_below(distance), ct_bound_above(distance)},
                     cost * factor * factor};
    if (found.value < best->value ||
        (found.value == best->value && codes->order[slot] < codes->order[best->center.slot])) {
        verdict beaten = *best;
        *best = found, found = beaten;
        list->radius = best->center.upper * (float)factor;
    }
    if (found.value < INFINITY)
        dismiss(job, r, found.center);
}

/* The nearest centre of a row that has met all its groups. Counts the costs that it computes. */
static candidate decide(const block_search *job, ptrdiff_t r, ptrdiff_t *n_exact) {
    shortlist *list = &job->at->rows[r];
    verdict best = {.value = INFINITY};
    if (list->count > MOST_LISTED) {
        for (int32_t slot = 0; slot < job->codes->centers.n; slot++, ++*n_exact)
            compute(job, r, slot, &best);
        return best.center;
    }
    if (list->count == 1)
        return list->centers[0];
    while (list->count) { /* the likeliest first, whose exact distance rules out most */
        int32_t next = 0;
        for (int32_t c = 1; c < list->count; c++)
            next = list->centers[c].lower < list->centers[next].lower ? c : next;
        int32_t slot = list->centers[next].slot;
        list->centers[next] = list->centers[--list->count];
        compute(job, r, slot, &best), ++*n_exact;
        dismiss_beyond_radius(job, r);
    }
    return best.center;
}

/* Loosens the row's bounds, and returns whether its label no longer stands by them. */
static bool start_row(const block_search *job, ptrdiff_t r, const ct_group_moves *moves,
                      const float *drifts) {
    ct_row_bounds *row = &job->block.bounds[r];
    ptrdiff_t stride = job->search->stride;
    job->block.labels[r] = row->label;
    int32_t own = row->label < 0 ? -1 : job->codes->slot[row->label];
    float radius = CT_FAR;
    if (row->upper >= CT_FAR) { /* its label was not given here, so its bounds are void */
        for (ptrdiff_t g = 0, n_groups = ct_count_groups(job->codes); g < stride; g++)
            bounds_of(job, r)[g] = g < n_groups ? 0 : CT_FAR;
    } else {
        row->upper = lesser((row->upper + drifts[row->label]) * (1 + 0x1p-22f), CT_FAR);
        row->lower = job->search->kernels->loosen(moves, bounds_of(job, r), stride);
        radius = row->upper * job->codes->leaving[own];
        if (row->lower > radius)
            return false;
    }
    shortlist *list = &job->at->rows[r];
    list->radius = radius, list->own = own, list->count = 0;
    return true;
}

void ct_search_block(ct_screened_search *search, const ct_row_block *block,
                     const ct_group_moves *moves, const float *drifts, int worker) {
    if (search->exact_left < 0)
        return;
    const ct_center_codes *codes = search->codes;
    block_search job = {search, codes, *block, &search->shortlists[worker]};
    shortlist *lists = job.at->rows;
    int16_t failed[BLOCK_ROWS];
    ptrdiff_t n_failed = 0, n_exact = 0;
    memset(job.at->n_waiting, 0, sizeof job.at->n_waiting);
    for (ptrdiff_t r = 0; r < block->count; r++)
        if (start_row(&job, r, moves, drifts))
            failed[n_failed++] = (int16_t)r;

    /* A row meets its own group first, which gives it a tight radius for the others. */
    for (ptrdiff_t f = 0; f < n_failed; f++) {
        ct_prefetch((char *)ct_byte_row_at(&codes->screen, block->codes, failed[f]),
                    codes->screen.row_bytes);
        if (lists[failed[f]].own >= 0)
            wait_for(&job, failed[f], group_of(&job, lists[failed[f]].own));
    }
    meet_groups(&job, worker);
    for (ptrdiff_t f = 0, n_groups = ct_count_groups(codes); f < n_failed; f++) {
        const shortlist *list = &lists[failed[f]];
        uint64_t groups =
            search->kernels->failing(bounds_of(&job, failed[f]), search->stride, list->radius);
        groups &= UINT64_MAX >> (CT_MOST_GROUPS - n_groups);
        if (list->own >= 0)
            groups &= ~((uint64_t)1 << group_of(&job, list->own));
        for (; groups; groups &= groups - 1)
            wait_for(&job, failed[f], __builtin_ctzll(groups));
    }
    meet_groups(&job, worker);

    for (ptrdiff_t f = 0; f < n_failed && ct_ok(search->pool); f++)
        if (lists[failed[f]].count <= MOST_LISTED)
            dismiss_beyond_radius(&job, failed[f]);
    for (ptrdiff_t f = 0; f < n_failed && ct_ok(search->pool); f++) {
        ptrdiff_t r = failed[f];
        if (f + 2 < n_failed && lists[failed[f + 2]].count > 1)
            ct_prefetch_row(search->sample, block->first + failed[f + 2]);
        if (lists[r].count > MOST_LISTED && !ct_poll(search->pool, worker))
            break;
        candidate nearest = decide(&job, r, &n_exact);
        block->labels[r] = codes->order[nearest.slot];
        block->bounds[r].upper = nearest.upper;
        block->bounds[r].lower = search->kernels->least(bounds_of(&job, r), search->stride);
    }
    search->exact_left -= n_exact;
}

/* Rows without a model: each worker has the memory of one block. */

typedef struct {
    ct_screened_search search;
    ct_row_block *blocks;
    ptrdiff_t *labels;
    double *costs;
} labelling;

static void label_block(void *context, ptrdiff_t task, int worker) {
    labelling *job = context;
    ct_screened_search *search = &job->search;
    ct_row_block block = job->blocks[worker];
    block.first = task * search->block_rows;
    block.count = ct_min(search->block_rows, search->sample->rows.count - block.first);
    for (ptrdiff_t r = 0; r < block.count; r++)
        block.bounds[r] = (ct_row_bounds){CT_FAR, 0, -1};
    if (search->exact_left >= 0)
        ct_encode_block(search, &block);
    ct_search_block(search, &block, NULL, NULL, worker);
    if (search->exact_left < 0 || !ct_ok(search->pool))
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
    labelling job = {
        .blocks = CT_NEW(&arena, ct_row_block, pool->size), .labels = labels, .costs = costs};
    ct_screened_search_init(&job.search, pool, &arena, sample, codes, codes->centers.n);
    ptrdiff_t rows = job.search.block_rows;
    for (int worker = 0; job.blocks && worker < pool->size; worker++)
        job.blocks[worker] = (ct_row_block){
            .codes = ct_allocate(&arena, rows, (size_t)codes->screen.row_bytes),
            .group_bounds = CT_NEW(&arena, float, (rows * job.search.stride)),
            .bounds = CT_NEW(&arena, ct_row_bounds, rows),
            .labels = CT_NEW(&arena, int32_t, rows),
        };
    bool done = !ct_allocated(pool, &arena) || ct_screen_blocks(&job.search, label_block, &job);
    ct_arena_free(&arena);
    return done;
}
