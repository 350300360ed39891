/* Ward, average, centroid and median linkage of dense rows.
 *
 * Ward and average linkage merge all mutual nearest neighbours in rounds, for as long as they are
 * many. The remaining merges, and all those of centroid and median, come from a heap that holds
 * each cluster's least cost at its last search. Of any two clusters, the younger one's search
 * covered the older, so no pair costs less than the top of the heap. If the top's nearest cluster
 * has not changed since, that pair is the one to merge; otherwise the top searches again (a
 * repair).
 *
 * Where many clusters have the same nearest one, and it moves away with each merge, each of them
 * would search again each time. So after CT_MOST_REPAIRS a cluster ignores the younger clusters,
 * whose own searches cover it. */
#include "algorithms/hierarchy/centers.h"
#include "algorithms/hierarchy/hierarchy.h"
#include "base/heap.h"

enum {
    MOST_SEARCHES_PER_PAIR = 24,
    CLUSTERS_PER_SEARCH = 64, /* a round's passes over so many take as long as one search */
    MOST_EXTRA_QUERIES = 5,
    POLL_MERGES = 64,
    POLL_CLUSTERS = 4096,
};

typedef struct {
    ct_pool *pool;
    ct_centers centers;
    ct_center_search *searches;
    ct_merges *merges;
    ptrdiff_t *listed, *partner;
    ct_heap heap;
    bool underflowed;
} merge_job;

static bool needs_rebuild(const ct_centers *centers) {
    return (double)centers->n_live < (centers->wide ? 0.8 : 0.5) * (double)centers->n;
}

static bool goes_on(merge_job *job) {
    return job->centers.n_live > 1 && !job->underflowed && ct_ok(job->pool);
}

/* The condition of a loop over the clusters, which also polls. */
static bool in_range(merge_job *job, ptrdiff_t cluster) {
    return cluster < job->centers.n && (cluster % POLL_CLUSTERS || ct_poll(job->pool, 0));
}

static ptrdiff_t merge(merge_job *job, ptrdiff_t a, ptrdiff_t b) {
    job->underflowed |= job->centers.cost[a] < CT_LEAST_SQUARE;
    if (job->merges->count % POLL_MERGES == 0) {
        ct_advance(job->pool, POLL_MERGES);
        ct_poll(job->pool, 0);
    }
    return ct_centers_merge(job->pool, &job->centers, a, b, job->merges);
}

/* Searches for the clusters that have no nearest, and gives their number. */
static ptrdiff_t search_for_all(merge_job *job) {
    ct_centers *centers = &job->centers;
    ptrdiff_t count = 0;
    for (ptrdiff_t i = 0; in_range(job, i); i++) {
        job->listed[count] = i;
        count += (centers->nearest[i] == i) & ct_is_live(centers, i);
    }
    ct_find_nearest(job->pool, centers, job->searches, job->listed, count);
    return count;
}

static void merge_in_rounds(merge_job *job) {
    ct_centers *centers = &job->centers;
    for (bool is_productive = true; is_productive && goes_on(job);) {
        ptrdiff_t n = centers->n, *partner = job->partner, *nearest = centers->nearest;
        ptrdiff_t n_pairs = ct_pair_off(job->pool, n, nearest, centers->cost, partner);
        for (ptrdiff_t i = 0; in_range(job, i); i++)
            if (partner[i] > i)
                merge(job, i, partner[i]);
        for (ptrdiff_t i = 0; in_range(job, i); i++)
            nearest[i] = partner[nearest[i]] == nearest[i] ? nearest[i] : i;
        if (!goes_on(job) || (needs_rebuild(centers) && !ct_centers_rebuild(job->pool, centers)))
            return;
        ptrdiff_t effort = search_for_all(job) + n / CLUSTERS_PER_SEARCH / (centers->wide ? 8 : 1);
        is_productive = effort < n_pairs * MOST_SEARCHES_PER_PAIR;
    }
}

