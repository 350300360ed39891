#include "base/arena.h"

#include <string.h>

#include "base/os.h"

enum { HEADER = 64 }; /* holds the link to the block before, and keeps the alignment */

void *ct_allocate(ct_arena *arena, ptrdiff_t count, size_t size) {
    bool possible = !arena->failed && count >= 0 && (size_t)count <= (PTRDIFF_MAX - HEADER) / size;
    void **block = possible ? os_allocate(HEADER + (size_t)count * size) : NULL;
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    *block = arena->newest;
    arena->newest = block;
    return (char *)block + HEADER;
}

void *ct_allocate_zeros(ct_arena *arena, ptrdiff_t count, size_t size) {
    void *block = ct_allocate(arena, count, size);
    return block ? memset(block, 0, (size_t)count * size) : NULL;
}

void ct_arena_free(ct_arena *arena) {
    while (arena->newest) {
        void **block = arena->newest;
        arena->newest = *block;
        os_free(block);
    }
}
