/* The rows of a space, arranged for neighbourhood queries: a tree over their sketch, whose leaves
 * hold up to CT_LEAF rows. A row's *slot* is its position in the tree, so leaf l has the slots from
 * l * CT_LEAF. A sketch without columns gives a tree without boxes, in the rows' own order. */
#pragma once

#include "algorithms/density/sketch.h"
#include "kernels/radius.h"
#include "spaces/kd_tree.h"

enum { CT_LONG_PANEL = 16 * CT_LEAF };

typedef struct {
    const ct_space *space; /* borrowed */
    ct_sketch sketch;
    ct_kd_tree tree;
    ct_isa isa; /* which laid the panels out */
    bool is_grid;
    float *fine;           /* by slot, packed; NULL without a fine view */
    double *sizes;         /* by slot; NULL if they are all 0 */
    ct_panel *long_panels; /* of all the slots, where they may pay; else NULL */
    int region_shift;      /* from a leaf to its region in a trail */
    ct_arena arena;
} ct_index;

/* The space has at least one row. Free the index even if this fails. Once built, it is only read.
 */
bool ct_index_build(ct_pool *pool, const ct_space *space, ct_index *index);
void ct_index_free(ct_index *index);

/* "grid", "kd-tree", "components", "pivots" or "tiles". */
const char *ct_index_structure(const ct_index *index);

/* Whether the boxes can be relied on to prune nearly everything. */
static inline bool ct_is_narrow(const ct_index *index) {
    return index->sketch.kind == CT_OWN_COLUMNS && index->tree.points.d <= 5;
}

static inline ptrdiff_t ct_slots(const ct_index *index) { return index->tree.n_leaves * CT_LEAF; }

static inline ct_rows ct_leaf_rows(const ct_index *index, ptrdiff_t leaf) {
    return ct_kd_rows(&index->tree, index->tree.leaves[leaf]);
}

static inline ct_mask ct_leaf_mask(const ct_index *index, ptrdiff_t leaf) {
    return ct_first_bits(ct_leaf_rows(index, leaf).count);
}

static inline void *ct_leaf_panel(const ct_index *index, int view, ptrdiff_t leaf) {
    char *panel = view == CT_COARSE ? index->tree.panel : (void *)index->fine;
    return panel + leaf * CT_LEAF * index->sketch.views[view].d * ct_type_size(index->sketch.type);
}
