/* Single linkage. Its merges are the edges of a minimum spanning tree, by length. */
#include "algorithms/hierarchy/distinct.h"
#include "algorithms/hierarchy/hierarchy.h"
#include "algorithms/hierarchy/single_by_blocks.h"
#include "neighbors/spanning_tree.h"

/* Borůvka's rounds visit some pairs several times, so they need a screen that prunes well, and
 * enough rows to be worth building it. Pivots serve costly distances, so they need fewer rows. */
static bool suits_spanning_tree(const ct_plan *plan, ptrdiff_t n) {
    const ct_screen *coarse = &plan->coarse;
    if (coarse->kind != CT_OWN_COLUMNS)
        return plan->has_tight_bounds && n >= (coarse->kind == CT_PIVOTS ? 2 : 2000);
    return n >= 300 + 8 * coarse->d * coarse->d &&
           (coarse->d <= CT_COLUMNS_FOR_TRIAL || coarse->norm == CT_SQEUCLIDEAN);
}

void ct_link_edges(ct_pool *pool, const ct_tree_edge *edges, ptrdiff_t count, ct_link *links) {
    ct_arena arena = {0};
    ct_merges merges = {CT_NEW(&arena, ct_merge, count), 0};
    if (ct_allocated(pool, &arena)) {
        for (ptrdiff_t i = 0; i < count; i++)
            ct_add_merge(&merges, edges[i].a, edges[i].b, edges[i].weight);
        ct_write_links(pool, &merges, true, links);
    }
    ct_arena_free(&arena);
}

/* Frees the index before sorting the edges, which keeps the peak of memory down. */
static void link_by_spanning_tree(ct_pool *pool, ct_index *index, ct_link *links) {
    ct_arena arena = {0};
    ptrdiff_t n = index->space->n;
    ct_tree_edge *edges = CT_NEW(&arena, ct_tree_edge, n - 1);
    if (ct_allocated(pool, &arena))
        ct_spanning_tree(pool, index, (ct_neighbors){0}, edges);
    ct_index_free(index);
    ct_link_edges(pool, edges, n - 1, links);
    ct_arena_free(&arena);
}

static void link_by_blocks(ct_pool *pool, const ct_space *space, ct_link *links) {
    ct_arena arena = {0};
    ct_merges merges = {CT_NEW(&arena, ct_merge, space->n - 1), 0};
    ct_geometry geometry = ct_geometry_of(space);
    ct_distinct distinct = {.rows = ct_range(0, space->n)};
    bool has_points = geometry.points.d && !geometry.decode;
    ct_stage(pool, "merging", space->n - 1);
    if (ct_allocated(pool, &arena) &&
        (!has_points || ct_merge_equal_rows(pool, &arena, &geometry.points, &merges, &distinct)))
        ct_link_single_by_blocks(pool, space, distinct.rows, &merges);
    ct_write_links(pool, &merges, true, links);
    ct_arena_free(&arena);
}

void ct_link_single(ct_pool *pool, const ct_space *space, ct_link *links) {
    ct_index index = {0};
    ct_plan plan = ct_make_plan(pool, &index.arena, space, (ct_search_hint){.k = 1});
    if (!suits_spanning_tree(&plan, space->n))
        link_by_blocks(pool, space, links);
    else if (ct_index_arrange(pool, space, plan, &index))
        link_by_spanning_tree(pool, &index, links);
    ct_index_free(&index);
}
