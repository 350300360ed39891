#include "algorithms/density/search.h"

#include <math.h>

#include "base/sort.h"
#include "spaces/dense.h"

static const double WORK_TO_POLL = 1e6;

enum { SCREEN_TRIAL = 16 }; /* a screen that has not paid is still tried on one leaf in so many */

/* The dense space's distance, from the sum of its terms. */
static double finish(const ct_dense *dense, double sum) {
    if (dense->metric == CT_EUCLIDEAN)
        return ct_rounded(&dense->space, sqrt(sum));
    return dense->metric == CT_COSINE ? ct_lesser(ct_rounded(&dense->space, sum / 2), 2) : sum;
}

/* The greatest sum that finishes within reach, by bisection of the numbers' keys. */
static double exact_limit(const ct_dense *dense, double reach) {
    uint64_t inside = ct_key_of(0), outside = ct_key_of(INFINITY);
    while (inside + 1 < outside) {
        uint64_t middle = inside + (outside - inside) / 2;
        if (finish(dense, ct_rounded(&dense->space, ct_value_of(middle))) <= reach)
            inside = middle;
        else
            outside = middle;
    }
    return ct_rounded(&dense->space, ct_value_of(inside));
}

static int last_view(const ct_index *index) { return index->fine ? CT_FINE : CT_COARSE; }

static void set_limits(ct_search *search, int row, double length) {
    const ct_sketch *sketch = &search->index->sketch;
    for (int v = 0; v <= last_view(search->index); v++)
        ct_write(search->batches[v].limits, sketch->type, row,
                 ct_outer_limit(sketch, &sketch->views[v], length, search->sizes[row]));
}

void ct_shorten_reach(ct_search *search, int row, double reach) {
    search->reach[row] = reach;
    set_limits(search, row, ct_sketch_length(&search->index->sketch, reach));
}

static void reset_reach(ct_search *search) {
    const ct_sketch *sketch = &search->index->sketch;
    const ct_view *view = &sketch->views[last_view(search->index)];
    double length = ct_sketch_length(sketch, search->pass.reach);
    for (int i = 0; i < search->rows.count; i++) {
        search->reach[i] = search->pass.reach;
        if (search->is_exact && !search->pass.measures) {
            ct_write(search->batches[CT_COARSE].limits, sketch->type, i, search->exact_limit);
            continue;
        }
        set_limits(search, i, length);
        search->inner[i] = ct_inner_limit(sketch, view, length, search->sizes[i]);
    }
}

/* Rising rows without gaps are a range, which some spaces read faster. */
static ct_rows selection(const ct_search *search, const ptrdiff_t *rows, ptrdiff_t count) {
    bool rises = search->index->sketch.kind == CT_NO_SKETCH;
    return rises && rows[count - 1] - rows[0] < count ? ct_range(rows[0], count)
                                                      : ct_listed(rows, count);
}

/* The batch is the panel, so that a space never packs more than one. It is packed anew when half of
 * its rows have finished. */
static void pack_batch(ct_search *search, ct_mask asking) {
    ct_mask wanted = search->open | asking;
    if (!(asking & ~search->in_panel) && 2 * __builtin_popcount(wanted) > search->panel.rows.count)
        return;
    ptrdiff_t count = 0;
    CT_EACH_BIT(i, search->in_panel = wanted) {
        search->row_at[count] = (uint8_t)i;
        search->panel_rows[count++] = ct_row(search->rows, i);
    }
    ct_pack(&search->panel, selection(search, search->panel_rows, count));
}

/* Of the hits in `unsure`, keeps those that the space confirms. */
static ct_mask ask_space(ct_search *search, ptrdiff_t leaf, ct_mask rows, const ct_mask *unsure) {
    ct_mask columns = 0, asking = 0;
    CT_EACH_BIT(i, rows) {
        columns |= unsure[i];
        asking |= (ct_mask)(unsure[i] != 0) << i;
        search->hits[i] &= ~unsure[i];
    }
    if (!asking)
        return rows;
    pack_batch(search, asking);
    ptrdiff_t targets[CT_LEAF], count = 0;
    CT_EACH_BIT(j, columns) { targets[count++] = search->index->tree.order[leaf * CT_LEAF + j]; }
    ct_distances(search->index->space, selection(search, targets, count), &search->panel,
                 *search->answers, CT_LEAF);

    double reach[CT_LEAF] = {0};
    ct_mask places = 0;
    for (int place = 0; place < search->panel.rows.count; place++) {
        reach[place] = search->reach[search->row_at[place]];
        places |= (asking >> search->row_at[place] & 1) << place;
    }
    const ct_radius_kernels *doubles = CT_KERNELS(ct_radius, search->index->isa, CT_FLOAT64);
    count = 0;
    CT_EACH_BIT(j, columns) {
        const double *answers = search->answers[count++];
        CT_EACH_BIT(place, doubles->each_at_most(answers, reach) & places) {
            search->hits[search->row_at[place]] |= ct_bit(j);
            search->distances[search->row_at[place]][j] = answers[place];
        }
    }
    CT_EACH_BIT(i, asking) { rows ^= (ct_mask)!search->hits[i] << i; }
    return rows;
}

