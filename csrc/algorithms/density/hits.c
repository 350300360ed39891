/* Which rows of a leaf are within a batch's reach: screened in the views, settled by the space. */
#include <math.h>

#include "algorithms/density/walk.h"
#include "base/sort.h"
#include "spaces/dense.h"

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

static void set_limits(ct_walker *walker, int row, double length) {
    const ct_sketch *sketch = &walker->index->sketch;
    for (int v = 0; v <= last_view(walker->index); v++)
        ct_write(walker->batches[v].limits, sketch->type, row,
                 ct_outer_limit(sketch, &sketch->views[v], length, walker->sizes[row]));
}

void ct_shorten_reach(ct_walker *walker, int row, double reach) {
    walker->reach[row] = reach;
    set_limits(walker, row, ct_sketch_length(&walker->index->sketch, reach));
}

static void reset_reach(ct_walker *walker) {
    const ct_sketch *sketch = &walker->index->sketch;
    const ct_view *view = &sketch->views[last_view(walker->index)];
    double length = ct_sketch_length(sketch, walker->pass.reach);
    for (int i = 0; i < walker->rows.count; i++) {
        walker->reach[i] = walker->pass.reach;
        if (walker->is_exact && !walker->pass.measures) {
            ct_write(walker->batches[CT_COARSE].limits, sketch->type, i, walker->exact_limit);
            continue;
        }
        set_limits(walker, i, length);
        walker->inner[i] = ct_inner_limit(sketch, view, length, walker->sizes[i]);
    }
}

/* Rising rows without gaps are a range, which some spaces read faster. */
static ct_rows selection(const ct_walker *walker, const ptrdiff_t *rows, ptrdiff_t count) {
    bool rises = walker->index->sketch.kind == CT_NO_SKETCH;
    return rises && rows[count - 1] - rows[0] < count ? ct_range(rows[0], count)
                                                      : ct_listed(rows, count);
}

/* The batch is the panel, so that a space never packs more than one. It is packed anew when half of
 * its rows have finished. */
static void pack_batch(ct_walker *walker, ct_mask asking) {
    ct_mask wanted = walker->open | asking;
    if (!(asking & ~walker->in_panel) && 2 * __builtin_popcount(wanted) > walker->panel.rows.count)
        return;
    ptrdiff_t count = 0;
    CT_EACH_BIT(i, walker->in_panel = wanted) {
        walker->row_at[count] = (uint8_t)i;
        walker->panel_rows[count++] = ct_row(walker->rows, i);
    }
    ct_pack(&walker->panel, selection(walker, walker->panel_rows, count));
}

static const ct_radius_kernels *on_doubles(const ct_walker *walker) {
    return CT_KERNELS(ct_radius, walker->index->isa, CT_FLOAT64);
}

static void ask_batch(ct_walker *walker, ptrdiff_t leaf, ct_mask asking, ct_mask columns) {
    pack_batch(walker, asking);
    ptrdiff_t targets[CT_LEAF], count = 0;
    CT_EACH_BIT(j, columns) { targets[count++] = walker->index->tree.order[leaf * CT_LEAF + j]; }
    ct_distances(walker->index->space, selection(walker, targets, count), &walker->panel,
                 *walker->answers, CT_LEAF);

    double reach[CT_LEAF] = {0};
    ct_mask places = 0;
    for (int place = 0; place < walker->panel.rows.count; place++) {
        reach[place] = walker->reach[walker->row_at[place]];
        places |= (asking >> walker->row_at[place] & 1) << place;
    }
    count = 0;
    CT_EACH_BIT(j, columns) {
        const double *answers = walker->answers[count++];
        CT_EACH_BIT(place, on_doubles(walker)->each_at_most(answers, reach) & places) {
            walker->hits[walker->row_at[place]] |= ct_bit(j);
            walker->distances[walker->row_at[place]][j] = answers[place];
        }
    }
}

