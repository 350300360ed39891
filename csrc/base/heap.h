/* An indexed binary min-heap of the items 0..n, whose keys can change. Ties go to the lowest item.
 * Items are never removed; give one an infinite key instead. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"

typedef struct {
    double key;
    ptrdiff_t item;
} ct_heap_entry;

typedef struct {
    ct_heap_entry *entries; /* the first is the minimum */
    ptrdiff_t *position;    /* of each item among the entries */
    ptrdiff_t n;
} ct_heap;

/* Returns every item the same key. */
static inline void ct_heap_fill(ct_heap *heap, double key) {
    for (ptrdiff_t i = 0; i < heap->n; i++) {
        heap->entries[i] = (ct_heap_entry){key, i};
        heap->position[i] = i;
    }
}

static inline ct_heap ct_heap_new(ct_arena *arena, ptrdiff_t n, double key) {
    ct_heap heap = {CT_NEW(arena, ct_heap_entry, n), CT_NEW(arena, ptrdiff_t, n), n};
    if (arena->failed)
        return (ct_heap){0};
    ct_heap_fill(&heap, key);
    return heap;
}

static inline double ct_heap_key(const ct_heap *heap, ptrdiff_t item) {
    return heap->entries[heap->position[item]].key;
}

static inline bool ct_heap_precedes(ct_heap_entry a, ct_heap_entry b) {
    return (a.key < b.key) | ((a.key == b.key) & (a.item < b.item));
}

static inline void ct_heap_put(ct_heap *heap, ptrdiff_t at, ct_heap_entry entry) {
    heap->entries[at] = entry;
    heap->position[entry.item] = at;
}

static inline void ct_heap_set(ct_heap *heap, ptrdiff_t item, double key) {
    const ct_heap_entry *entries = heap->entries, entry = {key, item};
    ptrdiff_t at = heap->position[item];
    for (; at > 0 && ct_heap_precedes(entry, entries[(at - 1) / 2]); at = (at - 1) / 2)
        ct_heap_put(heap, at, entries[(at - 1) / 2]);
    for (ptrdiff_t child; (child = 2 * at + 1) < heap->n; at = child) {
        child += child + 1 < heap->n && ct_heap_precedes(entries[child + 1], entries[child]);
        if (!ct_heap_precedes(entries[child], entry))
            break;
        ct_heap_put(heap, at, entries[child]);
    }
    ct_heap_put(heap, at, entry);
}
