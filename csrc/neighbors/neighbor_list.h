/* The candidates for one row's k nearest, in order of (distance, row).
 *
 * Candidates pile up unsorted, with bounds on their distances. Now and then the list is *trimmed*:
 * its radius becomes about the k-th least upper bound, and candidates whose lower bounds are beyond
 * it are dropped. So a candidate costs a constant time whatever k, and most are never measured.
 * Only at the end, or when trimming frees too little, is the list measured, sorted and cut to k. */
#pragma once

#include <stdint.h>

#include "kernels/ranks.h"
#include "spaces/space.h"

/* What the lists of one search share. */
typedef struct {
    ptrdiff_t k, capacity, bytes;   /* of a list */
    const ct_space *space, *others; /* of the lists' own rows, and of the candidates */
    const ct_rank_kernels *kernels;
} ct_list_layout;

typedef struct {
    double radius;     /* the k-th nearest is within it */
    uint32_t last_row; /* exactly at the radius, no later row can get in; UINT32_MAX if unknown */
    uint32_t row;      /* the row whose list this is */
    ptrdiff_t count, next_trim;
    double uppers[]; /* upper bounds; then the ratios lower / upper, and then the rows */
} ct_neighbor_list;

ct_list_layout ct_list_layout_of(ct_isa isa, ptrdiff_t k, const ct_space *space,
                                 const ct_space *others);

static inline ct_neighbor_list *ct_list_at(const ct_list_layout *layout, void *lists, ptrdiff_t i) {
    return (ct_neighbor_list *)((char *)lists + i * layout->bytes);
}

static inline float *ct_list_ratios(const ct_list_layout *layout, ct_neighbor_list *list) {
    return (float *)(list->uppers + layout->capacity);
}

static inline uint32_t *ct_list_rows(const ct_list_layout *layout, ct_neighbor_list *list) {
    return (uint32_t *)(ct_list_ratios(layout, list) + layout->capacity);
}

static inline void ct_start_list(const ct_list_layout *layout, ct_neighbor_list *list,
                                 ptrdiff_t row, double radius) {
    *list = (ct_neighbor_list){radius, UINT32_MAX, (uint32_t)row, .next_trim = layout->k};
}

/* The length at which a list of `count` exact distances is worth trimming again. */
static inline ptrdiff_t ct_next_trim(const ct_list_layout *layout, ptrdiff_t count) {
    return count + layout->k + 4;
}

/* Shrinks the radius and drops the candidates beyond it. The list is not full afterwards. */
void ct_trim_list(const ct_list_layout *layout, ct_neighbor_list *list);

/* A ratio of 1 says that `upper` is the distance itself. */
static inline void ct_offer_neighbor(const ct_list_layout *layout, ct_neighbor_list *list,
                                     ptrdiff_t row, double upper, float ratio) {
    double lower = upper * ratio;
    ptrdiff_t count = list->count;
    list->uppers[count] = upper;
    ct_list_ratios(layout, list)[count] = ratio;
    ct_list_rows(layout, list)[count] = (uint32_t)row;
    count += (lower < list->radius) | ((lower == list->radius) & (row < list->last_row));
    if ((list->count = count) == layout->capacity)
        ct_trim_list(layout, list);
}

/* Call this after a run of offers, to keep the radius tight. */
static inline void ct_trim_if_due(const ct_list_layout *layout, ct_neighbor_list *list) {
    if (list->count >= list->next_trim)
        ct_trim_list(layout, list);
}

/* Writes k rows and distances, padded with -1 and infinity. Either may be NULL. */
void ct_write_list(const ct_list_layout *layout, ct_neighbor_list *list, ptrdiff_t *rows,
                   double *distances);

/* The distance to the k-th nearest; infinite if there are fewer than k. */
double ct_kth_distance(const ct_list_layout *layout, ct_neighbor_list *list);
