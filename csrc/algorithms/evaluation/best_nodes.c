#include "algorithms/evaluation/best_nodes.h"

enum { POLL_STEPS = 1 << 12 };

/* The leaves in a line, on which each node is a range of places. */
typedef struct {
    ptrdiff_t *sizes, *firsts;  /* of each node */
    ptrdiff_t *classes;         /* at each place */
    ptrdiff_t *places, *bounds; /* class j is at places[bounds[j]..bounds[j + 1]), which rise */
} line;

static bool goes_on(ct_pool *pool, ptrdiff_t step) { return step % POLL_STEPS || ct_poll(pool, 0); }

static bool lay_out(ct_pool *pool, const line *l, const ptrdiff_t *children, ptrdiff_t n,
                    const ptrdiff_t *classes, ptrdiff_t n_classes) {
    for (ptrdiff_t node = 0; node < 2 * n - 1 && goes_on(pool, node); node++)
        l->sizes[node] =
            node < n ? 1
                     : l->sizes[children[2 * (node - n)]] + l->sizes[children[2 * (node - n) + 1]];
    for (ptrdiff_t i = n - 2; i >= 0 && ct_ok(pool) && goes_on(pool, i); i--) {
        l->firsts[children[2 * i]] = l->firsts[n + i];
        l->firsts[children[2 * i + 1]] = l->firsts[n + i] + l->sizes[children[2 * i]];
    }
    for (ptrdiff_t leaf = 0; leaf < n && goes_on(pool, leaf); leaf++) {
        l->classes[l->firsts[leaf]] = classes[leaf];
        l->bounds[classes[leaf]]++;
    }
    for (ptrdiff_t j = 0; j < n_classes; j++)
        l->bounds[j + 1] += l->bounds[j];
    for (ptrdiff_t place = n - 1; place >= 0 && ct_ok(pool) && goes_on(pool, place); place--)
        l->places[--l->bounds[l->classes[place]]] = place;
    return ct_ok(pool);
}

/* Where in `places` the class's first member at or after `place` stands. */
static ptrdiff_t rank(const line *l, ptrdiff_t j, ptrdiff_t place) {
    ptrdiff_t low = l->bounds[j], high = l->bounds[j + 1];
    while (low < high) {
        ptrdiff_t middle = low + (high - low) / 2;
        if (l->places[middle] < place)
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
    line l;
    l.sizes = CT_NEW(&arena, ptrdiff_t, 2 * n);
    l.firsts = CT_ZEROS(&arena, ptrdiff_t, 2 * n);
    l.classes = CT_NEW(&arena, ptrdiff_t, n);
    l.places = CT_NEW(&arena, ptrdiff_t, n);
    l.bounds = CT_ZEROS(&arena, ptrdiff_t, n_classes + 1);
    ptrdiff_t *seen_at = CT_ZEROS(&arena, ptrdiff_t, n_classes), steps = 0;
    bool ready = ct_allocated(pool, &arena) && lay_out(pool, &l, children, n, classes, n_classes);
    for (ptrdiff_t node = 0; ready && node < 2 * n - 1 && ct_ok(pool); node++) {
        /* A class that the smaller child lacks scored higher in the larger one. */
        ptrdiff_t smaller = node, first = l.firsts[node], size = l.sizes[node];
        if (node >= n) {
            const ptrdiff_t *pair = children + 2 * (node - n);
            smaller = pair[l.sizes[pair[1]] < l.sizes[pair[0]]];
        }
        for (ptrdiff_t i = 0; i < l.sizes[smaller] && goes_on(pool, steps++); i++) {
            ptrdiff_t j = l.classes[l.firsts[smaller] + i];
            if (seen_at[j] > node)
                continue;
            seen_at[j] = node + 1;
            ptrdiff_t shared = rank(&l, j, first + size) - rank(&l, j, first);
            double score = 2 * (double)shared / (double)(size + class_sizes[j]);
            if (score > scores[j]) {
                scores[j] = score;
                nodes[j] = node;
            }
        }
    }
    ct_arena_free(&arena);
}