static ct_mask screen(ct_search *search, int view, ptrdiff_t leaf, ct_mask rows, ct_mask columns) {
    return search->kernels->near_rows(&search->batches[view], rows,
                                      ct_leaf_panel(search->index, view, leaf), columns,
                                      search->hits);
}

/* An incomplete view is of no use on rows without structure, so it runs only while it pays. */
static ct_mask screen_coarsely(ct_search *search, ptrdiff_t leaf, ct_mask rows, ct_mask columns) {
    const ct_view *view = &search->index->sketch.views[CT_COARSE];
    if (view->is_complete)
        return screen(search, CT_COARSE, leaf, rows, columns);
    if (!view->d || (search->screen_gain < 0 && search->n_visits++ % SCREEN_TRIAL)) {
        CT_EACH_BIT(i, rows) { search->hits[i] = columns; }
        return columns ? rows : 0;
    }
    ct_mask left = screen(search, CT_COARSE, leaf, rows, columns);
    double saved = __builtin_popcount(rows & ~left) * search->index->space->pair_work;
    double spent = __builtin_popcount(rows) * (double)(view->d + 8);
    search->screen_gain += (saved - spent - search->screen_gain) / 8;
    return left;
}

ct_mask ct_find_hits(ct_search *search, ptrdiff_t leaf, ct_mask rows, ct_mask columns) {
    const ct_index *index = search->index;
    const ct_batch *batch = &search->batches[last_view(index)];
    search->work += CT_LEAF * CT_LEAF * index->space->pair_work;
    rows = screen_coarsely(search, leaf, rows, columns);
    if (index->fine && rows)
        rows = screen(search, CT_FINE, leaf, rows, columns);
    if (search->is_exact) {
        CT_EACH_BIT(i, search->pass.measures ? rows : 0) {
            CT_EACH_BIT(j, search->hits[i]) {
                double sum = ct_read(batch->sums, index->sketch.type, i * CT_LEAF + j);
                search->distances[i][j] = finish((const ct_dense *)index->space, sum);
            }
        }
        return rows;
    }
    ct_mask unsure[CT_LEAF];
    CT_EACH_BIT(i, rows) {
        unsure[i] = search->hits[i];
        if (search->trusts_inner && search->inner[i] >= 0)
            unsure[i] &= ~search->kernels->at_most(batch, i, search->inner[i]);
    }
    return ask_space(search, leaf, rows, unsure);
}

/* How far a row of the batch is from a node, roughly. */
static double gap(const ct_search *search, int row, ptrdiff_t node) {
    const ct_batch *batch = &search->batches[CT_COARSE];
    const double *box = ct_kd_box(&search->index->tree, node);
    double sum = 0;
    for (ptrdiff_t c = 0, d = batch->d; c < d; c++) {
        double x = ct_read(batch->rows, search->index->sketch.type, row * d + c);
        sum += fabs(x - ct_lesser(ct_greater(x, box[c]), box[d + c]));
    }
    return sum;
}

static void walk(ct_search *search, ptrdiff_t node, ct_mask rows) {
    const ct_kd_tree *tree = &search->index->tree;
    const ct_kd_node *at = &tree->nodes[node];
    ptrdiff_t home = search->home * CT_LEAF, d = tree->points.d;
    bool is_home = home >= at->first && home < at->first + at->count;
    rows &= search->open;
    if (search->pass.looks_back && at->first > home)
        return;
    if (search->pass.trail && !is_home)
        rows &= ct_follow(search->index, search->pass.trail, search->home, at);
    if (rows && d && !is_home)
        rows = search->kernels->near_box(&search->batches[CT_COARSE], rows, ct_kd_box(tree, node));
    if (rows && search->pass.admit)
        rows = search->pass.admit(search, node, rows);
    if (!rows)
        return;
    if ((search->work += (double)(CT_LEAF * (d + 4))) > WORK_TO_POLL) {
        search->work = 0;
        if (!ct_poll(search->team, search->worker))
            search->open = 0;
    }
    if (!at->right) {
        search->pass.visit(search, at->first / CT_LEAF, rows);
        return;
    }
    bool right_first = home >= tree->nodes[at->right].first;
    if (search->pass.measures && d && !is_home)
        right_first =
            gap(search, ct_lowest(rows), at->right) < gap(search, ct_lowest(rows), node + 1);
    walk(search, right_first ? at->right : node + 1, rows);
    walk(search, right_first ? node + 1 : at->right, rows);
}

static void load_views(ct_search *search) {
    const ct_index *index = search->index;
    ct_batch *batches = search->batches;
    ptrdiff_t count = search->rows.count;
    if (search->home < 0) {
        ct_sketch_rows(&index->sketch, search->space, search->rows, batches[CT_COARSE].rows,
                       batches[CT_FINE].rows, search->sizes);
        ct_points coarse = {batches[CT_COARSE].rows, count, batches[CT_COARSE].d,
                            index->sketch.type};
        CT_KERNELS(ct_tiles, index->isa, coarse.type)
            ->pack(&coarse, ct_range(0, count), search->packed_batch);
        batches[CT_COARSE].panel = search->packed_batch;
        return;
    }
    for (int v = 0; v <= last_view(index); v++) {
        batches[v].panel = ct_leaf_panel(index, v, search->home);
        search->kernels->unpack(&batches[v], count);
    }
    if (index->sizes)
        memcpy(search->sizes, index->sizes + search->home * CT_LEAF,
               (size_t)count * sizeof(double));
}

