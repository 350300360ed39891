#include "algorithms/kmeans/fuzzy.h"

#include <string.h>

#include "base/arith.h"
#include "kernels/memberships.h"

enum { MAX_PARTS = 64, MAX_ROWS = 128 };

typedef struct {
    double *rows, *panel, *costs, *memberships, *fuzzy_weights;
} workspace;

typedef struct {
    ct_pool *pool;
    const ct_sample *sample;
    const ct_tile_kernels *tiles;
    const ct_membership_kernels *kernels;
    ct_points centers;
    double m;
    ptrdiff_t block_rows, n_parts, part_size;
    workspace *workspaces;
    double *parts;     /* each: k sums of d + 1 values, then the cost */
    ptrdiff_t *labels; /* NULL until the last pass */
    double *memberships;
} fuzzy;

static void load_block(const fuzzy *job, const workspace *ws, ct_rows block, ptrdiff_t padded,
                       double *weights) {
    const ct_sample *sample = job->sample;
    ptrdiff_t d = sample->points.d, rows[MAX_ROWS];
    bool direct = !ct_is_sparse(sample) && sample->points.type == CT_FLOAT64;
    for (ptrdiff_t r = 0; r < padded; r++) {
        ptrdiff_t inside = ct_min(r, block.count - 1), i = block.first + inside;
        weights[r] = r == inside ? ct_weight(sample, i) : 0;
        rows[r] = direct ? ct_row(sample->rows, i) : inside;
        if (!direct && r == inside)
            ct_copy_row(sample, i, ws->rows + r * d);
    }
    ct_points copied = {ws->rows, block.count, d, CT_FLOAT64};
    job->tiles->pack(direct ? &sample->points : &copied, ct_listed(rows, padded), ws->panel);
}

static void write_row(const fuzzy *job, ptrdiff_t i, const double *memberships, ptrdiff_t stride) {
    ptrdiff_t k = job->centers.n, label = 0;
    double most = 0;
    for (ptrdiff_t j = 0; j < k; j++) {
        double membership = memberships[j * stride];
        label += (j - label) & -(ptrdiff_t)(membership > most); /* branchless */
        most = ct_greater(most, membership);
        if (job->memberships)
            job->memberships[i * k + j] = membership;
    }
    job->labels[i] = label;
}

static void pass_over_part(void *context, ptrdiff_t part, int worker) {
    const fuzzy *job = context;
    const workspace *ws = &job->workspaces[worker];
    ptrdiff_t n = job->sample->rows.count, k = job->centers.n, d = job->centers.d;
    ptrdiff_t end = n * (part + 1) / job->n_parts;
    double *sums = memset(job->parts + part * job->part_size, 0, job->part_size * sizeof(double));
    for (ptrdiff_t first = n * part / job->n_parts; first < end && ct_poll(job->pool, worker);
         first += job->block_rows) {
        ct_rows block = ct_slice(ct_range(0, end), first, job->block_rows);
        ptrdiff_t count = ct_round_up(block.count, CT_PANEL_STRIP);
        double weights[MAX_ROWS];
        load_block(job, ws, block, count, weights);
        job->tiles->distances(CT_SQEUCLIDEAN, &job->centers, ct_range(0, k), ws->panel, count,
                              ws->costs, count);
        sums[k * (d + 1)] += job->kernels->find_memberships(ws->costs, weights, k, count, job->m,
                                                            ws->memberships, ws->fuzzy_weights);
        for (ptrdiff_t j = 0; !job->labels && j < k; j++)
            job->kernels->add_differences(ws->panel, ws->fuzzy_weights + j * count, count, d,
                                          ct_point(&job->centers, j), sums + j * (d + 1));
        for (ptrdiff_t r = 0; job->labels && r < block.count; r++)
            write_row(job, first + r, ws->memberships + r, count);
    }
}

/* Leaves the totals in the first part, and returns the cost. */
static double pass(fuzzy *job) {
    double work = (double)job->sample->rows.count * job->centers.n * (2.0 * job->centers.d + 32);
    if (!ct_parallel(job->pool, job->n_parts, work, pass_over_part, job))
        return 0;
    for (ptrdiff_t part = 1; part < job->n_parts; part++)
        for (ptrdiff_t v = 0; v < job->part_size; v++)
            job->parts[v] += job->parts[part * job->part_size + v];
    return job->parts[job->centers.n * (job->centers.d + 1)];
}

static void move_centers(const fuzzy *job, double *centers) {
    ptrdiff_t d = job->centers.d;
    for (ptrdiff_t j = 0; j < job->centers.n; j++) {
        const double *sum = job->parts + j * (d + 1);
        for (ptrdiff_t c = 0; sum[d] > 0 && c < d; c++)
            centers[j * d + c] += sum[c] / sum[d];
    }
}

ct_outcome ct_fuzzy(ct_pool *pool, const ct_sample *sample, ptrdiff_t k, double m,
                    ptrdiff_t max_iter, double tol, double *centers, ptrdiff_t *labels,
                    double *memberships, double *cost) {
    ptrdiff_t n = sample->rows.count, d = sample->points.d;
    fuzzy job = {
        .pool = pool,
        .sample = sample,
        .tiles = CT_KERNELS_OF(ct_tiles, pool->isa, f64),
        .kernels = CT_KERNELS_OF(ct_memberships, pool->isa, f64),
        .centers = {centers, k, d, CT_FLOAT64},
        .m = m,
        .block_rows = CT_PANEL_STRIP * ct_clamp(2048 / (d + k), 1, MAX_ROWS / CT_PANEL_STRIP),
        .n_parts = ct_clamp(n / ct_max(512, ct_is_sparse(sample) ? d : 4 * k), 1, MAX_PARTS),
        .part_size = ct_round_up(k * (d + 1) + 1, 8),
    };
    ct_arena arena = {0};
    job.parts = CT_NEW(&arena, double, job.n_parts *job.part_size);
    job.workspaces = CT_NEW(&arena, workspace, pool->size);
    for (int worker = 0; job.workspaces && worker < pool->size; worker++) {
        ptrdiff_t rows = job.block_rows;
        job.workspaces[worker] =
            (workspace){CT_NEW(&arena, double, rows *d), CT_NEW(&arena, double, rows *d),
                        CT_NEW(&arena, double, rows *k), CT_NEW(&arena, double, rows *k),
                        CT_NEW(&arena, double, rows *k)};
    }
    ct_allocated(pool, &arena);

    ct_outcome outcome = {0, false};
    ct_stage(pool, "iterating", max_iter);
    for (double before = INFINITY; outcome.n_iter < max_iter && !outcome.converged;
         before = *cost) {
        *cost = pass(&job);
        if (!ct_ok(pool))
            break;
        move_centers(&job, centers);
        outcome = (ct_outcome){outcome.n_iter + 1, before - *cost <= tol * *cost};
        ct_advance(pool, 1);
    }
    job.labels = labels, job.memberships = memberships;
    *cost = pass(&job);
    ct_arena_free(&arena);
    return outcome;
}
