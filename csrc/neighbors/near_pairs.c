/* The neighbourhood query at one leaf: the screens rule pairs in or out, and the space measures the
 * rest. */
#include <float.h>

#include "neighbors/byte_screen.h"
#include "neighbors/measure.h"

enum { RETRY_VISITS = 16 }; /* a screen that saves no work is retried once in this many leaves */

/* --- Radii --- */

static void set_limits(ct_walker *walker, int row) {
    const ct_screen *coarse = &walker->index->plan.coarse, *fine = &walker->index->plan.fine;
    double length = ct_lengths_at(&walker->geometry, walker->radii[row]).upper;
    if (coarse->kind)
        coarse->methods->set_limit(coarse, &walker->coarse, row, length);
    if (fine->kind)
        fine->methods->set_limit(fine, &walker->fine, row, length);
}

void ct_shrink_radius(ct_walker *walker, int row, double radius) {
    if (radius < walker->radii[row]) {
        walker->radii[row] = radius;
        set_limits(walker, row);
    }
}

bool ct_shrink_to_own_leaf(ct_walker *walker, ct_mask rows, ptrdiff_t k) {
    const ct_screen *screen = &walker->index->plan.coarse;
    const ct_radius_batch *batch = &walker->coarse.floats;
    ptrdiff_t count = walker->rows.count;
    if (!walker->sums_are_exact || walker->irregular || rows != ct_first_bits(count) || k >= count)
        return false;
    double sums[CT_LEAF];
    screen->kernels->select_sums(batch, count, k, sums); /* a row's own sum has rank 0 */
    CT_EACH_BIT(i, rows) {
        ct_shrink_radius(walker, (int)i, ct_distance_of_sum(&walker->geometry, sums[i]));
        walker->near[i] &=
            screen->kernels->at_most(batch, (int)i, ct_read(batch->limits, screen->type, i));
    }
    return true;
}

void ct_set_column_radius(const ct_index *index, const ct_column_radii *columns, ptrdiff_t slot,
                          double radius) {
    double length = ct_lengths_at(&index->geometry, radius).upper;
    atomic_store_explicit(&columns->radii[slot], radius, memory_order_relaxed);
    atomic_store_explicit(&columns->limits[slot], ct_byte_radius(&index->plan.fine.bytes, length),
                          memory_order_relaxed);
}

ct_column_radii ct_column_radii_new(ct_arena *arena, const ct_index *index) {
    ct_column_radii columns = {CT_NEW(arena, _Atomic double, ct_slots(index)),
                               CT_NEW(arena, _Atomic float, ct_slots(index))};
    for (ptrdiff_t slot = 0; !arena->failed && slot < ct_slots(index); slot++) {
        atomic_init(&columns.radii[slot], DBL_MAX);
        atomic_init(&columns.limits[slot], INFINITY);
    }
    return columns;
}

/* --- Screening --- */

/* An incomplete screen is of no use on rows without structure, so it runs only while it saves more
 * work than it costs. */
static ct_mask screen_coarsely(ct_walker *walker, ptrdiff_t leaf, ct_mask rows, ct_mask columns) {
    const ct_index *index = walker->index;
    const ct_screen *screen = &index->plan.coarse, *fine = &index->plan.fine;
    if (!screen->kind || (walker->coarse_gain < 0 && walker->n_visits++ % RETRY_VISITS)) {
        for (int i = 0; i < CT_LEAF; i++)
            walker->near[i] = columns;
        return columns ? rows : 0;
    }
    ct_mask left = screen->methods->within(
        screen, &walker->coarse, rows, ct_coarse_leaf(index, leaf), columns, NULL, walker->near);
    if (screen->is_complete)
        return left;
    double next_work = fine->kind ? fine->pair_work : index->space->pair_work;
    double saved = __builtin_popcount(rows & ~left) * next_work;
    double spent = __builtin_popcount(rows) * screen->pair_work;
    walker->coarse_gain += (saved - spent - walker->coarse_gain) / 8;

    ct_mask irregular =
        screen->kind == CT_PIVOTS ? ct_irregular_in(index, index->tree.leaves[leaf]) : 0;
    CT_EACH_BIT(i, irregular &columns ? left = rows : 0) { walker->near[i] |= irregular & columns; }
    return left;
}

