#include "algorithms/medoids/swap_bounds.h"

#include <float.h>

#include "base/arith.h"

enum { CHUNK = CT_SWAP_CHUNK, GROUP = 48, WORK_BETWEEN_POLLS = 100000 };

/* A worker's scratch. For each candidate of a group it holds the part of each medoid's removal loss
 * that the candidate recovers, and its distances to the pivots and to one panel. */
static ptrdiff_t scratch_size(const ct_medoids *s) { return GROUP * (s->panel_rows + 2 * s->k); }

ct_swap_bounds ct_swap_bounds_new(ct_arena *arena, ct_medoids *s) {
    ptrdiff_t padded = s->n_panels * s->panel_rows;
    return (ct_swap_bounds){
        .state = s,
        .kernels = CT_KERNELS_OF(ct_swap_gains, s->pool->isa, f64),
        .medoids = {.first = s->first,
                    .second = CT_ZEROS(arena, double, padded),
                    .weight = s->weight,
                    .nearest = s->nearest},
        .removal_losses = CT_NEW(arena, double, s->k),
        .by_candidate = CT_NEW(arena, ct_candidate_bound, s->n),
        .scratch = CT_NEW(arena, double, s->pool->size *scratch_size(s)),
    };
}

/* Caps what a row can lose at the total `cost`, since a swap that loses more cannot help. That
 * keeps the second distance finite when k = 1, and small beside a far outlier. */
static void cap_second_distances(ct_swap_bounds *bounds, ptrdiff_t panel, double cost) {
    const ct_medoids *s = bounds->state;
    ptrdiff_t start = panel * s->panel_rows, end = ct_min(s->n, start + s->panel_rows);
    for (ptrdiff_t o = start; o < end; o++) {
        double cap = s->member_weights ? ct_lesser(cost / s->weight[o], DBL_MAX / 2) : cost;
        bounds->medoids.second[o] = ct_lesser(s->second[o], s->first[o] + cap);
    }
}

/* Brings the capped distances and the removal losses up to date after a swap. */
static void refresh(ct_swap_bounds *bounds) {
    ct_medoids *s = bounds->state;
    ct_sort_members(s);
    if (!ct_ok(s->pool) || !memchr(s->changed, true, (size_t)s->n_panels))
        return;
    double cost = ct_medoid_cost(s);
    for (ptrdiff_t p = 0; p < s->n_panels; p++)
        if (s->changed[p])
            cap_second_distances(bounds, p, cost);
    memset(s->changed, false, (size_t)s->n_panels);
    /* A candidate exactly as near as each row's medoid would recover the whole removal loss. */
    memset(bounds->removal_losses, 0, (size_t)s->k * sizeof(double));
    bounds->kernels->add_gains(&bounds->medoids, 0, s->n, s->first, bounds->removal_losses);
}

static ct_candidate_bound bound_of(const ct_swap_bounds *bounds, double gain,
                                   const double *recovered) {
    const ct_medoids *s = bounds->state;
    double error = 2 * CT_MEDOID_TIE + (double)s->n * DBL_EPSILON, least = DBL_MAX;
    for (ptrdiff_t m = 0; m < s->n_placed; m++)
        least = ct_lesser(least, bounds->removal_losses[m] * (1 - error) - recovered[m]);
    return (ct_candidate_bound){gain, gain > 0 ? ct_greater(gain * (1 + error) - least, 0) : 0};
}

typedef struct {
    ct_swap_bounds *bounds;
    ct_rows candidates;
    ptrdiff_t group;
    bool stops_at_first, advances;
    atomic_ptrdiff_t found;
} bound_job;

/* Whether another task has already found a promising candidate before `place`. */
static bool is_overtaken(bound_job *job, ptrdiff_t place) {
    return atomic_load_explicit(&job->found, memory_order_relaxed) < place;
}

static void report_promising(bound_job *job, ptrdiff_t place) {
    ptrdiff_t seen = job->found;
    while (place < seen && !atomic_compare_exchange_weak(&job->found, &seen, place))
        ;
}

/* Sums the gains and recovered losses of a group of candidates, panel by panel. Returns false if it
 * stopped early, because it was overtaken or interrupted. */
