/* DIANA. A cluster is split by a splinter group: it starts with the row that is farthest from the
 * others on average, and takes one row at a time for as long as any is nearer to it than to the
 * rest. Running sums of the distances to both sides make a move cost one row of distances.
 *
 * Where splinters are small, as among ties, the rest keeps its sums for the next split. They are
 * recomputed before subtraction has cost them accuracy. */
#include <math.h>
#include <string.h>

#include "algorithms/hierarchy/hierarchy.h"
#include "algorithms/hierarchy/merges.h"

enum { STEP_ROWS = 12 };

typedef struct {
    ptrdiff_t first, count;
} part;

typedef struct {
    ct_pool *pool;
    const ct_space *space;
    ptrdiff_t *members; /* each cluster is a part of these, in the rows' order */
    ct_merges splits;
    part *waiting;
    ptrdiff_t n_waiting;

    /* The cluster whose distances were last summed. The arrays go by position in it. */
    ptrdiff_t *rows, count, side, task_panels, from;
    ct_panel *panels;
    double *buffers;
    double *to_rest;      /* the sum of distances; NaN for a row that has left the rest */
    double *to_splinter;  /* likewise */
    double *eccentricity; /* an upper bound on the greatest distance to the rest */
    double *distances;    /* from one row */
    bool *in_splinter;
} diana_job;

static void sum_panel(void *context, ptrdiff_t p, int worker) {
    diana_job *job = context;
    ct_rows all = ct_listed(job->rows, job->count);
    ct_pack(&job->panels[p], ct_slice(all, p * job->side, job->side));
    ptrdiff_t width = job->panels[p].rows.count;
    double *restrict sums = job->to_rest + p * job->side;
    double *restrict eccentricity = job->eccentricity + p * job->side;
    double *buffer = job->buffers + worker * STEP_ROWS * job->side;
    for (ptrdiff_t j = 0; j < width; j++)
        sums[j] = eccentricity[j] = 0;
    for (ptrdiff_t i = 0; i < all.count && (i == 0 || ct_poll(job->pool, worker)); i += STEP_ROWS) {
        ct_rows step = ct_slice(all, i, STEP_ROWS);
        ct_distances(job->space, step, &job->panels[p], buffer, width);
        for (const double *row = buffer; row < buffer + step.count * width; row += width)
            for (ptrdiff_t j = 0; j < width; j++) {
                sums[j] += row[j];
                eccentricity[j] = ct_greater(eccentricity[j], row[j]);
            }
    }
}

static bool sum_distances(diana_job *job, part cluster) {
    job->count = cluster.count;
    memcpy(job->rows, job->members + cluster.first, (size_t)cluster.count * sizeof *job->rows);
    double work = (double)cluster.count * (double)cluster.count * job->space->pair_work;
    return ct_parallel(job->pool, ct_ceil_div(cluster.count, job->side), work, sum_panel, job);
}

static void measure_task(void *context, ptrdiff_t task, int worker) {
    diana_job *job = context;
    ptrdiff_t p = task * job->task_panels, end = p + job->task_panels;
    for (; p < end && p * job->side < job->count; p++)
        ct_distances(job->space, ct_range(job->from, 1), &job->panels[p],
                     job->distances + p * job->side, job->side);
}

static bool measure_from(diana_job *job, ptrdiff_t position) {
    job->from = job->rows[position];
    return ct_parallel(job->pool, ct_ceil_div(job->count, job->side * job->task_panels),
                       (double)job->count * job->space->pair_work, measure_task, job);
}

/* The position of the greatest value that is not NaN. */
static ptrdiff_t argmax(const double *values, ptrdiff_t count) {
    ptrdiff_t at = 0;
    double maximum = -INFINITY;
    for (ptrdiff_t i = 0; i < count; i++)
        if (values[i] > maximum)
            maximum = values[i], at = i;
    return at;
}

static double exact_eccentricity(diana_job *job, ptrdiff_t position) {
    double eccentricity = 0;
    for (ptrdiff_t j = 0, count = measure_from(job, position) ? job->count : 0; j < count; j++)
        if (job->distances[j] > eccentricity && !isnan(job->eccentricity[j]))
            eccentricity = job->distances[j];
    return eccentricity;
}

/* When an outlier leaves, every bound is far too high. By the triangle inequality, a row's distance
 * to the medoid plus the medoid's eccentricity is a bound too. */
static void tighten_eccentricities(diana_job *job) {
    ptrdiff_t medoid = argmax(job->to_rest, job->count);
    for (ptrdiff_t j = 0; j < job->count; j++)
        if (job->to_rest[j] < job->to_rest[medoid])
            medoid = j;
    double radius = exact_eccentricity(job, medoid);
    for (ptrdiff_t j = 0; j < job->count && ct_ok(job->pool); j++)
        job->eccentricity[j] =
            ct_lesser(1.001 * (job->distances[j] + radius), job->eccentricity[j]);
}

/* The diameter of the rest. It replaces the greatest bound by the exact value, until an exact value
 * is the greatest. Returns 0 where summing all the distances again would be faster. */
