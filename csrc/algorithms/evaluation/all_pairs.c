/* Each row's sums of distances to the clusters, with every distance computed only once.
 *
 * Rows are sorted by cluster, so each cluster is a range of positions. One block of rows at a time
 * is packed as a panel, and is compared with itself and all later rows, one chunk of them to a
 * task. Each distance counts for two rows. The chunk's row belongs to one task, which adds to its
 * sums directly. The panel's row is shared by all tasks, so they write to an accumulator for each
 * chunk and cluster, and those are added up afterwards. In both cases a row sees the clusters in
 * order, so it needs only one partial sum. */
#include "algorithms/evaluation/all_pairs.h"

#include <string.h>

#include "base/arith.h"

enum {
    STEP_ROWS = 12, /* so that their distances stay in the cache */
    MAX_STEP_ROWS = 48,
    MAX_CHUNKS = 128,
    GATHERED_COLUMNS = 48,        /* by one task */
    ACCUMULATOR_VALUES = 1 << 20, /* in all accumulators; many clusters narrow the panel */
};

typedef struct {
    ct_pool *pool;
    const ct_space *space;
    const ct_tally_kernels *tally;
    const ptrdiff_t *rows, *starts;
    ct_silhouette_terms terms;
    const ct_pair_summary *summary;
    ptrdiff_t n, k, side, step_rows, accumulator_size;
    ptrdiff_t *labels;
    double *weights, *masses, *partial_sums, *accumulators, *scratch;
    ct_panel panel;
    ptrdiff_t panel_start, panel_end, chunk_rows;
} pass;

static inline void add_to_row(const pass *job, ptrdiff_t row, ptrdiff_t cluster, double sum,
                              bool is_last) {
    sum += job->partial_sums[row];
    job->partial_sums[row] = is_last ? 0 : sum;
    if (is_last)
        ct_record_cluster_sum(&job->terms, row, job->labels[row], cluster, job->masses[cluster],
                              sum);
}

static void add_to_rows(const pass *job, ptrdiff_t first_row, ct_block block) {
    ptrdiff_t last = job->panel_start + block.width;
    for (ptrdiff_t start = job->panel_start, end; start < last; start = end) {
        ptrdiff_t cluster = job->labels[start];
        end = ct_min(last, job->starts[cluster + 1]);
        ct_block part = {block.values + start - job->panel_start, block.n_rows, end - start,
                         block.stride};
        double sums[MAX_STEP_ROWS];
        job->tally->sum_rows(&part, job->weights + start, sums);
        for (ptrdiff_t i = 0; i < block.n_rows; i++)
            add_to_row(job, first_row + i, cluster, sums[i], end == job->starts[cluster + 1]);
    }
}

/* Chunk and cluster numbers both rise along the rows, so their sum identifies an accumulator. */
static double *accumulator_of(const pass *job, ptrdiff_t chunk, ptrdiff_t cluster) {
    return job->accumulators + (chunk + cluster) * job->accumulator_size;
}

static void add_to_columns(const pass *job, ptrdiff_t chunk, ptrdiff_t first_row, ct_block block) {
    ptrdiff_t last = first_row + block.n_rows;
    for (ptrdiff_t start = first_row, end; start < last; start = end) {
        ptrdiff_t cluster = job->labels[start];
        end = ct_min(last, job->starts[cluster + 1]);
        ct_block part = {block.values + (start - first_row) * block.stride, end - start,
                         block.width, block.stride};
        if (job->summary)
            job->tally->describe_columns(&part, job->weights + start, job->summary->typical,
                                         accumulator_of(job, chunk, cluster));
        else
            job->tally->add_columns(&part, job->weights + start,
                                    accumulator_of(job, chunk, cluster));
    }
}

static ct_rows chunk_of(const pass *job, ptrdiff_t chunk) {
    return ct_slice(ct_range(0, job->n), job->panel_start + chunk * job->chunk_rows,
                    job->chunk_rows);
}

