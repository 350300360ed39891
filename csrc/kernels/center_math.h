/* Float64 arithmetic between rows and centres. With `absolute`, a cost is the sum of absolute
 * differences; without, of squared ones. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/csr.h"
#include "base/wide_sum.h"
#include "kernels/dispatch.h"

enum { CT_TRIALS = 8 };

typedef struct {
    double (*cost)(const void *row, const double *center, ptrdiff_t d, bool absolute);

    /* A centre's *norm* is its cost from zero. */
    double (*sparse_cost)(const ct_csr *rows, ptrdiff_t row, const double *center, ct_wide_sum norm,
                          bool absolute);
    ct_wide_sum (*norm)(const double *center, ptrdiff_t d, bool absolute);

    /* A wide sum of rows is d high parts, then d low parts. */
    void (*add)(double *sum, const void *row, ptrdiff_t d, double weight);
    void (*sparse_add)(double *sum, const ct_csr *rows, ptrdiff_t row, double weight);

    /* Exact wherever the true mean is a float64, as that of equal rows is. */
    void (*mean)(const double *sum, ct_wide_sum weight, ptrdiff_t d, double *mean);

    /* Scales to length 1, and returns the length before. Leaves zeros as they are. */
    double (*normalize)(double *center, ptrdiff_t d);

    /* For greedy k-means++. The r-th of `rows` costs trial_costs[r * stride + t] from trial t. Adds
     * what each trial would gain, with costs cut off at `trim_cost`, and sets bit t of nearer[row]
     * where that trial is nearer than the row's centre. */
    void (*add_trial_gains)(const double *trial_costs, ptrdiff_t stride, ct_rows rows,
                            const double *costs, const double *weights, double trim_cost,
                            double *gains, uint8_t *nearer);
} ct_center_kernels;

CT_DECLARE_KERNELS(ct_center_kernels, ct_center_math);
