#include "neighbors/measure.h"

/* The undecided pairs between a batch and one leaf. */
typedef struct {
    ct_walker *walker;
    const ct_radius_kernels *doubles;
    ptrdiff_t leaf;
    ct_mask rows, columns; /* those that have an undecided pair */
    const ct_mask *undecided;
    double column_radii[CT_LEAF];
} block;

static void add_pair(const block *b, ptrdiff_t i, ptrdiff_t j, double distance) {
    b->walker->near[i] |= ct_bit((int)j);
    b->walker->distances[i][j] = distance;
    b->walker->ratios[i][j] = 1;
}

static void add_if_near(const block *b, ptrdiff_t i, ptrdiff_t j, double distance) {
    if (distance <= ct_greater(b->walker->radii[i], b->column_radii[j]))
        add_pair(b, i, j, distance);
}

/* Given a row's distances to all the leaf's columns, takes the pairs that are near. */
static void add_near_in_row(const block *b, ptrdiff_t i, const double *distances) {
    ct_mask near =
        b->doubles->at_most(&(ct_radius_batch){.sums = (void *)distances}, 0, b->walker->radii[i]);
    if (b->walker->rule.column_radii)
        near |= b->doubles->each_at_most(distances, b->column_radii);
    CT_EACH_BIT(j, near & b->undecided[i]) { add_pair(b, i, j, distances[j]); }
}

/* The rows of `all` whose bits are set. Consecutive rows become a range, which some spaces read
 * faster. */
static ct_rows select_rows(const ct_walker *walker, ct_rows all, ct_mask chosen,
                           ptrdiff_t *buffer) {
    ptrdiff_t count = 0;
    CT_EACH_BIT(i, chosen) { buffer[count++] = ct_row(all, i); }
    return ct_is_flat(walker->index) && buffer[count - 1] - buffer[0] < count
               ? ct_range(buffer[0], count)
               : ct_listed(buffer, count);
}

/* For a few scattered pairs. Each vector lane takes one pair. */
static void measure_pairs(const block *b) {
    const ct_walker *walker = b->walker;
    const ptrdiff_t *order = walker->index->tree.order + b->leaf * CT_LEAF;
    ptrdiff_t rows[CT_LEAF * CT_LEAF], others[CT_LEAF * CT_LEAF], count = 0;
    double distances[CT_LEAF * CT_LEAF];
    CT_EACH_BIT(i, b->rows) {
        CT_EACH_BIT(j, b->undecided[i]) {
            rows[count] = ct_row(walker->rows, i);
            others[count++] = order[j];
        }
    }
    walker->space->pair_distances(walker->space, rows, walker->index->space, others, count,
                                  distances);
    count = 0;
    CT_EACH_BIT(i, b->rows) {
        CT_EACH_BIT(j, b->undecided[i]) { add_if_near(b, i, j, distances[count++]); }
    }
}

/* The batch is the panel, so that a space never packs more than one. It is packed anew when half of
 * its rows have finished. */
static void pack_batch(ct_walker *walker, ct_mask needed) {
    ct_mask wanted = walker->active | needed;
    if (!(needed & ~walker->in_panel) && 2 * __builtin_popcount(wanted) > walker->panel.rows.count)
        return;
    ptrdiff_t count = 0;
    CT_EACH_BIT(i, walker->in_panel = wanted) { walker->row_at[count++] = (uint8_t)i; }
    ct_pack(&walker->panel, select_rows(walker, walker->rows, wanted, walker->panel_rows));
}

static void measure_against_batch(const block *b) {
    ct_walker *walker = b->walker;
    ptrdiff_t buffer[CT_LEAF];
    double distances[CT_LEAF][CT_LEAF], radii[CT_LEAF] = {0};
    pack_batch(walker, b->rows);
    ct_distances(walker->index->space,
                 select_rows(walker, ct_leaf_rows(walker->index, b->leaf), b->columns, buffer),
                 &walker->panel, *distances, CT_LEAF);
    ct_mask places = 0;
    for (int place = 0; place < walker->panel.rows.count; place++) {
        radii[place] = walker->radii[walker->row_at[place]];
        places |= (b->rows >> walker->row_at[place] & 1) << place;
    }
    double *column = *distances;
    CT_EACH_BIT(j, b->columns) {
        ct_mask near = b->doubles->each_at_most(column, radii);
        if (walker->rule.column_radii)
            near |= b->doubles->at_most(&(ct_radius_batch){.sums = column}, 0, b->column_radii[j]);
        CT_EACH_BIT(place, near & places) { add_pair(b, walker->row_at[place], j, column[place]); }
        column += CT_LEAF;
    }
}