static void clear_accumulator(const pass *job, double *accumulator) {
    if (job->summary)
        ct_clear_statistics(accumulator, job->side);
    else
        memset(accumulator, 0, (size_t)job->side * sizeof *accumulator);
}

static void stream_chunk(void *context, ptrdiff_t chunk, int worker) {
    const pass *job = context;
    ct_rows rows = chunk_of(job, chunk);
    ptrdiff_t last = rows.first + rows.count, width = job->panel_end - job->panel_start;
    double *distances = job->scratch + worker * job->step_rows * job->side;
    for (ptrdiff_t cluster = job->labels[rows.first]; cluster <= job->labels[last - 1]; cluster++)
        clear_accumulator(job, accumulator_of(job, chunk, cluster));
    for (ptrdiff_t first = rows.first; first < last && ct_poll(job->pool, worker);
         first += job->step_rows) {
        ptrdiff_t end = ct_min(last, first + job->step_rows);
        ct_distances(job->space, ct_listed(job->rows + first, end - first), &job->panel, distances,
                     job->side);
        /* Within the panel, a row is paired only with earlier rows, so each pair counts once. */
        for (ptrdiff_t row = first, count; row < end; row += count) {
            count = row < job->panel_end ? 1 : end - row;
            ct_block block = {distances + (row - first) * job->side, count,
                              ct_min(width, row - job->panel_start), job->side};
            add_to_rows(job, row, block);
            add_to_columns(job, chunk, row, block);
        }
    }
    ct_advance(job->pool, rows.count * width);
}

/* The chunks, and so the accumulators, that have rows of a cluster. */
static ct_rows chunks_of(const pass *job, ptrdiff_t cluster) {
    ptrdiff_t first = ct_max(0, job->starts[cluster] - job->panel_start) / job->chunk_rows;
    ptrdiff_t end = ct_ceil_div(job->starts[cluster + 1] - job->panel_start, job->chunk_rows);
    return ct_range(first, end - first);
}

/* The number of the panel's rows that still need a cluster's sum. Those in later clusters got it
 * when they were rows of a chunk. */
static ptrdiff_t columns_up_to(const pass *job, ptrdiff_t cluster) {
    return ct_min(job->panel_end, job->starts[cluster + 1]) - job->panel_start;
}

static void gather_columns(void *context, ptrdiff_t task, int worker) {
    const pass *job = context;
    ptrdiff_t first = task * GATHERED_COLUMNS;
    for (ptrdiff_t cluster = job->labels[job->panel_start + first]; cluster < job->k; cluster++) {
        ptrdiff_t count = ct_min(GATHERED_COLUMNS, columns_up_to(job, cluster) - first);
        ct_rows chunks = chunks_of(job, cluster);
        for (ptrdiff_t c = 0; c < chunks.count; c++) {
            const double *sums = accumulator_of(job, chunks.first + c, cluster) + first;
            for (ptrdiff_t j = 0; j < count; j++)
                add_to_row(job, job->panel_start + first + j, cluster, sums[j],
                           c == chunks.count - 1);
        }
    }
}

static void summarize_cluster(void *context, ptrdiff_t task, int worker) {
    const pass *job = context;
    ptrdiff_t start = job->panel_start, cluster = job->labels[start] + task;
    ct_rows chunks = chunks_of(job, cluster);
    for (ptrdiff_t c = 0; c < chunks.count; c++)
        ct_add_to_summary(job->summary, cluster,
                          (ct_column_statistics){accumulator_of(job, chunks.first + c, cluster),
                                                 job->weights + start, job->labels + start,
                                                 columns_up_to(job, cluster), job->side});
}

