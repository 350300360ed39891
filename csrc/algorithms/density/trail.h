/* What the first pass leaves for the others, so that they need not meet every pair again: the tree
 * is cut into a fixed number of regions, and each row notes those in which it found a neighbour.
 *
 * For each leaf there is a mask of rows for each region, and a last one of the rows that did not
 * look everywhere. All are 0 at first. */
#pragma once

#include "algorithms/density/index.h"

typedef _Atomic ct_mask ct_trail;

static inline ptrdiff_t ct_region(const ct_index *index, ptrdiff_t leaf) {
    return leaf >> index->region_shift;
}

static inline ptrdiff_t ct_regions(const ct_index *index) {
    return ct_region(index, index->tree.n_leaves - 1) + 1;
}

static inline ptrdiff_t ct_trail_length(const ct_index *index) {
    return index->tree.n_leaves * (ct_regions(index) + 1);
}

/* A `leaf` of -1 notes that the rows stopped early. */
static inline void ct_note(const ct_index *index, ct_trail *trail, ptrdiff_t home, ct_mask rows,
                           ptrdiff_t leaf) {
    ptrdiff_t place = leaf < 0 ? ct_regions(index) : ct_region(index, leaf);
    ct_trail *mask = &trail[home * (ct_regions(index) + 1) + place];
    if (rows & ~atomic_load_explicit(mask, memory_order_relaxed))
        atomic_fetch_or_explicit(mask, rows, memory_order_relaxed);
}

/* The rows of the home leaf that may have a neighbour in the node. */
static inline ct_mask ct_follow(const ct_index *index, const ct_trail *trail, ptrdiff_t home,
                                const ct_kd_node *node) {
    const ct_trail *masks = trail + home * (ct_regions(index) + 1);
    ptrdiff_t last = ct_region(index, (node->first + node->count - 1) / CT_LEAF);
    ct_mask rows = masks[ct_regions(index)];
    for (ptrdiff_t region = ct_region(index, node->first / CT_LEAF); region <= last; region++)
        rows |= atomic_load_explicit(&masks[region], memory_order_relaxed);
    return rows;
}
