/* Hamerly's bounds (2010) prove most labels unchanged. The other rows are sorted by cluster and by
 * distance, so that a batch of them shares one short list of candidates. */
#include "algorithms/kmeans/hamerly.h"
#include "base/arith.h"

/* Rows are tested and sorted a section at a time, and searched for a slice at a time. */
typedef struct ct_hamerly_search {
    const ct_model *model;
    ct_center_graph *graph;
    const ct_center_neighbors *neighbors; /* NULL at the first assignment */
    const ct_projections *projections;
    ct_dense_search *dense;
    ct_sparse_search *sparse;
    ptrdiff_t section_rows, n_sections, slice_rows, slices_per_section;
    ct_pending *slices;
    int32_t *keys;   /* section_rows a worker */
    int32_t *starts; /* capacity x CT_RINGS a worker */
} ct_hamerly_search;

static ct_hamerly_search *new_search(ct_model *model) {
    ct_hamerly_search search = {.model = model};
    /* A section holds enough rows of each cluster to pay for preparing its candidates. */
    ptrdiff_t wanted = ct_clamp(model->k * ct_clamp(16 * model->d, 128, 1024), 8192, 1 << 30);
    search.n_sections = ct_ceil_div(model->n, wanted);
    search.section_rows = ct_ceil_div(model->n, search.n_sections);
    double row_work = (double)model->k * ct_row_work(&model->sample);
    search.slice_rows = CT_WIDEST_BATCH * ct_clamp((ptrdiff_t)(1.5e7 / row_work), 1,
                                                   CT_LONGEST_SLICE / CT_WIDEST_BATCH);
    if (row_work > 1e5) /* even a few such rows are worth several threads */
        search.slice_rows =
            ct_min(search.slice_rows, ct_round_up(1 + model->n / 8, CT_WIDEST_BATCH));
    search.slices_per_section = ct_ceil_div(search.section_rows, search.slice_rows);

    ct_arena *arena = &model->arena;
    search.slices = CT_NEW(arena, ct_pending, search.n_sections * search.slices_per_section);
    if (ct_is_sparse(&model->sample))
        search.sparse = ct_sparse_search_new(model);
    else
        search.dense = ct_dense_search_new(model);
    ct_hamerly_search *kept = CT_NEW(arena, ct_hamerly_search, 1);
    if (kept)
        *kept = search;
    return kept;
}

static void sort_failures(const ct_hamerly_search *search, ptrdiff_t first, ptrdiff_t count,
                          int worker) {
    const ct_model *model = search->model;
    const int32_t *failed = model->old_labels + first;
    ptrdiff_t n_keys = model->k * CT_RINGS, *sorted = model->moved + first;
    int32_t *keys = search->keys + worker * search->section_rows;
    int32_t *starts = search->starts + worker * model->capacity * CT_RINGS, total = 0;
    memset(starts, 0, (size_t)n_keys * sizeof *starts);
    for (ptrdiff_t f = 0; f < count; f++)
        starts[keys[f]]++;
    for (ptrdiff_t key = 0; key < n_keys; key++) {
        total += starts[key];
        starts[key] = total - starts[key];
    }
    for (ptrdiff_t f = 0; f < count; f++)
        keys[f] = starts[keys[f]]++;
    for (ptrdiff_t f = 0; f < count; f++)
        sorted[keys[f]] = first + failed[f];
}

/* Sorting pays if it lets rows skip a third of the centres; a few rows show whether it would.
 * Otherwise it is quicker to read the rows in their own order. */
static bool worth_sorting(const ct_hamerly_search *search, ptrdiff_t first, ptrdiff_t count) {
    enum { PROBES = 32 };
    const ct_model *model = search->model;
    if (!model->labeled || !count || model->k <= 2 * CT_CANDIDATE_TILE ||
        !search->neighbors->n_listed)
        return false;
    int n_helped = 0;
    for (int probe = 0; probe < PROBES; probe++) {
        ct_row_bounds bounds =
            model->bounds[first + model->old_labels[first + count * probe / PROBES]];
        const ct_center_neighbors *around = &search->neighbors[bounds.label];
        float skipped = around->order[ct_min(around->n_listed, model->k * 2 / 3)].min_distance;
        n_helped += 2 * (bounds.upper - around->own_drift) < skipped || bounds.upper >= CT_FAR;
    }
    return n_helped > PROBES / 6;
}