static double diameter(diana_job *job) {
    for (ptrdiff_t tries = 0; tries < job->count / 8 && ct_ok(job->pool); tries++) {
        if (tries == 1 && job->space->obeys_triangle)
            tighten_eccentricities(job);
        ptrdiff_t farthest = argmax(job->eccentricity, job->count);
        double eccentricity = exact_eccentricity(job, farthest);
        if (eccentricity >= job->eccentricity[farthest])
            return eccentricity;
        job->eccentricity[farthest] = eccentricity;
    }
    return 0;
}

/* Returns the size of the splinter, and flags its rows. */
static ptrdiff_t grow_splinter(diana_job *job, ptrdiff_t size) {
    double *restrict to_rest = job->to_rest, *restrict to_splinter = job->to_splinter;
    memset(to_splinter, 0, (size_t)job->count * sizeof *to_splinter);
    memset(job->in_splinter, 0, (size_t)job->count * sizeof *job->in_splinter);
    ptrdiff_t moved = 0, next = argmax(to_rest, job->count);
    while (next >= 0 && moved < size - 1 && measure_from(job, next)) {
        job->in_splinter[next] = true;
        to_rest[next] = job->eccentricity[next] = NAN;
        moved++;
        /* The difference of the two means, times both counts. */
        double *restrict gain = job->distances, others = (double)(size - moved - 1);
        for (ptrdiff_t j = 0; j < job->count; j++) {
            to_rest[j] -= gain[j];
            to_splinter[j] += gain[j];
            gain[j] = to_rest[j] * (double)moved - to_splinter[j] * others;
        }
        next = argmax(gain, job->count);
        if (!(gain[next] > 0))
            next = -1;
    }
    return moved;
}

static void enqueue(diana_job *job, part cluster) {
    if (cluster.count > 1)
        job->waiting[job->n_waiting++] = cluster;
}

/* Splits once, and returns the rest. */
static part split(diana_job *job, part cluster, double height) {
    ptrdiff_t moved = grow_splinter(job, cluster.count);
    if (!ct_ok(job->pool))
        return (part){0};
    ptrdiff_t *splinter = job->members + cluster.first, *rest = splinter + moved;
    for (ptrdiff_t j = 0, s = 0, r = 0; j < job->count; j++)
        if (job->in_splinter[j])
            splinter[s++] = job->rows[j];
        else if (!isnan(job->eccentricity[j]))
            rest[r++] = job->rows[j];
    ct_add_merge(&job->splits, *splinter, *rest, height);
    ct_advance(job->pool, 1);
    enqueue(job, (part){cluster.first, moved});
    return (part){cluster.first + moved, cluster.count - moved};
}

static void divide(diana_job *job, part cluster) {
    if (!sum_distances(job, cluster))
        return;
    double widest = job->eccentricity[argmax(job->eccentricity, job->count)], height = widest;
    if (widest == 0) {
        for (ptrdiff_t i = cluster.count - 1; i > 0; i--)
            ct_add_merge(&job->splits, job->rows[0], job->rows[i], 0);
        ct_advance(job->pool, cluster.count - 1);
        return;
    }
    do
        cluster = split(job, cluster, height);
    while (cluster.count > 1 && 8 * cluster.count > 7 * job->count &&
           (height = diameter(job)) > widest / 4);
    enqueue(job, cluster);
}

/* Read backwards, the splits are merges. */
static void reverse(ct_merges *splits) {
    for (ptrdiff_t i = 0, j = splits->count - 1; i < j; i++, j--) {
        ct_merge first = splits->items[i];
        splits->items[i] = splits->items[j];
        splits->items[j] = first;
    }
}

void ct_diana(ct_pool *pool, const ct_space *space, ct_link *links) {
    ct_arena arena = {0};
    ptrdiff_t n = space->n;
    diana_job job = {.pool = pool, .space = space, .side = ct_min(n, ct_block_side(space))};
    job.task_panels = 1 + (ptrdiff_t)(128 / space->pair_work);
    job.members = CT_NEW(&arena, ptrdiff_t, n);
    job.splits.items = CT_NEW(&arena, ct_merge, n - 1);
    job.waiting = CT_NEW(&arena, part, n / 2);
    job.rows = CT_NEW(&arena, ptrdiff_t, n);
    job.panels = ct_panels_new(&arena, space, job.side, ct_ceil_div(n, job.side));
    job.buffers = CT_NEW(&arena, double, STEP_ROWS *job.side * pool->size);
    job.to_rest = CT_NEW(&arena, double, n);
    job.to_splinter = CT_NEW(&arena, double, n);
    job.eccentricity = CT_NEW(&arena, double, n);
    job.distances = CT_NEW(&arena, double, n);
    job.in_splinter = CT_NEW(&arena, bool, n);
    if (ct_allocated(pool, &arena)) {
        for (ptrdiff_t i = 0; i < n; i++)
            job.members[i] = i;
        ct_stage(pool, "splitting", n - 1);
        enqueue(&job, (part){0, n});
        while (job.n_waiting && ct_ok(pool))
            divide(&job, job.waiting[--job.n_waiting]);
        reverse(&job.splits);
        ct_write_links(pool, &job.splits, true, links);
    }
    ct_arena_free(&arena);
}
