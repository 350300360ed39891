#include "algorithms/evaluation/pair_summary.h"

#include <math.h>

#include "base/arith.h"

enum { BLOCK = 32, STRIPE = 1024, STEP_ROWS = 8 };

void ct_clear_statistics(double *statistics, ptrdiff_t width) {
    for (int s = 0; s < CT_PAIR_STATISTICS; s++)
        for (ptrdiff_t j = 0; j < width; j++)
            statistics[s * width + j] = s == CT_PAIR_LEAST ? INFINITY : 0;
}

static void clear_cluster(void *context, ptrdiff_t cluster, int worker) {
    ct_pair_summary summary = *(ct_pair_summary *)context;
    ct_clear_statistics(summary.within + cluster * CT_PAIR_STATISTICS, 1);
    ct_clear_statistics(summary.across + cluster * CT_PAIR_STATISTICS, 1);
    for (ptrdiff_t cell = cluster * summary.k; cell < (cluster + 1) * summary.k; cell++) {
        summary.sums[cell] = 0;
        summary.least[cell] = INFINITY;
    }
}

bool ct_clear_summary(ct_pool *pool, const ct_pair_summary *summary) {
    ptrdiff_t k = summary->k;
    return ct_parallel(pool, k, 16.0 * k * k, clear_cluster, (void *)summary);
}

static void mirror_row_block(void *context, ptrdiff_t block, int worker) {
    ct_pair_summary summary = *(ct_pair_summary *)context;
    double *sums = summary.sums, *least = summary.least;
    ptrdiff_t k = summary.k, top = block * BLOCK;
    for (ptrdiff_t left = top; left < k; left += BLOCK)
        for (ptrdiff_t i = top; i < ct_min(k, top + BLOCK); i++)
            for (ptrdiff_t j = ct_max(i, left); j < ct_min(k, left + BLOCK); j++) {
                ptrdiff_t upper = i * k + j, lower = j * k + i;
                sums[upper] = sums[lower] = sums[upper] + sums[lower];
                least[upper] = least[lower] = i == j ? 0 : ct_lesser(least[upper], least[lower]);
            }
}

void ct_symmetrize_summary(ct_pool *pool, const ct_pair_summary *summary) {
    ptrdiff_t k = summary->k;
    ct_parallel(pool, ct_ceil_div(k, BLOCK), 16.0 * k * k, mirror_row_block, (void *)summary);
}

CT_INLINE void merge(double *into, const double *from, ptrdiff_t stride, double weight) {
    for (int s = CT_PAIR_SUM; s <= CT_PAIR_DEVIATIONS; s++)
        into[s] += weight * from[s * stride];
    into[CT_PAIR_LEAST] = ct_lesser(into[CT_PAIR_LEAST], from[CT_PAIR_LEAST * stride]);
    into[CT_PAIR_MOST] = ct_greater(into[CT_PAIR_MOST], from[CT_PAIR_MOST * stride]);
}

void ct_add_to_summary(const ct_pair_summary *summary, ptrdiff_t cluster,
                       ct_column_statistics columns) {
    double *sums = summary->sums + cluster * summary->k;
    double *least = summary->least + cluster * summary->k;
    double within[CT_PAIR_STATISTICS] = {[CT_PAIR_LEAST] = INFINITY};
    double across[CT_PAIR_STATISTICS] = {[CT_PAIR_LEAST] = INFINITY};
    for (ptrdiff_t j = 0; j < columns.count; j++) {
        const double *column = columns.statistics + j;
        ptrdiff_t label = columns.labels[j];
        if (label < 0)
            continue;
        sums[label] += columns.weights[j] * column[CT_PAIR_SUM * columns.stride];
        least[label] = ct_lesser(least[label], column[CT_PAIR_LEAST * columns.stride]);
        if (label == cluster)
            merge(within, column, columns.stride, columns.weights[j]);
        else
            merge(across, column, columns.stride, columns.weights[j]);
    }
    merge(summary->within + cluster * CT_PAIR_STATISTICS, within, 1, 1);
    merge(summary->across + cluster * CT_PAIR_STATISTICS, across, 1, 1);
}

