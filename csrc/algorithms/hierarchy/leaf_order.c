/* The optimal order of a tree's leaves (Bar-Joseph, Gifford and Jaakkola, 2001).
 *
 * For two leaves i and j that a node joins, cost(i, j) is the length of the shortest path through
 * the node's leaves that starts at i and ends at j. It crosses from one child to the other once:
 *
 *     cost(i, j) = min over h and k of cost(i, h) + distance(h, k) + cost(k, j),
 *
 * where h is any leaf of the first child that is not in the same half as i, and k likewise for j.
 * With the leaves in dendrogram order, each half is a range, and each of the two minima is a
 * matrix product over (min, +). All the costs fit in one symmetric n x n table. */
#include <math.h>
#include <string.h>

#include "algorithms/hierarchy/tree.h"
#include "base/arith.h"
#include "kernels/minima.h"

enum { TASK_ROWS = 32 };

/* The positions first .. end of a node's leaves. Its second child's begin at `middle`. */
typedef struct {
    ptrdiff_t first, middle, end;
} span;

typedef struct {
    ct_pool *pool;
    const ct_space *space;
    const ct_minima_kernels *minima;
    ct_link *links;
    ptrdiff_t n, stride, side;
    ptrdiff_t *starts; /* by node */
    ptrdiff_t *leaf;   /* by position */
    double *costs;
    ct_panel *panels;
    double *scratch; /* two blocks of TASK_ROWS x stride for each worker */
    span rows, columns;
} order_job;

static double *cost_at(const order_job *job, ptrdiff_t i, ptrdiff_t j) {
    return job->costs + i * job->stride + j;
}

static span span_of(const order_job *job, ptrdiff_t node) {
    ptrdiff_t first = job->starts[node], end = first + ct_node_size(job->links, job->n, node);
    ptrdiff_t middle =
        node < job->n ? end : job->starts[(ptrdiff_t)job->links[node - job->n].right];
    return (span){first, middle, end};
}

static ptrdiff_t width(span s) { return s.end - s.first; }

/* Where a path through the node can end if it starts at this position. In a leaf, it ends where it
 * starts. */
static span other_half(span s, ptrdiff_t position) {
    if (width(s) == 1)
        return s;
    return position < s.middle ? (span){s.middle, s.end, s.end}
                               : (span){s.first, s.middle, s.middle};
}

static void measure_block(void *context, ptrdiff_t block, int worker) {
    order_job *job = context;
    ct_rows columns = ct_listed(job->leaf + job->columns.first, width(job->columns));
    ct_pack(&job->panels[worker], ct_slice(columns, block * job->side, job->side));
    for (ptrdiff_t i = job->rows.first; i < job->rows.end; i += job->side) {
        ct_distances(job->space, ct_listed(job->leaf + i, ct_min(job->side, job->rows.end - i)),
                     &job->panels[worker], cost_at(job, i, job->columns.first + block * job->side),
                     job->stride);
        if (i > job->rows.first && !ct_poll(job->pool, worker))
            return;
    }
}

/* Writes the distances between `rows` and `columns` in the place of their costs. */
static bool measure(order_job *job) {
    double work = (double)width(job->rows) * (double)width(job->columns) * job->space->pair_work;
    return ct_parallel(job->pool, ct_ceil_div(width(job->columns), job->side), work, measure_block,
                       job);
}

/* out = a (min, +) b, in pieces that are short enough to poll between. */
static void multiply(const order_job *job, int worker, const double *a, const double *b,
                     double *out, ptrdiff_t n_rows, ptrdiff_t n_terms, ptrdiff_t n_columns) {
    enum { PIECE = 256 };
    for (ptrdiff_t j = 0; j < n_columns && (j == 0 || ct_poll(job->pool, worker)); j += PIECE)
        job->minima->min_plus(a, b + j, out + j, job->stride, n_rows, n_terms,
                              ct_min(PIECE, n_columns - j));
}

static ptrdiff_t count_tasks(ptrdiff_t first, ptrdiff_t end) {
    return ct_ceil_div(end - first, TASK_ROWS);
}

/* The costs of some rows of one half. They are written transposed, since other tasks still read
 * the distances. */
static void solve_rows(void *context, ptrdiff_t task, int worker) {
    order_job *job = context;
    span rows = job->rows, columns = job->columns;
    ptrdiff_t in_first_half = count_tasks(rows.first, rows.middle);
    ptrdiff_t i = task < in_first_half ? rows.first + task * TASK_ROWS
                                       : rows.middle + (task - in_first_half) * TASK_ROWS;
    ptrdiff_t count = ct_min(TASK_ROWS, (task < in_first_half ? rows.middle : rows.end) - i);
    double *to_crossing = job->scratch + 2 * worker * TASK_ROWS * job->stride;
    double *to_end = to_crossing + TASK_ROWS * job->stride;

    span h = other_half(rows, i);
    multiply(job, worker, cost_at(job, i, h.first), cost_at(job, h.first, columns.first),
             to_crossing + columns.first, count, width(h), width(columns));
    for (ptrdiff_t j = columns.first; j < columns.end && ct_ok(job->pool);) {
        span k = other_half(columns, j);
        ptrdiff_t end = j < columns.middle ? columns.middle : columns.end;
        multiply(job, worker, to_crossing + k.first, cost_at(job, k.first, j), to_end + j, count,
                 width(k), end - j);
        j = end;
    }
    for (ptrdiff_t j = columns.first; j < columns.end && ct_ok(job->pool); j++)
        for (ptrdiff_t r = 0; r < count; r++)
            *cost_at(job, j, i + r) = to_end[r * job->stride + j];
}