/* One column is not worth packing the batch for. */
static void measure_one_column(const block *b) {
    const ct_walker *walker = b->walker;
    ptrdiff_t buffer[CT_LEAF], j = ct_lowest(b->columns), count = 0;
    double distances[CT_LEAF];
    ct_panel batch = {walker->space, select_rows(walker, walker->rows, b->rows, buffer), NULL};
    ct_distances(walker->index->space, ct_slice(ct_leaf_rows(walker->index, b->leaf), j, 1), &batch,
                 distances, CT_LEAF);
    CT_EACH_BIT(i, b->rows) { add_if_near(b, i, j, distances[count++]); }
}

/* For a space that packs nothing. A user's matrix is thus read along its rows. */
static void measure_in_place(const block *b) {
    const ct_walker *walker = b->walker;
    ptrdiff_t row_buffer[CT_LEAF], column_buffer[CT_LEAF], count = 0;
    double distances[CT_LEAF][CT_LEAF];
    ct_rows columns =
        select_rows(walker, ct_leaf_rows(walker->index, b->leaf), b->columns, column_buffer);
    ct_distances(walker->space, select_rows(walker, walker->rows, b->rows, row_buffer),
                 &(ct_panel){walker->index->space, columns, NULL}, *distances, CT_LEAF);
    CT_EACH_BIT(i, b->rows) {
        const double *row = distances[count++];
        if (b->columns == ct_first_bits(CT_LEAF))
            add_near_in_row(b, i, row);
        else
            CT_EACH_BIT(j, b->columns) { add_if_near(b, i, j, *row++); }
    }
}

/* A row is measured against many leaves at once, and those distances are reused until the walk
 * leaves that panel. */
static void measure_against_long_panel(const block *b) {
    ct_walker *walker = b->walker;
    const ct_panel *panel = &walker->index->long_panels[b->leaf * CT_LEAF / CT_LONG_PANEL];
    ct_mask known = panel == walker->long_panel ? walker->in_long_block : 0;
    CT_EACH_BIT(i, b->rows) {
        double *distances = walker->long_block + i * CT_LONG_PANEL;
        if (!(known & ct_bit((int)i)))
            ct_distances(walker->space, ct_slice(walker->rows, i, 1), panel, distances,
                         CT_LONG_PANEL);
        add_near_in_row(b, i, distances + b->leaf * CT_LEAF % CT_LONG_PANEL);
    }
    walker->long_panel = panel;
    walker->in_long_block = known | b->rows;
}

void ct_measure_undecided(ct_walker *walker, ptrdiff_t leaf, ct_mask rows,
                          const ct_mask *undecided) {
    const ct_index *index = walker->index;
    const ct_space *space = walker->space;
    const ct_column_radii *radii = walker->rule.column_radii;
    block b = {walker, CT_KERNELS_OF(ct_radius, index->isa, f64), leaf, rows,
               .undecided = undecided};
    ptrdiff_t n_pairs = 0;
    CT_EACH_BIT(i, rows) {
        b.columns |= undecided[i];
        n_pairs += __builtin_popcount(undecided[i]);
    }
    CT_EACH_BIT(j, radii ? b.columns : 0) {
        b.column_radii[j] =
            atomic_load_explicit(&radii->radii[leaf * CT_LEAF + j], memory_order_relaxed);
    }
    ptrdiff_t n_columns = __builtin_popcount(b.columns);
    ptrdiff_t n_in_tiles =
        n_columns * ct_round_up(__builtin_popcount(walker->active | rows), CT_PANEL_STRIP);
    if (space->pair_distances && n_pairs * CT_LONE_PAIR_COST < n_in_tiles)
        measure_pairs(&b);
    else if (space->reads_unpacked && n_columns == 1)
        measure_one_column(&b);
    else if (!space->methods->pack)
        measure_in_place(&b);
    else if (index->long_panels && leaf != walker->own_leaf && walker->coarse_gain <= 0)
        measure_against_long_panel(&b); /* where the screen prunes little */
    else
        measure_against_batch(&b);
}