static void test_section(void *context, ptrdiff_t section, int worker) {
    const ct_hamerly_search *search = context;
    const ct_model *model = search->model;
    ptrdiff_t first = ct_min(section * search->section_rows, model->n);
    ptrdiff_t count = ct_min(search->section_rows, model->n - first);
    if (model->labeled)
        count =
            CT_KERNELS_OF(ct_hamerly, model->pool->isa, f32)
                ->loosen(search->neighbors, model->bounds + first, (int32_t)count,
                         model->old_labels + first, search->keys + worker * search->section_rows);
    bool sorted = worth_sorting(search, first, count);
    if (sorted)
        sort_failures(search, first, count, worker);
    else
        for (ptrdiff_t f = 0; f < count; f++)
            model->moved[first + f] = first + (model->labeled ? model->old_labels[first + f] : f);
    for (ptrdiff_t s = 0; s < search->slices_per_section; s++) {
        ptrdiff_t start = ct_min(s * search->slice_rows, count);
        search->slices[section * search->slices_per_section + s] = (ct_pending){
            .rows = model->moved + first + start,
            .old_labels = model->old_labels + first + start,
            .count = ct_min(search->slice_rows, count - start),
            .sorted = sorted,
        };
    }
}

static void search_slice(void *context, ptrdiff_t slice, int worker) {
    const ct_hamerly_search *search = context;
    ct_pending pending = search->slices[slice];
    if (search->dense)
        ct_search_dense(search->dense, search->neighbors, search->projections, &pending, worker);
    else
        ct_search_sparse(search->sparse, &pending, worker);
    search->slices[slice] = pending;
}

static void assign_section(void *context, ptrdiff_t section, int worker) {
    const ct_hamerly_search *search = context;
    test_section(context, section, worker);
    for (ptrdiff_t s = section * search->slices_per_section;
         s < (section + 1) * search->slices_per_section && search->slices[s].count &&
         ct_poll(search->model->pool, worker);
         s++)
        search_slice(context, s, worker);
}

static void collect_moves(ct_model *model, const ct_hamerly_search *search) {
    for (ptrdiff_t s = 0; s < search->n_sections * search->slices_per_section; s++) {
        const ct_pending *slice = &search->slices[s];
        size_t count = (size_t)slice->n_moved;
        memmove(model->moved + model->n_moved, slice->rows, count * sizeof *slice->rows);
        memmove(model->old_labels + model->n_moved, slice->old_labels,
                count * sizeof *slice->old_labels);
        model->n_moved += slice->n_moved;
    }
}

void ct_hamerly_assign(ct_model *model) {
    ct_pool *pool = model->pool;
    if (!model->hamerly && ct_ok(pool))
        model->hamerly = new_search(model);
    ct_hamerly_search *search = model->hamerly;
    if (search && model->labeled && !search->graph) {
        search->graph = ct_center_graph_new(model);
        search->keys = CT_NEW(&model->arena, int32_t, pool->size * search->section_rows);
        search->starts = CT_NEW(&model->arena, int32_t, pool->size * model->capacity * CT_RINGS);
    }
    if (!ct_allocated(pool, &model->arena))
        return;
    search->projections = ct_useful_projections(model);
    search->neighbors = model->labeled && ct_ok(pool)
                            ? ct_find_center_neighbors(search->graph, search->projections)
                            : NULL;
    if (search->sparse)
        ct_refresh_sparse_search(search->sparse);

    /* A worker that takes whole sections finds their rows in its own cache. Either way, the slices
     * are the same. */
    double work = (double)model->n * (ct_row_work(&model->sample) + 64);
    if (search->n_sections >= 4 * pool->size || pool->size == 1) {
        ct_parallel(pool, search->n_sections, work, assign_section, search);
    } else {
        ct_parallel(pool, search->n_sections, 32.0 * model->n, test_section, search);
        ct_parallel(pool, search->n_sections * search->slices_per_section,
                    work * (1 + model->k / 32.0), search_slice, search);
    }
    if (ct_ok(pool) && model->labeled)
        collect_moves(model, search);
}