typedef struct {
    ct_pool *pool;
    const ct_space *space;
    ct_grouping grouping;
    const ct_pair_summary *summary;
    ptrdiff_t *labels; /* by row of the space, as are the weights */
    double *weights, *scratch;
} matrix_job;

/* For each column of the stripe, the statistics of its distances to the members before it. */
static void describe_stripe(const matrix_job *job, ct_rows members, ct_rows stripe,
                            double *distances, double *statistics) {
    const ct_tally_kernels *tally = CT_KERNELS_OF(ct_tallies, job->pool->isa, f64);
    ct_clear_statistics(statistics, STRIPE);
    for (ptrdiff_t i = 0, count; i < members.count; i += count) {
        ct_rows step = ct_slice(members, i, STEP_ROWS);
        count = step.count = step.index[step.count - 1] < stripe.first ? step.count : 1;
        ptrdiff_t skipped = ct_max(0, step.index[0] + 1 - stripe.first);
        if (skipped >= stripe.count)
            return;
        double weights[STEP_ROWS];
        for (ptrdiff_t r = 0; r < count; r++)
            weights[r] = job->weights[step.index[r]];
        ct_panel later = {.space = job->space, .rows = ct_slice(stripe, skipped, STRIPE)};
        ct_distances(job->space, step, &later, distances, STRIPE);
        tally->describe_columns(&(ct_block){distances, count, later.rows.count, STRIPE}, weights,
                                job->summary->typical, statistics + skipped);
    }
}

static void summarize_cluster(void *context, ptrdiff_t cluster, int worker) {
    const matrix_job *job = context;
    const ptrdiff_t *starts = job->grouping.starts + cluster;
    ct_rows members = ct_listed(job->grouping.rows + starts[0], starts[1] - starts[0]);
    double *statistics = job->scratch + worker * (CT_PAIR_STATISTICS + STEP_ROWS) * STRIPE;
    for (ptrdiff_t first = members.index[0] + 1;
         first < job->space->n && ct_poll(job->pool, worker); first += STRIPE) {
        ct_rows stripe = ct_slice(ct_range(0, job->space->n), first, STRIPE);
        describe_stripe(job, members, stripe, statistics + CT_PAIR_STATISTICS * STRIPE, statistics);
        ct_add_to_summary(job->summary, cluster,
                          (ct_column_statistics){statistics, job->weights + first,
                                                 job->labels + first, stripe.count, STRIPE});
    }
    ct_advance(job->pool, members.count);
}

void ct_summarize_matrix(ct_pool *pool, const ct_space *space, ct_grouping grouping,
                         const ct_pair_summary *summary) {
    ptrdiff_t n = space->n;
    ct_arena arena = {0};
    matrix_job job = {.pool = pool, .space = space, .grouping = grouping, .summary = summary};
    job.labels = CT_NEW(&arena, ptrdiff_t, n);
    job.weights = CT_NEW(&arena, double, n);
    job.scratch = CT_NEW(&arena, double, (CT_PAIR_STATISTICS + STEP_ROWS) * STRIPE * pool->size);
    if (ct_allocated(pool, &arena) && ct_clear_summary(pool, summary)) {
        for (ptrdiff_t row = 0; row < n; row++) {
            job.labels[row] = -1;
            job.weights[row] = ct_weight_at(grouping.weights, row);
        }
        for (ptrdiff_t j = 0; j < grouping.k; j++)
            for (ptrdiff_t i = grouping.starts[j]; i < grouping.starts[j + 1]; i++)
                job.labels[grouping.rows[i]] = j;
        ct_stage(pool, "pairs", grouping.starts[grouping.k]);
        ct_parallel(pool, grouping.k, 8.0 * n * n, summarize_cluster, &job);
        ct_symmetrize_summary(pool, summary);
    }
    ct_arena_free(&arena);
}
