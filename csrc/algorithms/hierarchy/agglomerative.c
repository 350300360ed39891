#include "algorithms/hierarchy/hierarchy.h"
#include "algorithms/hierarchy/proximities.h"
#include "algorithms/hierarchy/spanning_tree.h"
#include "spaces/sphere.h"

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

/* Whether the rows are enough to be worth a trial. */
static bool suits_kd_tree(const ct_dense *dense, ptrdiff_t n) {
    double d = (double)dense->points.d;
    return dense->metric != CT_HAMMING && !dense->is_zero && (double)n >= 300 + 8 * d * d;
}

static void span(ct_pool *pool, const ct_space *space, ct_merges *merges) {
    ct_arena arena = {0};
    const ct_sphere *sphere = ct_as_sphere(space); /* chords rank as arcs do */
    const ct_dense *dense = sphere ? &sphere->chords : ct_as_dense(space);
    ct_distinct distinct = {.rows = ct_range(0, space->n)};
    if (!dense || ct_merge_equal_rows(pool, &arena, &dense->points, merges, &distinct)) {
        bool spanned = dense && suits_kd_tree(dense, distinct.rows.count) &&
                       ct_boruvka(pool, space, &dense->points, dense->metric, &distinct, merges);
        if (!spanned)
            ct_span_by_bands(pool, space, distinct.rows, merges);
    }
    ct_arena_free(&arena);
}

void ct_link_single(ct_pool *pool, const ct_space *space, ct_link *links) {
    ct_arena arena = {0};
    ct_merges merges = {CT_NEW(&arena, ct_merge, space->n - 1), 0};
    if (ct_allocated(pool, &arena)) {
        ct_stage(pool, "merging", space->n - 1);
        span(pool, space, &merges);
        ct_write_links(pool, &merges, true, links);
    }
    ct_arena_free(&arena);
}
