/* The generic algorithm of Müllner (2011). A heap holds a lower bound on each row's least
 * proximity, and a row is repaired only when its bound comes to the top and proves too low.
 *
 * Repairs by scanning would be cubic at worst. So a row that has used up its log n scans gets a
 * heap of its own, of lower bounds on its blocks of 64 entries. A block is scanned again only after
 * it has changed, and a merge changes at most two blocks of any row but the union's. That leaves
 * O(n) steps of O(log n) for each merge, and O(n² log n) in all. */
#include <string.h>

#include "algorithms/hierarchy/proximities.h"
#include "base/heap.h"

enum { BLOCK = 64, CHUNK = 1024, REPAIRS_AT_ONCE = 15 };

/* What a merge did to one chunk of the live clusters. */
typedef struct {
    ct_heap_entry least; /* of the union's row */
    ptrdiff_t n_lowered;
    ptrdiff_t lowered[CHUNK]; /* the rows whose bounds fell */
} chunk_result;

typedef struct {
    ct_pool *pool;
    ct_arena *arena;
    ct_proximities *matrix;
    const ct_linkage *linkage;

    ptrdiff_t *live, n_live; /* in order */
    double *excluded;        /* infinite for a cluster that is gone, else 0 */
    ct_heap rows;
    double *bound;      /* its keys, by row */
    ptrdiff_t *nearest; /* the column that last attained the bound */
    int *scans, max_scans;
    ct_heap *blocks; /* by row; empty until the row has used up its scans */
    bool has_blocks; /* for any row */
    ptrdiff_t stale[REPAIRS_AT_ONCE];

    /* The current merge. b has already left `live`. */
    ptrdiff_t a, b;
    ptrdiff_t n_before_a, n_before_b; /* among the live */
    ct_union joined;
    double *live_sizes;
    ct_coefficients *coefficients;
    chunk_result *chunks;
} merge_job;

/* The least proximity in the columns first .. end of a row, and its column. */
static ct_heap_entry scan(const merge_job *job, ptrdiff_t row, ptrdiff_t first, ptrdiff_t end) {
    const double *values = ct_proximity(job->matrix, row, first);
    ptrdiff_t at = job->matrix->minima->least(values, job->excluded + first, end - first);
    return at < 0 ? (ct_heap_entry){INFINITY, row} : (ct_heap_entry){values[at], first + at};
}

static ct_heap_entry least_of_blocks(merge_job *job, ptrdiff_t row) {
    for (ct_heap *blocks = &job->blocks[row];;) {
        ct_heap_entry top = blocks->entries[0];
        ptrdiff_t first = row + 1 + top.item * BLOCK;
        ct_heap_entry least = scan(job, row, first, ct_min(first + BLOCK, job->matrix->n));
        if (least.key == top.key)
            return least;
        ct_heap_set(blocks, top.item, least.key);
    }
}

static void set_bound(merge_job *job, ptrdiff_t row, ct_heap_entry least) {
    job->bound[row] = least.key;
    job->nearest[row] = least.item;
}

static bool is_current(const merge_job *job, ptrdiff_t row) {
    ptrdiff_t nearest = job->nearest[row];
    return job->excluded[nearest] == 0 &&
           *ct_proximity(job->matrix, row, nearest) == job->bound[row];
}

static void repair_row(void *context, ptrdiff_t task, int worker) {
    merge_job *job = context;
    ptrdiff_t row = job->stale[task];
    set_bound(job, row,
              job->blocks[row].n ? least_of_blocks(job, row)
                                 : scan(job, row, row + 1, job->matrix->n));
}

