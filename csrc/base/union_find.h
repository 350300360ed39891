/* Disjoint sets of 0..n. A set's root is its lowest member, whatever the order of the unions.
 * Any number of workers may find and unite at once: links only ever move down within a set, so a
 * stale one is still right. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"

typedef struct {
    atomic_ptrdiff_t *parent;
} ct_sets;

/* Each member on its own. */
static inline ct_sets ct_sets_new(ct_arena *arena, ptrdiff_t n) {
    ct_sets sets = {CT_NEW(arena, atomic_ptrdiff_t, n)};
    for (ptrdiff_t i = 0; sets.parent && i < n; i++)
        atomic_init(&sets.parent[i], i);
    return sets;
}

static inline ptrdiff_t ct_find(ct_sets sets, ptrdiff_t member) {
    for (;;) {
        ptrdiff_t parent = atomic_load_explicit(&sets.parent[member], memory_order_relaxed);
        ptrdiff_t above = atomic_load_explicit(&sets.parent[parent], memory_order_relaxed);
        if (above == parent)
            return parent;
        atomic_store_explicit(&sets.parent[member], above, memory_order_relaxed);
        member = above;
    }
}

/* Returns whether the two were apart. */
static inline bool ct_unite(ct_sets sets, ptrdiff_t a, ptrdiff_t b) {
    for (;;) {
        a = ct_find(sets, a);
        b = ct_find(sets, b);
        if (a == b)
            return false;
        ptrdiff_t low = a < b ? a : b, high = a < b ? b : a;
        if (atomic_compare_exchange_weak_explicit(&sets.parent[high], &high, low,
                                                  memory_order_relaxed, memory_order_relaxed))
            return true;
    }
}
