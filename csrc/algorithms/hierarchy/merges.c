#include "algorithms/hierarchy/merges.h"

#include "base/arith.h"
#include "base/sort.h"
#include "base/union_find.h"

enum { POLL_MERGES = 1 << 14, AHEAD = 16 };

static void number_clusters(ct_pool *pool, const ct_merges *merges, const ct_keyed *order,
                            ct_sets sets, ptrdiff_t *node_of_root, ct_link *links) {
    ptrdiff_t n = merges->count + 1;
    for (ptrdiff_t i = 0; i < n && ct_poll_every(pool, 0, i, POLL_MERGES); i++)
        node_of_root[i] = i;
    /* A separate pass, so that these scattered reads can overlap. */
    for (ptrdiff_t i = 0; i < n - 1 && ct_poll_every(pool, 0, i, POLL_MERGES); i++) {
        ct_merge merge = merges->items[order[i].index];
        links[i] = (ct_link){(double)merge.a, (double)merge.b, merge.height, 0};
    }
    for (ptrdiff_t i = 0; i < n - 1 && ct_poll_every(pool, 0, i, POLL_MERGES); i++) {
        const ct_link *soon = &links[ct_min(i + AHEAD, n - 2)];
        __builtin_prefetch(&sets.parent[(ptrdiff_t)soon->left]);
        __builtin_prefetch(&sets.parent[(ptrdiff_t)soon->right]);
        ptrdiff_t a = ct_find(sets, (ptrdiff_t)links[i].left);
        ptrdiff_t b = ct_find(sets, (ptrdiff_t)links[i].right);
        ptrdiff_t left = ct_min(node_of_root[a], node_of_root[b]);
        ptrdiff_t right = ct_max(node_of_root[a], node_of_root[b]);
        ptrdiff_t size = ct_node_size(links, n, left) + ct_node_size(links, n, right);
        links[i] = (ct_link){(double)left, (double)right, links[i].height, (double)size};
        ct_unite(sets, a, b);
        node_of_root[ct_min(a, b)] = n + i;
    }
}

void ct_write_links(ct_pool *pool, const ct_merges *merges, bool by_height, ct_link *links) {
    ct_arena arena = {0};
    ct_keyed *order = CT_NEW(&arena, ct_keyed, merges->count);
    ptrdiff_t *node_of_root = CT_NEW(&arena, ptrdiff_t, merges->count + 1);
    ct_sets sets = ct_sets_new(&arena, merges->count + 1);
    if (ct_allocated(pool, &arena)) {
        for (ptrdiff_t i = 0; i < merges->count && ct_poll_every(pool, 0, i, POLL_MERGES); i++)
            order[i] = (ct_keyed){ct_key_of(merges->items[i].height), i};
        if (!by_height || ct_sort(pool, order, merges->count))
            number_clusters(pool, merges, order, sets, node_of_root, links);
    }
    ct_arena_free(&arena);
}

ptrdiff_t ct_find_reciprocal_pairs(ct_pool *pool, ptrdiff_t n, const ptrdiff_t *nearest,
                                   const double *distance, ptrdiff_t *partner) {
    ptrdiff_t n_pairs = 0;
    for (ptrdiff_t i = 0; i < n; i++)
        partner[i] = i;
    for (ptrdiff_t i = 0; i < n && ct_poll_every(pool, 0, i, POLL_MERGES); i++) {
        ptrdiff_t j = nearest[i];
        if (j != i && distance[i] == distance[j] && partner[i] == i && partner[j] == j) {
            partner[i] = j;
            partner[j] = i;
            n_pairs++;
        }
    }
    return n_pairs;
}
