/* Keeps each row's nearest and second nearest medoid up to date as medoids are swapped. */
#include "algorithms/medoids/state.h"

#include <math.h>

#include "base/arith.h"
#include "kernels/swap_gains.h"

enum {
    SLOW_PAIR = 100,  /* multiply-adds */
    TASK_ROWS = 2048, /* a task's share of one row's distances, unless they are slow */
    ORPHAN_ROWS = 64,
    MEDOIDS_AT_ONCE = 48,
    LOSS_PARTS = 4, /* separate sums, so that consecutive rows of one cluster need not wait */
};

static bool packs(const ct_space *space) { return space->methods->pack; }

/* The length of a panel, in chunks. Short panels are pruned more often and stay in the cache. Long
 * ones read a matrix faster, and save most of a sparse row's index look-ups. */
static ptrdiff_t chunks_in_panel(const ct_space *space) {
    if (!packs(space))
        return space->pair_work > SLOW_PAIR ? 2 : TASK_ROWS / CT_SWAP_CHUNK;
    return space->prefers_long_panels && !space->obeys_triangle ? 8 : 2;
}

static ct_rows list_candidates(ct_arena *arena, const ct_medoid_options *options) {
    ct_rows members = options->members;
    ptrdiff_t *rows = options->eligible ? CT_NEW(arena, ptrdiff_t, members.count) : NULL, count = 0;
    for (ptrdiff_t i = 0; rows && i < members.count; i++) {
        rows[count] = ct_row(members, i);
        count += options->eligible[rows[count]] != 0;
    }
    return rows ? ct_listed(rows, count) : members;
}

ct_medoids ct_medoids_new(ct_pool *pool, ct_arena *arena, const ct_space *space,
                          const ct_medoid_options *options, ptrdiff_t *medoids) {
    ptrdiff_t n = options->members.count, k = options->k;
    ptrdiff_t chunks = ct_min(chunks_in_panel(space), ct_ceil_div(n, CT_SWAP_CHUNK));
    ptrdiff_t panel_rows = chunks * CT_SWAP_CHUNK;
    ptrdiff_t n_panels = ct_ceil_div(n, panel_rows), padded = n_panels * panel_rows;
    return (ct_medoids){
        .pool = pool,
        .space = space,
        .members = options->members,
        .candidates = list_candidates(arena, options),
        .eligible = options->eligible,
        .member_weights = options->weights,
        .n = n,
        .k = k,
        .medoids = medoids,
        .row = CT_NEW(arena, ptrdiff_t, n),
        .member = CT_NEW(arena, ptrdiff_t, n),
        .weight = CT_ZEROS(arena, double, padded),
        .first = CT_ZEROS(arena, double, padded),
        .second = CT_ZEROS(arena, double, padded),
        .nearest = CT_ZEROS(arena, int32_t, padded),
        .second_nearest = CT_ZEROS(arena, int32_t, padded),
        .to_candidate = CT_ZEROS(arena, double, padded),
        .panel_rows = panel_rows,
        .n_panels = n_panels,
        .panels = ct_panels_new(arena, space, panel_rows, n_panels),
        .changed = CT_NEW(arena, bool, n_panels),
        .pivots = ct_panel_new(arena, space, space->obeys_triangle ? k : 1),
        .pivot_rows = CT_NEW(arena, ptrdiff_t, k),
        .first_run = CT_NEW(arena, ptrdiff_t, n_panels + 1),
        .runs = CT_NEW(arena, ct_pivot_run, n_panels + k),
        .to_pivot = CT_NEW(arena, double, n),
        .keys = CT_NEW(arena, ct_keyed, n),
        .orphans = CT_NEW(arena, ptrdiff_t, n),
        .orphan_rows = CT_NEW(arena, ptrdiff_t, n),
        .orphan_panels = ct_panels_new(arena, space, ORPHAN_ROWS, pool->size),
        .buffers = CT_NEW(arena, double, pool->size * MEDOIDS_AT_ONCE * ORPHAN_ROWS),
        .losses = CT_NEW(arena, double, LOSS_PARTS *k),
        .candidate_to_pivots = CT_NEW(arena, double, k),
    };
}

