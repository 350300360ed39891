/* The heap merge under a connectivity constraint: only adjacent clusters merge.
 *
 * Each edge has the linkage's distance between its two clusters, and is owned by one of them. A
 * heap has the shortest edge that each cluster owned at its last scan. Only a merge changes an
 * edge, and the union becomes the owner of all its edges and is scanned at once, so no edge is
 * shorter than the top of the heap. As in heap_merge.c, a key that proves out of date is repaired
 * when it comes to the top. A cluster that grows row by row thus reads and writes only its own
 * list.
 *
 * Clusters that are adjacent stay so, and the update of Lance and Williams keeps their distance.
 * Each pair of rows is therefore measured at most once. */
#include "algorithms/hierarchy/cluster_distances.h"
#include "algorithms/hierarchy/hierarchy.h"
#include "algorithms/hierarchy/proximities.h"
#include "base/heap.h"

enum { NONE = -1, POLL_WORK = 1 << 16 };

/* An edge is two arcs, one in the list of each end. */
typedef struct {
    ptrdiff_t target, twin; /* the twin's place in the target's list */
    double length;          /* NaN if the other end owns the edge */
} arc;

typedef struct {
    arc *arcs;
    ptrdiff_t count, capacity, shortest;
    ct_arena arena; /* holds the arcs, once they outgrow the initial array */
} arc_list;

typedef struct {
    ct_pool *pool;
    ct_clusters clusters;
    ct_merges merges;
    arc_list *lists;
    bool *is_gone;
    ct_heap heap;
    ptrdiff_t work; /* arcs scanned since the last poll */

    /* Scratch for one merge, of `gone` into `kept`. */
    ptrdiff_t *place_in_gone; /* by cluster: its place in the list of `gone`, or NONE */
    double *to_gone; /* by arc of the union: the distance to `gone`; NaN if it was not adjacent */
    ptrdiff_t *unmeasured;
    double *distances;
} merge_job;

static arc *twin_of(const merge_job *job, arc a) { return &job->lists[a.target].arcs[a.twin]; }

static void remove_arc(merge_job *job, ptrdiff_t cluster, ptrdiff_t place) {
    arc_list *list = &job->lists[cluster];
    if (place < --list->count)
        twin_of(job, list->arcs[place] = list->arcs[list->count])->twin = place;
}

static void take_ownership(merge_job *job, arc *a) {
    if (isnan(a->length)) {
        a->length = twin_of(job, *a)->length;
        twin_of(job, *a)->length = NAN;
    }
}

static bool reserve(merge_job *job, arc_list *list, ptrdiff_t count) {
    if (count <= list->capacity)
        return true;
    ct_arena larger = {0};
    arc *arcs = CT_NEW(&larger, arc, 2 * count);
    if (!ct_allocated(job->pool, &larger)) {
        ct_arena_free(&larger);
        return false;
    }
    memcpy(arcs, list->arcs, (size_t)list->count * sizeof *arcs);
    ct_arena_free(&list->arena);
    list->arcs = arcs, list->capacity = 2 * count, list->arena = larger;
    return true;
}

static void scan(merge_job *job, ptrdiff_t cluster) {
    arc_list *list = &job->lists[cluster];
    ct_heap_entry best = {INFINITY, PTRDIFF_MAX};
    for (ptrdiff_t i = 0; i < list->count; i++) {
        ct_heap_entry edge = {list->arcs[i].length, list->arcs[i].target};
        if (edge.key <= best.key && ct_heap_precedes(edge, best))
            best = edge, list->shortest = i;
    }
    job->work += list->count;
    ct_heap_set(&job->heap, cluster, best.key);
}

/* Leaves `kept` with one arc to each neighbour of the union. Those that only `gone` had come last,
 * and lack their lengths. */
static void contract(merge_job *job, ptrdiff_t kept, ptrdiff_t gone) {
    arc_list *mine = &job->lists[kept], *theirs = &job->lists[gone];
    for (ptrdiff_t i = 0; i < theirs->count; i++) {
        take_ownership(job, &theirs->arcs[i]);
        job->place_in_gone[theirs->arcs[i].target] = i;
    }
    for (ptrdiff_t i = 0, count = mine->count; i < count; i++) {
        take_ownership(job, &mine->arcs[i]);
        ptrdiff_t *place = &job->place_in_gone[mine->arcs[i].target];
        job->to_gone[i] = NAN;
        if (*place != NONE) {
            arc repeated = theirs->arcs[*place];
            job->to_gone[i] = repeated.length;
            remove_arc(job, repeated.target, repeated.twin);
            *place = NONE;
        }
    }
    for (ptrdiff_t i = 0; i < theirs->count; i++) {
        arc a = theirs->arcs[i];
        if (job->place_in_gone[a.target] == NONE)
            continue;
        job->place_in_gone[a.target] = NONE;
        *twin_of(job, a) = (arc){kept, mine->count, NAN};
        job->to_gone[mine->count] = a.length;
        mine->arcs[mine->count++] = (arc){a.target, a.twin, NAN};
    }
    ct_arena_free(&theirs->arena);
    *theirs = (arc_list){0};
}

/* Sets the lengths of a cluster's arcs, from the one at `first` on. */
static void measure_arcs(merge_job *job, ptrdiff_t cluster, ptrdiff_t first) {
    arc *arcs = job->lists[cluster].arcs + first;
    ptrdiff_t count = job->lists[cluster].count - first;
    for (ptrdiff_t i = 0; i < count; i++)
        job->unmeasured[i] = arcs[i].target;
    ct_cluster_distances(&job->clusters, cluster, job->unmeasured, count, job->distances);
    for (ptrdiff_t i = 0; i < count; i++)
        arcs[i].length = job->distances[i];
}

