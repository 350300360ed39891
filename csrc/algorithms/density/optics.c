/* OPTICS is Prim's algorithm with the directed weights max(core(from), distance). It needs only
 * the pairs in the rows' lists of neighbours and those of the spanning tree of mutual reachability.
 *
 * A pair in neither row's list is at least as far apart as both core distances, so its weight
 * either way is its mutual reachability. Wherever it leads from the processed rows to the rest, an
 * edge of the tree does so too and is no heavier. */
#include <math.h>

#include "algorithms/density/optics.h"
#include "base/arith.h"
#include "base/graph.h"
#include "base/heap.h"

typedef struct {
    ptrdiff_t row;
    double reachability;
} arc;

typedef struct {
    ptrdiff_t *starts;
    arc *arcs;
} arc_lists;

/* The lists' pairs, in which b is -1 for an absent neighbour, and then the tree's. */
static ct_tree_edge pair_at(const ct_optics_input *input, ptrdiff_t i) {
    ct_neighbors lists = input->lists;
    if (i >= input->n * lists.k)
        return input->tree[i - input->n * lists.k];
    return (ct_tree_edge){i / lists.k, lists.rows[i], .distance = lists.distances[i]};
}

/* Counts each row's arcs or, once `arcs` is allocated, writes them from the end of its list. */
static void list_arcs(ct_pool *pool, const ct_optics_input *input, double max_eps,
                      arc_lists lists) {
    for (ptrdiff_t i = 0; i < input->n * (input->lists.k + 1) - 1 && ct_poll_rarely(pool, i); i++) {
        ct_tree_edge pair = pair_at(input, i);
        for (int side = 0; side < 2 && pair.b >= 0; side++) {
            ptrdiff_t from = side ? pair.b : pair.a, to = side ? pair.a : pair.b;
            double reachability = ct_greater(input->core_distances[from], pair.distance);
            if (reachability > max_eps || reachability == INFINITY)
                continue;
            if (lists.arcs)
                lists.arcs[--lists.starts[from + 1]] = (arc){to, reachability};
            else
                lists.starts[from + 1]++;
        }
    }
}

void ct_optics(ct_pool *pool, const ct_optics_input *input, double max_eps, ptrdiff_t *order,
               double *reachability, ptrdiff_t *predecessors) {
    ct_arena arena = {0};
    ptrdiff_t n = input->n;
    arc_lists lists = {CT_ZEROS(&arena, ptrdiff_t, n + 2), NULL};
    bool *is_processed = CT_ZEROS(&arena, bool, n);
    ct_heap seeds = ct_heap_new(&arena, n, INFINITY);
    if (ct_allocated(pool, &arena)) {
        list_arcs(pool, input, max_eps, lists);
        lists.starts[n + 1] = ct_lengths_to_starts(lists.starts, n);
        lists.arcs = CT_NEW(&arena, arc, lists.starts[n]);
    }
    if (ct_allocated(pool, &arena))
        list_arcs(pool, input, max_eps, lists); /* which leaves row i's start at i + 1 */
    for (ptrdiff_t i = 0; i < n; i++)
        reachability[i] = INFINITY, predecessors[i] = -1;

    ct_stage(pool, "ordering", n);
    for (ptrdiff_t done = 0, first_left = 0; done < n && ct_ok(pool); done++) {
        while (is_processed[first_left])
            first_left++;
        ptrdiff_t row = seeds.entries[0].key < INFINITY ? seeds.entries[0].item : first_left;
        order[done] = row;
        is_processed[row] = true;
        ct_heap_set(&seeds, row, INFINITY);
        for (ptrdiff_t at = lists.starts[row + 1]; at < lists.starts[row + 2]; at++) {
            arc next = lists.arcs[at];
            if (!is_processed[next.row] && next.reachability < reachability[next.row]) {
                reachability[next.row] = next.reachability;
                predecessors[next.row] = row;
                ct_heap_set(&seeds, next.row, next.reachability);
            }
        }
        ct_advance(pool, 1);
        ct_poll_every(pool, 0, done, 1024);
    }
    ct_arena_free(&arena);
}