/* Each row's two nearest medoids. */

/* Records medoid m if it is one of the two nearest to position o. */
static inline void offer(ct_medoids *s, ptrdiff_t o, ptrdiff_t m, double distance) {
    if (distance >= s->second[o])
        return;
    bool wins = distance < s->first[o];
    s->second[o] = wins ? s->first[o] : distance;
    s->second_nearest[o] = wins ? s->nearest[o] : (int32_t)m;
    s->first[o] = wins ? distance : s->first[o];
    s->nearest[o] = wins ? (int32_t)m : s->nearest[o];
}

typedef struct {
    ct_medoids *state;
    ptrdiff_t count;
} orphan_job;

static void find_task(void *context, ptrdiff_t task, int worker) {
    orphan_job *job = context;
    ct_medoids *s = job->state;
    const ptrdiff_t *orphans = s->orphans + task * ORPHAN_ROWS;
    ct_rows rows = ct_slice(ct_listed(s->orphan_rows, job->count), task * ORPHAN_ROWS, ORPHAN_ROWS);
    double *buffer = s->buffers + worker * MEDOIDS_AT_ONCE * ORPHAN_ROWS;
    ct_pack(&s->orphan_panels[worker], rows);
    for (ptrdiff_t j = 0; j < rows.count; j++) {
        s->first[orphans[j]] = s->second[orphans[j]] = INFINITY;
        s->nearest[orphans[j]] = s->second_nearest[orphans[j]] = 0;
    }
    for (ptrdiff_t m = 0; m < s->n_placed && ct_poll(s->pool, worker); m += MEDOIDS_AT_ONCE) {
        ct_rows medoids = ct_slice(ct_listed(s->medoids, s->n_placed), m, MEDOIDS_AT_ONCE);
        ct_distances(s->space, medoids, &s->orphan_panels[worker], buffer, ORPHAN_ROWS);
        for (ptrdiff_t j = 0; j < rows.count; j++)
            for (ptrdiff_t i = 0; i < medoids.count; i++)
                offer(s, orphans[j], m + i, buffer[i * ORPHAN_ROWS + j]);
    }
}

/* Searches all the medoids for the first `count` positions in `orphans`. */
static void find_two_nearest(ct_medoids *s, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i++)
        s->orphan_rows[i] = s->row[s->orphans[i]];
    double work = (double)count * (double)s->n_placed * (s->space->pair_work + 16);
    ct_parallel(s->pool, ct_ceil_div(count, ORPHAN_ROWS), work, find_task, &(orphan_job){s, count});
}

/* Sorting the rows by cluster, so that the triangle inequality can rule out whole panels. */

static void pack_task(void *context, ptrdiff_t p, int worker) {
    ct_medoids *s = context;
    ct_rows rows = packs(s->space) ? ct_listed(s->row, s->n) : s->members;
    for (ptrdiff_t o = p * s->panel_rows; o < ct_min(s->n, (p + 1) * s->panel_rows); o++) {
        s->row[o] = ct_row(s->members, s->member[o]);
        s->weight[o] = s->member_weights ? s->member_weights[s->member[o]] : 1;
    }
    ct_pack(&s->panels[p], ct_slice(rows, p * s->panel_rows, s->panel_rows));
    s->changed[p] = true;
}

static bool pack_members(ct_medoids *s) {
    return ct_parallel(s->pool, s->n_panels, 8.0 * s->n * s->space->pair_work, pack_task, s);
}

void ct_reset_medoids(ct_medoids *s, ptrdiff_t count) {
    for (ptrdiff_t o = 0; o < s->n; o++)
        s->member[o] = s->orphans[o] = o;
    s->n_placed = count;
    s->prunes = false;
    s->moves_until_sort = 0;
    if (pack_members(s))
        find_two_nearest(s, s->n);
}

