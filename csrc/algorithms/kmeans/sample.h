/* The rows that a k-means run sees, dense or sparse, and the rule for their centres. A row is named
 * by its position in the sample. */
#pragma once

#include <math.h>

#include "base/arith.h"
#include "base/thread_pool.h"
#include "kernels/center_math.h"
#include "kernels/scan.h"
#include "kernels/tiles.h"
#include "spaces/space.h"

typedef enum {
    CT_MEANS,      /* cost: the squared distance */
    CT_DIRECTIONS, /* means of unit rows, scaled to length 1. The same cost, which is 2 (1 - cosine)
                    */
    CT_MEDIANS,    /* cost: the Manhattan distance */
} ct_center_rule;

typedef struct {
    ct_center_rule rule;
    ct_points points; /* of sparse rows, only the shape and the type */
    ct_csr csr;       /* its `starts` are NULL for dense rows */
    ct_rows rows;
    const double *weights; /* NULL for all 1. A row of weight 0 gets a label but moves no centre */
    double largest;        /* the largest magnitude among the values */
    const ct_space *space; /* whose distances are the costs; only seeding needs it */
    const ct_center_kernels *math;
    const ct_scan_kernels *scans; /* they widen compact rows to float32, which `math` then takes */
} ct_sample;

ct_sample ct_sample_of(ct_isa isa, ct_center_rule rule, ct_points points, const ct_csr *csr,
                       const double *weights, double largest, const ct_space *space);

/* For arithmetic among centres, which are float64. */
static inline const ct_center_kernels *ct_center_kernels_for(ct_isa isa) {
    return CT_KERNELS_OF(ct_center_math, isa, f64);
}

static inline bool ct_is_sparse(const ct_sample *sample) { return sample->csr.starts != NULL; }
static inline bool ct_is_absolute(const ct_sample *sample) { return sample->rule == CT_MEDIANS; }

static inline ct_metric ct_cost_metric(const ct_sample *sample) {
    return ct_is_absolute(sample) ? CT_MANHATTAN : CT_SQEUCLIDEAN;
}

static inline double ct_weight(const ct_sample *sample, ptrdiff_t i) {
    return sample->weights ? sample->weights[i] : 1;
}

static inline double ct_cost_to_distance(const ct_sample *sample, double cost) {
    return ct_is_absolute(sample) ? cost : sqrt(cost);
}

static inline double ct_distance_to_cost(const ct_sample *sample, double distance) {
    return ct_is_absolute(sample) ? distance : distance * distance;
}

/* The change in a cluster's cost when a row or another cluster joins it and the centre is updated
 * (Hartigan's and Ward's formula). The newcomer has this `weight`, and this `cost` from the centre;
 * a negative weight removes it. `mass` is the cluster's weight, or for directions the length of its
 * rows' sum. Medians have no such formula, so their centre is taken to stay put. */
static inline double ct_joining_cost(ct_center_rule rule, double mass, double weight, double cost) {
    double joined = mass + weight;
    if (rule == CT_MEDIANS)
        return weight * cost;
    double rise = joined > 0 ? weight * cost * (mass / joined) : 0;
    return rule == CT_MEANS || rise == 0 ? rise
                                         : 2 * rise / (1 + sqrt(ct_greater(1 - rise / joined, 0)));
}

/* The work of reading one row. */
static inline double ct_row_work(const ct_sample *sample) {
    const ct_csr *csr = &sample->csr;
    return 16 + (csr->starts ? 8.0 * csr->starts[csr->n] / (csr->n + 1) : 2.0 * sample->points.d);
}

/* Writes a row of a compact sample in float32, and returns `out`. */
static inline const float *ct_widen_row(const ct_sample *sample, const void *row, float *out) {
    sample->scans->widen(row, sample->points.type, sample->points.d, out);
    return out;
}

/* ct_row_cost and ct_add_row for compact rows. They are not inlined, since their buffer would then
 * be on every caller's stack. */
double ct_compact_row_cost(const ct_sample *sample, ptrdiff_t row, const double *center);
void ct_add_compact_row(const ct_sample *sample, ptrdiff_t row, double weight, double *sum);

/* The exact cost, which decides every label. Only sparse rows need the centre's `norm`. */
static inline double ct_row_cost(const ct_sample *sample, ptrdiff_t i, const double *center,
                                 ct_wide_sum norm) {
    ptrdiff_t row = ct_row(sample->rows, i);
    bool absolute = ct_is_absolute(sample);
    if (ct_is_sparse(sample))
        return sample->math->sparse_cost(&sample->csr, row, center, norm, absolute);
    if (ct_is_compact(sample->points.type))
        return ct_compact_row_cost(sample, row, center);
    return sample->math->cost(ct_point(&sample->points, row), center, sample->points.d, absolute);
}

static inline void ct_add_row(const ct_sample *sample, ptrdiff_t i, double weight, double *sum) {
    ptrdiff_t row = ct_row(sample->rows, i);
    if (ct_is_sparse(sample))
        sample->math->sparse_add(sum, &sample->csr, row, weight);
    else if (ct_is_compact(sample->points.type))
        ct_add_compact_row(sample, row, weight, sum);
    else
        sample->math->add(sum, ct_point(&sample->points, row), sample->points.d, weight);
}

CT_INLINE void ct_prefetch_row(const ct_sample *sample, ptrdiff_t i) {
    const ct_csr *csr = &sample->csr;
    ptrdiff_t row = ct_row(sample->rows, i), size = ct_type_size(sample->points.type);
    if (!ct_is_sparse(sample)) {
        ct_prefetch(ct_point(&sample->points, row), sample->points.d * size);
    } else if (ct_csr_length(csr, row)) {
        ptrdiff_t first = csr->starts[row], length = ct_csr_length(csr, row);
        ct_prefetch((const char *)(csr->columns + first), length * (ptrdiff_t)sizeof *csr->columns);
        ct_prefetch((const char *)csr->values + first * size, length * size);
    }
}

double ct_row_value(const ct_sample *sample, ptrdiff_t i, ptrdiff_t column);
void ct_copy_row(const ct_sample *sample, ptrdiff_t i, double *out);

/* The first of the k centres that cost least for row i. Only sparse rows need their `norms`. */
int32_t ct_nearest_of(const ct_sample *sample, ptrdiff_t i, const double *centers,
                      const ct_wide_sum *norms, ptrdiff_t k, double *cost);

/* The number of different rows of positive weight, counted no further than `enough`. */
ptrdiff_t ct_count_distinct(ct_pool *pool, const ct_sample *sample, ptrdiff_t enough);
