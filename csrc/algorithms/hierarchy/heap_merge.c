/* The generic algorithm of Müllner (2011). A heap holds a lower bound on each row's least
 * proximity, and a row is repaired only when its bound comes to the top and proves too low.
 *
 * Repairs by scanning would be cubic at worst. So a row that has used up its O(log n) scans gets a
 * heap of its own, of lower bounds on its blocks: a merge changes at most two blocks of a row. */
#include <string.h>

#include "algorithms/hierarchy/proximities.h"
#include "base/heap.h"

enum { BLOCK = 64, CHUNK = 512 };

typedef struct {
    ct_pool *pool;
    ct_arena *arena;
    ct_proximities *matrix;
    const ct_linkage *linkage;

    ptrdiff_t *live, n_live; /* in order */
    double *excluded;        /* infinite for a cluster that is gone, else 0 */
    ct_heap rows;
    double *bound;      /* its keys, by row */
    ptrdiff_t *nearest; /* the column that last met the bound */
    int *scans, most_scans;
    ct_heap *blocks; /* by row; empty until the row has used up its scans */

    /* The current merge. b has already left `live`. */
    ptrdiff_t a, b;
    ct_union joined;
    double *live_sizes;
    ct_coefficients *coefficients;
    ptrdiff_t *lowered, *n_lowered; /* by chunk of `live`: the rows whose bounds fell */
} merge_job;

static ct_heap_entry scan(const merge_job *job, ptrdiff_t row, ptrdiff_t first, ptrdiff_t count) {
    count = ct_min(count, job->matrix->n - first);
    const double *values = ct_proximity(job->matrix, row, first);
    ptrdiff_t at = job->matrix->minima->least(values, job->excluded + first, count);
    return at < 0 ? (ct_heap_entry){INFINITY, row} : (ct_heap_entry){values[at], first + at};
}

static ct_heap_entry least_of_blocks(merge_job *job, ptrdiff_t row) {
    for (ct_heap *blocks = &job->blocks[row];;) {
        ct_heap_entry top = blocks->entries[0];
        ct_heap_entry least = scan(job, row, row + 1 + top.item * BLOCK, BLOCK);
        if (least.key == top.key)
            return least;
        ct_heap_set(blocks, top.item, least.key);
    }
}

static void scan_row(merge_job *job, ptrdiff_t row) {
    ct_heap_entry least = scan(job, row, row + 1, job->matrix->n);
    job->bound[row] = least.key;
    job->nearest[row] = least.item;
}

static void repair(merge_job *job, ptrdiff_t row) {
    ptrdiff_t length = job->matrix->n - row - 1;
    if (!job->blocks[row].n && ++job->scans[row] > job->most_scans) {
        job->blocks[row] = ct_heap_new(job->arena, ct_ceil_div(length, BLOCK), -INFINITY);
        ct_allocated(job->pool, job->arena);
    }
    if (job->blocks[row].n) {
        ct_heap_entry least = least_of_blocks(job, row);
        job->bound[row] = least.key;
        job->nearest[row] = least.item;
    } else {
        scan_row(job, row);
    }
    ct_heap_set(&job->rows, row, job->bound[row]);
}

static void scan_chunk(void *context, ptrdiff_t chunk, int worker) {
    merge_job *job = context;
    for (ptrdiff_t row = chunk * BLOCK; row < ct_min(job->matrix->n, (chunk + 1) * BLOCK); row++)
        scan_row(job, row);
}

CT_INLINE void update_as(ct_method method, merge_job *job, ptrdiff_t chunk) {
    const ct_proximities matrix = *job->matrix;
    const ct_union joined = job->joined;
    const ptrdiff_t a = job->a, b = job->b, *live = job->live;
    ptrdiff_t k = chunk * CHUNK, end = ct_min(job->n_live, k + CHUNK), n_lowered = 0;
    for (; k < end; k++) {
        ptrdiff_t q = live[k], soon = live[ct_min(k + CT_ROWS_AHEAD, end - 1)];
        if (soon < a)
            __builtin_prefetch(ct_proximity(&matrix, soon, a));
        if (soon < b)
            __builtin_prefetch(ct_proximity(&matrix, soon, b));
        if (q == a)
            continue;
        double *to_a = q < a ? ct_proximity(&matrix, q, a) : ct_proximity(&matrix, a, q);
        double to_b = q < b ? *ct_proximity(&matrix, q, b) : *ct_proximity(&matrix, b, q);
        double value =
            ct_update(method, joined, *to_a, to_b, matrix.size[q],
                      job->coefficients ? &job->coefficients[k] : &job->linkage->constant);
        *to_a = value;
        if (q > a)
            continue;
        if (value < job->bound[q]) {
            job->bound[q] = value;
            job->nearest[q] = a;
            job->lowered[chunk * CHUNK + n_lowered++] = q;
        }
        ptrdiff_t block = (a - q - 1) / BLOCK;
        if (job->scans[q] > job->most_scans && value < ct_heap_key(&job->blocks[q], block))
            ct_heap_set(&job->blocks[q], block, value);
    }
    job->n_lowered[chunk] = n_lowered;
}