/* The factor by which a pruning radius allows for rounding. A computed distance has a relative
 * error of at most e. So by the triangle inequality, a candidate at t from the pivot has a computed
 * distance of at least t (1 - e) / (1 + e) - to_pivot from a row. */
static double triangle_slack(const ct_space *space) {
    double error = ct_relative_error(space);
    return (1 + error) / (1 - error);
}

static void measure_radii(ct_medoids *s, ptrdiff_t p) {
    ptrdiff_t o = p * s->panel_rows;
    for (ct_pivot_run *run = s->runs + s->first_run[p]; run < s->runs + s->first_run[p + 1];
         run++) {
        double radius = 0;
        for (; o < run->end; o++)
            radius = ct_greater(radius, s->to_pivot[o] + s->second[o]);
        run->radius = radius * triangle_slack(s->space);
    }
}

static void choose_pivots(ct_medoids *s) {
    memcpy(s->pivot_rows, s->medoids, (size_t)s->n_placed * sizeof *s->medoids);
    memcpy(s->to_pivot, s->first, (size_t)s->n * sizeof *s->first);
    ct_pack(&s->pivots, ct_listed(s->pivot_rows, s->n_placed));
    ptrdiff_t n_runs = s->first_run[0] = 0;
    for (ptrdiff_t p = 0; p < s->n_panels; p++) {
        ptrdiff_t end = ct_min(s->n, (p + 1) * s->panel_rows);
        for (ptrdiff_t o = p * s->panel_rows; o < end; o++)
            if (o + 1 == end || s->nearest[o + 1] != s->nearest[o])
                s->runs[n_runs++] = (ct_pivot_run){.end = o + 1, .pivot = s->nearest[o]};
        s->first_run[p + 1] = n_runs;
        measure_radii(s, p);
    }
}

/* Reorders an array of `size`-byte items as the sorted keys say, using `to_candidate` as
 * scratch. */
CT_INLINE void permute(ct_medoids *s, void *values, size_t size) {
    if (!ct_poll(s->pool, 0))
        return;
    for (ptrdiff_t o = 0; o < s->n; o++)
        memcpy((char *)s->to_candidate + o * size, (char *)values + s->keys[o].index * size, size);
    memcpy(values, s->to_candidate, (size_t)s->n * size);
}

void ct_sort_members(ct_medoids *s) {
    if (!packs(s->space) || s->n_panels < 3 || s->moves_until_sort > 0)
        return;
    s->moves_until_sort = 4 + s->n_placed / 2;
    /* Sort by cluster, and within it by the leading bits of the pruning radius. The inner rows then
     * share panels whose radius is small. */
    for (ptrdiff_t o = 0; o < s->n; o++) {
        uint64_t radius = ct_key_of(s->first[o] + s->second[o]) >> 46;
        s->keys[o] = (ct_keyed){(uint64_t)s->nearest[o] << 18 | radius, o};
    }
    if (!ct_sort(s->pool, s->keys, s->n))
        return;
    permute(s, s->member, sizeof *s->member);
    permute(s, s->first, sizeof *s->first);
    permute(s, s->second, sizeof *s->second);
    permute(s, s->nearest, sizeof *s->nearest);
    permute(s, s->second_nearest, sizeof *s->second_nearest);
    s->prunes = pack_members(s) && s->space->obeys_triangle && s->n_placed > 2 &&
                ct_relative_error(s->space) < 0.5;
    if (s->prunes)
        choose_pivots(s);
}

/* Evaluating and making a swap. */

double ct_medoid_cost(const ct_medoids *s) {
    double cost = 0;
    for (ptrdiff_t o = 0; o < s->n; o++)
        cost += s->weight[o] * s->first[o];
    return cost;
}

typedef struct {
    ct_medoids *state;
    ptrdiff_t row, task_panels;
} candidate_job;

