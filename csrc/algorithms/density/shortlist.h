/* The nearest rows met so far, as few as make up a quorum: a heap with the farthest on top. */
#pragma once

#include <math.h>

#include "algorithms/density/dbscan.h"

typedef struct {
    double distance;
    int64_t mass;
} ct_neighbor;

typedef struct {
    ct_neighbor *heap; /* with room for the quorum's most_rows + 1 */
    ptrdiff_t count;
    int64_t spare; /* the mass beyond what is needed */
} ct_shortlist;

static inline ct_shortlist ct_shortlist_new(ct_neighbor *heap, const ct_quorum *quorum) {
    return (ct_shortlist){heap, 0, -quorum->needed};
}

static inline double ct_quorum_distance(const ct_shortlist *list) {
    return list->spare < 0 ? INFINITY : list->heap[0].distance;
}

static inline void ct_replace_farthest(ct_shortlist *list, ct_neighbor entry) {
    ct_neighbor *heap = list->heap;
    ptrdiff_t at = 0;
    for (ptrdiff_t child; (child = 2 * at + 1) < list->count; at = child) {
        child += heap[ct_min(child + 1, list->count - 1)].distance > heap[child].distance;
        if (heap[child].distance <= entry.distance)
            break;
        heap[at] = heap[child];
    }
    heap[at] = entry;
}

static inline void ct_offer(ct_shortlist *list, ct_neighbor entry) {
    ct_neighbor *heap = list->heap;
    if (!entry.mass || entry.distance >= ct_quorum_distance(list))
        return;
    list->spare += entry.mass;
    if (list->count && list->spare >= heap[0].mass && entry.distance < heap[0].distance) {
        list->spare -= heap[0].mass;
        ct_replace_farthest(list, entry);
    } else {
        ptrdiff_t at = list->count++;
        for (; at && heap[(at - 1) / 2].distance < entry.distance; at = (at - 1) / 2)
            heap[at] = heap[(at - 1) / 2];
        heap[at] = entry;
    }
    while (list->spare >= heap[0].mass) {
        list->spare -= heap[0].mass;
        list->count--;
        ct_replace_farthest(list, heap[list->count]);
    }
}

/* A few rows of mass 1 are better kept sorted, which is a heap too and takes no branches. */
static inline void ct_start_few(ct_shortlist *list) {
    for (; list->spare < 0; list->spare++)
        list->heap[list->count++].distance = INFINITY;
}

static inline void ct_offer_to_few(ct_shortlist *list, double distance) {
    ct_neighbor *heap = list->heap;
    ptrdiff_t last = list->count - 1;
    for (ptrdiff_t i = 0; i < last; i++)
        heap[i].distance = ct_lesser(heap[i].distance, ct_greater(heap[i + 1].distance, distance));
    heap[last].distance = ct_lesser(heap[last].distance, distance);
}