/* A row's answers serve for as long as the walk stays among the panel's leaves. */
static void ask_long_panel(ct_walker *walker, ptrdiff_t leaf, ct_mask asking, ct_mask columns) {
    const ct_panel *panel = &walker->index->long_panels[leaf * CT_LEAF / CT_LONG_PANEL];
    ct_mask answered = panel == walker->long_panel ? walker->answered : 0;
    CT_EACH_BIT(i, asking) {
        double *answers = walker->long_answers + i * CT_LONG_PANEL;
        if (!(answered & ct_bit(i)))
            ct_distances(walker->space, ct_slice(walker->rows, i, 1), panel, answers,
                         CT_LONG_PANEL);
        memcpy(walker->distances[i], answers + leaf * CT_LEAF % CT_LONG_PANEL,
               sizeof *walker->distances);
        ct_radius_batch measured = {.sums = walker->distances};
        walker->hits[i] |= columns & on_doubles(walker)->at_most(&measured, i, walker->reach[i]);
    }
    walker->long_panel = panel;
    walker->answered = answered | asking;
}

/* Of the hits in `unsure`, keeps those that the space confirms. */
static ct_mask ask_space(ct_walker *walker, ptrdiff_t leaf, ct_mask rows, const ct_mask *unsure) {
    ct_mask columns = 0, asking = 0;
    CT_EACH_BIT(i, rows) {
        columns |= unsure[i];
        asking |= (ct_mask)(unsure[i] != 0) << i;
        walker->hits[i] &= ~unsure[i];
    }
    /* A long panel pays where the walk goes far and passes over little. */
    bool is_long = walker->index->long_panels && leaf != walker->home && walker->screen_gain <= 0;
    if (asking)
        (is_long ? ask_long_panel : ask_batch)(walker, leaf, asking, columns);
    CT_EACH_BIT(i, asking) { rows ^= (ct_mask)!walker->hits[i] << i; }
    return rows;
}

static ct_mask screen(ct_walker *walker, int view, ptrdiff_t leaf, ct_mask rows, ct_mask columns) {
    return walker->kernels->near_rows(&walker->batches[view], rows,
                                      ct_leaf_panel(walker->index, view, leaf), columns,
                                      walker->hits);
}

/* An incomplete view is of no use on rows without structure, so it runs only while it pays. */
static ct_mask screen_coarsely(ct_walker *walker, ptrdiff_t leaf, ct_mask rows, ct_mask columns) {
    const ct_view *view = &walker->index->sketch.views[CT_COARSE];
    if (view->is_complete)
        return screen(walker, CT_COARSE, leaf, rows, columns);
    if (!view->d || (walker->screen_gain < 0 && walker->n_visits++ % SCREEN_TRIAL)) {
        CT_EACH_BIT(i, rows) { walker->hits[i] = columns; }
        return columns ? rows : 0;
    }
    ct_mask left = screen(walker, CT_COARSE, leaf, rows, columns);
    double saved = __builtin_popcount(rows & ~left) * walker->index->space->pair_work;
    double spent = __builtin_popcount(rows) * (double)(view->d + 8);
    walker->screen_gain += (saved - spent - walker->screen_gain) / 8;
    return left;
}

ct_mask ct_find_hits(ct_walker *walker, ptrdiff_t leaf, ct_mask rows, ct_mask columns) {
    const ct_index *index = walker->index;
    const ct_radius_batch *batch = &walker->batches[last_view(index)];
    walker->work += CT_LEAF * CT_LEAF * index->space->pair_work;
    rows = screen_coarsely(walker, leaf, rows, columns);
    if (index->fine && rows)
        rows = screen(walker, CT_FINE, leaf, rows, columns);
    if (walker->is_exact) {
        CT_EACH_BIT(i, walker->pass.measures ? rows : 0) {
            CT_EACH_BIT(j, walker->hits[i]) {
                double sum = ct_read(batch->sums, index->sketch.type, i * CT_LEAF + j);
                walker->distances[i][j] = finish((const ct_dense *)index->space, sum);
            }
        }
        return rows;
    }
    ct_mask unsure[CT_LEAF];
    CT_EACH_BIT(i, rows) {
        unsure[i] = walker->hits[i];
        if (walker->trusts_inner && walker->inner[i] >= 0)
            unsure[i] &= ~walker->kernels->at_most(batch, i, walker->inner[i]);
    }
    return ask_space(walker, leaf, rows, unsure);
}

