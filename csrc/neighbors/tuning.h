/* The thresholds by which a search picks its path. None of them can change an answer. */
#pragma once

enum {
    /* Beyond this many columns, a tree is built only if a trial shows that it would prune. */
    CT_COLUMNS_FOR_TRIAL = 10,

    /* Beyond this many, the tree is built over the principal components. */
    CT_COLUMNS_FOR_COMPONENTS = 16,

    /* Up to this many columns, boxes prune nearly everything whatever the data. */
    CT_LOW_DIMENSIONS = 5,

    /* The fewest queries that are worth building a tree for, and encoding the rows in 8 bits. Each
     * is that step's cost, in passes over the rows. */
    CT_QUERIES_FOR_TREE = 96,
    CT_QUERIES_FOR_BYTES = 160,

    /* Fewer rows or queries are not worth projecting, or measuring against pivots. */
    CT_ROWS_FOR_PROJECTION = 512,
    CT_N_PIVOTS = 16,

    /* The trial compares one batch with a sample of this many rows. It is made only for searches of
     * enough pairs, and finding principal axes takes a few times as long again. */
    CT_TRIAL_ROWS = 256,
    CT_PAIRS_FOR_TRIAL = 1 << 17,
    CT_PAIRS_FOR_AXES = 1 << 21,

    /* A tree is too shallow to split along more components than these. */
    CT_SPLIT_COMPONENTS = 8,

    /* Bounds are tight if they leave at most this many pairs for each one that is wanted. */
    CT_TIGHT_BOUNDS = 3,

    /* A pair that is measured apart from the others costs as much as this many in a tile. */
    CT_LONE_PAIR_COST = 6,
    /* The same, if one of its rows must first come from memory. */
    CT_FETCHED_PAIR_COST = 30,

    /* In multiply-adds: building a tree, for each row; and keeping a neighbour in a list. */
    CT_PLACING_WORK = 15000,
    CT_LISTING_WORK = 25000,

    /* Sparse rows whose pairs cost less than this gain nothing from long panels. */
    CT_WORK_FOR_LONG_PANELS = 48,

    /* Without a tree, this many batches walk together over this many bytes of rows, which stay in
     * the second-level cache meanwhile. */
    CT_BATCHES_TOGETHER = 8,
    CT_CACHED_BYTES = 128 << 10,
};

/* Factors on the radius in a trial. A box is nearer than the rows in it, so boxes prune about as
 * rows would under a wider radius. And one near row sends its whole leaf to the next screen, which
 * has a like effect. */
#define CT_BOX_WIDENING 1.6
#define CT_ROW_WIDENING 1.25