static void visit_panel(pass *job, ptrdiff_t start) {
    ptrdiff_t remaining = job->n - start, width = ct_min(job->side, remaining);
    ptrdiff_t min_steps = ct_clamp((ptrdiff_t)(256 / job->space->pair_work), 1, 8);
    job->panel_start = start;
    job->panel_end = start + width;
    job->chunk_rows =
        job->step_rows * ct_max(min_steps, ct_ceil_div(remaining, MAX_CHUNKS * job->step_rows));
    ct_pack(&job->panel, ct_listed(job->rows + start, width));
    ptrdiff_t n_chunks = ct_ceil_div(remaining, job->chunk_rows);
    ptrdiff_t n_clusters = job->k - job->labels[start];
    double gathering = 8.0 * (n_chunks + n_clusters) * width;
    ct_parallel(job->pool, n_chunks, (double)(remaining * width) * job->space->pair_work,
                stream_chunk, job);
    ct_parallel(job->pool, ct_ceil_div(width, GATHERED_COLUMNS), gathering, gather_columns, job);
    if (job->summary)
        ct_parallel(job->pool, n_clusters, gathering, summarize_cluster, job);
}

/* Distances within a panel are computed twice, so a panel is kept small beside n. */
static ptrdiff_t widest_panel(const ct_space *space, ptrdiff_t n) {
    ptrdiff_t side = ct_block_side(space);
    return space->prefers_long_panels ? side * ct_clamp(n / (16 * side), 1, 8) : side;
}

/* Each step reads the whole panel. Long rows overflow the cache, so they get fewer, larger
 * steps. */
static ptrdiff_t step_rows(const ct_space *space, ptrdiff_t n) {
    bool are_long =
        1024 < space->pair_work && space->pair_work < 1e5 && !space->prefers_long_panels;
    return are_long ? (n < 8 * MAX_STEP_ROWS ? MAX_STEP_ROWS / 2 : MAX_STEP_ROWS) : STEP_ROWS;
}

void ct_all_pairs(ct_pool *pool, const ct_space *space, ct_grouping grouping,
                  ct_silhouette_terms terms, const ct_pair_summary *summary) {
    ptrdiff_t k = grouping.k, n = grouping.starts[k];
    ptrdiff_t n_accumulators = k + ct_min(MAX_CHUNKS, ct_ceil_div(n, STEP_ROWS));
    pass job = {.pool = pool,
                .space = space,
                .rows = grouping.rows,
                .starts = grouping.starts,
                .terms = terms,
                .summary = summary,
                .n = n,
                .k = k};
    job.tally = CT_KERNELS_OF(ct_tallies, pool->isa, f64);
    job.side = ct_clamp(ACCUMULATOR_VALUES / n_accumulators / 16 * 16, 16, widest_panel(space, n));
    job.step_rows = step_rows(space, n);
    job.accumulator_size = job.side * (summary ? CT_PAIR_STATISTICS : 1);

    ct_arena arena = {0};
    job.labels = CT_NEW(&arena, ptrdiff_t, n);
    job.weights = CT_NEW(&arena, double, n);
    job.masses = CT_ZEROS(&arena, double, k);
    job.partial_sums = CT_ZEROS(&arena, double, n);
    job.accumulators = CT_NEW(&arena, double, n_accumulators *job.accumulator_size);
    job.scratch = CT_NEW(&arena, double, job.step_rows *job.side * pool->size);
    job.panel = ct_panel_new(&arena, space, job.side);
    if (ct_allocated(pool, &arena) && (!summary || ct_clear_summary(pool, summary))) {
        for (ptrdiff_t j = 0; j < k; j++)
            for (ptrdiff_t i = grouping.starts[j]; i < grouping.starts[j + 1]; i++) {
                job.labels[i] = j;
                job.masses[j] += job.weights[i] = ct_weight_at(grouping.weights, grouping.rows[i]);
            }
        ct_stage(pool, "pairs", n * (n + job.side) / 2);
        for (ptrdiff_t start = 0; start < n && ct_ok(pool); start += job.side)
            visit_panel(&job, start);
        if (summary)
            ct_symmetrize_summary(pool, summary);
    }
    ct_arena_free(&arena);
}
