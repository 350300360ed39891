/* For each class, the node of a dendrogram whose leaves match it best by the F-measure. */
#include "algorithms/evaluation/best_nodes.h"

enum { POLL_STEPS = 1 << 12 };

/* The leaves in the dendrogram's order, in which each node covers a range of places. */
typedef struct {
    ptrdiff_t *sizes, *firsts;  /* of each node */
    ptrdiff_t *classes;         /* at each place */
    ptrdiff_t *places, *bounds; /* class j is at places[bounds[j]..bounds[j + 1]), ascending */
} leaf_order;

static bool order_leaves(ct_pool *pool, const leaf_order *order, const ptrdiff_t *children,
                         ptrdiff_t n, const ptrdiff_t *classes, ptrdiff_t n_classes) {
    for (ptrdiff_t node = 0; node < 2 * n - 1 && ct_poll_every(pool, 0, node, POLL_STEPS); node++)
        order->sizes[node] = node < n ? 1
                                      : order->sizes[children[2 * (node - n)]] +
                                            order->sizes[children[2 * (node - n) + 1]];
    for (ptrdiff_t i = n - 2; i >= 0 && ct_ok(pool) && ct_poll_every(pool, 0, i, POLL_STEPS); i--) {
        order->firsts[children[2 * i]] = order->firsts[n + i];
        order->firsts[children[2 * i + 1]] = order->firsts[n + i] + order->sizes[children[2 * i]];
    }
    for (ptrdiff_t leaf = 0; leaf < n && ct_poll_every(pool, 0, leaf, POLL_STEPS); leaf++) {
        order->classes[order->firsts[leaf]] = classes[leaf];
        order->bounds[classes[leaf]]++;
    }
    for (ptrdiff_t j = 0; j < n_classes; j++)
        order->bounds[j + 1] += order->bounds[j];
    for (ptrdiff_t place = n - 1;
         place >= 0 && ct_ok(pool) && ct_poll_every(pool, 0, place, POLL_STEPS); place--)
        order->places[--order->bounds[order->classes[place]]] = place;
    return ct_ok(pool);
}

/* The index in `places` of class j's first member at or after `place`. */
static ptrdiff_t rank(const leaf_order *order, ptrdiff_t j, ptrdiff_t place) {
    ptrdiff_t low = order->bounds[j], high = order->bounds[j + 1];
    while (low < high) {
        ptrdiff_t middle = low + (high - low) / 2;
        if (order->places[middle] < place)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void ct_best_nodes(ct_pool *pool, const ptrdiff_t *children, ptrdiff_t n, const ptrdiff_t *classes,
                   const ptrdiff_t *class_sizes, ptrdiff_t n_classes, ptrdiff_t *nodes,
                   double *scores) {
    ct_arena arena = {0};
    leaf_order order;
    order.sizes = CT_NEW(&arena, ptrdiff_t, 2 * n);
    order.firsts = CT_ZEROS(&arena, ptrdiff_t, 2 * n);
    order.classes = CT_NEW(&arena, ptrdiff_t, n);
    order.places = CT_NEW(&arena, ptrdiff_t, n);
    order.bounds = CT_ZEROS(&arena, ptrdiff_t, n_classes + 1);
    ptrdiff_t *seen_at = CT_ZEROS(&arena, ptrdiff_t, n_classes), steps = 0;
    bool ready =
        ct_allocated(pool, &arena) && order_leaves(pool, &order, children, n, classes, n_classes);
    for (ptrdiff_t node = 0; ready && node < 2 * n - 1 && ct_ok(pool); node++) {
        /* Only the classes in the smaller child need a score: any other class scored higher in the
         * larger child than it can here. */
        ptrdiff_t smaller = node, first = order.firsts[node], size = order.sizes[node];
        if (node >= n) {
            const ptrdiff_t *pair = children + 2 * (node - n);
            smaller = pair[order.sizes[pair[1]] < order.sizes[pair[0]]];
        }
        for (ptrdiff_t i = 0;
             i < order.sizes[smaller] && ct_poll_every(pool, 0, steps++, POLL_STEPS); i++) {
            ptrdiff_t j = order.classes[order.firsts[smaller] + i];
            if (seen_at[j] > node)
                continue;
            seen_at[j] = node + 1;
            ptrdiff_t shared = rank(&order, j, first + size) - rank(&order, j, first);
            double score = 2 * (double)shared / (double)(size + class_sizes[j]);
            if (score > scores[j]) {
                scores[j] = score;
                nodes[j] = node;
            }
        }
    }
    ct_arena_free(&arena);
}
