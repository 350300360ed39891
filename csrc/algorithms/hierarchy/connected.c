/* The heap merge over a graph: only adjacent clusters merge.
 *
 * Each edge holds the linkage's distance between its two clusters, and a heap holds each cluster's
 * shortest edge as of its last scan. Only a merge changes an edge, and the union is scanned at
 * once, so no edge is shorter than the top of the heap. As in heap_merge.c, a key that proves out
 * of date is repaired when it comes to the top.
 *
 * Clusters that are adjacent stay so, and the update of Lance and Williams keeps their distance.
 * Each pair of rows is therefore measured at most once. */
#include "algorithms/hierarchy/cluster_distances.h"
#include "algorithms/hierarchy/hierarchy.h"
#include "algorithms/hierarchy/proximities.h"
#include "base/heap.h"

enum { NONE = -1, POLL_WORK = 1 << 16 };

/* Edge e is the two arcs 2e and 2e + 1, one in the list of each end. A removed edge has no targets,
 * and each of its arcs leaves its list at the next scan. */
typedef struct {
    ptrdiff_t target, next;
} arc;

typedef struct {
    ct_pool *pool;
    ct_clusters clusters;
    ct_merges merges;
    arc *arcs;
    double *length;                      /* by edge */
    ptrdiff_t *first_arc, *shortest_arc; /* by cluster */
    bool *is_gone;
    ct_heap heap;
    ptrdiff_t work; /* arcs scanned since the last poll */

    /* Scratch for one merge. */
    ptrdiff_t *slot; /* by cluster: its place among the union's neighbours, or NONE */
    ptrdiff_t *neighbors, *edges, n_neighbors;
    double *to_part[2]; /* by slot: the distance to each part; NaN where they were not adjacent */
    ptrdiff_t *unmeasured;
    double *distances;
} merge_job;

static void remove_edge(merge_job *job, ptrdiff_t a) {
    job->arcs[a].target = job->arcs[a ^ 1].target = NONE;
}

static void push_arc(merge_job *job, ptrdiff_t cluster, ptrdiff_t a) {
    job->arcs[a].next = job->first_arc[cluster];
    job->first_arc[cluster] = a;
}

static void scan(merge_job *job, ptrdiff_t cluster) {
    ct_heap_entry best = {INFINITY, PTRDIFF_MAX};
    job->shortest_arc[cluster] = NONE;
    for (ptrdiff_t *link = &job->first_arc[cluster]; *link != NONE; job->work++) {
        arc *at = &job->arcs[*link];
        if (at->target == NONE) {
            *link = at->next;
            continue;
        }
        ct_heap_entry edge = {job->length[*link / 2], at->target};
        if (ct_heap_precedes(edge, best))
            best = edge, job->shortest_arc[cluster] = *link;
        link = &at->next;
    }
    ct_heap_set(&job->heap, cluster, best.key);
}

/* Lists the union's neighbours, and leaves `kept` with one edge to each. */
static void contract(merge_job *job, ptrdiff_t kept, ptrdiff_t gone) {
    job->n_neighbors = 0;
    for (int part = 0; part < 2; part++)
        for (ptrdiff_t a = job->first_arc[part ? gone : kept], next; a != NONE; a = next) {
            ptrdiff_t neighbor = job->arcs[a].target;
            next = job->arcs[a].next;
            if (neighbor == NONE)
                continue;
            if (job->slot[neighbor] != NONE) {
                job->to_part[part][job->slot[neighbor]] = job->length[a / 2];
                remove_edge(job, a);
                continue;
            }
            ptrdiff_t slot = job->slot[neighbor] = job->n_neighbors++;
            job->neighbors[slot] = neighbor;
            job->edges[slot] = a / 2;
            job->to_part[part][slot] = job->length[a / 2];
            job->to_part[!part][slot] = NAN;
            if (part) {
                job->arcs[a ^ 1].target = kept;
                push_arc(job, kept, a);
            }
        }
    for (ptrdiff_t slot = 0; slot < job->n_neighbors; slot++)
        job->slot[job->neighbors[slot]] = NONE;
}

/* Fills in the distances from a part to the neighbours that only the other part had. */
static void measure_new_neighbors(merge_job *job, ptrdiff_t part, double *to_part) {
    ptrdiff_t count = 0;
    for (ptrdiff_t slot = 0; slot < job->n_neighbors; slot++)
        if (isnan(to_part[slot]))
            job->unmeasured[count++] = job->neighbors[slot];
    ct_cluster_distances(&job->clusters, part, job->unmeasured, count, job->distances);
    for (ptrdiff_t slot = 0, i = 0; slot < job->n_neighbors; slot++)
        if (isnan(to_part[slot]))
            to_part[slot] = job->distances[i++];
}

