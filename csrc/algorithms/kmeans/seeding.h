/* Starts for a model without centres. Rows are drawn in proportion to their weights. */
#pragma once

#include "algorithms/kmeans/model.h"
#include "base/random.h"

/* Greedy k-means++ (Arthur and Vassilvitskii, 2007): each centre is the best of eight rows drawn in
 * proportion to their cost. Rows that would be trimmed are not drawn. The model ends measured.
 * `stage` is NULL to report no progress. */
void ct_seed_plus_plus(ct_model *model, ptrdiff_t k, ct_random *random, const char *stage);

/* A rougher start for large jobs, after k-means|| (Bahmani et al., 2012): rows are drawn in
 * proportion to their cost, many at a time. It takes little more than the first assignment would.
 */
void ct_seed_in_rounds(ct_model *model, ptrdiff_t k, ct_random *random, const char *stage);

/* k different rows. */
void ct_seed_random(ct_model *model, ptrdiff_t k, ct_random *random);

/* The centres of k given groups, none of them without weight. */
void ct_seed_groups(ct_model *model, ptrdiff_t k, const ptrdiff_t *labels);
