/* A round merges every pair of reciprocal nearest neighbours: first their rows, then their columns.
 * The second pass also compacts each row and finds the next round's neighbours, so the matrix is
 * read in order, and shrinks. */
#include <string.h>

#include "algorithms/hierarchy/proximities.h"

enum {
    ROW_BLOCK = 16,
    COLUMN_BLOCK = 64,
    MAX_CLUSTERS_PER_PAIR = 20, /* with fewer pairs than that, the heap is faster */
};

typedef struct {
    ptrdiff_t a, b;
    ct_union joined;
} pair;

typedef struct {
    ct_proximities *matrix;
    ct_linkage_method method;
    ptrdiff_t *partner;
    pair *pairs; /* by a */
    ptrdiff_t n_pairs;
    ptrdiff_t *kept, n_kept; /* the clusters that remain after the round */

    /* By place among the kept. Each worker has its own minima of the columns, `stride` apart. */
    ptrdiff_t *nearest, *owners, stride;
    double *nearest_distance, *column_least;
} round_job;

static pair pair_of(const round_job *job, ptrdiff_t a) {
    ptrdiff_t b = job->partner[a];
    const double *size = job->matrix->size;
    return (pair){a, b, ct_union_of(job->method, size[a], size[b], job->nearest_distance[a])};
}

/* Updates row a, except in the columns of clusters that merge into an earlier row, since other
 * tasks read those. Such a value goes to the entry (a, b), which is no longer needed. That is
 * cheaper than a branch. */
CT_INLINE void merge_rows_as(ct_linkage_method method, const round_job *job, pair p) {
    const ct_proximities matrix = *job->matrix;
    const ptrdiff_t *partner = job->partner;
    for (ptrdiff_t q = p.a + 1; q < p.b; q++) {
        __builtin_prefetch(ct_proximity(&matrix, ct_min(q + CT_ROWS_AHEAD, p.b - 1), p.b));
        *ct_proximity(&matrix, p.a, partner[q] > p.a ? q : p.b) =
            ct_lance_williams(method, p.joined, *ct_proximity(&matrix, p.a, q),
                              *ct_proximity(&matrix, q, p.b), matrix.size[q], NULL);
    }
    for (ptrdiff_t q = p.b + 1; q < matrix.n; q++)
        *ct_proximity(&matrix, p.a, partner[q] > p.a ? q : p.b) =
            ct_lance_williams(method, p.joined, *ct_proximity(&matrix, p.a, q),
                              *ct_proximity(&matrix, p.b, q), matrix.size[q], NULL);
}

CT_INLINE void merge_columns_as(ct_linkage_method method, const round_job *job, ptrdiff_t row) {
    const ct_proximities matrix = *job->matrix;
    double size = matrix.size[row];
    for (ptrdiff_t k = job->n_pairs - 1; k >= 0 && job->pairs[k].a > row; k--) {
        const pair *p = &job->pairs[k];
        double *to_a = ct_proximity(&matrix, row, p->a), to_b = *ct_proximity(&matrix, row, p->b);
        *to_a = ct_lance_williams(method, p->joined, *to_a, to_b, size, NULL);
    }
}

/* A task takes the pairs whose later parts are side by side: their columns share cache lines. */
static void merge_rows(void *context, ptrdiff_t task, int worker) {
    round_job *job = context;
    for (ptrdiff_t b = task * COLUMN_BLOCK; b < ct_min(job->matrix->n, (task + 1) * COLUMN_BLOCK);
         b++) {
        ptrdiff_t a = job->partner[b];
        if (a >= b)
            continue;
        if (job->method == CT_COMPLETE)
            merge_rows_as(CT_COMPLETE, job, pair_of(job, a));
        else if (job->method == CT_WARD)
            merge_rows_as(CT_WARD, job, pair_of(job, a));
        else
            merge_rows_as(CT_AVERAGE, job, pair_of(job, a));
    }
}

static void merge_columns(const round_job *job, ptrdiff_t row) {
    if (job->method == CT_COMPLETE)
        merge_columns_as(CT_COMPLETE, job, row);
    else if (job->method == CT_WARD)
        merge_columns_as(CT_WARD, job, row);
    else
        merge_columns_as(CT_AVERAGE, job, row);
}

/* Moves the kept columns of a row to its start. Meanwhile it prefetches the next kept row, whose
 * columns are merged in an order that the processor cannot predict. */
static void compact_row(const ct_proximities *matrix, ptrdiff_t row, const ptrdiff_t *columns,
                        ptrdiff_t count) {
    enum { STEP = 4 };
    double *values = ct_proximity(matrix, row, row + 1);
    const double *next_row = ct_proximity(matrix, columns[0], columns[0] + 1);
    ptrdiff_t j = 0, next_first = columns[0] + 1;
    for (; j + STEP <= count; j += STEP) {
        __builtin_prefetch(next_row + (columns[j + 1] - next_first), 0, 2);
        double kept[STEP];
        for (int k = 0; k < STEP; k++)
            kept[k] = values[columns[j + k] - row - 1];
        memcpy(values + j, kept, sizeof kept);
    }
    for (; j < count; j++)
        values[j] = values[columns[j] - row - 1];
}

