/* Every distance by its definition, in float64. */
#include "inputs.h"

double plain_metric(ct_metric metric, const ct_points *points, ptrdiff_t i, ptrdiff_t j) {
    double squares = 0, sum = 0, most = 0, unequal = 0, dot = 0;
    for (ptrdiff_t c = 0; c < points->d; c++) {
        double x = ct_coordinate(points, i, c), y = ct_coordinate(points, j, c);
        squares += (x - y) * (x - y);
        sum += fabs(x - y);
        most = fmax(most, fabs(x - y));
        unequal += x != y;
        dot += x * y;
    }
    return (double[]){
        [CT_EUCLIDEAN] = sqrt(squares),
        [CT_SQEUCLIDEAN] = squares,
        [CT_MANHATTAN] = sum,
        [CT_CHEBYSHEV] = most,
        [CT_HAMMING] = unequal / (double)points->d,
        [CT_COSINE] = unequal ? 1 - dot : 0,
    }[metric];
}

static double jaccard(const ct_points *points, ptrdiff_t i, ptrdiff_t j) {
    double either = 0;
    for (ptrdiff_t c = 0; c < points->d; c++)
        either += ct_coordinate(points, i, c) || ct_coordinate(points, j, c);
    return either ? plain_metric(CT_MANHATTAN, points, i, j) / either : 0;
}

static double mixed(ct_mixed_columns columns, const ct_points *points, ptrdiff_t i, ptrdiff_t j) {
    double sum = 0, weight = 0;
    for (ptrdiff_t c = 0; c < points->d; c++) {
        double x = ct_coordinate(points, i, c), y = ct_coordinate(points, j, c);
        if (isnan(x) || isnan(y) || (columns.kinds[c] == CT_ASYMMETRIC && !x && !y))
            continue;
        double gap = columns.kinds[c] == CT_NOMINAL ? x != y : fabs(x - y);
        sum += columns.weights[c] * (columns.metric == CT_HUANG ? gap * gap : gap);
        weight += columns.weights[c];
    }
    return columns.metric == CT_HUANG ? sum : sum / weight;
}

static double angle(const double *a, const double *b) {
    double dot = 0, crossed = 0;
    for (int c = 0; c < 3; c++) {
        dot += a[c] * b[c];
        crossed = hypot(crossed, a[c] * b[(c + 1) % 3] - b[c] * a[(c + 1) % 3]);
    }
    return atan2(crossed, dot);
}

static double termwise(const ct_termwise_rows *rows, ptrdiff_t i, ptrdiff_t j) {
    double sum = 0, sizes = 0;
    for (ptrdiff_t c = 0; c < rows->points.d; c++) {
        double x = ct_coordinate(&rows->points, i, c), y = ct_coordinate(&rows->points, j, c);
        sizes += fabs(x + y);
        if (x == y)
            continue;
        if (rows->metric == CT_JENSEN_SHANNON) {
            double r = (x - y) / (x + y);
            sum += (x ? x * log1p(r) : 0) + (y ? y * log1p(-r) : 0);
        } else {
            sum +=
                pow(fabs(x - y), rows->p) / (rows->metric == CT_CANBERRA ? fabs(x) + fabs(y) : 1);
        }
    }
    if (rows->metric == CT_BRAY_CURTIS)
        return sizes ? sum / sizes : 0;
    return rows->metric == CT_JENSEN_SHANNON ? sqrt(sum / 2) : pow(sum, 1 / rows->p);
}

double plain_distance(const input *in, ptrdiff_t i, ptrdiff_t j) {
    static const ct_metric of_sparse[] = {
        [CT_SPARSE_EUCLIDEAN] = CT_EUCLIDEAN, [CT_SPARSE_SQEUCLIDEAN] = CT_SQEUCLIDEAN,
        [CT_SPARSE_COSINE] = CT_COSINE,       [CT_SPARSE_MANHATTAN] = CT_MANHATTAN,
        [CT_SPARSE_CHEBYSHEV] = CT_CHEBYSHEV, [CT_SPARSE_HAMMING] = CT_HAMMING,
    };
    recipe r = in->recipe;
    if (r.form == TERMWISE)
        return termwise(&in->termwise.rows, i, j);
    if (r.form == BITS && r.metric)
        return plain_metric(CT_HAMMING, &in->points, i, j);
    if (r.form == BITS || (r.form == SPARSE && r.metric == CT_SPARSE_JACCARD))
        return jaccard(&in->points, i, j);
    if (r.form == MIXED || r.form == MIXED_GAPS)
        return mixed(in->mixed.columns, &in->points, i, j);
    if (r.form == SPHERE)
        return angle(ct_point(&in->points, i), ct_point(&in->points, j));
    return plain_metric(r.form == SPARSE ? of_sparse[r.metric] : (ct_metric)r.metric, &in->points,
                        i, j);
}
