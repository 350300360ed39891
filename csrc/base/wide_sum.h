/* A compensated sum with about 106 bits. `low` collects the rounding errors of `high`, by Knuth's
 * two-sum. */
#pragma once

typedef struct {
    double high, low;
} ct_wide_sum;

static inline void ct_add_parts(double *high, double *low, double term) {
    double sum = *high + term, taken = sum - *high;
    *low += (*high - (sum - taken)) + (term - taken);
    *high = sum;
}

static inline void ct_add_wide(ct_wide_sum *sum, double term) {
    ct_add_parts(&sum->high, &sum->low, term);
}

static inline double ct_wide_value(ct_wide_sum sum) { return sum.high + sum.low; }