static bool is_current(const ct_centers *centers, ptrdiff_t cluster) {
    ptrdiff_t nearest = centers->nearest[cluster];
    return nearest != cluster && ct_is_live(centers, nearest) &&
           ct_merge_cost(centers, cluster, nearest) == centers->cost[cluster];
}

/* In many columns a search is bound by memory, so a few more queries cost little: it also takes
 * clusters near the top of the heap whose nearest is gone. */
static void search_for(merge_job *job, ptrdiff_t cluster) {
    ct_centers *centers = &job->centers;
    ptrdiff_t count = 1, looked_at = centers->wide ? ct_min(job->heap.n, 31) : 0;
    job->listed[0] = cluster;
    for (ptrdiff_t i = 0; i < looked_at && count <= MOST_EXTRA_QUERIES; i++) {
        ptrdiff_t soon = job->heap.entries[i].item;
        if (soon != cluster && ct_is_live(centers, soon) &&
            !ct_is_live(centers, centers->nearest[soon]))
            job->listed[count++] = soon;
    }
    ct_find_nearest(job->pool, centers, job->searches, job->listed, count);
    for (ptrdiff_t i = 0; i < count; i++) {
        ct_heap_set(&job->heap, job->listed[i], centers->cost[job->listed[i]]);
        centers->clusters[job->listed[i]].n_repairs++;
    }
}

/* Until the tree needs rebuilding. */
static void merge_by_heap(merge_job *job) {
    ct_centers *centers = &job->centers;
    job->heap.n = centers->n;
    ct_heap_fill(&job->heap, INFINITY);
    for (ptrdiff_t i = 0; in_range(job, i); i++)
        if (ct_is_live(centers, i))
            ct_heap_set(&job->heap, i, centers->cost[i]);
    while (goes_on(job) && !needs_rebuild(centers)) {
        ptrdiff_t a = job->heap.entries[0].item, b = centers->nearest[a], next = a;
        if (is_current(centers, a)) {
            next = merge(job, a, b);
            ct_heap_set(&job->heap, a + b - next, INFINITY);
        }
        search_for(job, next);
    }
}

static void merge_all(merge_job *job, ct_arena *arena) {
    ct_centers *centers = &job->centers;
    job->searches = ct_center_searches_new(job->pool, arena, centers);
    job->listed = CT_NEW(arena, ptrdiff_t, centers->n);
    job->partner = CT_NEW(arena, ptrdiff_t, centers->n);
    if (!ct_allocated(job->pool, arena))
        return;
    search_for_all(job);
    if (ct_is_reducible(centers->method))
        merge_in_rounds(job);
    if (goes_on(job))
        job->heap = ct_heap_new(arena, centers->n, INFINITY);
    while (ct_allocated(job->pool, arena) && goes_on(job) && ct_centers_rebuild(job->pool, centers))
        merge_by_heap(job);
}

bool ct_link_centers(ct_pool *pool, const ct_points *points, const uint8_t *is_zero,
                     ct_method method, ct_link *links) {
    ct_arena arena = {0}, scratch = {0};
    ct_merges merges = {CT_NEW(&arena, ct_merge, points->n - 1), 0};
    merge_job job = {.pool = pool, .merges = &merges};
    ct_distinct distinct;
    ct_stage(pool, "merging", points->n - 1);
    if (ct_allocated(pool, &arena) &&
        ct_merge_equal_rows(pool, &scratch, points, &merges, &distinct) &&
        ct_centers_init(pool, &scratch, points, is_zero, &distinct, method, &job.centers))
        merge_all(&job, &scratch);
    ct_arena_free(&job.centers.arena);
    ct_arena_free(&scratch);
    if (!job.underflowed)
        ct_write_links(pool, &merges, ct_is_reducible(method), links);
    ct_arena_free(&arena);
    return !job.underflowed;
}