static ct_mask screen_finely(ct_walker *walker, ptrdiff_t leaf, ct_mask rows, ct_mask columns) {
    const ct_screen *screen = &walker->index->plan.fine;
    const ct_column_radii *radii = walker->rule.column_radii;
    float limits[CT_LEAF];
    for (int j = 0; radii && j < CT_LEAF; j++)
        limits[j] = atomic_load_explicit(&radii->limits[leaf * CT_LEAF + j], memory_order_relaxed);
    return screen->methods->within(screen, &walker->fine, rows, ct_fine_leaf(walker->index, leaf),
                                   columns, radii ? limits : NULL, walker->near);
}

/* Each of these returns the `columns` that it can decide for row i without measuring, and writes as
 * much of their distances as the rule needs. */

static ct_mask decide_by_sums(ct_walker *walker, int i, ct_mask columns) {
    const ct_geometry geometry = walker->geometry;
    CT_EACH_BIT(j, walker->rule.detail == CT_MEMBERSHIP ? 0 : columns) {
        double sum = ct_read(walker->coarse.floats.sums, geometry.points.type, i * CT_LEAF + j);
        walker->distances[i][j] = ct_distance_of_sum(&geometry, sum);
        walker->ratios[i][j] = 1;
    }
    return columns;
}

static ct_mask decide_by_bounds(ct_walker *walker, ptrdiff_t leaf, int i, ct_mask columns) {
    const ct_index *index = walker->index;
    bool is_fine = index->plan.fine.kind;
    const ct_screen *screen = is_fine ? &index->plan.fine : &index->plan.coarse;
    const ct_screen_batch *batch = is_fine ? &walker->fine : &walker->coarse;
    if (!screen->is_complete)
        return 0;
    const void *encoded = is_fine ? ct_fine_leaf(index, leaf) : ct_coarse_leaf(index, leaf);
    if (walker->rule.detail == CT_MEMBERSHIP)
        return screen->methods->inside(screen, batch, i, encoded, columns, walker->inner_length);
    if (walker->rule.detail == CT_DISTANCES || !index->plan.has_tight_bounds)
        return 0;
    ct_interval lengths[CT_LEAF];
    screen->methods->bounds(screen, batch, i, encoded, columns, lengths);
    CT_EACH_BIT(j, columns) {
        ct_interval distance = ct_distances_at(&walker->geometry, lengths[j]);
        walker->distances[i][j] = distance.upper;
        walker->ratios[i][j] = (float)(distance.lower / distance.upper) * (1 - 0x1p-22f);
        columns ^= (ct_mask) !(distance.upper < DBL_MAX && distance.upper > 0x1p-1000) << j;
    }
    return columns;
}

ct_mask ct_screen_pairs(ct_walker *walker, ptrdiff_t leaf, ct_mask rows, ct_mask columns) {
    const ct_index *index = walker->index;
    walker->work += CT_LEAF * CT_LEAF * index->space->pair_work;
    rows = screen_coarsely(walker, leaf, rows, columns);
    return index->plan.fine.kind && rows ? screen_finely(walker, leaf, rows, columns) : rows;
}

ct_mask ct_decide_pairs(ct_walker *walker, ptrdiff_t leaf, ct_mask rows) {
    const ct_index *index = walker->index;
    ct_mask irregular = ct_irregular_in(index, index->tree.leaves[leaf]);
    if (walker->sums_are_exact && walker->rule.detail == CT_MEMBERSHIP &&
        !(irregular | walker->irregular))
        return rows;

    ct_mask undecided[CT_LEAF], to_measure = 0;
    CT_EACH_BIT(i, rows) {
        ct_mask regular = walker->irregular >> i & 1 ? 0 : walker->near[i] & ~irregular;
        ct_mask decided = walker->sums_are_exact ? decide_by_sums(walker, (int)i, regular)
                                                 : decide_by_bounds(walker, leaf, (int)i, regular);
        undecided[i] = walker->near[i] & ~decided;
        walker->near[i] = decided;
        to_measure |= (ct_mask)(undecided[i] != 0) << i;
    }
    if (to_measure)
        ct_measure_undecided(walker, leaf, to_measure, undecided);
    CT_EACH_BIT(i, to_measure) { rows ^= (ct_mask)!walker->near[i] << i; }
    return rows;
}

