/* The search for the nearest centres of long rows, through the 8-bit screen. A row is screened only
 * against the groups whose bounds fail, and only the centres that the screen cannot tell apart are
 * computed. */
#pragma once

#include "algorithms/kmeans/center_codes.h"
#include "algorithms/kmeans/model.h"

/* Rows first..first + count of the sample; each array starts at that first row. */
typedef struct {
    ptrdiff_t first, count;
    void *codes;
    float *group_bounds;   /* `bounds_per_block` of them */
    ct_row_bounds *bounds; /* a label of -1 is none. The search renews all but the label */
    int32_t *labels;       /* receives the new ones */
} ct_encoded_block;

typedef struct {
    ct_pool *pool;
    const ct_sample *sample;
    const ct_center_codes *codes;
    const ct_yinyang_kernels *kernels;
    ptrdiff_t block_rows, bounds_per_block;
    struct ct_block_search *jobs;  /* one a worker */
    atomic_ptrdiff_t exact_budget; /* exact costs left before it gives up */
} ct_screened_search;

void ct_screened_search_init(ct_screened_search *search, ct_pool *pool, ct_arena *arena,
                             const ct_sample *sample, const ct_center_codes *codes,
                             ptrdiff_t capacity);

/* Runs `task` on each block of rows. Returns false, with some blocks left out, if the screen tells
 * so few centres apart that the float32 search would be quicker. */
bool ct_screen_blocks(ct_screened_search *search, ct_task task, void *context);

/* Within such a task: encodes the block's rows. */
void ct_encode_block(const ct_screened_search *search, const ct_encoded_block *block);

/* Within such a task: finds the rows' nearest centres. The bounds are from before the centres'
 * `moves` and `drifts`. The drifts may be NULL if no row has a label. */
void ct_search_block(ct_screened_search *search, const ct_encoded_block *block,
                     const ct_group_moves *moves, const float *drifts, int worker);

/* As ct_label. Returns false where ct_screen_blocks does, and the labels are then incomplete. */
bool ct_label_screened(ct_pool *pool, const ct_sample *sample, const ct_center_codes *codes,
                       ptrdiff_t *labels, double *costs);

/* yinyang.c: ct_assign for a model whose bounds last from one call to the next. After it has once
 * returned false, the model's bounds are unknown and its labels unchanged. */
typedef struct ct_yinyang ct_yinyang;
ct_yinyang *ct_yinyang_new(ct_model *model);
bool ct_yinyang_assign(ct_yinyang *state, bool hartigan);
