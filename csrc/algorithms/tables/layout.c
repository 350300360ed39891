#include "algorithms/tables/layout.h"

#include "base/arith.h"

bool ct_columns_are_sorted(ct_pool *pool, const ptrdiff_t *columns, const ptrdiff_t *starts,
                           ptrdiff_t n, ptrdiff_t d) {
    size_t signs = 0; /* its top bit marks a fault; unsigned, so overflow is defined */
    for (ptrdiff_t i = 0; i < n && ct_poll_every(pool, 0, i, 1024); i++) {
        const size_t *row = (const size_t *)columns + starts[i];
        ptrdiff_t length = starts[i + 1] - starts[i];
        if (length)
            signs |= row[0] | ((size_t)d - 1 - row[length - 1]);
        for (ptrdiff_t e = 1; e < length; e++)
            signs |= row[e] | (row[e] - row[e - 1] - 1);
    }
    return signs <= PTRDIFF_MAX;
}

enum { TILE_COLUMNS = 32, TILE_ROWS = 4 };

CT_INLINE void transpose_tile(size_t size, ct_points x, ptrdiff_t top, ptrdiff_t n_rows,
                              ptrdiff_t left, char *restrict out) {
    const char *values = x.values;
    for (ptrdiff_t c = left; c < ct_min(x.d, left + TILE_COLUMNS); c++)
        for (ptrdiff_t i = top; i < top + n_rows; i++)
            memcpy(out + (c * x.n + i) * size, values + (i * x.d + c) * size, size);
}

CT_INLINE void transpose(size_t size, ct_pool *pool, ct_points x, char *out) {
    for (ptrdiff_t left = 0; left < x.d && ct_poll_every(pool, 0, left, 4096);
         left += TILE_COLUMNS) {
        ptrdiff_t top = 0;
        for (; top + TILE_ROWS <= x.n; top += TILE_ROWS)
            transpose_tile(size, x, top, TILE_ROWS, left, out);
        for (; top < x.n; top++)
            transpose_tile(size, x, top, 1, left, out);
    }
}

void ct_transpose_points(ct_pool *pool, const ct_points *points, void *out) {
    if (points->type == CT_FLOAT32)
        transpose(sizeof(float), pool, *points, out);
    else
        transpose(sizeof(double), pool, *points, out);
}