static void merge(merge_job *job, ptrdiff_t a, ptrdiff_t b, double height) {
    ct_clusters *clusters = &job->clusters;
    const double *size = clusters->size;
    ptrdiff_t kept = size[a] >= size[b] ? a : b, gone = a + b - kept;
    ct_add_merge(&job->merges, a, b, height);
    contract(job, kept, gone);
    if (clusters->has_means) {
        ct_clusters_merge(clusters, kept, gone, height);
        ct_cluster_distances(clusters, kept, job->neighbors, job->n_neighbors, job->distances);
    } else {
        measure_new_neighbors(job, kept, job->to_part[0]);
        measure_new_neighbors(job, gone, job->to_part[1]);
        ct_union joined = ct_union_of(clusters->method, size[kept], size[gone], height);
        for (ptrdiff_t slot = 0; slot < job->n_neighbors; slot++)
            job->distances[slot] =
                ct_update(clusters->method, joined, job->to_part[0][slot], job->to_part[1][slot],
                          size[job->neighbors[slot]], NULL);
        ct_clusters_merge(clusters, kept, gone, height);
    }
    for (ptrdiff_t slot = 0; slot < job->n_neighbors; slot++)
        job->length[job->edges[slot]] = job->distances[slot];
    job->is_gone[gone] = true;
    ct_heap_set(&job->heap, gone, INFINITY);
    ct_advance(job->pool, 1);
    scan(job, kept);
}

static bool goes_on(merge_job *job) {
    if (job->clusters.has_means && job->work * job->clusters.means.points.d < POLL_WORK)
        return ct_ok(job->pool);
    job->work = 0;
    return ct_poll(job->pool, 0);
}

static void add_edges(merge_job *job, const ct_graph *graph) {
    for (ptrdiff_t i = 0; i < graph->n; i++)
        job->first_arc[i] = job->slot[i] = NONE;
    for (ptrdiff_t i = 0, n_edges = 0; i < graph->n && goes_on(job); i++) {
        ptrdiff_t count = 0;
        for (ptrdiff_t entry = graph->starts[i]; entry < graph->starts[i + 1]; entry++)
            if (graph->neighbors[entry] > i)
                job->neighbors[count++] = graph->neighbors[entry];
        ct_cluster_distances(&job->clusters, i, job->neighbors, count, job->length + n_edges);
        for (ptrdiff_t q = 0; q < count; q++, n_edges++) {
            job->arcs[2 * n_edges].target = job->neighbors[q];
            job->arcs[2 * n_edges + 1].target = i;
            push_arc(job, i, 2 * n_edges);
            push_arc(job, job->neighbors[q], 2 * n_edges + 1);
        }
        if (ct_ok(job->pool))
            scan(job, i);
    }
}

static void merge_adjacent(merge_job *job) {
    while (goes_on(job) && job->heap.entries[0].key < INFINITY) {
        ct_heap_entry top = job->heap.entries[0];
        ptrdiff_t a = job->shortest_arc[top.item], neighbor = job->arcs[a].target;
        if (neighbor != NONE && job->length[a / 2] == top.key) {
            remove_edge(job, a);
            merge(job, top.item, neighbor, top.key);
        } else {
            scan(job, top.item);
        }
    }
}

/* The graph's separate pieces merge last, as they would without it. */
static void merge_pieces(merge_job *job, ct_arena *arena) {
    ct_proximities matrix;
    if (!ct_proximities_new(job->pool, arena, job->heap.n - job->merges.count, &matrix))
        return;
    for (ptrdiff_t row = 0, i = 0; row < job->heap.n; row++)
        if (!job->is_gone[row])
            matrix.first_row[i] = row, matrix.size[i++] = job->clusters.size[row];
    for (ptrdiff_t i = 0; i < matrix.n - 1 && ct_poll(job->pool, 0); i++)
        ct_cluster_distances(&job->clusters, matrix.first_row[i], matrix.first_row + i + 1,
                             matrix.n - i - 1, ct_proximity(&matrix, i, i + 1));
    ct_merge_by_heap(job->pool, &matrix, &(ct_linkage){.method = job->clusters.method},
                     &job->merges);
}

void ct_link_connected(ct_pool *pool, const ct_space *space, const ct_points *points,
                       const ct_graph *graph, ct_method method, ct_link *links) {
    ct_arena arena = {0};
    ptrdiff_t n = graph->n, n_arcs = graph->starts[n];
    merge_job job = {
        .pool = pool,
        .merges = {CT_NEW(&arena, ct_merge, n - 1), 0},
        .arcs = CT_NEW(&arena, arc, n_arcs),
        .length = CT_NEW(&arena, double, n_arcs / 2),
        .first_arc = CT_NEW(&arena, ptrdiff_t, n),
        .shortest_arc = CT_NEW(&arena, ptrdiff_t, n),
        .is_gone = CT_ZEROS(&arena, bool, n),
        .heap = ct_heap_new(&arena, n, INFINITY),
        .slot = CT_NEW(&arena, ptrdiff_t, n),
        .neighbors = CT_NEW(&arena, ptrdiff_t, n),
        .edges = CT_NEW(&arena, ptrdiff_t, n),
        .to_part = {CT_NEW(&arena, double, n), CT_NEW(&arena, double, n)},
        .unmeasured = CT_NEW(&arena, ptrdiff_t, n),
        .distances = CT_NEW(&arena, double, n),
    };
    if (ct_clusters_init(pool, &arena, space, points, method, &job.clusters)) {
        ct_stage(pool, "merging", n - 1);
        add_edges(&job, graph);
        merge_adjacent(&job);
        merge_pieces(&job, &arena);
        ct_write_links(pool, &job.merges, false, links);
    }
    ct_clusters_free(&job.clusters);
    ct_arena_free(&arena);
}