static void mirror_rows(void *context, ptrdiff_t task, int worker) {
    order_job *job = context;
    ptrdiff_t first = job->rows.first + task * 8, end = ct_min(first + 8, job->rows.end);
    for (ptrdiff_t j = job->columns.first; j < job->columns.end; j++)
        for (ptrdiff_t i = first; i < end; i++)
            *cost_at(job, i, j) = *cost_at(job, j, i);
}

static void solve_node(order_job *job, const ct_link *link) {
    span left = span_of(job, (ptrdiff_t)link->left), right = span_of(job, (ptrdiff_t)link->right);
    bool left_is_smaller = width(left) < width(right); /* vectors run along the larger child */
    span rows = job->rows = left_is_smaller ? left : right;
    job->columns = left_is_smaller ? right : left;
    double n_pairs = (double)width(left) * (double)width(right);
    ptrdiff_t n_tasks = count_tasks(rows.first, rows.middle) + count_tasks(rows.middle, rows.end);
    measure(job);
    ct_parallel(job->pool, n_tasks, n_pairs * link->size, solve_rows, job);
    ct_parallel(job->pool, ct_ceil_div(width(rows), 8), 8 * n_pairs, mirror_rows, job);
    ct_advance(job->pool, (ptrdiff_t)n_pairs);
}

/* The positions at which a node's path starts and ends. */
typedef struct {
    ptrdiff_t from, to;
} ends;

/* The pair h of `rows` and k of `columns` with the least before[h] + table[h][k] + after[k]. */
static ends least_pair(const order_job *job, const double *before, const double *after) {
    ends best = {job->rows.first, job->columns.first};
    double least = INFINITY;
    for (ptrdiff_t h = job->rows.first; h < job->rows.end; h++) {
        const double *values = cost_at(job, h, job->columns.first);
        ptrdiff_t k = job->minima->least(values, after + job->columns.first, width(job->columns));
        double total = k < 0 ? INFINITY : before[h] + (values[k] + after[job->columns.first + k]);
        if (total < least)
            least = total, best = (ends){h, job->columns.first + k};
    }
    return best;
}

/* From the root down, finds where each path crosses, and puts the child that it starts in first. */
static void trace_back(order_job *job, ends *paths) {
    ptrdiff_t n = job->n;
    job->rows = span_of(job, (ptrdiff_t)job->links[n - 2].left);
    job->columns = span_of(job, (ptrdiff_t)job->links[n - 2].right);
    memset(job->scratch, 0, (size_t)n * sizeof *job->scratch);
    paths[2 * n - 2] = least_pair(job, job->scratch, job->scratch);
    for (ptrdiff_t node = 2 * n - 2; node >= n && ct_poll(job->pool, 0); node--) {
        ct_link *link = &job->links[node - n];
        ends path = paths[node];
        if (path.from > path.to)
            *link = (ct_link){link->right, link->left, link->height, link->size};
        ptrdiff_t left = (ptrdiff_t)link->left, right = (ptrdiff_t)link->right;
        job->rows = other_half(span_of(job, left), path.from);
        job->columns = other_half(span_of(job, right), path.to);
        if (!measure(job))
            return;
        ends crossing = least_pair(job, cost_at(job, path.from, 0), cost_at(job, path.to, 0));
        paths[left] = (ends){path.from, crossing.from};
        paths[right] = (ends){crossing.to, path.to};
    }
}

void ct_order_leaves(ct_pool *pool, const ct_space *space, ct_link *links) {
    ct_arena arena = {0};
    ptrdiff_t n = space->n;
    order_job job = {.pool = pool, .space = space, .links = links, .n = n};
    job.minima = CT_KERNELS_OF(ct_minima, pool->isa, f64);
    job.stride = ct_round_up(n, 16) + 8; /* an odd number of cache lines, against aliasing */
    job.side = ct_block_side(space);
    job.starts = CT_NEW(&arena, ptrdiff_t, 2 * n - 1);
    job.leaf = CT_NEW(&arena, ptrdiff_t, n);
    job.costs = CT_NEW(&arena, double, job.stride *n);
    job.panels = ct_panels_new(&arena, space, job.side, pool->size);
    job.scratch = CT_NEW(&arena, double, 2 * TASK_ROWS * job.stride * pool->size);
    ends *paths = CT_NEW(&arena, ends, 2 * n - 1);
    if (n > 1 && ct_allocated(pool, &arena) && ct_tree_starts(pool, links, n, job.starts)) {
        ct_stage(pool, "ordering leaves", n * (n - 1) / 2);
        for (ptrdiff_t i = 0; i < n; i++) {
            job.leaf[job.starts[i]] = i;
            *cost_at(&job, i, i) = 0;
        }
        for (ptrdiff_t i = 0; i < n - 1 && ct_poll(pool, 0); i++)
            solve_node(&job, &links[i]);
        if (ct_ok(pool))
            trace_back(&job, paths);
    }
    ct_arena_free(&arena);
}
