/* The assignment of rows to centres under limits on the clusters' sizes (Bradley, Bennett and
 * Demiriz, 2000). */
#pragma once

#include "algorithms/kmeans/model.h"

/* In rows, with 1 <= min_size and k * min_size <= n <= k * max_size. */
typedef struct {
    ptrdiff_t min_size, max_size;
} ct_size_limits;

/* From now on, Lloyd's iterations keep the clusters of this model within the limits. It has its
 * centres, keeps their number, and trims nothing. Memory is O(n + k^2), from the model's arena. */
void ct_limit_sizes(ct_model *model, ct_size_limits limits);

ct_size_limits ct_limits_of(const ct_model *model);

/* The k prices that the next assignment starts from. They affect its speed alone. */
double *ct_prices(const ct_model *model);

/* In place of ct_assign: the cheapest assignment within the limits. */
void ct_assign_within_limits(ct_model *model);
