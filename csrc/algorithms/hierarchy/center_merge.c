/* Ward, average, centroid and median linkage of dense rows.
 *
 * Ward and average linkage merge all reciprocal nearest neighbours in rounds, while there are many.
 * The remaining merges, and all those of centroid and median, come from a heap that holds each
 * cluster's least cost at its last search. Of any two clusters, the search of the one made later
 * covered the other, so no pair costs less than the top of the heap. If the top's nearest cluster
 * has not changed since, that pair is the one to merge; otherwise the top searches again (a
 * repair).
 *
 * Where many clusters have the same nearest one at every merge, all of them are repaired every
 * time, and the heap alone would be cubic. So it has a budget of searches, after which
 * closest_pair.c makes the remaining merges.
 *
 * For m distinct rows that gives O(m² log m) distances at worst. A search meets O(m) clusters.
 * There are m searches at first, fewer than MAX_SEARCHES_PER_PAIR for each merge of a round that
 * is not the last, at most m in the last, and O(m) in the heap's budget. So O(m²) distances come
 * before the O(m² log m) of closest_pair.c. */
#include "algorithms/hierarchy/centers.h"
#include "algorithms/hierarchy/closest_pair.h"
#include "algorithms/hierarchy/hierarchy.h"
#include "base/heap.h"

enum {
    MAX_SEARCHES_PER_PAIR = 24, /* the rounds end when a merge costs more searches */
    CLUSTERS_PER_SEARCH = 64,   /* a round's bookkeeping for this many clusters costs one search */
    HEAP_SEARCHES_PER_ROW = 8,  /* the budget; real and random rows take 1 to 4 */
    POLL_MERGES = 64,
    POLL_CLUSTERS = 4096,
};

static const double MIN_SQUARE = 0x1p-960; /* below it, a square has lost digits to underflow */

typedef struct {
    ct_pool *pool;
    ct_centers centers;
    ct_center_search *searches;
    ct_merges *merges;
    ptrdiff_t *listed, *partner;
    ct_heap heap;
    ptrdiff_t searches_left; /* of the heap's budget */
    ptrdiff_t n_distances;
    bool underflowed;
} merge_job;

static bool needs_rebuild(const ct_centers *centers) {
    return (double)centers->n_live < (centers->wide ? 0.8 : 0.5) * (double)centers->n;
}

static bool has_merges_left(merge_job *job) {
    return job->centers.n_live > 1 && !job->underflowed && ct_ok(job->pool);
}

/* The condition of a loop over the clusters. It also polls. */
static bool is_next_cluster(merge_job *job, ptrdiff_t cluster) {
    return cluster < job->centers.n && ct_poll_every(job->pool, 0, cluster, POLL_CLUSTERS);
}

static ptrdiff_t merge(merge_job *job, ptrdiff_t a, ptrdiff_t b) {
    job->underflowed |= job->centers.cost[a] < MIN_SQUARE;
    if (job->merges->count % POLL_MERGES == 0) {
        ct_advance(job->pool, POLL_MERGES);
        ct_poll(job->pool, 0);
    }
    return ct_centers_merge(job->pool, &job->centers, a, b, job->merges);
}

static void search_for_listed(merge_job *job, ptrdiff_t count) {
    job->n_distances += count * job->centers.n_live;
    ct_find_nearest(job->pool, &job->centers, job->searches, job->listed, count);
}

/* Finds the nearest of each cluster that lacks one, and returns the number of searches. */
static ptrdiff_t search_for_missing(merge_job *job) {
    ct_centers *centers = &job->centers;
    ptrdiff_t count = 0;
    for (ptrdiff_t i = 0; is_next_cluster(job, i); i++) {
        job->listed[count] = i;
        count += (centers->nearest[i] == i) & ct_is_live(centers, i);
    }
    search_for_listed(job, count);
    return count;
}

static void merge_in_rounds(merge_job *job) {
    ct_centers *centers = &job->centers;
    for (bool is_productive = true; is_productive && has_merges_left(job);) {
        ptrdiff_t n = centers->n, *partner = job->partner, *nearest = centers->nearest;
        ptrdiff_t n_pairs = ct_find_reciprocal_pairs(job->pool, n, nearest, centers->cost, partner);
        for (ptrdiff_t i = 0; is_next_cluster(job, i); i++)
            if (partner[i] > i)
                merge(job, i, partner[i]);
        for (ptrdiff_t i = 0; is_next_cluster(job, i); i++)
            nearest[i] = partner[nearest[i]] == nearest[i] ? nearest[i] : i;
        if (!has_merges_left(job) ||
            (needs_rebuild(centers) && !ct_centers_rebuild(job->pool, centers)))
            return;
        ptrdiff_t effort =
            search_for_missing(job) + n / CLUSTERS_PER_SEARCH / (centers->wide ? 8 : 1);
        is_productive = effort < n_pairs * MAX_SEARCHES_PER_PAIR;
    }
}

static bool is_current(const ct_centers *centers, ptrdiff_t cluster) {
    ptrdiff_t nearest = centers->nearest[cluster];
    return nearest != cluster && ct_is_live(centers, nearest) &&
           ct_merge_cost(centers, cluster, nearest) == centers->cost[cluster];
}

static void search_for(merge_job *job, ptrdiff_t cluster) {
    job->listed[0] = cluster;
    search_for_listed(job, 1);
    job->searches_left--;
    ct_heap_set(&job->heap, cluster, job->centers.cost[cluster]);
}

static double cost_of_pair(void *context, ptrdiff_t a, ptrdiff_t b) {
    merge_job *job = context;
    job->n_distances++;
    return ct_merge_cost(&job->centers, a, b);
}

static ptrdiff_t merge_pair(void *context, ptrdiff_t a, ptrdiff_t b, double cost) {
    merge_job *job = context;
    job->centers.cost[a] = cost;
    return merge(job, a, b);
}

static void merge_closest_pairs(merge_job *job) {
    ptrdiff_t count = 0;
    for (ptrdiff_t i = 0; i < job->centers.n; i++)
        if (ct_is_live(&job->centers, i))
            job->listed[count++] = i;
    ct_merge_closest_pairs(job->pool, job->listed, count,
                           (ct_merge_rule){cost_of_pair, merge_pair, job});
}

/* Merges until the kd-tree needs rebuilding, or the budget is spent. */
static void merge_by_heap(merge_job *job) {
    ct_centers *centers = &job->centers;
    job->heap.n = centers->n;
    ct_heap_fill(&job->heap, INFINITY);
    for (ptrdiff_t i = 0; is_next_cluster(job, i); i++)
        if (ct_is_live(centers, i))
            ct_heap_set(&job->heap, i, centers->cost[i]);
    while (has_merges_left(job) && !needs_rebuild(centers) && job->searches_left > 0) {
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
    job->searches_left = HEAP_SEARCHES_PER_ROW * centers->n;
    search_for_missing(job);
    if (ct_is_reducible(centers->method))
        merge_in_rounds(job);
    if (has_merges_left(job))
        job->heap = ct_heap_new(arena, centers->n, INFINITY);
    while (ct_allocated(job->pool, arena) && has_merges_left(job) && job->searches_left > 0 &&
           ct_centers_rebuild(job->pool, centers))
        merge_by_heap(job);
    if (has_merges_left(job))
        merge_closest_pairs(job);
}

bool ct_link_centers(ct_pool *pool, const ct_points *points, const uint8_t *is_zero,
                     ct_linkage_method method, ct_link *links, ptrdiff_t *n_distances) {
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
    *n_distances = job.n_distances;
    return !job.underflowed;
}