static void candidate_task(void *context, ptrdiff_t task, int worker) {
    candidate_job *job = context;
    ct_medoids *s = job->state;
    ptrdiff_t end = ct_min(s->n_panels, (task + 1) * job->task_panels);
    for (ptrdiff_t p = task * job->task_panels; p < end; p++) {
        double *out = s->to_candidate + p * s->panel_rows;
        if (ct_within_radius(s, s->candidate_to_pivots, 1, p))
            ct_distances(s->space, ct_range(job->row, 1), &s->panels[p], out, s->panel_rows);
        else
            for (ptrdiff_t j = 0; j < s->panel_rows; j++)
                out[j] = INFINITY;
    }
}

void ct_measure_candidate(ct_medoids *s, ptrdiff_t row) {
    if (s->prunes)
        ct_distances(s->space, ct_range(row, 1), &s->pivots, s->candidate_to_pivots, s->k);
    candidate_job job = {s, row, s->space->pair_work > SLOW_PAIR ? 1 : TASK_ROWS / s->panel_rows};
    ct_parallel(s->pool, ct_ceil_div(s->n_panels, job.task_panels),
                (double)s->n * s->space->pair_work, candidate_task, &job);
}

/* Finds the best medoid to remove in one pass, as in FastPAM1. The gain and each loss are sums of
 * terms of one sign, so they suffer no cancellation. */
ct_swap ct_best_swap_for(ct_medoids *s, ptrdiff_t row) {
    double gain = 0, *restrict losses = s->losses, least = INFINITY;
    memset(losses, 0, (size_t)s->n_placed * LOSS_PARTS * sizeof *losses);
    for (ptrdiff_t o = 0; o < s->n; o++) {
        double distance = ct_lesser(s->to_candidate[o], s->second[o]);
        double kept = ct_greater(distance, s->first[o]);
        gain += s->weight[o] * (kept - distance);
        losses[(ptrdiff_t)s->nearest[o] * LOSS_PARTS + (o & (LOSS_PARTS - 1))] +=
            s->weight[o] * (kept - s->first[o]);
    }
    for (ptrdiff_t m = 0; m < s->n_placed; m++) {
        const double *parts = losses + m * LOSS_PARTS;
        losses[m] = (parts[0] + parts[1]) + (parts[2] + parts[3]);
        least = ct_lesser(least, losses[m]);
    }
    ct_swap swap = {row, -1, gain - least, CT_MEDOID_TIE * (gain + least)};
    for (ptrdiff_t m = 0; m < s->n_placed; m++)
        if (losses[m] <= least + CT_MEDOID_TIE * least &&
            (swap.medoid < 0 || s->medoids[m] < s->medoids[swap.medoid]))
            swap.medoid = m;
    return swap;
}

void ct_swap_in(ct_medoids *s, ptrdiff_t row, ptrdiff_t m) {
    if (!ct_ok(s->pool))
        return;
    s->medoids[m] = row;
    s->n_placed = ct_max(s->n_placed, m + 1);
    s->moves_until_sort--;
    ptrdiff_t n_orphans = 0;
    for (ptrdiff_t p = 0; p < s->n_panels; p++)
        for (ptrdiff_t o = p * s->panel_rows; o < ct_min(s->n, (p + 1) * s->panel_rows); o++) {
            double distance = s->to_candidate[o];
            bool loses_medoid = (s->nearest[o] == m) | (s->second_nearest[o] == m);
            if (!loses_medoid & (distance >= s->second[o]))
                continue;
            s->changed[p] = true;
            if (loses_medoid && distance > s->second[o]) {
                s->orphans[n_orphans++] = o;
                continue;
            }
            if (s->nearest[o] == m)
                s->first[o] = s->second[o], s->nearest[o] = s->second_nearest[o];
            if (loses_medoid)
                s->second[o] = INFINITY;
            offer(s, o, m, distance);
        }
    find_two_nearest(s, n_orphans);
    for (ptrdiff_t p = 0; s->prunes && p < s->n_panels; p++)
        if (s->changed[p])
            measure_radii(s, p);
}
