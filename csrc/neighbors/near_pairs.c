/* The neighbourhood query at one leaf: the screens rule pairs in or out, and the space measures the
 * rest. */
#include <float.h>

#include "neighbors/measure.h"

enum { RETRY_VISITS = 16 }; /* a screen that saves no work is retried once in this many leaves */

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
    if (!(irregular & columns))
        return left;
    CT_EACH_BIT(i, rows) { walker->near[i] |= irregular & columns; }
    return rows;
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
