#include "kernels/center_math.h"

#include "kernels/simd.h"

CT_INLINE double term(double difference, bool absolute) {
    return absolute ? fabs(difference) : difference * difference;
}

typedef int64_t dbits __attribute__((vector_size(VECTOR_BYTES)));

CT_INLINE dvec terms(const real *x, const double *center, bool absolute) {
    dvec difference = vload_doubles(x) - dload(center);
    return absolute ? (dvec)((dbits)difference & INT64_MAX) : difference * difference;
}

CT_INLINE double cost_as(const real *x, const double *center, ptrdiff_t d, bool absolute) {
    double total = 0;
    ptrdiff_t c = 0;
    if (d >= DOUBLES) {
        dvec even = {0}, odd = {0};
        for (; c + 2 * DOUBLES <= d; c += 2 * DOUBLES) {
            even += terms(x + c, center + c, absolute);
            odd += terms(x + c + DOUBLES, center + c + DOUBLES, absolute);
        }
        if (c + DOUBLES <= d) {
            even += terms(x + c, center + c, absolute);
            c += DOUBLES;
        }
        even += odd;
        UNROLL for (int lane = 0; lane < DOUBLES; lane++)
            total += even[lane];
    }
    UNROLL for (int rest = 0; rest < DOUBLES - 1; rest++) {
        if (c + rest < d)
            total += term(x[c + rest] - center[c + rest], absolute);
    }
    return total;
}

static double cost(const void *row, const double *center, ptrdiff_t d, bool absolute) {
    return absolute ? cost_as(row, center, d, true) : cost_as(row, center, d, false);
}

static ct_wide_sum norm(const double *center, ptrdiff_t d, bool absolute) {
    ct_wide_sum total = {0, 0};
    for (ptrdiff_t c = 0; c < d; c++)
        ct_add_wide(&total, term(center[c], absolute));
    return total;
}

/* The columns that the row lacks cost the centre's norm, less its norm in the columns that the row
 * has. Both are wide sums, so that a column with a large offset cancels without harm. */
static double sparse_cost(const ct_csr *rows, ptrdiff_t row, const double *center,
                          ct_wide_sum center_norm, bool absolute) {
    const real *values = rows->values;
    ct_wide_sum shared_norm = {0, 0};
    double present = 0;
    for (ptrdiff_t e = rows->starts[row]; e < rows->starts[row + 1]; e++) {
        double coordinate = center[rows->columns[e]];
        present += term(values[e] - coordinate, absolute);
        ct_add_wide(&shared_norm, term(coordinate, absolute));
    }
    return present +
           ct_greater((center_norm.high - shared_norm.high) + (center_norm.low - shared_norm.low),
                      0);
}

CT_INLINE void add_product(double *high, double *low, double value, double weight, bool exact) {
    double product = weight * value;
    if (!exact)
        *low += fma(weight, value, -product);
    ct_add_parts(high, low, product);
}

CT_INLINE void add_as(double *restrict high, double *restrict low, const real *restrict x,
                      ptrdiff_t d, double weight, bool exact) {
    for (ptrdiff_t c = 0; c < d; c++)
        add_product(&high[c], &low[c], x[c], weight, exact);
}

static void add(double *sum, const void *row, ptrdiff_t d, double weight) {
    if (fabs(weight) == 1)
        add_as(sum, sum + d, row, d, weight, true);
    else
        add_as(sum, sum + d, row, d, weight, false);
}

static void sparse_add(double *sum, const ct_csr *rows, ptrdiff_t row, double weight) {
    const real *values = rows->values;
    for (ptrdiff_t e = rows->starts[row]; e < rows->starts[row + 1]; e++) {
        double *high = sum + rows->columns[e];
        add_product(high, high + rows->d, values[e], weight, fabs(weight) == 1);
    }
}

static void mean(const double *restrict sum, ct_wide_sum weight, ptrdiff_t d,
                 double *restrict out) {
    ct_wide_sum total = {weight.high, 0};
    ct_add_wide(&total, weight.low);
    double inverse = 1 / total.high;
    for (ptrdiff_t c = 0; c < d; c++) {
        double rough = (sum[c] + sum[d + c]) * inverse;
        double rest = fma(-rough, total.high, sum[c]) + sum[d + c] - rough * total.low;
        out[c] = rough + rest * inverse;
    }
}

static double normalize(double *center, ptrdiff_t d) {
    dvec squares = {0};
    double total = 0;
    ptrdiff_t c = 0;
    for (; c + DOUBLES <= d; c += DOUBLES)
        squares += dload(center + c) * dload(center + c);
    for (; c < d; c++)
        total += center[c] * center[c];
    for (int lane = 0; lane < DOUBLES; lane++)
        total += squares[lane];
    double length = sqrt(total), factor = length > 0 ? 1 / length : 1;
    for (c = 0; c < d; c++)
        center[c] *= factor;
    return length;
}

static void add_trial_gains(const double *trial_costs, ptrdiff_t stride, ct_rows rows,
                            const double *costs, const double *weights, double trim_cost,
                            double *gains, uint8_t *nearer) {
    dvec sums[CT_TRIALS / DOUBLES];
    memcpy(sums, gains, sizeof sums);
    for (ptrdiff_t r = 0; r < rows.count; r++) {
        ptrdiff_t row = rows.index[r];
        double before = costs[row], capped = ct_lesser(before, trim_cost),
               weight = weights ? weights[row] : 1;
        unsigned cheaper = 0;
        UNROLL for (int v = 0; v < CT_TRIALS / DOUBLES; v++) {
            dvec trial = dload(trial_costs + r * stride + v * DOUBLES);
            sums[v] += (dvec)((dbits)(capped - trial) & (dbits)(trial < capped)) * weight;
            cheaper |= vdouble_bits((dvec)(trial < before)) << v * DOUBLES;
        }
        nearer[row] = (uint8_t)cheaper;
    }
    memcpy(gains, sums, sizeof sums);
}

const ct_center_kernels CT_VARIANT(ct_center_math) = {
    cost, sparse_cost, norm, add, sparse_add, mean, normalize, add_trial_gains};