/* Turns the distances to `kept` into those to the union. */
static void update_arcs(merge_job *job, ptrdiff_t kept, ptrdiff_t gone, double height) {
    arc *arcs = job->lists[kept].arcs;
    ptrdiff_t count = job->lists[kept].count, n_unmeasured = 0;
    for (ptrdiff_t i = 0; i < count; i++)
        if (isnan(job->to_gone[i]))
            job->unmeasured[n_unmeasured++] = arcs[i].target;
    ct_cluster_distances(&job->clusters, gone, job->unmeasured, n_unmeasured, job->distances);
    ct_linkage_method method = job->clusters.method;
    const double *size = job->clusters.size, *measured = job->distances;
    ct_union joined = ct_union_of(method, size[kept], size[gone], height);
    for (ptrdiff_t i = 0; i < count; i++) {
        double to_gone = isnan(job->to_gone[i]) ? *measured++ : job->to_gone[i];
        arcs[i].length =
            ct_lance_williams(method, joined, arcs[i].length, to_gone, size[arcs[i].target], NULL);
    }
}

static void merge(merge_job *job, ptrdiff_t a, ptrdiff_t b, double height) {
    ct_clusters *clusters = &job->clusters;
    ptrdiff_t kept = clusters->size[a] >= clusters->size[b] ? a : b, gone = a + b - kept;
    ptrdiff_t n_own = job->lists[kept].count;
    if (!reserve(job, &job->lists[kept], n_own + job->lists[gone].count))
        return;
    ct_add_merge(&job->merges, a, b, height);
    contract(job, kept, gone);
    if (clusters->has_centroids) {
        ct_clusters_merge(clusters, kept, gone, height);
        measure_arcs(job, kept, 0);
    } else {
        measure_arcs(job, kept, n_own);
        update_arcs(job, kept, gone, height);
        ct_clusters_merge(clusters, kept, gone, height);
    }
    job->is_gone[gone] = true;
    ct_heap_set(&job->heap, gone, INFINITY);
    ct_advance(job->pool, 1);
    scan(job, kept);
}

static bool poll_if_due(merge_job *job) {
    if (job->clusters.has_centroids && job->work * job->clusters.centroids.points.d < POLL_WORK)
        return ct_ok(job->pool);
    job->work = 0;
    return ct_poll(job->pool, 0);
}

/* At first, the earlier row owns each edge. */
static void add_edges(merge_job *job, const ct_graph *graph, arc *arcs) {
    for (ptrdiff_t i = 0; i < graph->n; i++) {
        job->place_in_gone[i] = NONE;
        job->lists[i].arcs = arcs + graph->starts[i];
        job->lists[i].capacity = graph->starts[i + 1] - graph->starts[i];
    }
    for (ptrdiff_t i = 0; i < graph->n && poll_if_due(job); i++) {
        arc_list *mine = &job->lists[i];
        ptrdiff_t n_earlier = mine->count;
        for (ptrdiff_t entry = graph->starts[i]; entry < graph->starts[i + 1]; entry++) {
            ptrdiff_t neighbor = graph->neighbors[entry];
            if (neighbor <= i)
                continue;
            arc_list *theirs = &job->lists[neighbor];
            mine->arcs[mine->count] = (arc){neighbor, theirs->count, NAN};
            theirs->arcs[theirs->count++] = (arc){i, mine->count++, NAN};
        }
        measure_arcs(job, i, n_earlier);
        if (ct_ok(job->pool))
            scan(job, i);
    }
}

static void merge_adjacent(merge_job *job) {
    while (poll_if_due(job) && job->heap.entries[0].key < INFINITY) {
        ct_heap_entry top = job->heap.entries[0];
        const arc_list *list = &job->lists[top.item];
        if (list->shortest < list->count && list->arcs[list->shortest].length == top.key) {
            arc edge = list->arcs[list->shortest];
            remove_arc(job, top.item, list->shortest);
            remove_arc(job, edge.target, edge.twin);
            merge(job, top.item, edge.target, top.key);
        } else {
            scan(job, top.item);
        }
    }
}

/* The graph's connected components merge last, without the constraint. */
static void merge_components(merge_job *job, ct_arena *arena) {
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
                       const ct_graph *graph, ct_linkage_method method, ct_link *links) {
    ct_arena arena = {0};
    ptrdiff_t n = graph->n;
    arc *arcs = CT_NEW(&arena, arc, graph->starts[n]);
    merge_job job = {
        .pool = pool,
        .merges = {CT_NEW(&arena, ct_merge, n - 1), 0},
        .lists = CT_ZEROS(&arena, arc_list, n),
        .is_gone = CT_ZEROS(&arena, bool, n),
        .heap = ct_heap_new(&arena, n, INFINITY),
        .place_in_gone = CT_NEW(&arena, ptrdiff_t, n),
        .to_gone = CT_NEW(&arena, double, n),
        .unmeasured = CT_NEW(&arena, ptrdiff_t, n),
        .distances = CT_NEW(&arena, double, n),
    };
    if (ct_clusters_init(pool, &arena, space, points, method, &job.clusters)) {
        ct_stage(pool, "merging", n - 1);
        add_edges(&job, graph, arcs);
        merge_adjacent(&job);
        merge_components(&job, &arena);
        ct_write_links(pool, &job.merges, false, links);
    }
    for (ptrdiff_t i = 0; job.lists && i < n; i++)
        ct_arena_free(&job.lists[i].arena);
    ct_clusters_free(&job.clusters);
    ct_arena_free(&arena);
}
