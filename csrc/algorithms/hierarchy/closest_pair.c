/* A dynamic closest pair (the problem of Eppstein, 1998), kept in levels.
 *
 * A *search* measures one cluster against the others, and leaves a pointer to the nearest. It must
 * be repeated when that one merges, so the trouble is a cluster that many point to. The levels keep
 * their number small.
 *
 * Each member of level k has a pointer to its nearest cluster outside level k + 1. Level 0 starts
 * with all m clusters. A cluster that gets 4 pointers from level k joins level k + 1, and so gets
 * no more of them. Let 2^L be the least power of two that is at least m, and T(k) = 2^(L - k), or 1
 * for k > L. Level k starts a new *period* every T(k) merges. The lowest level that does so takes
 * in the unions made since its last period began, all its members search again, and the levels
 * above it are emptied.
 *
 * The shortest pointer is a closest pair. To see this, take any x and y, and the highest level k
 * that holds either, say x. A union made during the present period of level k is in a higher level,
 * and nothing has left level k + 1 in that period. So y was there, and outside level k + 1, when x
 * last searched: x's pointer is no longer than the distance to y.
 *
 * In one period, level k makes at most 18 T(k) searches, by induction on k:
 *
 *   - It has at most 10 T(k) members. T(k) are unions, or at level 0 the first clusters. Each of
 *     the others took 4 of the 18 T(k - 1) <= 36 T(k) searches of one period of level k - 1.
 *   - A member searches once, and again whenever its nearest merges. The period's merges end at
 *     most 2 T(k) clusters, with at most 4 pointers each. That is 8 T(k) more searches.
 *
 * So each of the levels 0 to L makes at most 18 * 2^L < 36 m searches in all. Above L no merge
 * falls within a period, so the 18 become 4, then 1, then none. The whole therefore takes fewer
 * than 36 m (log2 m + 3) searches, of fewer than m distances each.
 *
 * Levels 0 to 4 have at most m members each, levels 5 to L fewer than 20 T(5) < 2 m together, and
 * the rest 5. So there are at most 7 m + 5 pointers, and a pass over them costs no more than a
 * search.
 */
#include "algorithms/hierarchy/closest_pair.h"

#include <math.h>

#include "base/arith.h"

enum { MAX_POINTERS = 4, NONE = -1 };

/* Between places in the list of clusters. A union takes the place of one of its parts. */
typedef struct {
    ptrdiff_t from, to; /* `to` is NONE until the search, and `from` if that finds nothing */
    double distance;
    int level;
} pointer;

typedef struct {
    ct_merge_rule rule;
    ptrdiff_t m;
    ptrdiff_t *clusters; /* NONE for a place that is empty */
    ptrdiff_t *birth;    /* the number of merges up to the cluster's own */
    uint64_t *levels;    /* bit k is set for a member of level k */
    pointer *pointers;
    ptrdiff_t n_pointers;
} closest_pairs;

static bool is_member(const closest_pairs *s, ptrdiff_t place, int level) {
    return s->levels[place] >> level & 1;
}

static void join_level(closest_pairs *s, ptrdiff_t place, int level) {
    s->levels[place] |= (uint64_t)1 << level;
    s->pointers[s->n_pointers++] = (pointer){place, NONE, INFINITY, level};
}

static void search(closest_pairs *s, pointer *p) {
    p->to = p->from, p->distance = INFINITY;
    for (ptrdiff_t other = 0; other < s->m; other++) {
        if (other == p->from || s->clusters[other] == NONE || is_member(s, other, p->level + 1))
            continue;
        double distance =
            s->rule.distance(s->rule.context, s->clusters[p->from], s->clusters[other]);
        if (distance < p->distance)
            p->to = other, p->distance = distance;
    }
    int count = 0;
    for (const pointer *q = s->pointers; q < s->pointers + s->n_pointers; q++)
        count += q->to == p->to && q->level == p->level && q->to != q->from;
    if (count == MAX_POINTERS && p->to != p->from)
        join_level(s, p->to, p->level + 1);
}

/* Makes the searches that are due, also those of the members that join meanwhile. */
static pointer shortest_pointer(ct_pool *pool, closest_pairs *s) {
    pointer shortest = {.distance = INFINITY};
    for (pointer *p = s->pointers; p < s->pointers + s->n_pointers; p++) {
        if (p->to == NONE && ct_poll(pool, 0))
            search(s, p);
        shortest = p->distance < shortest.distance ? *p : shortest;
    }
    return shortest;
}

/* After the merge of a and b, which starts a new period for `level` and those above it. */
static void drop_pointers(closest_pairs *s, ptrdiff_t a, ptrdiff_t b, int level) {
    ptrdiff_t n_kept = 0;
    for (ptrdiff_t i = 0; i < s->n_pointers; i++) {
        pointer p = s->pointers[i];
        if (p.to == a || p.to == b || p.level == level)
            p.to = NONE;
        if (p.from == a || p.from == b || p.level > level)
            s->levels[p.from] &= ~((uint64_t)1 << p.level);
        else
            s->pointers[n_kept++] = p;
    }
    s->n_pointers = n_kept;
}

/* Takes in the clusters that are less than `period` merges old. */
static void start_period(closest_pairs *s, int level, ptrdiff_t n_merges, ptrdiff_t period) {
    for (ptrdiff_t place = 0; place < s->m; place++)
        if (s->clusters[place] != NONE && n_merges - s->birth[place] < period &&
            !is_member(s, place, level))
            join_level(s, place, level);
}

void ct_merge_closest_pairs(ct_pool *pool, ptrdiff_t *clusters, ptrdiff_t m, ct_merge_rule rule) {
    ct_arena arena = {0};
    closest_pairs s = {
        .rule = rule,
        .m = m,
        .clusters = clusters,
        .birth = CT_ZEROS(&arena, ptrdiff_t, m),
        .levels = CT_ZEROS(&arena, uint64_t, m),
        .pointers = CT_NEW(&arena, pointer, 7 * m + 5),
    };
    int last_level = (int)ceil(log2((double)m));
    if (ct_allocated(pool, &arena))
        start_period(&s, 0, 0, m);
    for (ptrdiff_t n_merges = 1; n_merges < m; n_merges++) {
        pointer closest = shortest_pointer(pool, &s);
        if (!ct_ok(pool))
            break;
        ptrdiff_t a = closest.from, b = closest.to;
        clusters[a] = rule.merge(rule.context, clusters[a], clusters[b], closest.distance);
        clusters[b] = NONE;
        s.birth[a] = n_merges;
        int twos = __builtin_ctzll((uint64_t)n_merges), level = last_level - twos;
        drop_pointers(&s, a, b, level);
        start_period(&s, level, n_merges, (ptrdiff_t)1 << twos);
    }
    ct_arena_free(&arena);
}
