/* The traversal of the index. Every search for near rows supplies it with a ct_search_rule.
 *
 * A *batch* of up to CT_LEAF rows walks the index together, each row with a radius of its own. A
 * row does not enter a node whose box is beyond its radius. A rule may prune more, and says what to
 * do at a leaf, where it calls ct_find_near. Sets of a batch's rows, and of a leaf's (the
 * *columns*), are masks. Where the index's own rows search, a batch is one leaf, its *own leaf*. */
#pragma once

#include "neighbors/index.h"

typedef struct ct_walker ct_walker;

/* What a rule needs to know of a pair. An infinite distance is within no radius. */
typedef enum {
    CT_MEMBERSHIP, /* only whether it is within the radius */
    CT_BOUNDS,     /* bounds on its distance; it may be a little beyond the radius */
    CT_DISTANCES,  /* its distance; likewise */
} ct_detail;

/* The leaves that a batch of the index's own rows visits. Each includes the batch's own. */
typedef enum { CT_ALL_LEAVES, CT_EARLIER_LEAVES, CT_LATER_LEAVES, CT_OWN_LEAF } ct_extent;

/* Radii of the index's rows, by slot, for a flat index. A pair is then also found if it is within
 * its column's radius, so that one visit to a pair serves both rows. */
typedef struct {
    _Atomic double *radii;
    _Atomic float *limits; /* the same, in the 8-bit screen */
} ct_column_radii;

typedef struct {
    const char *stage;       /* for progress; optional */
    const ct_space *queries; /* over the same columns; NULL for the index's own rows */
    ct_extent extent;
    ct_detail detail;
    double radius; /* that each row starts with */
    const ct_column_radii *column_radii;
    ptrdiff_t step;         /* above 1: only every step-th batch walks, as a sample */
    ptrdiff_t rows_at_once; /* above 0: a batch walks in parts, to keep its state small */
    size_t state_bytes;     /* for each walker */
    void *context;

    /* Optional. Returns those of the batch's `rows` that are to walk, and may set their radii. */
    ct_mask (*begin)(ct_walker *walker, ct_mask rows);
    /* Optional. Returns those of `rows` that must enter the node. */
    ct_mask (*prune)(ct_walker *walker, ptrdiff_t node, ct_mask rows);
    void (*visit)(ct_walker *walker, ptrdiff_t leaf, ct_mask rows);
    /* Optional. Gets the same `rows` as `begin` did, whether they walked or not. */
    void (*end)(ct_walker *walker, ct_mask rows);
} ct_search_rule;

/* One batch on its way through the index. */
struct ct_walker {
    ct_pool *pool;
    int worker;
    const ct_index *index;
    void *context, *state;

    const ct_space *space; /* of the batch */
    ct_rows rows;          /* likewise */
    ptrdiff_t own_leaf;    /* the batch's leaf; -1 for queries */
    ct_mask active;        /* the rows that still walk; a rule clears those that are finished */
    ct_mask flagged;       /* for the rule's own use */
    double radii[CT_LEAF];

    /* What ct_find_near found. With CT_BOUNDS, `distances` are upper bounds, and times `ratios`
     * they are lower ones. A ratio of 1 marks the distance itself. */
    ct_mask near[CT_LEAF];
    double distances[CT_LEAF][CT_LEAF];
    float ratios[CT_LEAF][CT_LEAF];

    /* The rest is private. */
    ct_search_rule rule;
    ct_geometry geometry;
    ct_screen_batch coarse, fine;
    ct_mask irregular;
    bool sums_are_exact; /* the coarse screen's sums give the space's own distances */
    double max_sum;      /* then, the greatest sum within the rule's radius */
    double inner_length; /* a pair up to this length is within the rule's radius */
    double work;         /* since the last poll */
    double coarse_gain;  /* a moving average of the work that the coarse screen saves at a leaf */
    unsigned n_visits;
    ct_panel panel; /* of the batch's rows `in_panel` */
    ct_mask in_panel;
    ptrdiff_t panel_rows[CT_LEAF];
    uint8_t row_at[CT_LEAF];    /* the batch's row at each place of the panel */
    const ct_panel *long_panel; /* the last that was measured against */
    ct_mask in_long_block;      /* the rows whose distances to it are in `long_block` */
    double *long_block;
};

/* Batches run in parallel. Returns ct_ok. */
bool ct_traverse(ct_pool *pool, const ct_index *index, const ct_search_rule *rule);

/* The two halves of ct_find_near. The first leaves in `near` the pairs that the screens cannot rule
 * out. The second decides those, by their bounds or by measuring them. In between, a rule may
 * remove pairs from `near` to save work, but measuring a whole block can put them back. */
ct_mask ct_screen_pairs(ct_walker *walker, ptrdiff_t leaf, ct_mask rows, ct_mask columns);
ct_mask ct_decide_pairs(ct_walker *walker, ptrdiff_t leaf, ct_mask rows);

/* Sets near[i], for each of `rows`, to those of the leaf's `columns` that are within its radius,
 * and returns the rows that have any. */
static inline ct_mask ct_find_near(ct_walker *walker, ptrdiff_t leaf, ct_mask rows,
                                   ct_mask columns) {
    rows = ct_screen_pairs(walker, leaf, rows, columns);
    return rows ? ct_decide_pairs(walker, leaf, rows) : 0;
}

/* Those of `rows` whose radius certainly covers the whole node. Only for a low-dimensional index
 * and CT_MEMBERSHIP. */
ct_mask ct_find_covering(const ct_walker *walker, ptrdiff_t node, ct_mask rows);

/* Not for CT_MEMBERSHIP. A greater radius changes nothing. */
void ct_shrink_radius(ct_walker *walker, int row, double radius);

/* Between the two halves of ct_find_near at the batch's own leaf: shrinks each radius to the row's
 * k-th nearest other row there, if the screen's sums can tell it. Returns whether they could. */
bool ct_shrink_to_own_leaf(ct_walker *walker, ct_mask rows, ptrdiff_t k);

/* All infinite at first. They live in `arena`. */
ct_column_radii ct_column_radii_new(ct_arena *arena, const ct_index *index);
void ct_set_column_radius(const ct_index *index, const ct_column_radii *columns, ptrdiff_t slot,
                          double radius);

/* For the traversal itself. */
void ct_start_walker(ct_arena *arena, const ct_search_rule *rule, ct_walker *walker);
void ct_load_batch(ct_walker *walker);
