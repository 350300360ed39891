/* Weighted sampling: draws a row with a probability in proportion to its share. */
#pragma once

#include "base/arith.h"
#include "base/random.h"

typedef double (*ct_share)(const void *context, ptrdiff_t row);

/* `totals` has the sum of the shares in each block of `block_rows` rows. Returns -1 if all shares
 * are 0. If rounding carries the draw past a block's end, it takes the block's last row with a
 * share. */
CT_INLINE ptrdiff_t ct_draw(ct_random *random, ptrdiff_t n, ptrdiff_t block_rows,
                            const double *totals, ct_share share, const void *context) {
    ptrdiff_t n_blocks = ct_ceil_div(n, block_rows), block = 0, drawn = -1;
    double rest = 0;
    for (ptrdiff_t b = 0; b < n_blocks; b++)
        rest += totals[b];
    rest *= ct_random_unit(random);
    for (ptrdiff_t b = 0; b < n_blocks && rest >= 0; b++)
        if (totals[b] > 0)
            rest -= totals[block = b];
    rest += totals[block];
    ptrdiff_t end = ct_min(n, (block + 1) * block_rows);
    for (ptrdiff_t row = block * block_rows; row < end && !(rest < 0); row++)
        if (share(context, row) > 0)
            rest -= share(context, drawn = row);
    return drawn;
}