/* Repairs the top of the heap, and also the rows near it, so that threads can share the scans. */
static void repair(merge_job *job) {
    ptrdiff_t n = job->matrix->n, count = 0;
    double work = 0;
    for (ptrdiff_t i = 0; i < ct_min(n, REPAIRS_AT_ONCE); i++) {
        ptrdiff_t row = job->rows.entries[i].item;
        if (job->rows.entries[i].key == INFINITY || is_current(job, row))
            continue;
        job->stale[count++] = row;
        if (!job->blocks[row].n && ++job->scans[row] > job->max_scans) {
            job->blocks[row] = ct_heap_new(job->arena, ct_ceil_div(n - row - 1, BLOCK), -INFINITY);
            job->has_blocks = ct_allocated(job->pool, job->arena);
        }
        work += job->blocks[row].n ? BLOCK : 4.0 * (double)(n - row);
    }
    ct_parallel(job->pool, count, work, repair_row, job);
    for (ptrdiff_t i = 0; i < count; i++)
        ct_heap_set(&job->rows, job->stale[i], job->bound[job->stale[i]]);
}

static void scan_chunk(void *context, ptrdiff_t chunk, int worker) {
    merge_job *job = context;
    for (ptrdiff_t row = chunk * BLOCK; row < ct_min(job->matrix->n, (chunk + 1) * BLOCK); row++)
        set_bound(job, row, scan(job, row, row + 1, job->matrix->n));
}

/* Where another cluster's index lies relative to the two that merge, a < b. It decides which of
 * their proximities lie in a row, and which in a column. */
typedef enum { BEFORE_A, BETWEEN, AFTER_B } region;

CT_INLINE double *to_a(const ct_proximities *matrix, region where, ptrdiff_t a, ptrdiff_t q) {
    return where == BEFORE_A ? ct_proximity(matrix, q, a) : ct_proximity(matrix, a, q);
}

CT_INLINE double *to_b(const ct_proximities *matrix, region where, ptrdiff_t b, ptrdiff_t q) {
    return where == AFTER_B ? ct_proximity(matrix, b, q) : ct_proximity(matrix, q, b);
}

static void lower_block_bound(merge_job *job, ptrdiff_t row, double value) {
    ptrdiff_t block = (job->a - row - 1) / BLOCK;
    if (job->blocks[row].n && value < ct_heap_key(&job->blocks[row], block))
        ct_heap_set(&job->blocks[row], block, value);
}

/* The Lance-Williams update of the union's proximities to live[first .. end]. */
CT_INLINE void update_region(ct_linkage_method method, region where, merge_job *job,
                             ptrdiff_t first, ptrdiff_t end, chunk_result *result) {
    const ct_proximities matrix = *job->matrix;
    const ct_union joined = job->joined;
    const ptrdiff_t a = job->a, b = job->b, *live = job->live;
    const bool has_blocks = job->has_blocks;
    double *bound = job->bound;
    for (ptrdiff_t k = first - ct_clamp(end - first, 0, CT_ROWS_AHEAD), ahead = first; k < end;
         k++, ahead++) {
        if (ahead < end) {
            __builtin_prefetch(to_a(&matrix, where, a, live[ahead]));
            __builtin_prefetch(to_b(&matrix, where, b, live[ahead]));
        }
        if (k < first)
            continue;
        ptrdiff_t q = live[k];
        double *entry = to_a(&matrix, where, a, q);
        double value = *entry =
            ct_lance_williams(method, joined, *entry, *to_b(&matrix, where, b, q), matrix.size[q],
                              job->coefficients ? &job->coefficients[k] : &job->linkage->constant);
        if (where == BEFORE_A && value < bound[q]) {
            bound[q] = value;
            job->nearest[q] = a;
            result->lowered[result->n_lowered++] = q;
        }
        if (where == BEFORE_A && has_blocks)
            lower_block_bound(job, q, value);
    }
}

CT_INLINE void update_as(ct_linkage_method method, merge_job *job, ptrdiff_t chunk) {
    chunk_result *result = &job->chunks[chunk];
    ptrdiff_t first = chunk * CHUNK, end = ct_min(job->n_live, first + CHUNK);
    ptrdiff_t after_a = ct_max(first, job->n_before_a + 1);
    result->n_lowered = 0;
    update_region(method, BEFORE_A, job, first, ct_min(end, job->n_before_a), result);
    update_region(method, BETWEEN, job, after_a, ct_min(end, job->n_before_b), result);
    update_region(method, AFTER_B, job, ct_max(first, job->n_before_b), end, result);
    result->least = (ct_heap_entry){INFINITY, job->a};
    if (after_a < end)
        result->least = scan(job, job->a, job->live[after_a], job->live[end - 1] + 1);
}