void ct_walk(ct_search *search, ct_mask rows) {
    if (!rows)
        return;
    load_views(search);
    reset_reach(search);
    search->open = rows;
    search->in_panel = 0;
    walk(search, 0, rows);
}

static void start_search(ct_team *team, ct_arena *arena, const ct_index *index, const ct_pass *pass,
                         ct_search *search) {
    const ct_sketch *sketch = &index->sketch;
    search->team = team;
    search->index = index;
    search->pass = *pass;
    search->context = pass->context;
    search->space = pass->queries ? pass->queries : index->space;
    search->kernels = CT_KERNELS(ct_radius, index->isa, sketch->type);
    search->scratch = CT_NEW(arena, char, (ptrdiff_t)pass->scratch_bytes);
    search->panel = ct_panel_new(arena, search->space, CT_LEAF);

    ptrdiff_t bytes = CT_LEAF * ct_type_size(sketch->type);
    search->packed_batch = CT_ZEROS(arena, char, (bytes * sketch->views[CT_COARSE].d));
    for (int v = 0; v <= last_view(index); v++) {
        ct_batch *batch = &search->batches[v];
        *batch = (ct_batch){.norm = sketch->norm, .d = sketch->views[v].d};
        batch->rows = CT_NEW(arena, char, (bytes * batch->d));
        batch->limits = CT_ZEROS(arena, char, bytes);
        batch->sums = CT_ZEROS(arena, char, (bytes * CT_LEAF));
    }

    /* A row without a direction is nearer to the others in the views than in the space. */
    const ct_dense *x = ct_as_dense(search->space), *y = ct_as_dense(index->space);
    bool has_zero_rows = x && y && (x->is_zero || y->is_zero);
    search->trusts_inner = !pass->measures && !has_zero_rows;
    search->is_exact = x && y && sketch->kind == CT_OWN_COLUMNS && y->points.d <= CT_TILE_RUN &&
                       !has_zero_rows && !x->extreme && !y->extreme;
    if (search->is_exact && !pass->measures)
        search->exact_limit = exact_limit(y, pass->reach);
}

typedef struct {
    ct_search **searches;     /* by worker */
    const ct_index *batching; /* whose leaves are the batches; NULL: runs of batch_rows */
    ptrdiff_t n_batches, batch_rows, task_batches, step;
} pass_job;

static void run_batches(void *context, ptrdiff_t task, int worker) {
    const pass_job *job = context;
    ct_search *search = job->searches[worker];
    ptrdiff_t first = task * job->task_batches;
    for (ptrdiff_t b = first; b < ct_min(job->n_batches, first + job->task_batches); b++) {
        search->home = search->pass.queries ? -1 : b * job->step;
        search->rows = job->batching ? ct_leaf_rows(job->batching, b * job->step)
                                     : ct_slice(ct_range(0, search->space->n), b * job->batch_rows,
                                                job->batch_rows);
        if (ct_ok(search->team))
            search->pass.batch(search);
    }
    ct_advance(search->team, job->task_batches);
}

bool ct_run_pass(ct_team *team, const ct_index *index, const ct_pass *pass, ptrdiff_t step) {
    ct_search *searches[CT_MOST_THREADS];
    pass_job job = {searches, pass->queries ? pass->query_order : index, .step = step};
    /* In few dimensions, rows that come in no order do best to find their own ways. */
    job.batch_rows = ct_is_narrow(index) ? 1 : CT_LEAF;
    ptrdiff_t n_rows = pass->queries ? pass->queries->n : index->space->n / step;
    job.n_batches = job.batching ? ct_ceil_div(job.batching->tree.n_leaves, step)
                                 : ct_ceil_div(n_rows, job.batch_rows);
    job.task_batches = ct_clamp(job.n_batches / 1024, 1, 64);
    ptrdiff_t n_tasks = ct_ceil_div(job.n_batches, job.task_batches);
    ptrdiff_t partners = ct_is_narrow(index) ? ct_min(index->space->n, 100) : index->space->n / 4;

    ct_arena arena = {0};
    for (int worker = 0; worker < (n_tasks > 1 ? team->size : 1); worker++)
        if ((searches[worker] = CT_ZEROS(&arena, ct_search, 1))) {
            searches[worker]->worker = worker;
            start_search(team, &arena, index, pass, searches[worker]);
        }
    if (pass->stage)
        ct_stage(team, pass->stage, job.n_batches);
    if (ct_allocated(team, &arena))
        ct_parallel(team, n_tasks, (double)n_rows * (double)partners * index->space->pair_work,
                    run_batches, &job);
    ct_arena_free(&arena);
    return ct_ok(team);
}
