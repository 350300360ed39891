#include "kernels/radius.h"

#include <stdbool.h>

#include "kernels/terms.h"

enum {
    TILE_ROWS = 6,
    WIDE = CT_LEAF / LANES < 4 ? CT_LEAF / LANES : 4, /* vectors */
    AHEAD = 32,
    MAX_SUMS = 2 * TILE_ROWS,
};

static void unpack(const ct_radius_batch *batch, ptrdiff_t count) {
    real *rows = batch->rows;
    for (ptrdiff_t i = 0, d = batch->d; i < count; i++)
        for (ptrdiff_t c = 0; c < d; c++)
            rows[i * d + c] = panel_lane(batch->panel, d, i)[c * STRIP];
}

CT_INLINE ct_mask box_test(ct_metric norm, ptrdiff_t d, const ct_radius_batch *batch, ct_mask rows,
                           const double *box, bool to_far_corner) {
    ct_mask near = 0;
    for (int first = 0; first < CT_LEAF; first += WIDE * LANES) {
        if (!(rows >> first & ct_first_bits(WIDE * LANES)))
            continue;
        const real *strips = panel_lane(batch->panel, d, first);
        vec sums[WIDE] = {0};
        for (ptrdiff_t c = 0; c < d; c++) {
            vec low = vsplat((real)box[c]), high = vsplat((real)box[d + c]);
            UNROLL for (int v = 0; v < WIDE; v++) {
                vec x = vload(panel_lane(strips, d, v * LANES) + c * STRIP);
                sums[v] = to_far_corner ? add_difference(norm, sums[v], vmax(x - low, high - x))
                                        : add_box_difference(norm, sums[v], x, low, high);
            }
        }
        UNROLL for (int v = 0; v < WIDE; v++) {
            vec limits = vload((const real *)batch->limits + first + v * LANES);
            near |= vbits((ivec)(sums[v] <= limits)) << (first + v * LANES);
        }
    }
    return near & rows;
}

/* The sums of n_rows rows against `width` vectors of a leaf, over the run of columns at `start`. */
CT_INLINE void sum_run(ct_metric norm, ptrdiff_t d, int n_rows, int width, const real *rows,
                       const int *row, const real *strips, ptrdiff_t start, vec *sums) {
    for (ptrdiff_t c = start; c < ct_min(d, start + CT_TILE_RUN); c++) {
        vec y[WIDE];
        UNROLL for (int v = 0; v < width; v++) {
            y[v] = vload(panel_lane(strips, d, v * LANES) + c * STRIP);
        }
        if (n_rows > 1)
            __builtin_prefetch(strips + (c + AHEAD) * STRIP);
        UNROLL for (int r = 0; r < n_rows; r++) {
            vec x = vsplat(rows[row[r] * d + c]);
            UNROLL for (int v = 0; v < width; v++) {
                sums[r * width + v] = add_difference(norm, sums[r * width + v], x - y[v]);
            }
        }
    }
}

/* The first n_rows of `rows` against the leaf, `width` vectors at a time. */
CT_INLINE ct_mask sweep(ct_metric norm, ptrdiff_t d, int n_rows, int width,
                        const ct_radius_batch *batch, ct_mask *rows, const void *leaf,
                        ct_mask columns, ct_mask *hits) {
    int row[TILE_ROWS];
    ct_mask found[TILE_ROWS] = {0}, any = 0;
    UNROLL for (int r = 0; r < n_rows; r++, *rows &= *rows - 1)
        row[r] = ct_lowest(*rows);
    for (int first = 0; first < CT_LEAF; first += width * LANES) {
        if (!(columns >> first & ct_first_bits(width * LANES)))
            continue;
        for (ptrdiff_t start = 0; start < d; start += CT_TILE_RUN) {
            vec sums[MAX_SUMS] = {0};
            sum_run(norm, d, n_rows, width, batch->rows, row, panel_lane(leaf, d, first), start,
                    sums);
            UNROLL for (int s = 0; s < n_rows * width; s++) {
                int r = s / width, column = first + s % width * LANES;
                real *total = (real *)batch->sums + row[r] * CT_LEAF + column;
                if (start)
                    sums[s] =
                        norm == CT_CHEBYSHEV ? vmax(vload(total), sums[s]) : vload(total) + sums[s];
                vstore(total, sums[s]);
                vec limit = vsplat(((const real *)batch->limits)[row[r]]);
                if (start + CT_TILE_RUN >= d)
                    found[r] |= vbits((ivec)(sums[s] <= limit)) << column;
            }
        }
    }
    UNROLL for (int r = 0; r < n_rows; r++) {
        hits[row[r]] = found[r] & columns;
        any |= (ct_mask)((found[r] & columns) != 0) << row[r];
    }
    return any;
}