static void update_chunk(void *context, ptrdiff_t chunk, int worker) {
    merge_job *job = context;
    /* Unrolled, so that each linkage gets a loop of its own. */
    _Pragma("GCC unroll 8") for (int known = CT_SINGLE; known <= CT_CUSTOM; known++) {
        if ((ct_linkage_method)known == job->linkage->method)
            update_as((ct_linkage_method)known, job, chunk);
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
    ptrdiff_t skipped = job->n_before_a, n_others = job->n_live - 1;
    for (ptrdiff_t k = 0; k < n_others; k++)
        job->live_sizes[k] = job->matrix->size[job->live[k + (k >= skipped)]];
    job->linkage->coefficients_for(job->linkage->context, job->joined.size_a, job->joined.size_b,
                                   job->live_sizes, n_others, job->coefficients);
    memmove(job->coefficients + skipped + 1, job->coefficients + skipped,
            (size_t)(n_others - skipped) * sizeof *job->coefficients);
}

static void merge(merge_job *job, ptrdiff_t a, ptrdiff_t b, ct_merges *merges) {
    ct_proximities *matrix = job->matrix;
    ct_linkage_method method = job->linkage->method;
    job->a = a, job->b = b;
    job->joined = ct_union_of(method, matrix->size[a], matrix->size[b], job->bound[a]);
    ct_record_merge(matrix, method, a, b, job->bound[a], merges);

    job->n_before_a = place_among_live(job, a), job->n_before_b = place_among_live(job, b);
    ptrdiff_t *gone = job->live + job->n_before_b;
    memmove(gone, gone + 1, (size_t)(job->live + --job->n_live - gone) * sizeof *gone);
    job->excluded[b] = INFINITY;
    ct_heap_set(&job->rows, b, INFINITY);
    if (job->coefficients && job->n_live > 1)
        fetch_coefficients(job);

    ptrdiff_t n_chunks = ct_ceil_div(job->n_live, CHUNK);
    if (!ct_parallel(job->pool, n_chunks, 24.0 * (double)job->n_live, update_chunk, job))
        return;
    ct_heap_entry least = {INFINITY, a};
    for (const chunk_result *chunk = job->chunks; chunk < job->chunks + n_chunks; chunk++) {
        least = chunk->least.key < least.key ? chunk->least : least;
        for (ptrdiff_t k = 0; k < chunk->n_lowered; k++)
            ct_heap_set(&job->rows, chunk->lowered[k], job->bound[chunk->lowered[k]]);
    }
    ct_heap_fill(&job->blocks[a], -INFINITY);
    set_bound(job, a, least);
    ct_heap_set(&job->rows, a, job->bound[a]);
    ct_advance(job->pool, 1);
}

void ct_merge_by_heap(ct_pool *pool, ct_proximities *matrix, const ct_linkage *linkage,
                      ct_merges *merges) {
    ct_arena arena = {0};
    ptrdiff_t n = matrix->n;
    merge_job job = {
        .pool = pool, .arena = &arena, .matrix = matrix, .linkage = linkage, .n_live = n};
    job.max_scans = (int)log2((double)n);
    job.live = CT_NEW(&arena, ptrdiff_t, n);
    job.excluded = CT_ZEROS(&arena, double, n);
    job.rows = ct_heap_new(&arena, n, INFINITY);
    job.bound = CT_NEW(&arena, double, n);
    job.nearest = CT_NEW(&arena, ptrdiff_t, n);
    job.scans = CT_ZEROS(&arena, int, n);
    job.blocks = CT_ZEROS(&arena, ct_heap, n);
    job.chunks = CT_NEW(&arena, chunk_result, ct_ceil_div(n, CHUNK));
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
        ptrdiff_t top = job.rows.entries[0].item;
        if (is_current(&job, top))
            merge(&job, top, job.nearest[top], merges);
        else
            repair(&job);
    }
    ct_arena_free(&arena);
}
