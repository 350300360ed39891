#include "algorithms/hierarchy/hierarchy.h"
#include "algorithms/hierarchy/proximities.h"

void ct_link_matrix(ct_pool *pool, const ct_space *space, const ct_linkage *linkage, bool heap_only,
                    ct_link *links) {
    ct_arena arena = {0};
    ct_merges merges = {CT_NEW(&arena, ct_merge, space->n - 1), 0};
    ct_proximities matrix;
    bool reducible = ct_is_reducible(linkage->method);
    if (ct_proximities_init(pool, &arena, space, &matrix)) {
        ct_stage(pool, "merging", space->n - 1);
        if (reducible && linkage->method != CT_SINGLE && !heap_only)
            ct_merge_in_rounds(pool, &matrix, linkage->method, &merges);
        ct_merge_by_heap(pool, &matrix, linkage, &merges);
        ct_write_links(pool, &merges, reducible, links);
    }
    ct_arena_free(&arena);
}
