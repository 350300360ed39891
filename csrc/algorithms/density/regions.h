/* What DBSCAN's first pass leaves for the others, so that they need not visit every pair again. The
 * tree is cut into a fixed number of regions, and each row notes those in which it has a neighbour.
 *
 * For each leaf there is a mask of its rows for each region, and a last one of the rows that may
 * have neighbours anywhere, because they stopped early or counted a node whole. All are 0 at
 * first. */
#pragma once

#include "neighbors/traversal.h"

enum { CT_MAX_REGIONS = 384 };

typedef struct {
    _Atomic ct_mask *masks; /* NULL if nothing is known */
    int shift;              /* from a leaf to its region */
    ptrdiff_t count;
} ct_regions;

/* `masks` is NULL, or has ct_region_masks of them. A low-dimensional index prunes well without
 * regions, so it has only one. */
static inline ct_regions ct_regions_of(const ct_index *index, void *masks) {
    ptrdiff_t last = index->tree.n_leaves - 1;
    int shift = 0;
    while (last >> shift >= (ct_is_low_dimensional(index) ? 1 : CT_MAX_REGIONS))
        shift++;
    return (ct_regions){masks, shift, (last >> shift) + 1};
}

static inline ptrdiff_t ct_region_masks(const ct_index *index) {
    return index->tree.n_leaves * (ct_regions_of(index, NULL).count + 1);
}

enum { CT_ANY_LEAF = -1 };

/* Notes that `rows` of `own_leaf` have, or may have, a neighbour in `leaf`. */
static inline void ct_note_neighbors(ct_regions regions, ptrdiff_t own_leaf, ct_mask rows,
                                     ptrdiff_t leaf) {
    ptrdiff_t place = leaf == CT_ANY_LEAF ? regions.count : leaf >> regions.shift;
    _Atomic ct_mask *mask = &regions.masks[own_leaf * (regions.count + 1) + place];
    if (rows & ~atomic_load_explicit(mask, memory_order_relaxed))
        atomic_fetch_or_explicit(mask, rows, memory_order_relaxed);
}

/* The rows of the walker's batch that may have a neighbour in the node. */
static inline ct_mask ct_may_have_neighbors(ct_regions regions, const ct_walker *walker,
                                            ptrdiff_t node) {
    const ct_kd_node *at = &walker->index->tree.nodes[node];
    ptrdiff_t first = at->first / CT_LEAF, last = (at->first + at->count - 1) / CT_LEAF;
    if (!regions.masks || (first <= walker->own_leaf && walker->own_leaf <= last))
        return ~(ct_mask)0;
    const _Atomic ct_mask *masks = regions.masks + walker->own_leaf * (regions.count + 1);
    ct_mask rows = masks[regions.count];
    for (ptrdiff_t region = first >> regions.shift; region <= last >> regions.shift; region++)
        rows |= atomic_load_explicit(&masks[region], memory_order_relaxed);
    return rows;
}