static bool sum_by_panels(bound_job *job, ptrdiff_t start, int worker, double *gains,
                          double *recovered) {
    const ct_swap_bounds *bounds = job->bounds;
    const ct_medoids *s = bounds->state;
    ct_rows group = ct_slice(job->candidates, start, job->group);
    ptrdiff_t k = s->k, stride = s->panel_rows;
    double *to_pivots = recovered + GROUP * k, *distances = to_pivots + GROUP * k, work = 0;
    if (s->prunes)
        ct_distances(s->space, group, &s->pivots, to_pivots, k);
    for (ptrdiff_t p = 0; p < s->n_panels; p++) {
        ptrdiff_t live[GROUP], rows[GROUP], n_live = 0, count = s->panels[p].rows.count;
        for (uint64_t bits = ct_within_radius(s, to_pivots, group.count, p); bits;
             bits &= bits - 1) {
            live[n_live] = __builtin_ctzll(bits);
            rows[n_live] = ct_row(group, live[n_live]);
            n_live++;
        }
        if (n_live)
            ct_distances(s->space, ct_listed(rows, n_live), &s->panels[p], distances, stride);
        for (ptrdiff_t i = 0; i < n_live; i++) {
            double *row = distances + i * stride;
            for (ptrdiff_t j = count; j % CHUNK; j++)
                row[j] = 0;
            gains[live[i]] += bounds->kernels->add_gains(&bounds->medoids, p * stride, count, row,
                                                         recovered + live[i] * k);
        }
        work += (double)(n_live * count) * s->space->pair_work;
        if (work > WORK_BETWEEN_POLLS) {
            work = 0;
            if (is_overtaken(job, start) || !ct_poll(s->pool, worker))
                return false;
        }
    }
    return true;
}

/* A row of a stored matrix that the kernel can read in place, or NULL. The kernel reads whole
 * chunks, which must not run past the matrix's end. */
static const double *stored_row(const ct_medoids *s, ptrdiff_t row) {
    bool fits = !s->members.index && (s->n - row) * s->n >= ct_round_up(s->n, CHUNK);
    return fits && s->space->stored_row ? s->space->stored_row(s->space, row) : NULL;
}

static void bound_task(void *context, ptrdiff_t task, int worker) {
    bound_job *job = context;
    ct_swap_bounds *bounds = job->bounds;
    const ct_medoids *s = bounds->state;
    ptrdiff_t start = task * job->group, count = ct_min(job->group, job->candidates.count - start);
    if (is_overtaken(job, start))
        return;
    double gains[GROUP] = {0}, *recovered = bounds->scratch + worker * scratch_size(s);
    memset(recovered, 0, (size_t)(count * s->k) * sizeof(double));
    const double *stored = count == 1 ? stored_row(s, ct_row(job->candidates, start)) : NULL;
    if (stored)
        gains[0] = bounds->kernels->add_gains(&bounds->medoids, 0, s->n, stored, recovered);
    else if (!sum_by_panels(job, start, worker, gains, recovered))
        return;
    for (ptrdiff_t i = 0; i < count; i++) {
        bounds->by_candidate[start + i] = bound_of(bounds, gains[i], recovered + i * s->k);
        if (job->stops_at_first && bounds->by_candidate[start + i].saving > 0) {
            report_promising(job, start + i);
            return;
        }
    }
    if (job->advances)
        ct_advance(s->pool, count);
}

/* The number of candidates in a task: whole tiles of 6 rows, unless the distances are stored. */
static ptrdiff_t group_size(const ct_medoids *s, ptrdiff_t wanted) {
    if (s->space->rows_at_once)
        return ct_clamp(wanted, 1, s->space->rows_at_once);
    return ct_clamp(wanted < 6 ? wanted : wanted / 6 * 6, 1, GROUP);
}

static ptrdiff_t bound_candidates(ct_swap_bounds *bounds, ct_rows candidates, ptrdiff_t group,
                                  bool stops_at_first, bool advances) {
    const ct_medoids *s = bounds->state;
    group = group_size(s, group);
    refresh(bounds);
    bound_job job = {bounds, candidates, group, stops_at_first, advances, candidates.count};
    double work = (double)candidates.count * (double)s->n * s->space->pair_work;
    ct_parallel(s->pool, ct_ceil_div(candidates.count, group), work, bound_task, &job);
    return job.found;
}

void ct_bound_swaps(ct_swap_bounds *bounds, ct_rows candidates, bool advances) {
    bound_candidates(bounds, candidates, candidates.count / 4, false, advances);
}

ptrdiff_t ct_first_promising(ct_swap_bounds *bounds, ct_rows candidates, ptrdiff_t group) {
    return bound_candidates(bounds, candidates, group, true, false);
}
