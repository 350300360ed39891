#include "algorithms/hierarchy/tree.h"

#include <math.h>

static bool is_ok_at(ct_pool *pool, ptrdiff_t step) {
    return step % (1 << 14) ? ct_ok(pool) : ct_poll(pool, 0);
}

/* Checks link i, given that the earlier ones are valid. */
static ct_link_fault check_link(const ct_link *links, ptrdiff_t n, ptrdiff_t i, bool *is_joined) {
    double parts[2] = {links[i].left, links[i].right}, size = 0;
    for (int side = 0; side < 2; side++) {
        if (!(parts[side] >= 0 && parts[side] < (double)(n + i)))
            return CT_NO_SUCH_NODE;
        ptrdiff_t node = (ptrdiff_t)parts[side];
        if ((double)node != parts[side])
            return CT_NO_SUCH_NODE;
        if (is_joined[node])
            return CT_JOINED_TWICE;
        is_joined[node] = true;
        size += (double)ct_node_size(links, n, node);
    }
    if (!(links[i].height >= 0 && links[i].height < INFINITY))
        return CT_BAD_HEIGHT;
    return size == links[i].size ? CT_VALID_LINK : CT_BAD_SIZE;
}

ct_link_fault ct_tree_check(ct_pool *pool, const ct_link *links, ptrdiff_t n, ptrdiff_t *link) {
    ct_arena arena = {0};
    bool *is_joined = CT_ZEROS(&arena, bool, 2 * n);
    ct_link_fault fault = CT_VALID_LINK;
    if (ct_allocated(pool, &arena))
        for (ptrdiff_t i = 0; i < n - 1 && !fault && is_ok_at(pool, i); i++)
            fault = check_link(links, n, *link = i, is_joined);
    ct_arena_free(&arena);
    return fault;
}

bool ct_tree_starts(ct_pool *pool, const ct_link *links, ptrdiff_t n, ptrdiff_t *starts) {
    starts[2 * n - 2] = 0;
    for (ptrdiff_t i = n - 2; i >= 0 && is_ok_at(pool, i); i--) {
        ptrdiff_t left = (ptrdiff_t)links[i].left;
        starts[left] = starts[n + i];
        starts[(ptrdiff_t)links[i].right] = starts[n + i] + ct_node_size(links, n, left);
    }
    return ct_ok(pool);
}

void ct_tree_cut(ct_pool *pool, const ct_link *links, ptrdiff_t n, ptrdiff_t n_links, double height,
                 ptrdiff_t *labels) {
    ct_arena arena = {0};
    ptrdiff_t *top = CT_NEW(&arena, ptrdiff_t, n + n_links); /* -1 for a link that is undone */
    ptrdiff_t *number = CT_ZEROS(&arena, ptrdiff_t, n + n_links);
    if (ct_allocated(pool, &arena)) {
        for (ptrdiff_t i = 0; i < n && is_ok_at(pool, i); i++)
            top[i] = i;
        for (ptrdiff_t i = 0; i < n_links && is_ok_at(pool, i); i++) {
            bool whole = top[(ptrdiff_t)links[i].left] >= 0 && top[(ptrdiff_t)links[i].right] >= 0;
            top[n + i] = whole && links[i].height <= height ? n + i : -1;
        }
        for (ptrdiff_t i = n_links - 1; i >= 0 && is_ok_at(pool, i); i--)
            if (top[n + i] >= 0)
                top[(ptrdiff_t)links[i].left] = top[(ptrdiff_t)links[i].right] = top[n + i];
        for (ptrdiff_t i = 0, k = 0; i < n && is_ok_at(pool, i); i++) {
            if (!number[top[i]])
                number[top[i]] = ++k;
            labels[i] = number[top[i]] - 1;
        }
    }
    ct_arena_free(&arena);
}
