/* Density-based clustering validation (Moulavi et al., 2014): core distances, a minimum spanning
 * tree of each cluster under mutual reachability, and from those its sparseness and separation. */
#include "algorithms/evaluation/dbcv.h"

#include <math.h>

#include "base/arith.h"

enum { STEP_ROWS = 12 };

/* The arrays are indexed by position among the rows sorted by cluster. */
typedef struct {
    ct_pool *pool;
    const ct_space *space;
    ct_grouping groups;
    ptrdiff_t d, side;
    ptrdiff_t *cluster_at;
    double *core_distances;
    ct_panel *panels;          /* by block of `side` positions */
    double *buffers;           /* by worker */
    double *weights, *lengths; /* of the lightest edge to the growing tree, and its distance */
    ptrdiff_t *parents, *degrees;
    double *sparseness, *separation_at;
} dbcv_job;

static ct_rows rows_at(const dbcv_job *job, ptrdiff_t first, ptrdiff_t end) {
    return ct_listed(job->groups.rows + first, end - first);
}

static void pack_block(void *context, ptrdiff_t block, int worker) {
    dbcv_job *job = context;
    ct_rows all = rows_at(job, 0, job->groups.starts[job->groups.k]);
    ct_pack(&job->panels[block], ct_slice(all, block * job->side, job->side));
}

/* The distances from positions `first` to `end` to one block, with a stride of `side`. */
static const double *measure(const dbcv_job *job, int worker, ptrdiff_t first, ptrdiff_t end,
                             ptrdiff_t block) {
    double *buffer = job->buffers + worker * STEP_ROWS * job->side;
    ct_distances(job->space, rows_at(job, first, end), &job->panels[block], buffer, job->side);
    return buffer;
}

static double power(double base, ptrdiff_t exponent) {
    double result = 1;
    /* Once the base is this small, the rest adds nothing to a sum of at least 1. */
    for (; exponent && base > 0x1p-200; exponent /= 2, base *= base)
        result *= exponent % 2 ? base : 1;
    return exponent ? 0 : result;
}

/* The all-points core distance is the mean of distance^-d over the rest of the cluster, to the
 * power -1/d. Distances are taken relative to the least so far, so that no power overflows. A
 * duplicate adds nothing to the sum. */
static void find_core_distances(void *context, ptrdiff_t task, int worker) {
    dbcv_job *job = context;
    const ptrdiff_t *starts = job->groups.starts, side = job->side;
    ptrdiff_t first = task * STEP_ROWS, end = ct_min(first + STEP_ROWS, starts[job->groups.k]);
    double least[STEP_ROWS], sums[STEP_ROWS] = {0};
    for (int i = 0; i < STEP_ROWS; i++)
        least[i] = INFINITY;
    for (ptrdiff_t block = starts[job->cluster_at[first]] / side;
         block * side < starts[job->cluster_at[end - 1] + 1]; block++) {
        const double *distances = measure(job, worker, first, end, block);
        for (ptrdiff_t i = 0; i < end - first; i++) {
            const ptrdiff_t *own = starts + job->cluster_at[first + i], offset = block * side;
            for (ptrdiff_t p = ct_max(own[0], offset); p < ct_min(own[1], offset + side); p++) {
                double distance = distances[i * side + p - offset];
                if (distance > 0 && distance < least[i])
                    sums[i] *= power(distance / least[i], job->d), least[i] = distance;
                sums[i] += distance > 0 ? power(least[i] / distance, job->d) : 0;
            }
        }
        if (!ct_poll_every(job->pool, worker, block + 1, 64))
            return;
    }
    for (ptrdiff_t i = 0; i < end - first; i++) {
        const ptrdiff_t *own = starts + job->cluster_at[first + i];
        double mean = sums[i] / (double)ct_max(own[1] - own[0] - 1, 1);
        job->core_distances[first + i] = mean > 0 ? least[i] * pow(mean, -1 / (double)job->d) : 0;
    }
    ct_advance(job->pool, end - first);
}

static bool is_lighter(const dbcv_job *job, double weight, double length, ptrdiff_t than) {
    return weight < job->weights[than] ||
           (weight == job->weights[than] && length < job->lengths[than]);
}

/* Prim's algorithm on one cluster. Ties between edges decide which rows are internal nodes, so they
 * are broken by the plain distance, which does not depend on the order of the rows. */
static void prim_on_cluster(dbcv_job *job, int worker, ptrdiff_t first, ptrdiff_t end) {
    for (ptrdiff_t p = first; p < end; p++)
        job->weights[p] = job->lengths[p] = INFINITY;
    job->degrees[first] = 0;
    for (ptrdiff_t added = first, count = 1; count < end - first; count++) {
        ptrdiff_t next = -1;
        for (ptrdiff_t offset = first / job->side * job->side; offset < end; offset += job->side) {
            const double *distances = measure(job, worker, added, added + 1, offset / job->side);
            for (ptrdiff_t p = ct_max(first, offset); p < ct_min(end, offset + job->side); p++) {
                if (job->degrees[p] >= 0)
                    continue;
                double length = distances[p - offset];
                double weight = ct_greater(
                    length, ct_greater(job->core_distances[added], job->core_distances[p]));
                if (is_lighter(job, weight, length, p))
                    job->weights[p] = weight, job->lengths[p] = length, job->parents[p] = added;
                if (next < 0 || is_lighter(job, job->weights[p], job->lengths[p], next))
                    next = p;
            }
        }
        job->degrees[added = next] = 1;
        job->degrees[job->parents[next]]++;
        if (!ct_poll_every(job->pool, worker, count, 16))
            return;
    }
}

