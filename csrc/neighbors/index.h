/* The rows of a space, arranged for searches: a tree over the coarse screen's coordinates, whose
 * leaves hold up to CT_LEAF rows. A row's *slot* is its position in the tree, so leaf l has the
 * slots from l * CT_LEAF. Without a coarse screen the index is *flat*: its tree has no boxes, and
 * keeps the rows in their own order. */
#pragma once

#include "neighbors/plan.h"
#include "neighbors/tuning.h"
#include "spaces/kd_tree.h"

enum { CT_LONG_PANEL = 16 * CT_LEAF };

typedef struct {
    const ct_space *space; /* borrowed */
    ct_geometry geometry;
    ct_plan plan;
    ct_kd_tree tree;
    ct_isa isa; /* the leaves are packed for this instruction set */
    bool is_grid;
    char *fine_leaves;
    double *norms;          /* of the coarse screen's rows, by slot; NULL if all are 0 */
    ct_mask *irregular;     /* by node; NULL if the space has no irregular rows */
    ptrdiff_t *lowest_rows; /* by node */
    ct_panel *long_panels;  /* cover all the slots; NULL unless the space prefers them */
    ct_arena arena;
} ct_index;

/* The space has from 1 to 2^32 - 1 rows. Free the index even if this fails. Once built, it is only
 * read, so any number of calls may share it. */
bool ct_index_build(ct_pool *pool, const ct_space *space, ct_search_hint hint, ct_index *index);
void ct_index_free(ct_index *index);

/* The second half of a build, under a plan that may have been made for another space over the same
 * columns. Of `index`, only the arena is set beforehand. */
bool ct_index_arrange(ct_pool *pool, const ct_space *space, ct_plan plan, ct_index *index);

/* Calls `step` with each leaf as its task, in parallel. `row_work` is the work for one row. */
bool ct_for_each_leaf(ct_pool *pool, const ct_index *index, double row_work, ct_task step,
                      void *context);

static inline bool ct_is_flat(const ct_index *index) { return !index->plan.coarse.kind; }

/* Whether the tree has so few columns that its boxes prune nearly everything, whatever the data. */
static inline bool ct_is_low_dimensional(const ct_index *index) {
    return index->plan.coarse.kind == CT_OWN_COLUMNS && index->tree.points.d <= CT_LOW_DIMENSIONS;
}

static inline ptrdiff_t ct_slots(const ct_index *index) { return index->tree.n_leaves * CT_LEAF; }

static inline ct_rows ct_leaf_rows(const ct_index *index, ptrdiff_t leaf) {
    return ct_kd_rows(&index->tree, index->tree.leaves[leaf]);
}

static inline ct_mask ct_leaf_mask(const ct_index *index, ptrdiff_t leaf) {
    return ct_first_bits(ct_leaf_rows(index, leaf).count);
}

static inline void *ct_coarse_leaf(const ct_index *index, ptrdiff_t leaf) {
    return (char *)index->tree.panel + leaf * index->plan.coarse.leaf_bytes;
}

static inline void *ct_fine_leaf(const ct_index *index, ptrdiff_t leaf) {
    return index->fine_leaves + leaf * index->plan.fine.leaf_bytes;
}

/* Whether all the node's rows are known to be equal. */
static inline bool ct_is_one_point(const ct_index *index, ptrdiff_t node) {
    const double *box = ct_kd_box(&index->tree, node);
    ptrdiff_t d = index->tree.points.d;
    return index->plan.coarse.kind == CT_OWN_COLUMNS &&
           !memcmp(box, box + d, (size_t)d * sizeof *box);
}

/* A leaf's irregular rows. For any other node, it is not 0 if there are some below. */
static inline ct_mask ct_irregular_in(const ct_index *index, ptrdiff_t node) {
    return index->irregular ? index->irregular[node] : 0;
}

static inline ct_mask ct_irregular_among(const ct_space *space, ct_rows rows) {
    ct_mask found = 0;
    for (int i = 0; space->is_irregular && i < rows.count; i++)
        found |= (ct_mask)space->is_irregular(space, ct_row(rows, i)) << i;
    return found;
}
