/* Cophenetic distances, the heights at which pairs of leaves are joined, and their correlation with
 * the rows' own distances. */
#include <float.h>
#include <math.h>

#include "algorithms/hierarchy/tree.h"
#include "base/arith.h"

/* Two leaves are joined by the latest of the links between their positions. */
typedef struct {
    ptrdiff_t *position;    /* of each leaf */
    ptrdiff_t *leaf;        /* at each position */
    ptrdiff_t *link_before; /* the link that joins position p to p - 1; 0 at the start */
} layout;

static bool lay_out(ct_pool *pool, ct_arena *arena, const ct_link *links, ptrdiff_t n, layout *at) {
    at->position = CT_NEW(arena, ptrdiff_t, 2 * n - 1);
    at->leaf = CT_NEW(arena, ptrdiff_t, n);
    at->link_before = CT_ZEROS(arena, ptrdiff_t, n);
    if (!ct_allocated(pool, arena) || !ct_tree_starts(pool, links, n, at->position))
        return false;
    for (ptrdiff_t i = 0; i < n; i++)
        at->leaf[at->position[i]] = i;
    for (ptrdiff_t i = 0; i < n - 1; i++)
        at->link_before[at->position[(ptrdiff_t)links[i].right]] = i;
    return true;
}

typedef struct {
    const ct_link *links;
    ptrdiff_t n;
    layout at;
    double *by_position; /* n for each worker */
    double *out;
} cophenetic_job;

enum { ROW_BLOCK = 32 };

static void fill_rows(void *context, ptrdiff_t block, int worker) {
    cophenetic_job *job = context;
    ptrdiff_t n = job->n, *link_before = job->at.link_before, *position = job->at.position;
    double *heights = job->by_position + worker * n;
    for (ptrdiff_t i = block * ROW_BLOCK; i < ct_min(n - 1, (block + 1) * ROW_BLOCK); i++) {
        for (ptrdiff_t p = position[i] + 1, latest = 0; p < n; p++)
            heights[p] = job->links[latest = ct_max(latest, link_before[p])].height;
        for (ptrdiff_t p = position[i], latest = 0; p > 0; p--)
            heights[p - 1] = job->links[latest = ct_max(latest, link_before[p])].height;
        double *out = job->out + ct_condensed_index(n, i, i + 1);
        for (ptrdiff_t j = i + 1; j < n; j++)
            *out++ = heights[position[j]];
    }
}

void ct_cophenetic(ct_pool *pool, const ct_link *links, ptrdiff_t n, double *out) {
    ct_arena arena = {0};
    cophenetic_job job = {.links = links, .n = n, .out = out};
    job.by_position = CT_NEW(&arena, double, n * pool->size);
    if (lay_out(pool, &arena, links, n, &job.at))
        ct_parallel(pool, ct_ceil_div(n, ROW_BLOCK), 8.0 * n * n, fill_rows, &job);
    ct_arena_free(&arena);
}

/* Sums over pairs of the distances x, shifted and scaled to about [-1, 1], and of the heights y,
 * centred and scaled. */
typedef struct {
    double x, xx, xy;
} moments;

enum { STEP_ROWS = 12 };

typedef struct {
    ct_pool *pool;
    const ct_space *space;
    layout at;
    double *y; /* by link */
    double origin, unit;
    ptrdiff_t side;
    ct_panel *panels;
    double *buffers;
    moments *sums; /* by panel */
} correlation_job;

/* Adds the pairs of one row with the positions first..end, given the latest link before them. */
static void add_row(const correlation_job *job, const double *distances, ptrdiff_t first,
                    ptrdiff_t end, ptrdiff_t latest, moments *total) {
    moments sum = {0};
    double per_unit = 1 / job->unit;
    for (ptrdiff_t p = first; p < end; p++) {
        double x = (distances[p - first] - job->origin) * per_unit;
        latest = ct_max(latest, job->at.link_before[p]);
        sum = (moments){sum.x + x, sum.xx + x * x, sum.xy + x * job->y[latest]};
    }
    *total = (moments){total->x + sum.x, total->xx + sum.xx, total->xy + sum.xy};
}

