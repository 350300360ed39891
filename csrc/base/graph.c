#include "base/graph.h"

#include <float.h>

#include "base/arith.h"
#include "base/random.h"
#include "base/sort.h"
#include "base/union_find.h"

enum { BLOCK_SIZE = 1 << 14, WORK_PER_ENTRY = 16 };

/* A row counts as one entry more than it has, so that empty rows are shared out too. */
static ptrdiff_t size_before(const ptrdiff_t *starts, ptrdiff_t row) { return starts[row] + row; }

static ptrdiff_t row_at(const ptrdiff_t *starts, ptrdiff_t n, ptrdiff_t size) {
    ptrdiff_t low = 0, high = n;
    while (low < high) {
        ptrdiff_t middle = (low + high) / 2;
        if (size_before(starts, middle) < size)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

typedef struct {
    const ptrdiff_t *starts;
    ptrdiff_t n, block_size;
    ct_block_task task;
    void *context;
} block_job;

static void run_block(void *context, ptrdiff_t block, int worker) {
    const block_job *job = context;
    job->task(job->context, block, row_at(job->starts, job->n, block * job->block_size),
              row_at(job->starts, job->n, (block + 1) * job->block_size), worker);
}

static bool run_blocks(ct_pool *pool, const ptrdiff_t *starts, ptrdiff_t n, ptrdiff_t n_blocks,
                       ct_block_task task, void *context) {
    ptrdiff_t size = size_before(starts, n);
    block_job job = {starts, n, ct_ceil_div(size, n_blocks), task, context};
    return ct_parallel(pool, n_blocks, WORK_PER_ENTRY * (double)size, run_block, &job);
}

bool ct_for_each_block(ct_pool *pool, const ptrdiff_t *starts, ptrdiff_t n, ct_block_task task,
                       void *context) {
    return run_blocks(pool, starts, n, size_before(starts, n) / BLOCK_SIZE + 1, task, context);
}

/* A counting sort by column. `offsets` first counts each block's entries in each column, and then
 * says where they go. */
typedef struct {
    ct_pool *pool;
    const ct_csr *matrix;
    ptrdiff_t *offsets, *columns;
    double *values;
} transpose_job;

enum { ROWS_PER_POLL = 64 };

static void count_columns(void *context, ptrdiff_t block, ptrdiff_t first, ptrdiff_t end,
                          int worker) {
    const transpose_job *job = context;
    const ct_csr matrix = *job->matrix;
    ptrdiff_t *restrict counts = job->offsets + block * matrix.d;
    for (ptrdiff_t i = first; i < end && ct_poll_every(job->pool, worker, i, ROWS_PER_POLL); i++)
        for (ptrdiff_t p = matrix.starts[i]; p < matrix.starts[i + 1]; p++)
            counts[matrix.columns[p]]++;
}

static void scatter_entries(void *context, ptrdiff_t block, ptrdiff_t first, ptrdiff_t end,
                            int worker) {
    const transpose_job *job = context;
    const ct_csr matrix = *job->matrix;
    ptrdiff_t *restrict offsets = job->offsets + block * matrix.d;
    for (ptrdiff_t i = first; i < end && ct_poll_every(job->pool, worker, i, ROWS_PER_POLL); i++)
        for (ptrdiff_t p = matrix.starts[i]; p < matrix.starts[i + 1]; p++) {
            ptrdiff_t offset = offsets[matrix.columns[p]]++;
            job->columns[offset] = i;
            job->values[offset] = ct_csr_value(&matrix, p);
        }
}

bool ct_transpose(ct_pool *pool, ct_arena *arena, const ct_csr *matrix, ct_csr *transposed) {
    ptrdiff_t n = matrix->n, d = matrix->d, n_entries = matrix->starts[n];
    /* The sort is stable, so the number of blocks does not change the result. It is capped so that
     * the counts take no more memory than the entries. */
    ptrdiff_t n_blocks = ct_clamp(n_entries / d, 1, pool->size);
    ptrdiff_t *starts = CT_NEW(arena, ptrdiff_t, d + 1);
    ct_arena scratch = {0};
    transpose_job job = {pool, matrix, CT_ZEROS(&scratch, ptrdiff_t, n_blocks *d),
                         CT_NEW(arena, ptrdiff_t, n_entries), CT_NEW(arena, double, n_entries)};
    if (ct_allocated(pool, arena) && ct_allocated(pool, &scratch) &&
        run_blocks(pool, matrix->starts, n, n_blocks, count_columns, &job)) {
        starts[0] = 0;
        for (ptrdiff_t column = 0, offset = 0; column < d; starts[++column] = offset)
            for (ptrdiff_t block = 0; block < n_blocks; block++) {
                ptrdiff_t *entry = &job.offsets[block * d + column], count = *entry;
                *entry = offset;
                offset += count;
            }
        run_blocks(pool, matrix->starts, n, n_blocks, scatter_entries, &job);
    }
    *transposed = (ct_csr){job.values, job.columns, starts, d, n, CT_FLOAT64};
    ct_arena_free(&scratch);
    return ct_ok(pool);
}

typedef struct {
    const ct_csr *matrix;
    _Atomic uint64_t sum;
} checksum_job;

static void add_checksum(void *context, ptrdiff_t block, ptrdiff_t first, ptrdiff_t end,
                         int worker) {
    checksum_job *job = context;
    const ct_csr matrix = *job->matrix;
    uint64_t sum = 0;
    for (ptrdiff_t i = first; i < end; i++)
        for (ptrdiff_t p = matrix.starts[i]; p < matrix.starts[i + 1]; p++) {
            ptrdiff_t j = matrix.columns[p];
            ct_random hash = {(uint64_t)ct_min(i, j) << 32 | (uint64_t)ct_max(i, j)};
            hash.state = ct_random_bits(&hash) ^ ct_key_of(ct_csr_value(&matrix, p));
            sum += ct_random_bits(&hash) * (uint64_t)((i < j) - (i > j));
        }
    job->sum += sum;
}

/* Compares 64-bit checksums of the two triangles, at a fifth of the cost of transposing. */
static bool is_symmetric(ct_pool *pool, const ct_csr *matrix) {
    checksum_job job = {matrix, 0};
    return ct_for_each_block(pool, matrix->starts, matrix->n, add_checksum, &job) && job.sum == 0;
}

typedef struct {
    ct_csr out, in; /* the matrix and its transpose */
    double unit;
    ct_graph *graph;
} symmetrize_job;

/* Merges a node's outgoing and incoming entries, and returns the number of its neighbours. */
CT_INLINE ptrdiff_t merge_entries(const symmetrize_job *job, ptrdiff_t node, bool writes) {
    const ct_csr *out = &job->out, *in = &job->in;
    ptrdiff_t p = out->starts[node], q = in->starts[node], count = 0;
    const ptrdiff_t p_end = out->starts[node + 1], q_end = in->starts[node + 1];
    while (p < p_end || q < q_end) {
        ptrdiff_t to = p < p_end ? out->columns[p] : PTRDIFF_MAX;
        ptrdiff_t from = q < q_end ? in->columns[q] : PTRDIFF_MAX;
        ptrdiff_t neighbor = ct_min(to, from);
        if (writes && neighbor != node) {
            double sum = (to == neighbor ? ct_csr_value(out, p) / job->unit : 0) +
                         (from == neighbor ? ct_csr_value(in, q) / job->unit : 0);
            ptrdiff_t entry = job->graph->starts[node] + count;
            job->graph->neighbors[entry] = (ct_node)neighbor;
            job->graph->weights[entry] = ct_greater(sum / 2, DBL_MIN);
        }
        count += neighbor != node;
        p += to == neighbor;
        q += from == neighbor;
    }
    return count;
}

static void count_neighbors(void *context, ptrdiff_t block, ptrdiff_t first, ptrdiff_t end,
                            int worker) {
    const symmetrize_job job = *(symmetrize_job *)context;
    for (ptrdiff_t node = first; node < end; node++)
        job.graph->starts[node + 1] = merge_entries(&job, node, false);
}

static void write_neighbors(void *context, ptrdiff_t block, ptrdiff_t first, ptrdiff_t end,
                            int worker) {
    const symmetrize_job job = *(symmetrize_job *)context;
    for (ptrdiff_t node = first; node < end; node++)
        merge_entries(&job, node, true);
}

bool ct_graph_from_matrix(ct_pool *pool, ct_arena *arena, const ct_csr *matrix, double unit,
                          ct_graph *graph) {
    ptrdiff_t n = matrix->n;
    ct_arena scratch = {0};
    symmetrize_job job = {.out = *matrix, .in = *matrix, .unit = unit, .graph = graph};
    *graph = (ct_graph){.n = n, .starts = CT_NEW(arena, ptrdiff_t, n + 1)};
    if (ct_allocated(pool, arena) &&
        (is_symmetric(pool, matrix) || ct_transpose(pool, &scratch, matrix, &job.in)) &&
        ct_for_each_block(pool, matrix->starts, n, count_neighbors, &job)) {
        ptrdiff_t n_entries = ct_lengths_to_starts(graph->starts, n);
        graph->neighbors = CT_NEW(arena, ct_node, n_entries);
        graph->weights = CT_NEW(arena, double, n_entries);
        if (ct_allocated(pool, arena))
            ct_for_each_block(pool, graph->starts, n, write_neighbors, &job);
    }
    ct_arena_free(&scratch);
    return ct_ok(pool);
}

ptrdiff_t ct_components(ct_pool *pool, const ct_graph *graph, ptrdiff_t *labels) {
    ct_arena arena = {0};
    ct_sets sets = ct_sets_new(&arena, graph->n);
    ptrdiff_t count = 0;
    if (ct_allocated(pool, &arena)) {
        for (ptrdiff_t i = 0; i < graph->n && ct_poll_rarely(pool, i); i++)
            for (ptrdiff_t entry = graph->starts[i]; entry < graph->starts[i + 1]; entry++)
                if (graph->neighbors[entry] < i)
                    ct_unite(sets, i, graph->neighbors[entry]);
        for (ptrdiff_t i = 0; i < graph->n; i++) {
            ptrdiff_t first = ct_find(sets, i);
            labels[i] = first == i ? count++ : labels[first];
        }
    }
    ct_arena_free(&arena);
    return count;
}
