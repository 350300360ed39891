#include "kernels/foreign.h"

#include <stdbool.h>

#include "kernels/terms.h"

enum { LEAF = CT_FOREIGN_LEAF, WIDTH = LEAF / LANES, WORK_TO_PAUSE = 1 << 17 };

CT_INLINE real least_of(const vec *values) {
    vec least = values[0];
    UNROLL for (int v = 1; v < WIDTH; v++) { least = vmin(least, values[v]); }
    real result = least[0];
    UNROLL for (int lane = 1; lane < LANES; lane++) {
        result = least[lane] < result ? least[lane] : result;
    }
    return result;
}

/* The points of a leaf, as bits, that are within their limits of a box. */
CT_INLINE unsigned near_box(ct_metric metric, ptrdiff_t d, const real *mine, const real *limits,
                            const double *box) {
    vec gaps[WIDTH] = {0};
    for (ptrdiff_t c = 0; c < d; c++) {
        vec low = vsplat((real)box[c]), high = vsplat((real)box[d + c]);
        UNROLL for (int v = 0; v < WIDTH; v++) {
            gaps[v] = add_gap(metric, gaps[v], vload(mine + c * LEAF + v * LANES), low, high);
        }
    }
    unsigned near = 0;
    UNROLL for (int v = 0; v < WIDTH; v++) {
        near |= vbits((ivec)(gaps[v] < vload(limits + v * LANES))) << v * LANES;
    }
    return near;
}

/* Whether the first of two boxes is the farther from a third. */
CT_INLINE bool is_farther(ptrdiff_t d, const double *one, const double *other, const double *home) {
    double lead = 0;
    for (ptrdiff_t c = 0; c < d; c++) {
        double x = (home[c] + home[d + c]) / 2;
        double a = x - ct_lesser(ct_greater(x, one[c]), one[d + c]);
        double b = x - ct_lesser(ct_greater(x, other[c]), other[d + c]);
        lead += a * a - b * b;
    }
    return lead > 0;
}

CT_INLINE void scan(ct_metric metric, ptrdiff_t d, const ct_labelled_tree *labelled,
                    const real *point, real label, ptrdiff_t first, real *limit, ptrdiff_t *found) {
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

CT_INLINE ptrdiff_t search_as(ct_metric metric, ptrdiff_t d, const ct_labelled_tree *labelled,
                              ptrdiff_t leaf, real *limits, ptrdiff_t *found,
                              ct_foreign_path *path) {
    const ct_kd_node *nodes = labelled->tree->nodes;
    const double *boxes = labelled->tree->boxes;
    const real *mine = (const real *)labelled->columns + leaf * LEAF * d;
    const real *labels = (const real *)labelled->labels + leaf * LEAF;
    const real *node_labels = labelled->node_labels;

    /* From the leaf outwards: itself, then the sibling of each of its ancestors. */
    ptrdiff_t *restrict stack = path->waiting, home = labelled->tree->leaves[leaf];
    int top = path->count;
    if (!top) {
        for (ptrdiff_t node = 0; node != home;) {
            ptrdiff_t right = nodes[node].right;
            stack[top++] = home >= right ? node + 1 : right;
            node = home >= right ? right : node + 1;
        }
        stack[top++] = home;
    }

    ptrdiff_t n_scans = 0;
    for (ptrdiff_t work = 0; top && work < WORK_TO_PAUSE; work += d + 8) {
        ptrdiff_t node = stack[--top], right = nodes[node].right;
        unsigned hopeful = near_box(metric, d, mine, limits, boxes + 2 * d * node), foreign = 0;
        UNROLL for (int v = 0; v < WIDTH; v++) {
            foreign |= vbits((ivec)(vload(labels + v * LANES) != node_labels[node])) << v * LANES;
        }
        hopeful &= foreign;
        if (hopeful && right) {
            bool right_first = is_farther(d, boxes + 2 * d * (node + 1), boxes + 2 * d * right,
                                          boxes + 2 * d * home);
            stack[top + !right_first] = node + 1;
            stack[top + right_first] = right;
            top += 2;
            continue;
        }
        for (; hopeful; hopeful &= hopeful - 1, n_scans++) {
            int i = __builtin_ctz(hopeful);
            scan(metric, d, labelled, mine + i, labels[i], nodes[node].first, limits + i,
                 found + i);
        }
    }
    path->count = top;
    return n_scans;
}

/* Each norm gets loops of its own, and so do the plane and space. */
static ptrdiff_t search(const ct_labelled_tree *labelled, ptrdiff_t leaf, void *limits,
                        ptrdiff_t *found, ct_foreign_path *path) {
    ptrdiff_t d = labelled->tree->points.d;
    if (labelled->metric == CT_MANHATTAN)
        return search_as(CT_MANHATTAN, d, labelled, leaf, limits, found, path);
    if (labelled->metric == CT_CHEBYSHEV)
        return search_as(CT_CHEBYSHEV, d, labelled, leaf, limits, found, path);
    return d == 2   ? search_as(CT_SQEUCLIDEAN, 2, labelled, leaf, limits, found, path)
           : d == 3 ? search_as(CT_SQEUCLIDEAN, 3, labelled, leaf, limits, found, path)
                    : search_as(CT_SQEUCLIDEAN, d, labelled, leaf, limits, found, path);
}

const ct_foreign_kernels CT_VARIANT(ct_foreign) = {search};
