/* Union-find over 0..n, with path halving. A set's root is its lowest member, whatever the order of
 * the unions. Any number of workers may find and unite at once: a parent is only ever replaced by a
 * lower member of the same set, so a stale one is still valid. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"

typedef struct {
    atomic_ptrdiff_t *parent;
} ct_sets;

/* n singletons. */
static inline ct_sets ct_sets_new(ct_arena *arena, ptrdiff_t n) {
    ct_sets sets = {CT_NEW(arena, atomic_ptrdiff_t, n)};
    for (ptrdiff_t i = 0; sets.parent && i < n; i++)
        atomic_init(&sets.parent[i], i);
    return sets;
}

static inline ptrdiff_t ct_find(ct_sets sets, ptrdiff_t member) {
    for (;;) {
        ptrdiff_t parent = atomic_load_explicit(&sets.parent[member], memory_order_relaxed);
        ptrdiff_t grandparent = atomic_load_explicit(&sets.parent[parent], memory_order_relaxed);
        if (grandparent == parent)
            return parent;
        atomic_store_explicit(&sets.parent[member], grandparent, memory_order_relaxed);
        member = grandparent;
    }
}

/* Returns whether the two were in different sets. */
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
