/* Ward's linkage merges all mutual nearest neighbours in rounds, for as long as that pays. The
 * rest, and all of centroid and median, goes through a heap of each cluster's cost at its last
 * search. Of any two clusters, the younger has seen the older, so no pair costs less than the top;
 * and if the top's pair is still as it was, it is the one to merge.
 *
 * A hub that recedes with each merge would send every cluster searching each time. So one that has
 * used up its repairs leaves the younger clusters, of which the hub is one, to find it. */
#include "algorithms/hierarchy/centres.h"
#include "algorithms/hierarchy/hierarchy.h"
#include "base/heap.h"

enum {
    MOST_SEARCHES_PER_PAIR = 24,
    CLUSTERS_PER_SEARCH = 64, /* a round's passes over so many take as long as one search */
    RIDERS = 5,
    POLL_MERGES = 64,
    POLL_CLUSTERS = 4096,
};

typedef struct {
    ct_team *team;
    ct_centres centres;
    ct_centre_search *searches;
    ct_merges *merges;
    ptrdiff_t *listed, *partner;
    ct_heap heap;
    bool underflowed;
} merger;

static bool is_sparse(const ct_centres *centres) {
    return (double)centres->n_live < (centres->wide ? 0.8 : 0.5) * (double)centres->n;
}

static bool goes_on(merger *job) {
    return job->centres.n_live > 1 && !job->underflowed && ct_ok(job->team);
}

/* The test of a loop over the clusters. */
static bool within(merger *job, ptrdiff_t cluster) {
    return cluster < job->centres.n && (cluster % POLL_CLUSTERS || ct_poll(job->team, 0));
}

static ptrdiff_t merge(merger *job, ptrdiff_t a, ptrdiff_t b) {
    job->underflowed |= job->centres.cost[a] < CT_LEAST_SQUARE;
    if (job->merges->count % POLL_MERGES == 0) {
        ct_advance(job->team, POLL_MERGES);
        ct_poll(job->team, 0);
    }
    return ct_centres_merge(job->team, &job->centres, a, b, job->merges);
}

/* Searches for the clusters that have no nearest, and gives their number. */
static ptrdiff_t search_for_all(merger *job) {
    ct_centres *centres = &job->centres;
    ptrdiff_t count = 0;
    for (ptrdiff_t i = 0; within(job, i); i++) {
        job->listed[count] = i;
        count += (centres->nearest[i] == i) & ct_is_live(centres, i);
    }
    ct_find_nearest(job->team, centres, job->searches, job->listed, count);
    return count;
}

static void merge_in_rounds(merger *job) {
    ct_centres *centres = &job->centres;
    for (bool pays = true; pays && goes_on(job);) {
        ptrdiff_t n = centres->n, *partner = job->partner, *nearest = centres->nearest;
        ptrdiff_t n_pairs = ct_pair_off(job->team, n, nearest, centres->cost, partner);
        for (ptrdiff_t i = 0; within(job, i); i++)
            if (partner[i] > i)
                merge(job, i, partner[i]);
        for (ptrdiff_t i = 0; within(job, i); i++)
            nearest[i] = partner[nearest[i]] == nearest[i] ? nearest[i] : i;
        if (!goes_on(job) || (is_sparse(centres) && !ct_centres_rebuild(job->team, centres)))
            return;
        ptrdiff_t effort = search_for_all(job) + n / CLUSTERS_PER_SEARCH / (centres->wide ? 8 : 1);
        pays = effort < n_pairs * MOST_SEARCHES_PER_PAIR;
    }
}

static bool is_current(const ct_centres *centres, ptrdiff_t cluster) {
    ptrdiff_t nearest = centres->nearest[cluster];
    return nearest != cluster && ct_is_live(centres, nearest) &&
           ct_merge_cost(centres, cluster, nearest) == centres->cost[cluster];
}

/* In many columns a search is bound by memory, so a few that will soon be due ride along. */
static void search_for(merger *job, ptrdiff_t cluster) {
    ct_centres *centres = &job->centres;
    ptrdiff_t count = 1, looked_at = centres->wide ? ct_min(job->heap.n, 31) : 0;
    job->listed[0] = cluster;
    for (ptrdiff_t i = 0; i < looked_at && count <= RIDERS; i++) {
        ptrdiff_t soon = job->heap.entries[i].item;
        if (soon != cluster && ct_is_live(centres, soon) &&
            !ct_is_live(centres, centres->nearest[soon]))
            job->listed[count++] = soon;
    }
    ct_find_nearest(job->team, centres, job->searches, job->listed, count);
    for (ptrdiff_t i = 0; i < count; i++) {
        ct_heap_set(&job->heap, job->listed[i], centres->cost[job->listed[i]]);
        centres->clusters[job->listed[i]].n_repairs++;
    }
}

/* Until the tree needs rebuilding. */
static void merge_by_heap(merger *job) {
    ct_centres *centres = &job->centres;
    job->heap.n = centres->n;
    ct_heap_fill(&job->heap, INFINITY);
    for (ptrdiff_t i = 0; within(job, i); i++)
        if (ct_is_live(centres, i))
            ct_heap_set(&job->heap, i, centres->cost[i]);
    while (goes_on(job) && !is_sparse(centres)) {
        ptrdiff_t a = job->heap.entries[0].item, b = centres->nearest[a], next = a;
        if (is_current(centres, a)) {
            next = merge(job, a, b);
            ct_heap_set(&job->heap, a + b - next, INFINITY);
        }
        search_for(job, next);
    }
}

static void merge_all(merger *job, ct_arena *arena) {
    ct_centres *centres = &job->centres;
    job->searches = ct_centre_searches_new(job->team, arena, centres);
    job->listed = CT_NEW(arena, ptrdiff_t, centres->n);
    job->partner = CT_NEW(arena, ptrdiff_t, centres->n);
    if (!ct_allocated(job->team, arena))
        return;
    search_for_all(job);
    if (centres->method == CT_WARD)
        merge_in_rounds(job);
    if (goes_on(job))
        job->heap = ct_heap_new(arena, centres->n, INFINITY);
    while (ct_allocated(job->team, arena) && goes_on(job) && ct_centres_rebuild(job->team, centres))
        merge_by_heap(job);
}

bool ct_link_centres(ct_team *team, const ct_points *points, ct_method method, ct_link *links) {
    ct_arena arena = {0}, scratch = {0};
    ct_merges merges = {CT_NEW(&arena, ct_merge, points->n - 1), 0};
    merger job = {.team = team, .merges = &merges};
    ct_distinct distinct;
    ct_stage(team, "merging", points->n - 1);
    if (ct_allocated(team, &arena) &&
        ct_merge_equal_rows(team, &scratch, points, &merges, &distinct) &&
        ct_centres_init(team, &scratch, points, &distinct, method, &job.centres))
        merge_all(&job, &scratch);
    ct_arena_free(&job.centres.arena);
    ct_arena_free(&scratch);
    if (!job.underflowed)
        ct_write_links(team, &merges, ct_is_reducible(method), links);
    ct_arena_free(&arena);
    return !job.underflowed;
}
