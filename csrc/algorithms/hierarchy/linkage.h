/* The linkages, and their updates of a proximity (Lance and Williams, 1967). */
#pragma once

#include <float.h>
#include <math.h>
#include <stdbool.h>

#include "base/arith.h"

typedef enum {
    CT_SINGLE,
    CT_COMPLETE,
    CT_AVERAGE,
    CT_WEIGHTED,
    CT_WARD,
    CT_CENTROID,
    CT_MEDIAN,
    CT_CUSTOM,
} ct_linkage_method;

typedef struct {
    double alpha_a, alpha_b, beta, gamma;
} ct_coefficients;

typedef struct {
    ct_linkage_method method;
    ct_coefficients constant; /* CT_CUSTOM, unless they depend on the sizes */

    /* Optional. Computes the coefficients for each of `count` sizes of Q, on the calling thread. If
     * it cannot, it fails the pool. */
    void (*coefficients_for)(void *context, double size_a, double size_b, const double *sizes,
                             ptrdiff_t count, ct_coefficients *out);
    void *context;
} ct_linkage;

/* A merged cluster is never nearer to a third than both its parts were. Reciprocal nearest
 * neighbours can then merge in any order, and heights never fall. */
static inline bool ct_is_reducible(ct_linkage_method method) { return method <= CT_WARD; }

/* These are defined by the clusters' centres, and update squared Euclidean distances. */
static inline bool ct_is_geometric(ct_linkage_method method) {
    return method == CT_WARD || method == CT_CENTROID || method == CT_MEDIAN;
}

/* The mean squared distance of a union's rows from its centre, given those of its parts and the
 * squared distance between their centres. */
static inline double ct_pooled_variance(double variance_a, double variance_b, double share_b,
                                        double square) {
    return variance_a + share_b * (variance_b - variance_a + (1 - share_b) * square);
}

/* The merge of A with B. */
typedef struct {
    double size_a, size_b, share_b, height;
} ct_union;

static inline ct_union ct_union_of(ct_linkage_method method, double size_a, double size_b,
                                   double height) {
    bool by_size = method == CT_AVERAGE || method == CT_CENTROID;
    return (ct_union){size_a, size_b, by_size ? size_b / (size_a + size_b) : 0.5, height};
}

CT_INLINE double ct_squared_update(ct_linkage_method method, ct_union u, double to_a, double to_b,
                                   double size_q) {
    double aa = to_a * to_a, bb = to_b * to_b, ab = u.height * u.height;
    if (method == CT_WARD)
        return ((u.size_a + size_q) * aa + (u.size_b + size_q) * bb - size_q * ab) /
               (u.size_a + u.size_b + size_q);
    return aa + u.share_b * (bb - aa - (1 - u.share_b) * ab);
}

CT_INLINE double ct_geometric_update(ct_linkage_method method, ct_union u, double to_a, double to_b,
                                     double size_q) {
    double square = ct_squared_update(method, u, to_a, to_b, size_q);
    if (__builtin_expect(square > 1e-280 && square < 1e280, 1))
        return sqrt(square);
    /* Again, in a unit in which the squares stay in range. */
    double unit = ct_greater(ct_greater(to_a, to_b), DBL_MIN);
    u.height /= unit;
    square = ct_squared_update(method, u, to_a / unit, to_b / unit, size_q);
    return ct_lesser(unit * sqrt(ct_greater(square, 0)), DBL_MAX);
}

/* The proximity of Q to the union, from those to A and B. It is finite: DBL_MAX stands for an
 * overflow. Only CT_CUSTOM reads `custom`. */
CT_INLINE double ct_lance_williams(ct_linkage_method method, ct_union u, double to_a, double to_b,
                                   double size_q, const ct_coefficients *custom) {
    switch (method) {
    case CT_SINGLE:
        return ct_lesser(to_a, to_b);
    case CT_COMPLETE:
        return ct_greater(to_a, to_b);
    case CT_AVERAGE:
    case CT_WEIGHTED:
        return to_a + u.share_b * (to_b - to_a); /* exact where to_a == to_b */
    case CT_CUSTOM: {
        double sum = custom->alpha_a * to_a + custom->alpha_b * to_b + custom->beta * u.height +
                     custom->gamma * fabs(to_a - to_b);
        return ct_greater(ct_lesser(sum, DBL_MAX), -DBL_MAX);
    }
    default:
        return ct_geometric_update(method, u, to_a, to_b, size_q);
    }
}
