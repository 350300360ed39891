/* The xi extraction of OPTICS (section 4.3 of its paper). A cluster is a valley of the plot: it
 * starts in a steep downward area and ends in a steep upward one, and all that lies between is
 * lower than both its ends by the fraction xi. Its end is corrected by the predecessors, as
 * Schubert and Gertz (2018) propose. */
#include <math.h>

#include "algorithms/density/optics.h"
#include "base/arith.h"

typedef struct {
    ptrdiff_t first, last;
    double max_in_between; /* the paper's mib, from this area to the next one */
} area;

typedef struct {
    const double *values;
    const ptrdiff_t *predecessors;
    ptrdiff_t n, min_samples, min_size;
    double ratio; /* 1 - xi */
    area *down_areas;
    ptrdiff_t n_down_areas;
    ptrdiff_t *labels, n_clusters, labeled_up_to;
    ptrdiff_t *valleys, capacity; /* without labels, every valley is listed here */
} xi_job;

static double value_at(const xi_job *job, ptrdiff_t i) {
    return i < job->n ? job->values[i] : INFINITY;
}

/* Two zeros, or two infinities, make no slope. */
static bool is_steep(const xi_job *job, ptrdiff_t i, bool upward) {
    double low = value_at(job, upward ? i : i + 1), high = value_at(job, upward ? i + 1 : i);
    return low < high && low <= high * job->ratio;
}

/* An area never turns back, and has at most min_samples points in a row that are not steep. */
static area steep_area(const xi_job *job, ptrdiff_t first, bool upward) {
    area found = {first, first, 0};
    for (ptrdiff_t i = first; i < job->n && i - found.last <= job->min_samples + 1; i++) {
        double here = value_at(job, i), next = value_at(job, i + 1);
        if (is_steep(job, i, upward))
            found.last = i;
        else if (upward ? next < here : next > here)
            break;
    }
    return found;
}

/* Drops the steep down areas that can start no valley, now that the plot has reached `highest`.
 * Each area starts lower than the one before, so those are the last. */
static void filter_down_areas(xi_job *job, double highest) {
    for (; job->n_down_areas > 0; job->n_down_areas--) {
        area *last = &job->down_areas[job->n_down_areas - 1];
        last->max_in_between = highest = ct_greater(highest, last->max_in_between);
        if (highest < INFINITY && highest <= job->values[last->first] * job->ratio)
            return;
    }
}

/* Lists or labels the valley between two areas, if it is a cluster. True if it was labelled. */
static bool label_valley(xi_job *job, area down, area up) {
    ptrdiff_t first = down.first, last = up.last;
    double start_value = job->values[first], end_value = value_at(job, last + 1);
    /* If one end is much higher, its side is cut at the level of the other. */
    if (start_value * job->ratio >= end_value)
        while (first < down.last && job->values[first + 1] > end_value)
            first++;
    else if (end_value * job->ratio >= start_value)
        while (last > up.first && job->values[last] > start_value)
            last--;
    /* A last row that was reached from outside the valley is not part of it. */
    while (last > first && job->values[first] <= job->values[last] &&
           job->predecessors[last] < first)
        last--;
    if (last < up.first || last - first + 1 < job->min_size || first < job->labeled_up_to)
        return false;
    if (!job->labels) {
        if (job->n_clusters < job->capacity) {
            job->valleys[2 * job->n_clusters] = first;
            job->valleys[2 * job->n_clusters + 1] = last;
        }
        job->n_clusters++;
        return false;
    }
    for (ptrdiff_t i = first; i <= last; i++)
        job->labels[i] = job->n_clusters;
    job->n_clusters++;
    job->labeled_up_to = last + 1;
    return true;
}

/* Pairs a steep up area with each down area, from the innermost outwards, until one makes a cluster
 * or contains one. */
static void close_valleys(xi_job *job, area up) {
    double highest = 0, end_value = value_at(job, up.last + 1);
    for (ptrdiff_t i = job->n_down_areas - 1; i >= 0; i--) {
        area down = job->down_areas[i];
        highest = ct_greater(highest, down.max_in_between);
        if (down.last < job->labeled_up_to || highest > end_value * job->ratio ||
            label_valley(job, down, up))
            return;
    }
}

static ptrdiff_t extract(ct_pool *pool, xi_job job) {
    ct_arena arena = {0};
    job.down_areas = CT_NEW(&arena, area, job.n);
    double highest = 0; /* since the last area */
    for (ptrdiff_t i = 0; i < job.n && ct_allocated(pool, &arena); i++) {
        highest = ct_greater(highest, job.values[i]);
        bool upward = is_steep(&job, i, true);
        if (!upward && !is_steep(&job, i, false))
            continue;
        filter_down_areas(&job, highest);
        area found = steep_area(&job, i, upward);
        if (upward)
            close_valleys(&job, found);
        else
            job.down_areas[job.n_down_areas++] = found;
        i = found.last;
        highest = 0;
    }
    ct_arena_free(&arena);
    return job.n_clusters;
}

ptrdiff_t ct_extract_xi(ct_pool *pool, const double *plot, const ptrdiff_t *predecessors,
                        ptrdiff_t n, double xi, ptrdiff_t min_samples, ptrdiff_t min_size,
                        ptrdiff_t *labels) {
    for (ptrdiff_t i = 0; i < n; i++)
        labels[i] = -1;
    xi_job job = {plot, predecessors, n, min_samples, min_size, 1 - xi, .labels = labels};
    return extract(pool, job);
}

ptrdiff_t ct_xi_valleys(ct_pool *pool, const double *plot, const ptrdiff_t *predecessors,
                        ptrdiff_t n, double xi, ptrdiff_t min_samples, ptrdiff_t min_size,
                        ptrdiff_t capacity, ptrdiff_t *valleys) {
    xi_job job = {plot, predecessors, n, min_samples, min_size, 1 - xi, .valleys = valleys};
    job.capacity = capacity;
    return extract(pool, job);
}
