/* Sorting and selection of keys that carry an index. After a stop, the items are still a
 * permutation of what they were. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/thread_pool.h"

typedef struct {
    uint64_t key;
    ptrdiff_t index;
} ct_keyed;

/* An integer that sorts as the float does. 0 and -0 have the same key. */
static inline uint64_t ct_key_of(double value) {
    uint64_t bits;
    value += 0.0;
    memcpy(&bits, &value, sizeof bits);
    return bits ^ ((uint64_t)((int64_t)bits >> 63) | (uint64_t)1 << 63);
}

static inline double ct_value_of(uint64_t key) {
    uint64_t bits = key ^ ((uint64_t)((int64_t)~key >> 63) | (uint64_t)1 << 63);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* A stable radix sort. It is parallel, so a task may not call it. Returns ct_ok. */
bool ct_sort(ct_pool *pool, ct_keyed *items, ptrdiff_t n);

/* Fills `order` with the positions of the values from least to greatest; ties keep their order. */
bool ct_argsort(ct_pool *pool, const double *values, ptrdiff_t n, ptrdiff_t *order);
bool ct_argsort_integers(ct_pool *pool, const int64_t *values, ptrdiff_t n, ptrdiff_t *order);

/* Quickselect: puts at items[rank] what a sort would, with no greater key before it and no lesser
 * one after. It is serial, so a task may call it. */
bool ct_select(ct_pool *pool, int worker, ct_keyed *items, ptrdiff_t n, ptrdiff_t rank);
