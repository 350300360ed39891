/* The spanning tree of stored distances, by Kruskal's (1956) method. */
#include "base/sort.h"
#include "base/union_find.h"
#include "neighbors/spanning_tree.h"

static ct_tree_edge edge_at(const ct_csr *graph, const double *core_distances, ptrdiff_t row,
                            ptrdiff_t at) {
    ptrdiff_t column = graph->columns[at];
    double distance = ct_csr_value(graph, at),
           core = core_distances ? ct_greater(core_distances[row], core_distances[column]) : 0;
    return (ct_tree_edge){row, column, ct_greater(distance, core), distance};
}

/* Sorts by distance and then, stably, by weight. Sets `rows` to each entry's row. */
static ptrdiff_t sort_edges(ct_pool *pool, const ct_csr *graph, const double *core_distances,
                            uint32_t *rows, ct_keyed *sorted) {
    ptrdiff_t count = 0;
    for (ptrdiff_t row = 0; row < graph->n && ct_poll_every(pool, 0, row, 4096); row++)
        for (ptrdiff_t at = graph->starts[row]; at < graph->starts[row + 1]; at++) {
            rows[at] = (uint32_t)row;
            if (graph->columns[at] > row)
                sorted[count++] = (ct_keyed){ct_key_of(ct_csr_value(graph, at)), at};
        }
    if (ct_sort(pool, sorted, count) && core_distances) {
        for (ptrdiff_t i = 0; i < count && ct_poll_rarely(pool, i); i++)
            sorted[i].key = ct_key_of(
                edge_at(graph, core_distances, rows[sorted[i].index], sorted[i].index).weight);
        ct_sort(pool, sorted, count);
    }
    return count;
}

void ct_stored_spanning_tree(ct_pool *pool, const ct_csr *graph, const double *core_distances,
                             ct_tree_edge *edges) {
    ct_arena arena = {0};
    ptrdiff_t n_entries = graph->starts[graph->n];
    uint32_t *rows = CT_NEW(&arena, uint32_t, n_entries);
    ct_keyed *sorted = CT_NEW(&arena, ct_keyed, n_entries);
    ct_sets sets = ct_sets_new(&arena, graph->n);
    ptrdiff_t count =
        ct_allocated(pool, &arena) ? sort_edges(pool, graph, core_distances, rows, sorted) : 0;
    for (ptrdiff_t i = 0; i < count && ct_poll_rarely(pool, i); i++) {
        ct_tree_edge edge = edge_at(graph, core_distances, rows[sorted[i].index], sorted[i].index);
        if (edge.weight < INFINITY && ct_unite(sets, edge.a, edge.b))
            *edges++ = edge;
    }
    for (ptrdiff_t row = 1; row < graph->n && ct_ok(pool); row++)
        if (ct_unite(sets, 0, row))
            *edges++ = (ct_tree_edge){0, row, INFINITY, INFINITY};
    ct_arena_free(&arena);
}
