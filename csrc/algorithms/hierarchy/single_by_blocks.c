/* Single linkage where no screen prunes, as with stored distances. It takes each distance once,
 * where Borůvka's rounds take it several times. Like SLINK (Sibson, 1973) it adds rows to the
 * dendrogram of the rows before them, but a block at a time, so that distances come in tiles.
 *
 * A new row *touches* a cluster of the dendrogram so far if it is nearer to that cluster than the
 * height at which the cluster merges. Only its edges to the lowest clusters that it touches can be
 * in the new spanning tree, and they are few. Kruskal's algorithm picks that tree from these edges,
 * the old tree and the block's own tree.
 *
 * Such an edge names the cluster's first row, which need not be the nearest. The dendrogram is the
 * same, as long as Kruskal's algorithm takes the older of two equal edges first. */
#include <math.h>

#include "algorithms/hierarchy/single_by_blocks.h"
#include "base/arith.h"
#include "base/sort.h"
#include "base/union_find.h"
#include "kernels/minima.h"
#include "kernels/tiles.h"

enum { BLOCK = 384, STEP_ROWS = 24, MAX_TASKS = BLOCK / CT_PANEL_STRIP };

/* The dendrogram is a list of rows, in which the larger part of a cluster comes first. */
typedef struct {
    ptrdiff_t first, last, size; /* at the root of a cluster */
    ptrdiff_t next, next_merge;  /* the row after this one, and the edge that joins the two */
} leaf;

typedef struct {
    ct_pool *pool;
    const ct_space *space;
    const ct_minima_kernels *minima;
    ct_rows old, block;

    ct_merges tree; /* by height */
    ct_sets clusters;
    leaf *leaves;
    ptrdiff_t *order, *next_merges; /* the old rows by position, and the edges after them */

    ptrdiff_t width, depth; /* the most rows in a panel, and the most clusters on a stack */
    ct_panel *panels;
    double *buffers;
    double *inner; /* the block's own distances, above the diagonal */
    ptrdiff_t inner_side;

    ct_merge *edges; /* the candidates: a tree's, then `capacity` for each task */
    ptrdiff_t capacity, n_found[MAX_TASKS];
    ct_keyed *sorted;
} single_job;

static double within_block(const single_job *job, ptrdiff_t i, ptrdiff_t j) {
    return job->inner[ct_min(i, j) * job->inner_side + ct_max(i, j)];
}

static ptrdiff_t first_edge(const single_job *job, ptrdiff_t task) {
    return job->old.count + job->block.count + task * job->capacity;
}

/* A cluster, and its distances to the rows of a panel: -infinity for a row that touches one of its
 * parts. */
typedef struct {
    ptrdiff_t position;
    double *distances;
} cluster;

/* Adds an edge for each row of the panel that touches the cluster, which merges at `height`. A row
 * needs none if it is at least as near to the panel's row that is nearest to the cluster. */
static void add_touches(single_job *job, ptrdiff_t task, ptrdiff_t count, cluster part,
                        double height) {
    double *distances = part.distances;
    ptrdiff_t first = task * job->width, nearest = 0;
    for (ptrdiff_t j = 1; j < count; j++)
        nearest = fabs(distances[j]) < fabs(distances[nearest]) ? j : nearest;
    for (ptrdiff_t j = 0; j < count; j++) {
        if (fabs(distances[j]) >= height)
            continue;
        bool is_needed =
            j == nearest || within_block(job, first + j, first + nearest) > distances[j];
        if (is_needed && job->n_found[task] < job->capacity)
            job->edges[first_edge(job, task) + job->n_found[task]++] =
                (ct_merge){job->order[part.position], ct_row(job->block, first + j), distances[j]};
        distances[j] = -INFINITY;
    }
}

static void join(single_job *job, ptrdiff_t task, ptrdiff_t count, cluster left, cluster right) {
    double height = job->tree.items[job->next_merges[right.position - 1]].height;
    if (job->minima->any_below(left.distances, count, height))
        add_touches(job, task, count, left, height);
    if (job->minima->any_below(right.distances, count, height))
        add_touches(job, task, count, right, height);
    job->minima->lower(left.distances, right.distances, count);
}

