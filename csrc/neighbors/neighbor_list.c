#include "neighbors/neighbor_list.h"

#include <math.h>

#include "base/arith.h"

enum {
    SPARE = 32,
    MAX_RANKED = 256, /* longer lists are sorted as a heap */
    MEASURED_AT_ONCE = 64,
};

ct_list_layout ct_list_layout_of(ct_isa isa, ptrdiff_t k, const ct_space *space,
                                 const ct_space *others) {
    ptrdiff_t capacity = ct_round_up(2 * k + SPARE, CT_RANK_GROUP);
    size_t entry_bytes = sizeof(double) + sizeof(float) + sizeof(uint32_t);
    ptrdiff_t bytes = (ptrdiff_t)(sizeof(ct_neighbor_list) + (size_t)capacity * entry_bytes);
    return (ct_list_layout){k, capacity, bytes, space, others, CT_KERNELS_OF(ct_ranks, isa, f64)};
}

/* Whether the list holds bounds and not distances. The newest entry tells, since a search gives
 * bounds for nearly all its pairs or for none. */
static bool has_bounds(const ct_list_layout *layout, ct_neighbor_list *list) {
    return list->count && ct_list_ratios(layout, list)[list->count - 1] < 1;
}

static void drop_far(const ct_list_layout *layout, ct_neighbor_list *list, ptrdiff_t slack) {
    double *uppers = list->uppers, radius = list->radius;
    float *ratios = ct_list_ratios(layout, list);
    uint32_t *rows = ct_list_rows(layout, list);
    ptrdiff_t count = list->count, n_kept = 0;
    if (count >= layout->k)
        radius =
            ct_lesser(radius, layout->kernels->bound_of_least(uppers, count, layout->k, slack));
    if (radius < list->radius)
        list->radius = radius, list->last_row = UINT32_MAX;
    for (ptrdiff_t i = 0; i < count; i++) {
        double upper = uppers[n_kept] = uppers[i];
        float ratio = ratios[n_kept] = ratios[i];
        rows[n_kept] = rows[i];
        n_kept += upper * ratio <= radius;
    }
    list->count = n_kept;
}

/* Replaces bounds by exact distances, where the upper bound is within `limit`. No panel is needed:
 * only spaces with coordinates give bounds, and they all read rows unpacked. */
static void measure_within(const ct_list_layout *layout, ct_neighbor_list *list, double limit) {
    float *ratios = ct_list_ratios(layout, list);
    const uint32_t *rows = ct_list_rows(layout, list);
    for (ptrdiff_t i = 0; i < list->count;) {
        ptrdiff_t positions[MEASURED_AT_ONCE], others[MEASURED_AT_ONCE], count = 0;
        double distances[MEASURED_AT_ONCE];
        for (; i < list->count && count < MEASURED_AT_ONCE; i++)
            if (ratios[i] < 1 && list->uppers[i] <= limit)
                positions[count] = i, others[count++] = rows[i];
        if (!count)
            break;
        ct_distances(layout->space, ct_range(list->row, 1),
                     &(ct_panel){layout->others, ct_listed(others, count), NULL}, distances, count);
        for (ptrdiff_t m = 0; m < count; m++)
            list->uppers[positions[m]] = distances[m], ratios[positions[m]] = 1;
    }
}

/* Measures the nearest candidates first. That shrinks the radius, and so rules out many others. */
static void measure(const ct_list_layout *layout, ct_neighbor_list *list) {
    if (list->count > layout->k + CT_RANK_GROUP && has_bounds(layout, list)) {
        measure_within(layout, list, list->radius);
        drop_far(layout, list, 0);
    }
    measure_within(layout, list, INFINITY);
}

typedef struct {
    double *distances;
    uint32_t *rows;
} entries;

static bool precedes(entries e, ptrdiff_t a, ptrdiff_t b) {
    return e.distances[a] < e.distances[b] ||
           (e.distances[a] == e.distances[b] && e.rows[a] < e.rows[b]);
}

static void swap(entries e, ptrdiff_t a, ptrdiff_t b) {
    double distance = e.distances[a];
    uint32_t row = e.rows[a];
    e.distances[a] = e.distances[b], e.rows[a] = e.rows[b];
    e.distances[b] = distance, e.rows[b] = row;
}

