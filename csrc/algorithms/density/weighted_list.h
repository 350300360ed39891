/* The nearest rows found so far, with their weights. They accumulate unsorted, and are cut back to
 * min_samples whenever they weigh twice that, so that a row costs a constant time. */
#pragma once

#include <math.h>

#include "algorithms/density/dbscan.h"
#include "base/sort.h"

typedef struct {
    ct_pool *pool;
    int worker;
    const ct_min_samples *min_samples;
    ct_keyed *rows; /* each has its distance as the key, and its weight as the index */
    ptrdiff_t count;
    int64_t weight;
    double radius; /* at the last cut; infinite before the first */
} ct_weighted_list;

static inline ptrdiff_t ct_weighted_list_capacity(const ct_min_samples *min_samples) {
    return 2 * min_samples->most_rows;
}

static inline ct_weighted_list ct_weighted_list_new(ct_pool *pool, int worker,
                                                    const ct_min_samples *min_samples,
                                                    ct_keyed *entries) {
    return (ct_weighted_list){pool, worker, min_samples, entries, .radius = INFINITY};
}

/* Cuts the list back to min_samples by a weighted selection, and returns its radius. */
static inline double ct_cut_weighted_list(ct_weighted_list *list) {
    int64_t remaining = list->min_samples->needed;
    if (list->weight < remaining)
        return INFINITY;
    ct_keyed *rows = list->rows;
    ptrdiff_t first = 0, end = list->count;
    /* The first guess is right if the weights are equal. */
    ptrdiff_t last = (ptrdiff_t)((double)end * ((double)remaining - 0.5) / (double)list->weight);
    for (;; last = (first + end) / 2) {
        ct_select(list->pool, list->worker, rows + first, end - first, last - first);
        int64_t nearer = 0;
        for (ptrdiff_t i = first; i < last; i++)
            nearer += rows[i].index;
        if (nearer >= remaining) {
            end = last;
            continue;
        }
        remaining -= nearer;
        if (rows[last].index >= remaining)
            break;
        remaining -= rows[last].index;
        first = last + 1;
    }
    rows[last].index = remaining; /* no more of it will ever be needed */
    list->count = last + 1;
    list->weight = list->min_samples->needed;
    return list->radius = ct_value_of(rows[last].key);
}

static inline void ct_offer_weight(ct_weighted_list *list, double distance, int64_t weight) {
    if (!weight || distance >= list->radius)
        return;
    list->rows[list->count++] = (ct_keyed){ct_key_of(distance), weight};
    list->weight += weight;
    int64_t enough = list->min_samples->needed * (list->radius < INFINITY ? 2 : 1);
    if (list->weight >= enough || list->count == ct_weighted_list_capacity(list->min_samples))
        ct_cut_weighted_list(list);
}
