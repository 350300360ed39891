/* Choosing the screens for a search, by the shape of the job and a trial on a sample. */
#pragma once

#include "neighbors/screen.h"

typedef enum {
    CT_ANY_PATH,
    CT_PATH_TILES,            /* every pair is measured */
    CT_PATH_TREE,             /* over the rows' own columns */
    CT_PATH_PIVOTS,           /* a tree over the distances to a few rows */
    CT_PATH_FLOAT32_TREE,     /* over the rows, centred and in float32 */
    CT_PATH_COMPONENTS,       /* a tree over principal components, then float32 */
    CT_PATH_COMPONENTS_BYTES, /* the same tree, then 8 bits */
    CT_PATH_BYTES,            /* every pair in 8 bits */
    CT_PATH_LEADING_BYTES,    /* every pair in 8 bits, on some of the columns */
} ct_path;

/* What an index will be asked. It answers anything else too, but may be slow at it. A hint of all
 * zeros means the nearest neighbour of each of its own rows. */
typedef struct {
    const ct_space *queries; /* NULL: its own rows, or as many others like them */
    ptrdiff_t k;             /* nearest rows */
    double radius;           /* or those within this, if it is above 0 */
    ct_path path;            /* for tests: taken if the space allows it */
} ct_search_hint;

typedef struct {
    ct_path path;
    ct_screen coarse;      /* carries the tree; CT_NO_SCREEN if there is none */
    ct_screen fine;        /* for the pairs that the coarse one leaves */
    bool has_tight_bounds; /* lists may then keep a pair's bounds, and measure it later */
} ct_plan;

/* The screens live in `arena`, and may borrow the space. */
ct_plan ct_make_plan(ct_pool *pool, ct_arena *arena, const ct_space *space, ct_search_hint hint);