static void sift_down(entries e, ptrdiff_t at, ptrdiff_t count) {
    for (ptrdiff_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && precedes(e, child, child + 1);
        if (!precedes(e, at, child))
            return;
        swap(e, at, child);
    }
}

static void heap_sort(entries e, ptrdiff_t count) {
    for (ptrdiff_t at = count / 2 - 1; at >= 0; at--)
        sift_down(e, at, count);
    while (--count > 0) {
        swap(e, 0, count);
        sift_down(e, 0, count);
    }
}

/* Moves each entry straight to its rank. Equal distances share a rank, and are ordered by row. */
static void rank_sort(const ct_list_layout *layout, entries e, ptrdiff_t count) {
    int ranks[MAX_RANKED];
    uint8_t n_tied[MAX_RANKED];
    double distances[MAX_RANKED];
    uint32_t rows[MAX_RANKED];
    layout->kernels->ranks(e.distances, count, ranks);
    memset(n_tied, 0, (size_t)count);
    for (ptrdiff_t i = 0; i < count; i++) {
        int at = ranks[i] + n_tied[ranks[i]]++;
        distances[at] = e.distances[i];
        for (; at > ranks[i] && rows[at - 1] > e.rows[i]; at--)
            rows[at] = rows[at - 1];
        rows[at] = e.rows[i];
    }
    memcpy(e.distances, distances, (size_t)count * sizeof *distances);
    memcpy(e.rows, rows, (size_t)count * sizeof *rows);
}

/* The list must hold exact distances. */
static void sort_and_cut(const ct_list_layout *layout, ct_neighbor_list *list) {
    entries e = {list->uppers, ct_list_rows(layout, list)};
    if (list->count > MAX_RANKED)
        heap_sort(e, list->count);
    else if (list->count > 1)
        rank_sort(layout, e, list->count);
    /* A bound may have let in a row that is in fact beyond the radius of the search. */
    list->count = ct_min(list->count, layout->k);
    while (list->count && e.distances[list->count - 1] > list->radius)
        list->count--;
    if (list->count == layout->k)
        list->radius = e.distances[layout->k - 1], list->last_row = e.rows[layout->k - 1];
}

void ct_trim_list(const ct_list_layout *layout, ct_neighbor_list *list) {
    ptrdiff_t k = layout->k, spare = layout->capacity - k;
    drop_far(layout, list, k / 8);
    if (list->count > layout->capacity - spare / 4 || list->radius == 0) {
        measure(layout, list);
        sort_and_cut(layout, list);
    }
    list->next_trim = has_bounds(layout, list) ? ct_max(k, list->count + k / 2 + 1)
                                               : ct_next_trim(layout, list->count);
}

void ct_write_list(const ct_list_layout *layout, ct_neighbor_list *list, ptrdiff_t *rows,
                   double *distances) {
    ptrdiff_t k = layout->k;
    /* Sorting removes a few extra candidates cheaply, unless they must be measured first. */
    if (list->count > 2 * k || (list->count > k && has_bounds(layout, list)) || list->count > SPARE)
        drop_far(layout, list, 0);
    bool is_certain = !distances && list->count == 1 && list->uppers[0] <= list->radius;
    if (!is_certain) {
        measure(layout, list);
        sort_and_cut(layout, list);
    }
    for (ptrdiff_t i = 0; rows && i < k; i++)
        rows[i] = i < list->count ? (ptrdiff_t)ct_list_rows(layout, list)[i] : -1;
    for (ptrdiff_t i = 0; distances && i < k; i++)
        distances[i] = i < list->count ? list->uppers[i] : INFINITY;
}

double ct_kth_distance(const ct_list_layout *layout, ct_neighbor_list *list) {
    if (list->count > layout->k && has_bounds(layout, list))
        drop_far(layout, list, 0);
    measure(layout, list);
    if (list->count < layout->k)
        return INFINITY;
    double kth = layout->kernels->bound_of_least(list->uppers, list->count, layout->k, 0);
    return kth <= list->radius ? kth : INFINITY;
}
