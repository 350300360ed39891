/* A walker's state: the radii of its rows, and its batch as the screens encode it. */
#include <float.h>

#include "neighbors/byte_screen.h"
#include "neighbors/traversal.h"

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