static void measure_block(single_job *job, ptrdiff_t task, const ct_panel *panel, int worker) {
    ptrdiff_t first = task * job->width;
    ct_rows above = ct_slice(job->block, 0, first + panel->rows.count - 1);
    for (ptrdiff_t i = 0; i < above.count && ct_poll(job->pool, worker); i += STEP_ROWS)
        ct_distances(job->space, ct_slice(above, i, STEP_ROWS), panel,
                     job->inner + i * job->inner_side + first, job->inner_side);
}

/* Finds the edges of one panel of the block. It visits the old rows in the dendrogram's order, and
 * keeps a stack of the clusters that are complete but have not yet merged. */
static void touch_task(void *context, ptrdiff_t task, int worker) {
    single_job *job = context;
    ct_panel panel = job->panels[worker];
    ct_pack(&panel, ct_slice(job->block, task * job->width, job->width));
    measure_block(job, task, &panel, worker);

    ptrdiff_t count = panel.rows.count, width = job->width, top = -1;
    double *buffer = job->buffers + worker * (STEP_ROWS + job->depth) * width;
    ct_rows rows = ct_listed(job->order, job->old.count);
    cluster stack[64];
    job->n_found[task] = 0;
    for (ptrdiff_t p = 0; p < rows.count; p++) {
        if (p % STEP_ROWS == 0) {
            if (!ct_poll(job->pool, worker))
                return;
            ct_distances(job->space, ct_slice(rows, p, STEP_ROWS), &panel, buffer, width);
        }
        cluster newest = {p, buffer + p % STEP_ROWS * width};
        for (; top >= 0 && job->next_merges[newest.position - 1] < job->next_merges[p];
             newest = stack[top--])
            join(job, task, count, stack[top], newest);
        top++;
        stack[top] = (cluster){newest.position, buffer + (STEP_ROWS + top) * width};
        if (newest.position == p)
            memcpy(stack[top].distances, newest.distances, (size_t)count * sizeof(double));
    }
    if (top == 0)
        add_touches(job, task, count, stack[0], INFINITY);
}

/* The block's own spanning tree (Prim, 1957). */
static void prim_on_block(const single_job *job, ct_merges *edges) {
    ptrdiff_t outside[BLOCK], from[BLOCK], count = job->block.count - 1, newest = count;
    double lengths[BLOCK];
    for (ptrdiff_t i = 0; i < count; i++)
        outside[i] = i, from[i] = newest, lengths[i] = INFINITY;
    while (count > 0) {
        ptrdiff_t at = 0;
        double least = INFINITY;
        for (ptrdiff_t i = 0; i < count; i++) {
            double distance = within_block(job, newest, outside[i]);
            if (distance < lengths[i])
                lengths[i] = distance, from[i] = newest;
            if (lengths[i] < least)
                least = lengths[i], at = i;
        }
        newest = outside[at];
        ct_add_merge(edges, ct_row(job->block, from[at]), ct_row(job->block, newest), least);
        count--;
        outside[at] = outside[count], from[at] = from[count], lengths[at] = lengths[count];
    }
}

static void take_edge(single_job *job, ct_merge edge) {
    ptrdiff_t a = ct_find(job->clusters, edge.a), b = ct_find(job->clusters, edge.b);
    if (!ct_unite(job->clusters, a, b))
        return;
    leaf *leaves = job->leaves, *root = &leaves[ct_min(a, b)];
    bool a_is_larger = leaves[a].size >= leaves[b].size;
    leaf left = leaves[a_is_larger ? a : b], right = leaves[a_is_larger ? b : a];
    leaves[left.last].next = right.first;
    leaves[left.last].next_merge = job->tree.count;
    root->first = left.first, root->last = right.last, root->size = left.size + right.size;
    job->tree.items[job->tree.count++] = edge;
}

