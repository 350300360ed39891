/* The neighbourhood query. A batch of rows walks the index together, and a row stays behind at a
 * node that is out of its reach. Each pass of DBSCAN is a pair of callbacks on this walk. */
#pragma once

#include "algorithms/density/trail.h"

typedef struct ct_walker ct_walker;

typedef struct {
    const char *stage;
    const ct_space *queries;     /* over the same columns; NULL for the index's own rows */
    const ct_index *query_order; /* optional: an index of the queries, to batch them by */
    const ct_trail *trail;       /* optional */
    bool looks_back;             /* whether a batch visits only the leaves up to its own */
    double reach;                /* that each row starts with */
    bool measures;               /* whether it needs distances, and may shorten a row's reach */
    size_t scratch_bytes;        /* for each worker */
    void *context;

    /* Handles the batch that has been loaded, by calls of ct_walk. */
    void (*batch)(ct_walker *walker);
    /* Optional: those of `rows` that have any business in the node. */
    ct_mask (*admit)(ct_walker *walker, ptrdiff_t node, ct_mask rows);
    void (*visit)(ct_walker *walker, ptrdiff_t leaf, ct_mask rows);
} ct_pass;

struct ct_walker {
    ct_pool *pool;
    int worker;
    const ct_index *index;
    void *context, *scratch;

    const ct_space *space; /* of the queries */
    ct_rows rows;          /* of the batch */
    ptrdiff_t home;        /* its leaf, which is visited first; -1 for other queries */
    ct_mask open;          /* the rows that still walk; a pass clears those that it has done with */
    double reach[CT_LEAF];

    ct_mask hits[CT_LEAF];
    double distances[CT_LEAF][CT_LEAF];

    /* The rest is private. */
    ct_pass pass;
    const ct_radius_kernels *kernels;
    bool is_exact, trusts_inner;
    double exact_limit, work, screen_gain;
    ct_radius_batch batches[CT_VIEWS];
    void *packed_batch;
    double *spare;
    double sizes[CT_LEAF], inner[CT_LEAF];
    ct_panel panel;
    ct_mask in_panel;
    ptrdiff_t panel_rows[CT_LEAF];
    uint8_t row_at[CT_LEAF]; /* each place of the panel */
    double answers[CT_LEAF][CT_LEAF];
    const ct_panel *long_panel; /* the last that was asked */
    ct_mask answered;           /* the rows that asked it */
    double *long_answers;
    unsigned n_visits;
};

/* Runs the pass on every batch, or on every `step`-th. Returns whether all is well. */
bool ct_run_pass(ct_pool *pool, const ct_index *index, const ct_pass *pass, ptrdiff_t step);

void ct_walk(ct_walker *walker, ct_mask rows);

/* Sets hits[i], for each of `rows`, to the leaf's `columns` within its reach, and gives the rows
 * that have any. A pass that measures gets their distances, and maybe a few hits out of reach. */
ct_mask ct_find_hits(ct_walker *walker, ptrdiff_t leaf, ct_mask rows, ct_mask columns);

/* Of `rows`, some that reach every row of the node. For a narrow index. */
ct_mask ct_find_covering(const ct_walker *walker, ptrdiff_t node, ct_mask rows);

void ct_shorten_reach(ct_walker *walker, int row, double reach);

/* For the walk itself. */
void ct_start_walker(ct_pool *pool, ct_arena *arena, const ct_index *index, const ct_pass *pass,
                     ct_walker *walker);
void ct_load_batch(ct_walker *walker);