ct_mask ct_find_covering(const ct_walker *walker, ptrdiff_t node, ct_mask rows) {
    ct_radius_batch batch = walker->batches[CT_COARSE];
    if (!walker->is_exact) {
        if (!walker->trusts_inner || walker->index->sketch.type != CT_FLOAT64)
            return 0;
        batch.limits = (void *)walker->inner;
    }
    return walker->kernels->near_whole_box(&batch, rows, ct_kd_box(&walker->index->tree, node));
}

static void load_views(ct_walker *walker) {
    const ct_index *index = walker->index;
    ct_radius_batch *batches = walker->batches;
    ptrdiff_t count = walker->rows.count;
    if (walker->home < 0) {
        ct_sketch_rows(&index->sketch, walker->space, walker->rows,
                       (ct_sketched){batches[CT_COARSE].rows, batches[CT_FINE].rows, walker->sizes,
                                     walker->spare});
        ct_points coarse = {batches[CT_COARSE].rows, count, batches[CT_COARSE].d,
                            index->sketch.type};
        CT_KERNELS(ct_tiles, index->isa, coarse.type)
            ->pack(&coarse, ct_range(0, count), walker->packed_batch);
        batches[CT_COARSE].panel = walker->packed_batch;
        return;
    }
    for (int v = 0; v <= last_view(index); v++) {
        batches[v].panel = ct_leaf_panel(index, v, walker->home);
        walker->kernels->unpack(&batches[v], count);
    }
    if (index->sizes)
        memcpy(walker->sizes, index->sizes + walker->home * CT_LEAF,
               (size_t)count * sizeof(double));
}

void ct_load_batch(ct_walker *walker) {
    load_views(walker);
    reset_reach(walker);
    walker->in_panel = walker->answered = 0;
}

void ct_start_walker(ct_pool *pool, ct_arena *arena, const ct_index *index, const ct_pass *pass,
                     ct_walker *walker) {
    const ct_sketch *sketch = &index->sketch;
    walker->pool = pool;
    walker->index = index;
    walker->pass = *pass;
    walker->context = pass->context;
    walker->space = pass->queries ? pass->queries : index->space;
    walker->kernels = CT_KERNELS(ct_radius, index->isa, sketch->type);
    walker->scratch = CT_NEW(arena, char, (ptrdiff_t)pass->scratch_bytes);
    walker->spare = CT_NEW(arena, double, pass->queries ? ct_spare_length(sketch) : 0);
    walker->long_answers =
        CT_ZEROS(arena, double, index->long_panels ? CT_LEAF * CT_LONG_PANEL : 0);
    walker->panel = ct_panel_new(arena, walker->space, CT_LEAF);

    ptrdiff_t bytes = CT_LEAF * ct_type_size(sketch->type);
    walker->packed_batch = CT_ZEROS(arena, char, (bytes * sketch->views[CT_COARSE].d));
    for (int v = 0; v <= last_view(index); v++) {
        ct_radius_batch *batch = &walker->batches[v];
        *batch = (ct_radius_batch){.norm = sketch->norm, .d = sketch->views[v].d};
        batch->rows = CT_NEW(arena, char, (bytes * batch->d));
        batch->limits = CT_ZEROS(arena, char, bytes);
        batch->sums = CT_ZEROS(arena, char, (bytes * CT_LEAF));
    }

    /* A row without a direction is nearer to the others in the views than in the space. */
    const ct_dense *x = ct_as_dense(walker->space), *y = ct_as_dense(index->space);
    bool has_zero_rows = x && y && (x->is_zero || y->is_zero);
    walker->trusts_inner = !pass->measures && !has_zero_rows;
    walker->is_exact = x && y && sketch->kind == CT_OWN_COLUMNS && y->points.d <= CT_TILE_RUN &&
                       !has_zero_rows && !x->extreme && !y->extreme;
    if (walker->is_exact && !pass->measures)
        walker->exact_limit = exact_limit(y, pass->reach);
}
