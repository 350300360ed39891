#include "kernels/foreign.h"

#include <stdbool.h>

#include "kernels/terms.h"

enum { LEAF = CT_FOREIGN_LEAF, WIDTH = LEAF / LANES };

/* A node that waits, with its gap to each of the leaf's points. */
typedef struct {
    vec gaps[WIDTH];
    ptrdiff_t node;
} visit;

CT_INLINE real least_of(const vec *values) {
    vec least = values[0];
    UNROLL for (int v = 1; v < WIDTH; v++) { least = vmin(least, values[v]); }
    real result = least[0];
    UNROLL for (int lane = 1; lane < LANES; lane++) {
        result = least[lane] < result ? least[lane] : result;
    }
    return result;
}

CT_INLINE visit approach(ct_metric metric, const ct_kd_tree *tree, const real *mine,
                         ptrdiff_t node) {
    const double *box = ct_kd_box(tree, node);
    visit to = {.node = node};
    for (ptrdiff_t c = 0, d = tree->points.d; c < d; c++) {
        vec low = vsplat((real)box[c]), high = vsplat((real)box[d + c]);
        UNROLL for (int v = 0; v < WIDTH; v++) {
            vec x = vload(mine + c * LEAF + v * LANES);
            to.gaps[v] = add_gap(metric, to.gaps[v], x, low, high);
        }
    }
    return to;
}

CT_INLINE void scan(ct_metric metric, const ct_labelled_tree *labelled, const real *point,
                    real label, ptrdiff_t first, real *limit, ptrdiff_t *found) {
    ptrdiff_t d = labelled->tree->points.d;
    const real *theirs = (const real *)labelled->columns + first * d;
    vec costs[WIDTH];
    UNROLL for (int v = 0; v < WIDTH; v++) {
        ivec alike = (ivec)(vload((const real *)labelled->labels + first + v * LANES) == label);
        costs[v] = (vec)(alike & (ivec)vsplat(INFINITY));
    }
    for (ptrdiff_t c = 0; c < d; c++) UNROLL
        for (int v = 0; v < WIDTH; v++) {
            vec difference = vsplat(point[c * LEAF]) - vload(theirs + c * LEAF + v * LANES);
            costs[v] = add_difference(metric, costs[v], difference);
        }
    real least = least_of(costs);
    unsigned where = 1u << LEAF;
    UNROLL for (int v = 0; v < WIDTH; v++) {
        where |= vbits((ivec)(costs[v] == least)) << v * LANES;
    }
    *found += (first + __builtin_ctz(where) - *found) & -(ptrdiff_t)(least < *limit);
    *limit = least < *limit ? least : *limit;
}

CT_INLINE ptrdiff_t search_as(ct_metric metric, const ct_labelled_tree *labelled, ptrdiff_t leaf,
                              real *limits, ptrdiff_t *found) {
    const ct_kd_tree *tree = labelled->tree;
    const real *mine = (const real *)labelled->columns + leaf * LEAF * tree->points.d;
    const real *labels = (const real *)labelled->labels + leaf * LEAF;
    const real *node_labels = labelled->node_labels;

    /* From the leaf outwards: itself, then the sibling of each of its ancestors. */
    visit stack[2 * CT_KD_DEPTH];
    int top = 0;
    for (ptrdiff_t node = 0; node != tree->leaves[leaf];) {
        ptrdiff_t right = tree->nodes[node].right;
        bool goes_right = tree->leaves[leaf] >= right;
        stack[top++] = approach(metric, tree, mine, goes_right ? node + 1 : right);
        node = goes_right ? right : node + 1;
    }
    stack[top++] = (visit){.node = tree->leaves[leaf]};

    ptrdiff_t n_scans = 0;
    while (top--) {
        ptrdiff_t node = stack[top].node, right = tree->nodes[node].right;
        unsigned hopeful = 0;
        UNROLL for (int v = 0; v < WIDTH; v++) {
            ivec near = (ivec)(stack[top].gaps[v] < vload(limits + v * LANES));
            ivec foreign = (ivec)(vload(labels + v * LANES) != node_labels[node]);
            hopeful |= vbits(near & foreign) << v * LANES;
        }
        if (hopeful && right) {
            visit one = approach(metric, tree, mine, node + 1);
            visit other = approach(metric, tree, mine, right);
            int one_is_nearer = least_of(one.gaps) <= least_of(other.gaps);
            stack[top + one_is_nearer] = one;
            stack[top + !one_is_nearer] = other;
            top += 2;
            continue;
        }
        for (; hopeful; hopeful &= hopeful - 1, n_scans++) {
            int i = __builtin_ctz(hopeful);
            scan(metric, labelled, mine + i, labels[i], tree->nodes[node].first, limits + i,
                 found + i);
        }
    }
    return n_scans;
}

static ptrdiff_t search(const ct_labelled_tree *labelled, ptrdiff_t leaf, void *limits,
                        ptrdiff_t *found) {
    if (labelled->metric == CT_MANHATTAN)
        return search_as(CT_MANHATTAN, labelled, leaf, limits, found);
    if (labelled->metric == CT_CHEBYSHEV)
        return search_as(CT_CHEBYSHEV, labelled, leaf, limits, found);
    return search_as(CT_SQEUCLIDEAN, labelled, leaf, limits, found);
}

const ct_foreign_kernels CT_VARIANT(ct_foreign) = {search};