/* A cluster's sparseness is its heaviest edge between two internal nodes, or its heaviest edge if
 * it has no such edge. Afterwards the rows that count as internal have a degree above 1. */
static void find_sparseness(void *context, ptrdiff_t cluster, int worker) {
    dbcv_job *job = context;
    ptrdiff_t first = job->groups.starts[cluster], end = job->groups.starts[cluster + 1];
    prim_on_cluster(job, worker, first, end);
    double internal = -1, any = 0;
    for (ptrdiff_t p = first + 1; p < end && ct_ok(job->pool); p++) {
        any = ct_greater(any, job->weights[p]);
        if (job->degrees[p] > 1 && job->degrees[job->parents[p]] > 1)
            internal = ct_greater(internal, job->weights[p]);
    }
    job->sparseness[cluster] = internal >= 0 ? internal : any;
    for (ptrdiff_t p = first; p < end && end - first <= 2; p++)
        job->degrees[p] = 2;
    ct_advance(job->pool, end - first);
}

static void find_separations(void *context, ptrdiff_t task, int worker) {
    dbcv_job *job = context;
    ptrdiff_t n = job->groups.starts[job->groups.k], side = job->side;
    ptrdiff_t first = task * STEP_ROWS, end = ct_min(first + STEP_ROWS, n);
    for (ptrdiff_t p = first; p < end; p++)
        job->separation_at[p] = INFINITY;
    for (ptrdiff_t offset = 0; offset < n; offset += side) {
        const double *distances = measure(job, worker, first, end, offset / side);
        for (ptrdiff_t p = first; p < end; p++) {
            double least = job->separation_at[p];
            for (ptrdiff_t q = offset; q < ct_min(n, offset + side); q++) {
                double distance = distances[(p - first) * side + q - offset];
                if (distance < least && job->degrees[q] > 1 &&
                    job->cluster_at[q] != job->cluster_at[p])
                    least = ct_lesser(least, ct_greater(distance, job->core_distances[q]));
            }
            job->separation_at[p] = least;
        }
        if (!ct_poll_every(job->pool, worker, offset / side + 1, 64))
            return;
    }
    ct_advance(job->pool, end - first);
}

void ct_dbcv(ct_pool *pool, const ct_space *space, ct_grouping groups, ptrdiff_t d,
             double *sparseness, double *separation) {
    ct_arena arena = {0};
    ptrdiff_t n = groups.starts[groups.k], side = ct_block_side(space);
    ptrdiff_t n_blocks = ct_ceil_div(n, side), n_tasks = ct_ceil_div(n, STEP_ROWS);
    dbcv_job job = {
        .pool = pool,
        .space = space,
        .groups = groups,
        .d = d,
        .side = side,
        .cluster_at = CT_NEW(&arena, ptrdiff_t, n),
        .core_distances = CT_NEW(&arena, double, n),
        .panels = ct_panels_new(&arena, space, side, n_blocks),
        .buffers = CT_NEW(&arena, double, side * STEP_ROWS * pool->size),
        .weights = CT_NEW(&arena, double, n),
        .lengths = CT_NEW(&arena, double, n),
        .parents = CT_NEW(&arena, ptrdiff_t, n),
        .degrees = CT_NEW(&arena, ptrdiff_t, n),
        .sparseness = sparseness,
        .separation_at = CT_NEW(&arena, double, n),
    };
    for (ptrdiff_t cluster = 0; cluster < groups.k && ct_allocated(pool, &arena); cluster++) {
        separation[cluster] = INFINITY;
        for (ptrdiff_t p = groups.starts[cluster]; p < groups.starts[cluster + 1]; p++)
            job.cluster_at[p] = cluster, job.degrees[p] = -1; /* not yet in the tree */
    }
    ct_stage(pool, "validating", 3 * n);
    double work = (double)n * (double)n * (space->pair_work + 4);
    ct_parallel(pool, n_blocks, (double)n * space->pair_work, pack_block, &job);
    ct_parallel(pool, n_tasks, work, find_core_distances, &job);
    ct_parallel(pool, groups.k, work, find_sparseness, &job);
    ct_parallel(pool, n_tasks, work, find_separations, &job);
    for (ptrdiff_t p = 0; p < n && ct_ok(pool); p++) {
        double *least = &separation[job.cluster_at[p]];
        if (job.degrees[p] > 1)
            *least = ct_lesser(*least, ct_greater(job.core_distances[p], job.separation_at[p]));
    }
    ct_arena_free(&arena);
}