/* Kruskal (1956), over the first `count` of `sorted`. Then puts the rows in dendrogram order. */
static void kruskal(single_job *job, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < job->old.count; i++) {
        ptrdiff_t row = ct_row(job->old, i);
        atomic_init(&job->clusters.parent[row], row);
        job->leaves[row] = (leaf){row, row, 1, row, PTRDIFF_MAX};
    }
    job->tree.count = 0;
    for (ptrdiff_t i = 0; i < count; i++)
        take_edge(job, job->edges[job->sorted[i].index]);
    ptrdiff_t row = job->leaves[ct_find(job->clusters, ct_row(job->old, 0))].first;
    for (ptrdiff_t p = 0; p < job->old.count; p++, row = job->leaves[row].next)
        job->order[p] = row, job->next_merges[p] = job->leaves[row].next_merge;
}

static ptrdiff_t list_edges(single_job *job, ptrdiff_t count, ptrdiff_t first, ptrdiff_t n_edges) {
    for (ptrdiff_t i = first; i < first + n_edges; i++)
        job->sorted[count++] = (ct_keyed){ct_key_of(job->edges[i].height), i};
    return count;
}

/* Returns false, and adds nothing, if the block has more edges than fit. A block of one
 * row always fits. */
static bool add_block(single_job *job) {
    ptrdiff_t n_tasks = ct_ceil_div(job->block.count, job->width);
    double n_pairs = (double)job->block.count * (double)(job->old.count + job->block.count / 2);
    if (!ct_parallel(job->pool, n_tasks, n_pairs * job->space->pair_work, touch_task, job))
        return false;
    ct_merges own = {job->edges, job->tree.count};
    memcpy(own.items, job->tree.items, (size_t)own.count * sizeof *own.items);
    prim_on_block(job, &own);
    ptrdiff_t count = list_edges(job, 0, 0, own.count);
    for (ptrdiff_t task = 0; task < n_tasks; task++) {
        if (job->n_found[task] == job->capacity)
            return false;
        count = list_edges(job, count, first_edge(job, task), job->n_found[task]);
    }
    job->old.count += job->block.count;
    if (ct_sort(job->pool, job->sorted, count))
        kruskal(job, count);
    ct_advance(job->pool, job->block.count);
    return true;
}

void ct_link_single_by_blocks(ct_pool *pool, const ct_space *space, ct_rows rows,
                              ct_merges *merges) {
    ct_arena arena = {0};
    ptrdiff_t n = rows.count, side = ct_min(n, BLOCK);
    single_job job = {
        .pool = pool, .space = space, .old = ct_slice(rows, 0, 0), .inner_side = side};
    job.minima = CT_KERNELS_OF(ct_minima, pool->isa, f64);
    job.tree.items = merges->items + merges->count;
    job.clusters = ct_sets_new(&arena, space->n);
    job.leaves = CT_NEW(&arena, leaf, space->n);
    job.order = CT_NEW(&arena, ptrdiff_t, n);
    job.next_merges = CT_NEW(&arena, ptrdiff_t, n);
    job.width = space->prefers_long_panels ? BLOCK / 2
                : space->pair_work < 2000  ? ct_min(BLOCK / 4, ct_block_side(space))
                                           : CT_PANEL_STRIP;
    job.depth = 1 + (ptrdiff_t)log2((double)n);
    job.panels = ct_panels_new(&arena, space, ct_min(side, job.width), pool->size);
    job.buffers = CT_NEW(&arena, double, (STEP_ROWS + job.depth) * job.width * pool->size);
    job.inner = CT_NEW(&arena, double, (side * side));
    job.capacity = n > BLOCK ? 2 * n + 4 * job.width : 1;
    ptrdiff_t max_edges = n + ct_ceil_div(side, job.width) * job.capacity;
    job.edges = CT_NEW(&arena, ct_merge, max_edges);
    job.sorted = CT_NEW(&arena, ct_keyed, max_edges);
    for (ptrdiff_t size = BLOCK; job.old.count < n && ct_allocated(pool, &arena);) {
        job.block = ct_slice(rows, job.old.count, size);
        size = add_block(&job) ? ct_min(2 * size, BLOCK) : job.block.count / 2;
    }
    merges->count += job.tree.count;
    ct_arena_free(&arena);
}