static void update_chunk(void *context, ptrdiff_t chunk, int worker) {
    merge_job *job = context;
    /* Unrolled, so that each linkage gets a loop of its own. */
    _Pragma("GCC unroll 8") for (int known = CT_SINGLE; known <= CT_CUSTOM; known++) {
        if ((ct_method)known == job->linkage->method)
            update_as((ct_method)known, job, chunk);
    }
}

static ptrdiff_t place_among_live(const merge_job *job, ptrdiff_t cluster) {
    ptrdiff_t low = 0;
    for (ptrdiff_t span = job->n_live; span > 1; span -= span / 2)
        low += job->live[low + span / 2] <= cluster ? span / 2 : 0;
    return low;
}

/* The user's functions see the other clusters only. */
static void fetch_coefficients(merge_job *job) {
    ptrdiff_t skipped = place_among_live(job, job->a), n_others = job->n_live - 1;
    for (ptrdiff_t k = 0; k < n_others; k++)
        job->live_sizes[k] = job->matrix->size[job->live[k + (k >= skipped)]];
    job->linkage->coefficients_for(job->linkage->context, job->joined.size_a, job->joined.size_b,
                                   job->live_sizes, n_others, job->coefficients);
    memmove(job->coefficients + skipped + 1, job->coefficients + skipped,
            (size_t)(n_others - skipped) * sizeof *job->coefficients);
}

static void merge(merge_job *job, ptrdiff_t a, ptrdiff_t b, ct_merges *merges) {
    ct_proximities *matrix = job->matrix;
    ct_method method = job->linkage->method;
    job->a = a, job->b = b;
    job->joined = ct_union_of(method, matrix->size[a], matrix->size[b], job->bound[a]);
    ct_join(matrix, method, a, b, job->bound[a], merges);

    ptrdiff_t *gone = job->live + place_among_live(job, b);
    memmove(gone, gone + 1, (size_t)(job->live + --job->n_live - gone) * sizeof *gone);
    job->excluded[b] = INFINITY;
    ct_heap_set(&job->rows, b, INFINITY);
    if (job->coefficients && job->n_live > 1)
        fetch_coefficients(job);

    ptrdiff_t n_chunks = ct_ceil_div(job->n_live, CHUNK);
    if (!ct_parallel(job->pool, n_chunks, 24.0 * (double)job->n_live, update_chunk, job))
        return;
    for (ptrdiff_t chunk = 0; chunk < n_chunks; chunk++)
        for (ptrdiff_t k = 0; k < job->n_lowered[chunk]; k++) {
            ptrdiff_t row = job->lowered[chunk * CHUNK + k];
            ct_heap_set(&job->rows, row, job->bound[row]);
        }
    ct_heap_fill(&job->blocks[a], -INFINITY);
    scan_row(job, a);
    ct_heap_set(&job->rows, a, job->bound[a]);
    ct_advance(job->pool, 1);
}

void ct_merge_by_heap(ct_pool *pool, ct_proximities *matrix, const ct_linkage *linkage,
                      ct_merges *merges) {
    ct_arena arena = {0};
    ptrdiff_t n = matrix->n;
    merge_job job = {
        .pool = pool, .arena = &arena, .matrix = matrix, .linkage = linkage, .n_live = n};
    job.most_scans = (int)log2((double)n);
    job.live = CT_NEW(&arena, ptrdiff_t, n);
    job.excluded = CT_ZEROS(&arena, double, n);
    job.rows = ct_heap_new(&arena, n, INFINITY);
    job.bound = CT_NEW(&arena, double, n);
    job.nearest = CT_NEW(&arena, ptrdiff_t, n);
    job.scans = CT_ZEROS(&arena, int, n);
    job.blocks = CT_ZEROS(&arena, ct_heap, n);
    job.lowered = CT_NEW(&arena, ptrdiff_t, n);
    job.n_lowered = CT_NEW(&arena, ptrdiff_t, ct_ceil_div(n, CHUNK));
    if (linkage->coefficients_for) {
        job.live_sizes = CT_NEW(&arena, double, n);
        job.coefficients = CT_NEW(&arena, ct_coefficients, n);
    }
    if (ct_allocated(pool, &arena) &&
        ct_parallel(pool, ct_ceil_div(n, BLOCK), (double)n * (double)n, scan_chunk, &job))
        for (ptrdiff_t i = 0; i < n; i++) {
            job.live[i] = i;
            ct_heap_set(&job.rows, i, job.bound[i]);
        }
    while (job.n_live > 1 && ct_poll(pool, 0)) {
        ptrdiff_t a = job.rows.entries[0].item, b = job.nearest[a];
        if (job.excluded[b] == 0 && *ct_proximity(matrix, a, b) == job.bound[a])
            merge(&job, a, b, merges);
        else
            repair(&job, a);
    }
    ct_arena_free(&arena);
}
