#include "algorithms/kmeans/sample.h"

#include "base/arith.h"
#include "base/rows.h"
#include "base/sort.h"
#include "spaces/compact.h"

ct_sample ct_sample_of(ct_isa isa, ct_center_rule rule, ct_points points, const ct_csr *csr,
                       const double *weights, double largest, const ct_space *space) {
    if (csr)
        points = (ct_points){NULL, csr->n, csr->d, csr->type};
    return (ct_sample){
        .rule = rule,
        .points = points,
        .csr = csr ? *csr : (ct_csr){0},
        .rows = ct_range(0, points.n),
        .weights = weights,
        .largest = largest,
        .space = space,
        .math =
            CT_KERNELS(ct_center_math, isa, ct_is_compact(points.type) ? CT_FLOAT32 : points.type),
        .scans = CT_KERNELS_OF(ct_scans, isa, f32),
    };
}

double ct_compact_row_cost(const ct_sample *sample, ptrdiff_t row, const double *center) {
    _Alignas(64) float wide[CT_COMPACT_MAX_COLUMNS];
    return sample->math->cost(ct_widen_row(sample, ct_point(&sample->points, row), wide), center,
                              sample->points.d, ct_is_absolute(sample));
}

void ct_add_compact_row(const ct_sample *sample, ptrdiff_t row, double weight, double *sum) {
    _Alignas(64) float wide[CT_COMPACT_MAX_COLUMNS];
    sample->math->add(sum, ct_widen_row(sample, ct_point(&sample->points, row), wide),
                      sample->points.d, weight);
}

double ct_row_value(const ct_sample *sample, ptrdiff_t i, ptrdiff_t column) {
    ptrdiff_t row = ct_row(sample->rows, i);
    if (!ct_is_sparse(sample))
        return ct_any_coordinate(&sample->points, row, column);
    const ct_csr *csr = &sample->csr;
    ptrdiff_t low = csr->starts[row], end = csr->starts[row + 1];
    for (ptrdiff_t high = end; low < high;) {
        ptrdiff_t middle = (low + high) / 2;
        if (csr->columns[middle] < column)
            low = middle + 1;
        else
            high = middle;
    }
    return low < end && csr->columns[low] == column ? ct_csr_value(csr, low) : 0;
}

void ct_copy_row(const ct_sample *sample, ptrdiff_t i, double *out) {
    ptrdiff_t row = ct_row(sample->rows, i);
    const ct_csr *csr = &sample->csr;
    for (ptrdiff_t c = 0; c < sample->points.d; c++)
        out[c] = csr->starts ? 0 : ct_any_coordinate(&sample->points, row, c);
    if (csr->starts)
        for (ptrdiff_t e = csr->starts[row]; e < csr->starts[row + 1]; e++)
            out[csr->columns[e]] = ct_csr_value(csr, e);
}

int32_t ct_nearest_of(const ct_sample *sample, ptrdiff_t i, const double *centers,
                      const ct_wide_sum *norms, ptrdiff_t k, double *cost) {
    int32_t best = 0;
    *cost = INFINITY;
    for (int32_t j = 0; j < k; j++) {
        double other = ct_row_cost(sample, i, centers + j * sample->points.d, norms[j]);
        if (other < *cost)
            *cost = other, best = j;
    }
    return best;
}

static uint64_t hash_row(const ct_sample *sample, ptrdiff_t i) {
    ptrdiff_t row = ct_row(sample->rows, i);
    const ct_csr *csr = &sample->csr;
    if (!csr->starts)
        return ct_hash_point(&sample->points, row);
    uint64_t hash = 0;
    for (ptrdiff_t e = csr->starts[row]; e < csr->starts[row + 1]; e++)
        hash = ct_hash_combine(ct_hash_combine(hash, (uint64_t)csr->columns[e]),
                               ct_key_of(ct_csr_value(csr, e)));
    return hash;
}

static bool same_rows(const ct_sample *sample, ptrdiff_t i, ptrdiff_t j) {
    ptrdiff_t a = ct_row(sample->rows, i), b = ct_row(sample->rows, j), differences = 0;
    const ct_csr *csr = &sample->csr;
    if (!csr->starts)
        return ct_points_equal(&sample->points, a, &sample->points, b);
    if (ct_csr_length(csr, a) != ct_csr_length(csr, b))
        return false;
    for (ptrdiff_t e = csr->starts[a], f = csr->starts[b]; e < csr->starts[a + 1]; e++, f++)
        differences +=
            csr->columns[e] != csr->columns[f] || ct_csr_value(csr, e) != ct_csr_value(csr, f);
    return differences == 0;
}

ptrdiff_t ct_count_distinct(ct_pool *pool, const ct_sample *sample, ptrdiff_t enough) {
    ptrdiff_t n_slots = 2 * ct_min(enough, sample->rows.count) + 1, found = 0;
    ct_arena arena = {0};
    ct_keyed *slots = CT_ZEROS(&arena, ct_keyed, n_slots); /* index: the position, plus 1 */
    ct_allocated(pool, &arena);
    for (ptrdiff_t i = 0; i < sample->rows.count && found < enough; i++) {
        if (!ct_poll_every(pool, 0, i, 256))
            break;
        if (ct_weight(sample, i) == 0)
            continue;
        uint64_t key = hash_row(sample, i);
        ptrdiff_t s = (ptrdiff_t)(key % (uint64_t)n_slots);
        while (slots[s].index && !(slots[s].key == key && same_rows(sample, slots[s].index - 1, i)))
            s = (s + 1) % n_slots;
        found += !slots[s].index;
        slots[s] = (ct_keyed){key, i + 1};
    }
    ct_arena_free(&arena);
    return found;
}
