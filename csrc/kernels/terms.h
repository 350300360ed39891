/* One column's part in a distance. The searches rely on getting the same bits as the tiles. */
#pragma once

#include "kernels/simd.h"
#include "kernels/tiles.h"

/* Every metric but Manhattan and Chebyshev sums squares. */
CT_INLINE vec add_difference(ct_metric metric, vec sum, vec difference) {
    if (metric == CT_MANHATTAN)
        return sum + vabs(difference);
    return metric == CT_CHEBYSHEV ? vmax(sum, vabs(difference)) : vfma(difference, difference, sum);
}

/* The term from x to a box. It is rounded as any other difference, so a box is never farther away
 * than a point in it. */
CT_INLINE vec add_box_difference(ct_metric metric, vec sum, vec x, vec low, vec high) {
    return add_difference(metric, sum, x - vmin(vmax(x, low), high));
}
