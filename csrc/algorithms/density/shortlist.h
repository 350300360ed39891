/* The nearest rows met so far. They pile up unsorted, and are cut back to a quorum whenever they
 * make two, so that a row costs a constant time. */
#pragma once

#include <math.h>

#include "algorithms/density/dbscan.h"
#include "base/sort.h"

typedef struct {
    ct_pool *pool;
    int worker;
    const ct_quorum *quorum;
    ct_keyed *rows; /* each has its distance as the key, and its mass as the index */
    ptrdiff_t count;
    int64_t mass;
    double reach; /* of the quorum at the last cut; infinite before the first */
} ct_shortlist;

static inline ptrdiff_t ct_shortlist_room(const ct_quorum *quorum) { return 2 * quorum->most_rows; }

static inline ct_shortlist ct_shortlist_new(ct_pool *pool, int worker, const ct_quorum *quorum,
                                            ct_keyed *room) {
    return (ct_shortlist){pool, worker, quorum, room, .reach = INFINITY};
}

/* Cuts the list back, and gives its reach. */
static inline double ct_quorum_distance(ct_shortlist *list) {
    int64_t lacking = list->quorum->needed;
    if (list->mass < lacking)
        return INFINITY;
    ct_keyed *rows = list->rows;
    ptrdiff_t first = 0, end = list->count;
    /* The first guess is right if the masses are equal. */
    ptrdiff_t last = (ptrdiff_t)((double)end * ((double)lacking - 0.5) / (double)list->mass);
    for (;; last = (first + end) / 2) {
        ct_select(list->pool, list->worker, rows + first, end - first, last - first);
        int64_t nearer = 0;
        for (ptrdiff_t i = first; i < last; i++)
            nearer += rows[i].index;
        if (nearer >= lacking) {
            end = last;
            continue;
        }
        lacking -= nearer;
        if (rows[last].index >= lacking)
            break;
        lacking -= rows[last].index;
        first = last + 1;
    }
    rows[last].index = lacking; /* no more of it will ever be needed */
    list->count = last + 1;
    list->mass = list->quorum->needed;
    return list->reach = ct_value_of(rows[last].key);
}

static inline void ct_offer(ct_shortlist *list, double distance, int64_t mass) {
    if (!mass || distance >= list->reach)
        return;
    list->rows[list->count++] = (ct_keyed){ct_key_of(distance), mass};
    list->mass += mass;
    int64_t enough = list->quorum->needed * (list->reach < INFINITY ? 2 : 1);
    if (list->mass >= enough || list->count == ct_shortlist_room(list->quorum))
        ct_quorum_distance(list);
}