static void shrink_rows(void *context, ptrdiff_t block, int worker) {
    round_job *job = context;
    for (ptrdiff_t i = block * ROW_BLOCK; i < ct_min(job->n_kept - 1, (block + 1) * ROW_BLOCK);
         i++) {
        ptrdiff_t row = job->kept[i], count = job->n_kept - i - 1;
        double *values = ct_proximity(job->matrix, row, row + 1);
        if (job->n_pairs) {
            merge_columns(job, row);
            compact_row(job->matrix, row, job->kept + i + 1, count);
        }
        ptrdiff_t mine = worker * job->stride + i + 1;
        ptrdiff_t at = job->matrix->minima->update_columns(
            values, count, i, job->column_least + mine, job->owners + mine);
        job->nearest[i] = i + 1 + at;
        job->nearest_distance[i] = values[at];
    }
}

static bool shrink(ct_pool *pool, round_job *job) {
    ct_proximities *matrix = job->matrix;
    ptrdiff_t n = 0;
    for (ptrdiff_t i = 0; i < matrix->n; i++)
        if (job->partner[i] >= i)
            job->kept[n++] = i;
    job->n_kept = n;
    for (int worker = 0; worker < pool->size; worker++)
        for (ptrdiff_t i = 0; i < n; i++)
            job->column_least[worker * job->stride + i] = INFINITY;
    job->nearest_distance[n - 1] = INFINITY;
    job->nearest[n - 1] = n - 1;
    if (!ct_parallel(pool, ct_ceil_div(n, ROW_BLOCK), (double)n * n, shrink_rows, job))
        return false;
    for (ptrdiff_t i = 0; i < n; i++) {
        ptrdiff_t old = job->kept[i];
        matrix->start[i] = matrix->start[old] + old - i;
        matrix->first_row[i] = matrix->first_row[old];
        matrix->size[i] = matrix->size[old];
        matrix->height[i] = matrix->height[old];
        for (ptrdiff_t at = i; at < pool->size * job->stride; at += job->stride) {
            double least = job->column_least[at];
            /* In a tie a later cluster beats an earlier one, so that equal rows each point to the
             * next and pair off. Among earlier ones the first wins, whichever worker saw it. */
            if (least < job->nearest_distance[i] ||
                (least == job->nearest_distance[i] && job->nearest[i] < i &&
                 job->owners[at] < job->nearest[i]))
                job->nearest_distance[i] = least, job->nearest[i] = job->owners[at];
        }
    }
    matrix->n = n;
    return true;
}

static bool find_pairs(ct_pool *pool, round_job *job) {
    const ct_proximities *matrix = job->matrix;
    job->n_pairs = ct_find_reciprocal_pairs(pool, matrix->n, job->nearest, job->nearest_distance,
                                            job->partner);
    for (ptrdiff_t a = 0, k = 0; a < matrix->n; a++) {
        ptrdiff_t b = job->partner[a];
        if (b > a)
            job->pairs[k++] = pair_of(job, a);
    }
    return job->n_pairs * MAX_CLUSTERS_PER_PAIR >= matrix->n;
}

void ct_merge_in_rounds(ct_pool *pool, ct_proximities *matrix, ct_linkage_method method,
                        ct_merges *merges) {
    ct_arena arena = {0};
    ptrdiff_t n = matrix->n;
    round_job job = {.matrix = matrix, .method = method, .stride = ct_round_up(n, 8)};
    job.partner = CT_NEW(&arena, ptrdiff_t, n);
    job.pairs = CT_NEW(&arena, pair, n / 2);
    job.kept = CT_NEW(&arena, ptrdiff_t, n);
    job.nearest = CT_NEW(&arena, ptrdiff_t, n);
    job.nearest_distance = CT_NEW(&arena, double, n);
    job.owners = CT_NEW(&arena, ptrdiff_t, job.stride * pool->size);
    job.column_least = CT_NEW(&arena, double, job.stride * pool->size);
    for (ptrdiff_t i = 0; !arena.failed && i < n; i++)
        job.partner[i] = i;
    while (ct_allocated(pool, &arena) && shrink(pool, &job) && find_pairs(pool, &job)) {
        ct_parallel(pool, ct_ceil_div(matrix->n, COLUMN_BLOCK), 3.0 * job.n_pairs * matrix->n,
                    merge_rows, &job);
        for (const pair *p = job.pairs; p < job.pairs + job.n_pairs; p++)
            ct_record_merge(matrix, method, p->a, p->b, p->joined.height, merges);
        ct_advance(pool, job.n_pairs);
    }
    ct_arena_free(&arena);
}
