/* Cuts the heaviest edge of the spanning tree that leaves both sides large enough, k - 1 times.
 * The tree's leaves are often outliers, so they do not count towards a size, and stay with their
 * neighbours. Where no edge is left that can be cut, the minimum size is halved. */
#include "algorithms/density/lumbermark.h"

#include "base/arith.h"
#include "base/sort.h"

enum { DEFAULT_MIN_SIZE = 10, MEAN_TO_MIN_SIZE = 4 };

/* The spanning tree, with a root. Its nodes are numbered in preorder, so the subtree of node i is i
 * .. ends[i]. */
typedef struct {
    ptrdiff_t n;
    const ct_tree_edge *edges; /* between rows */
    ct_keyed *order;           /* of the edges, from the lightest */
    ptrdiff_t *node_of_row, *parents, *ends;
    ptrdiff_t *sizes; /* of the subtree's part in the node's own cluster */
    ptrdiff_t *roots; /* of the node's cluster */
} rooted_tree;

/* By weight, and where that ties by distance. */
static bool sort_edges(ct_pool *pool, rooted_tree *tree) {
    ptrdiff_t count = tree->n - 1;
    for (ptrdiff_t i = 0; i < count; i++)
        tree->order[i] = (ct_keyed){ct_key_of(tree->edges[i].distance), i};
    ct_sort(pool, tree->order, count);
    for (ptrdiff_t i = 0; i < count; i++)
        tree->order[i].key = ct_key_of(tree->edges[tree->order[i].index].weight);
    return ct_sort(pool, tree->order, count);
}

/* Removes leaves until only the root is left. `above` is the exclusive or of a row's remaining
 * neighbours, so when one remains it is that one: the row's parent. */
static bool root_tree(ct_pool *pool, rooted_tree *tree) {
    ct_arena arena = {0};
    ptrdiff_t n = tree->n, n_removed = 0, root = 0;
    ptrdiff_t *degrees = CT_ZEROS(&arena, ptrdiff_t, n), *above = CT_ZEROS(&arena, ptrdiff_t, n);
    ptrdiff_t *n_below = CT_ZEROS(&arena, ptrdiff_t, n), *removed = CT_NEW(&arena, ptrdiff_t, n);
    if (!ct_allocated(pool, &arena)) {
        ct_arena_free(&arena);
        return false;
    }
    for (const ct_tree_edge *edge = tree->edges; edge < tree->edges + n - 1; edge++) {
        degrees[edge->a]++, above[edge->a] ^= edge->b;
        degrees[edge->b]++, above[edge->b] ^= edge->a;
    }
    for (ptrdiff_t first = 0; first < n; first++)
        for (ptrdiff_t row = first; row != root && degrees[row] == 1; row = above[row]) {
            removed[n_removed++] = row;
            degrees[row] = 0;
            degrees[above[row]]--, above[above[row]] ^= row;
            n_below[above[row]] += n_below[row] + 1;
        }
    /* Parents first. Until a node has all its children, `ends` is where the next one goes. */
    tree->node_of_row[root] = 0, tree->parents[0] = -1, tree->ends[0] = 1;
    while (n_removed-- > 0) {
        ptrdiff_t row = removed[n_removed], parent = tree->node_of_row[above[row]];
        ptrdiff_t node = tree->node_of_row[row] = tree->ends[parent];
        tree->ends[parent] += n_below[row] + 1;
        tree->parents[node] = parent, tree->ends[node] = node + 1;
    }
    ct_arena_free(&arena);
    return ct_poll(pool, 0);
}

static void count_inner_nodes(rooted_tree *tree) {
    ptrdiff_t n = tree->n;
    for (ptrdiff_t node = 0; node < n; node++) {
        tree->sizes[node] = tree->ends[node] > node + 1;
        tree->roots[node] = 0;
    }
    tree->sizes[0] = n > 1 && tree->ends[1] < n; /* the root is a leaf if it has one child */
    for (ptrdiff_t node = n - 1; node > 0; node--)
        tree->sizes[tree->parents[node]] += tree->sizes[node];
}

static void cut_above(rooted_tree *tree, ptrdiff_t top) {
    ptrdiff_t root = tree->roots[top];
    for (ptrdiff_t node = top; node != root;)
        tree->sizes[node = tree->parents[node]] -= tree->sizes[top];
    for (ptrdiff_t node = top; node < tree->ends[top];)
        if (tree->roots[node] == root)
            tree->roots[node++] = top;
        else
            node = tree->ends[node];
}

/* Clusters only shrink, so an edge that is passed over once need not be tried again. */
static ptrdiff_t cut_edges(ct_pool *pool, rooted_tree *tree, ptrdiff_t min_size,
                           ptrdiff_t max_cuts) {
    ptrdiff_t n_cuts = 0;
    for (ptrdiff_t i = tree->n - 2; i >= 0 && n_cuts < max_cuts; i--) {
        ct_tree_edge edge = tree->edges[tree->order[i].index];
        ptrdiff_t top = ct_max(tree->node_of_row[edge.a], tree->node_of_row[edge.b]);
        ptrdiff_t root = tree->roots[top], size = tree->sizes[top];
        if (root == top || edge.distance == 0 || ct_min(size, tree->sizes[root] - size) < min_size)
            continue;
        cut_above(tree, top);
        n_cuts++;
        ct_advance(pool, 1);
        if (!ct_poll(pool, 0))
            break;
    }
    return n_cuts;
}

ptrdiff_t ct_lumbermark(ct_pool *pool, const ct_tree_edge *edges, ptrdiff_t n, ptrdiff_t k,
                        ptrdiff_t *groups) {
    ct_arena arena = {0};
    ptrdiff_t count = 1;
    rooted_tree tree = {
        .n = n,
        .edges = edges,
        .order = CT_NEW(&arena, ct_keyed, n),
        .node_of_row = CT_NEW(&arena, ptrdiff_t, n),
        .parents = CT_NEW(&arena, ptrdiff_t, n),
        .ends = CT_NEW(&arena, ptrdiff_t, n),
        .sizes = CT_NEW(&arena, ptrdiff_t, n),
        .roots = CT_NEW(&arena, ptrdiff_t, n),
    };
    ct_stage(pool, "cutting", k);
    if (ct_allocated(pool, &arena) && sort_edges(pool, &tree) && root_tree(pool, &tree)) {
        count_inner_nodes(&tree);
        ptrdiff_t min_size = ct_max(1, tree.sizes[0] / k / MEAN_TO_MIN_SIZE);
        if (min_size < DEFAULT_MIN_SIZE &&
            (count += cut_edges(pool, &tree, DEFAULT_MIN_SIZE, k - 1)) < k) {
            /* Fewer than k clusters have that size, so these cuts may be wrong. Start again. */
            count_inner_nodes(&tree);
            count = 1;
        }
        for (; count < k && min_size > 0 && ct_ok(pool); min_size /= 2)
            count += cut_edges(pool, &tree, min_size, k - count);
        count += cut_edges(pool, &tree, 0, k - count);
        for (ptrdiff_t row = 0; row < n; row++)
            groups[row] = tree.roots[tree.node_of_row[row]];
    }
    ct_arena_free(&arena);
    return count;
}
