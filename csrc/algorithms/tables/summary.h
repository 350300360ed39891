/* Statistics of each column, over the values that are present and of positive weight. */
#pragma once

#include "base/points.h"
#include "base/team.h"

enum {
    CT_LEAST, /* infinite for an empty column */
    CT_RANGE,
    CT_COUNT,
    CT_WEIGHT,
    CT_MEAN,      /* above the least value */
    CT_DEVIATION, /* the root of the mean square about the mean */
    CT_STATISTICS,
};

/* Cuts the rows into n_blocks, and fills n_blocks x CT_STATISTICS x d values. `weights` may be
 * NULL. */
void ct_summarize(ct_team *team, const ct_points *points, const double *weights, ptrdiff_t n_blocks,
                  double *out);