CT_INLINE ct_mask row_test(ct_metric norm, ptrdiff_t d, const ct_radius_batch *shared, ct_mask rows,
                           const void *leaf, ct_mask columns, ct_mask *hits) {
    const ct_radius_batch batch = *shared; /* so that the stores cannot alias it */
    ct_mask any = 0;
    while (d > 3 && __builtin_popcount(rows) >= TILE_ROWS)
        any |= sweep(norm, d, TILE_ROWS, 2, &batch, &rows, leaf, columns, hits);
    while (d > 3 && rows & (rows - 1))
        any |= sweep(norm, d, 2, WIDE, &batch, &rows, leaf, columns, hits);
    while (rows)
        any |= sweep(norm, d, 1, WIDE, &batch, &rows, leaf, columns, hits);
    return any;
}

/* Each norm gets loops of its own, and so do 2 and 3 columns. */
#define SPECIALISED(test, batch, ...)                                                              \
    (batch->norm == CT_MANHATTAN   ? test(CT_MANHATTAN, batch->d, batch, __VA_ARGS__)              \
     : batch->norm == CT_CHEBYSHEV ? test(CT_CHEBYSHEV, batch->d, batch, __VA_ARGS__)              \
     : batch->d == 2               ? test(CT_SQEUCLIDEAN, 2, batch, __VA_ARGS__)                   \
     : batch->d == 3               ? test(CT_SQEUCLIDEAN, 3, batch, __VA_ARGS__)                   \
                                   : test(CT_SQEUCLIDEAN, batch->d, batch, __VA_ARGS__))

static ct_mask near_box(const ct_radius_batch *batch, ct_mask rows, const double *box) {
    return SPECIALISED(box_test, batch, rows, box, false);
}

static ct_mask near_whole_box(const ct_radius_batch *batch, ct_mask rows, const double *box) {
    return SPECIALISED(box_test, batch, rows, box, true);
}

static ct_mask near_rows(const ct_radius_batch *batch, ct_mask rows, const void *leaf,
                         ct_mask columns, ct_mask *hits) {
    return SPECIALISED(row_test, batch, rows, leaf, columns, hits);
}

static ct_mask at_most(const ct_radius_batch *batch, int row, double limit) {
    const real *sums = (const real *)batch->sums + row * CT_LEAF;
    ct_mask found = 0;
    UNROLL for (int column = 0; column < CT_LEAF; column += LANES) {
        found |= vbits((ivec)(vload(sums + column) <= vsplat((real)limit))) << column;
    }
    return found;
}

static ct_mask each_at_most(const void *values, const void *limits) {
    ct_mask found = 0;
    UNROLL for (int i = 0; i < CT_LEAF; i += LANES) {
        found |= vbits((ivec)(vload((const real *)values + i) <= vload((const real *)limits + i)))
                 << i;
    }
    return found;
}

/* The sums are symmetric, so each lane can sort those of one row, by insertion. */
static void select_sums(const ct_radius_batch *batch, ptrdiff_t count, ptrdiff_t rank,
                        double *out) {
    for (int first = 0; first < CT_LEAF; first += WIDE * LANES) {
        vec least[CT_LEAF][WIDE];
        for (ptrdiff_t j = 0; j < count; j++) {
            vec sums[WIDE];
            UNROLL for (int v = 0; v < WIDE; v++)
                sums[v] = vload((const real *)batch->sums + j * CT_LEAF + first + v * LANES);
            for (ptrdiff_t place = 0; place < ct_min(j, rank + 1); place++) UNROLL
                for (int v = 0; v < WIDE; v++) {
                    vec held = least[place][v];
                    least[place][v] = vmin(held, sums[v]);
                    sums[v] = vmax(held, sums[v]);
                }
            UNROLL for (int v = 0; v < WIDE; v++)
                least[j][v] = sums[v];
        }
        UNROLL for (int v = 0; v < WIDE; v++)
            vstore_doubles(out + first + v * LANES, least[rank][v]);
    }
}

const ct_radius_kernels CT_VARIANT(ct_radius) = {unpack,  near_box,     near_whole_box, near_rows,
                                                 at_most, each_at_most, select_sums};