ct_mask ct_find_covering(const ct_walker *walker, ptrdiff_t node, ct_mask rows) {
    const ct_screen *screen = &walker->index->plan.coarse;
    ct_radius_batch batch = walker->coarse.floats;
    double inner_limits[CT_LEAF];
    rows &= ct_irregular_in(walker->index, node) ? 0 : ~walker->irregular;
    if (!walker->sums_are_exact) {
        double limit = ct_inner_limit(screen, walker->inner_length, 0);
        for (int i = 0; i < CT_LEAF; i++)
            ct_write(inner_limits, screen->type, i, limit);
        batch.limits = inner_limits;
    }
    return screen->kernels->near_whole_box(&batch, rows, ct_kd_box(&walker->index->tree, node));
}

/* --- Loading a batch --- */

/* The index's own rows need not be encoded again, where their coordinates can be read back. */
static void load_screen(ct_walker *walker, const ct_screen *screen, ct_screen_batch *batch,
                        const void *encoded) {
    const double *norms = walker->index->norms;
    ptrdiff_t count = walker->rows.count;
    if (!encoded || screen->kind == CT_BYTES) {
        screen->methods->encode(screen, &walker->geometry, walker->rows, batch);
        return;
    }
    batch->floats.panel = encoded;
    screen->kernels->unpack(&batch->floats, count);
    if (norms)
        memcpy(batch->norms, norms + walker->own_leaf * CT_LEAF, (size_t)count * sizeof *norms);
}

void ct_load_batch(ct_walker *walker) {
    const ct_index *index = walker->index;
    const ct_screen *coarse = &index->plan.coarse, *fine = &index->plan.fine;
    ptrdiff_t own_leaf = walker->own_leaf;
    if (coarse->kind)
        load_screen(walker, coarse, &walker->coarse,
                    own_leaf < 0 ? NULL : ct_coarse_leaf(index, own_leaf));
    if (coarse->kind && own_leaf < 0) { /* boxes are tested against packed rows */
        coarse->methods->pack(coarse, &walker->coarse, walker->rows.count, walker->coarse.buffer);
        walker->coarse.floats.panel = walker->coarse.buffer;
    }
    if (fine->kind)
        load_screen(walker, fine, &walker->fine,
                    own_leaf < 0 ? NULL : ct_fine_leaf(index, own_leaf));
    walker->irregular = own_leaf < 0 ? ct_irregular_among(walker->space, walker->rows)
                                     : ct_irregular_in(index, index->tree.leaves[own_leaf]);
    walker->in_panel = walker->in_long_block = 0;
    bool has_exact_limit = walker->sums_are_exact && walker->rule.detail == CT_MEMBERSHIP;
    CT_EACH_BIT(i, coarse->kind || fine->kind ? walker->active : 0) {
        if (has_exact_limit)
            ct_write(walker->coarse.floats.limits, coarse->type, i, walker->max_sum);
        else
            set_limits(walker, (int)i);
    }
}

void ct_start_walker(ct_arena *arena, const ct_search_rule *rule, ct_walker *walker) {
    const ct_index *index = walker->index;
    const ct_screen *coarse = &index->plan.coarse, *fine = &index->plan.fine;
    walker->rule = *rule;
    walker->context = rule->context;
    walker->state = CT_NEW(arena, char, (ptrdiff_t)rule->state_bytes);
    walker->space = rule->queries ? rule->queries : index->space;
    walker->geometry = ct_geometry_of(walker->space);
    walker->panel = ct_panel_new(arena, walker->space, CT_LEAF);
    if (index->long_panels)
        walker->long_block = CT_ZEROS(arena, double, CT_LEAF *CT_LONG_PANEL);
    if (coarse->kind)
        coarse->methods->new_batch(coarse, &walker->geometry, arena, &walker->coarse);
    if (fine->kind)
        fine->methods->new_batch(fine, &walker->geometry, arena, &walker->fine);

    walker->sums_are_exact = coarse->kind == CT_OWN_COLUMNS && walker->geometry.is_plain_sum &&
                             index->geometry.is_plain_sum;
    double radius = ct_lesser(rule->radius, DBL_MAX);
    walker->inner_length = ct_lengths_at(&walker->geometry, radius).lower;
    if (walker->sums_are_exact && rule->detail == CT_MEMBERSHIP)
        walker->max_sum = ct_max_sum(&walker->geometry, radius);
}