/* The positions of one panel against all that come before them, the nearest first. */
static void add_panel(void *context, ptrdiff_t task, int worker) {
    correlation_job *job = context;
    ct_rows all = ct_listed(job->at.leaf, job->space->n);
    ct_panel *panel = &job->panels[worker];
    ct_pack(panel, ct_slice(all, task * job->side, job->side));
    ptrdiff_t first = task * job->side, end = first + panel->rows.count, latest = 0;
    double *buffer = job->buffers + worker * STEP_ROWS * job->side;
    moments sum = {0};
    for (ptrdiff_t stop = end; stop > 0 && ct_poll(job->pool, worker); stop -= STEP_ROWS) {
        ptrdiff_t start = ct_max(0, stop - STEP_ROWS);
        ct_distances(job->space, ct_slice(all, start, stop - start), panel, buffer, job->side);
        for (ptrdiff_t p = stop - 1; p >= start; p--) {
            ptrdiff_t skip = ct_max(0, p + 1 - first);
            latest = p < first ? ct_max(latest, job->at.link_before[p + 1]) : 0;
            add_row(job, buffer + (p - start) * job->side + skip, first + skip, end, latest, &sum);
        }
    }
    job->sums[task] = sum;
    ct_advance(job->pool, (end * (end - 1) - first * (first - 1)) / 2);
}

/* Takes the origin and the unit from the first row. By the triangle inequality, its greatest
 * distance is at least half of the greatest of all. */
static void choose_unit(correlation_job *job) {
    ptrdiff_t n = job->space->n;
    double low = INFINITY, high = 0;
    for (ptrdiff_t first = 1; first < n && ct_poll(job->pool, 0); first += job->side) {
        ct_pack(job->panels, ct_slice(ct_range(0, n), first, job->side));
        ct_distances(job->space, ct_range(0, 1), job->panels, job->buffers, job->side);
        for (ptrdiff_t j = 0; j < job->panels->rows.count; j++)
            low = ct_lesser(low, job->buffers[j]), high = ct_greater(high, job->buffers[j]);
    }
    job->origin = low;
    job->unit = high > 0 ? ct_greater(high, DBL_MIN) : 1;
}

static double pairs_joined(const ct_link *links, ptrdiff_t n, ptrdiff_t i) {
    double left = (double)ct_node_size(links, n, (ptrdiff_t)links[i].left);
    return left * (links[i].size - left);
}

/* Scales the heights and centres them on their mean over all pairs. Returns the sum of their
 * squares over all pairs. */
static double center_heights(const ct_link *links, ptrdiff_t n, double *y) {
    double unit = DBL_MIN, mean = 0, squares = 0;
    for (ptrdiff_t i = 0; i < n - 1; i++)
        unit = ct_greater(unit, links[i].height);
    for (ptrdiff_t i = 0; i < n - 1; i++) {
        y[i] = (links[i].height - links[n - 2].height) / unit;
        mean += y[i] * pairs_joined(links, n, i) / (0.5 * (double)n * (double)(n - 1));
    }
    for (ptrdiff_t i = 0; i < n - 1; i++) {
        y[i] -= mean;
        squares += y[i] * y[i] * pairs_joined(links, n, i);
    }
    return squares;
}

double ct_cophenetic_correlation(ct_pool *pool, const ct_link *links, const ct_space *space) {
    ct_arena arena = {0};
    correlation_job job = {.pool = pool, .space = space, .side = ct_block_side(space)};
    ptrdiff_t n = space->n, n_panels = ct_ceil_div(n, job.side), n_pairs = n * (n - 1) / 2;
    job.y = CT_NEW(&arena, double, n);
    job.panels = ct_panels_new(&arena, space, job.side, pool->size);
    job.buffers = CT_NEW(&arena, double, STEP_ROWS *job.side * pool->size);
    job.sums = CT_NEW(&arena, moments, n_panels);
    moments sum = {0};
    double yy = 0;
    if (lay_out(pool, &arena, links, n, &job.at)) {
        yy = center_heights(links, n, job.y);
        ct_stage(pool, "cophenetic correlation", n_pairs);
        choose_unit(&job);
        ct_parallel(pool, n_panels, (double)n_pairs * space->pair_work, add_panel, &job);
        for (const moments *part = job.sums; ct_ok(pool) && part < job.sums + n_panels; part++)
            sum = (moments){sum.x + part->x, sum.xx + part->xx, sum.xy + part->xy};
    }
    ct_arena_free(&arena);
    double xx = sum.xx - sum.x * sum.x / (double)ct_max(n_pairs, 1);
    return xx > 0 && yy > 0 ? ct_greater(-1, ct_lesser(1, sum.xy / sqrt(xx * yy))) : NAN;
}
