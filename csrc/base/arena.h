/* Checked allocation. Take all that a step needs, test `failed` once, and free it all at once:
 *
 *     ct_arena arena = {0};
 *     double *sums = CT_ZEROS(&arena, double, k);
 *     if (arena.failed) ...
 *     ct_arena_free(&arena);
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    void *newest;
    bool failed;
} ct_arena;

/* Blocks are aligned to 64 bytes. After one failure, every later request gives NULL too. */
void *ct_allocate(ct_arena *arena, ptrdiff_t count, size_t size);
void *ct_allocate_zeros(ct_arena *arena, ptrdiff_t count, size_t size);
void ct_arena_free(ct_arena *arena);

#define CT_NEW(arena, type, count) ((type *)ct_allocate(arena, count, sizeof(type)))
#define CT_ZEROS(arena, type, count) ((type *)ct_allocate_zeros(arena, count, sizeof(type)))
