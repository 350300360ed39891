#include "kernels/scan.h"

#include "kernels/strips.h"
#include "kernels/widen.h"

typedef struct {
    vec largest, smallest;
    ivec finite;
} extremes;

CT_INLINE void update_extremes(extremes *e, vec values) {
    vec magnitude = vabs(values);
    e->finite &= (ivec)(magnitude <= vsplat(REAL_MAX));
    e->largest = vmax(e->largest, magnitude);
    e->smallest =
        vmin(e->smallest, vselect((ivec)(magnitude > vsplat(0)), magnitude, vsplat(INFINITY)));
}

static ct_magnitudes magnitudes(const void *values, ptrdiff_t count) {
    const real *x = values;
    extremes e = {vsplat(0), vsplat(INFINITY), ~(ivec){0}};
    ptrdiff_t i = 0;
    for (; i + LANES <= count; i += LANES)
        update_extremes(&e, vload(x + i));
    for (; i < count; i++)
        update_extremes(&e, vsplat(x[i]));
    return (ct_magnitudes){vbits(~e.finite) == 0, vgreatest(e.largest), vleast(e.smallest)};
}

static void widen_values(const void *values, ct_type type, ptrdiff_t count, void *out) {
    widen(values, type, count, out);
}

/* A power of two, which is exact, that keeps the squares in range. */
CT_INLINE double safe_factor(double largest) {
    return largest > 0x1p300 ? 0x1p-600 : largest < 0x1p-300 ? 0x1p600 : 1;
}

/* A float64 row is first divided by its largest value. Equal ratios round alike, so every multiple
 * of a row gives the same unit row. For float32, the final rounding has that effect. */
CT_INLINE bool takes_ratios(bool center) { return CT_REAL_BITS == 64 && !center; }

/* x * factor - first - mean, in float64. Subtracting the row's first value before the mean cancels
 * a large offset, and a constant row, exactly. */
typedef struct {
    double factor, first, mean;
} shift;

#define SHIFTED(center, s, x) ((center) ? (x) * (s).factor - (s).first - (s).mean : (x))

CT_INLINE double sum(bool center, bool squares, const real *x, ptrdiff_t d, shift s) {
    dvec parts[4] = {0};
    double total = 0;
    ptrdiff_t c = 0;
    for (; c + 4 * DOUBLES <= d; c += 4 * DOUBLES) {
        UNROLL for (int p = 0; p < 4; p++) {
            dvec value = SHIFTED(center, s, vload_doubles(x + c + p * DOUBLES));
            parts[p] += squares ? value * value : value;
        }
    }
    for (; c < d; c++) {
        double value = SHIFTED(center, s, (double)x[c]);
        total += squares ? value * value : value;
    }
    parts[0] = (parts[0] + parts[1]) + (parts[2] + parts[3]);
    UNROLL for (int lane = 0; lane < DOUBLES; lane++)
        total += parts[0][lane];
    return total;
}

CT_INLINE double largest_of(const real *x, ptrdiff_t d) {
    vec most = vsplat(0);
    double largest = 0;
    ptrdiff_t c = 0;
    for (; c + 2 * LANES <= d; c += 2 * LANES)
        most = vmax(most, vmax(vabs(vload(x + c)), vabs(vload(x + c + LANES))));
    for (; c < d; c++)
        largest = ct_greater(largest, fabs(x[c]));
    return ct_greater(largest, vgreatest(most));
}

CT_INLINE bool unit_row_by(bool center, const real *x, ptrdiff_t d, real *out) {
    double largest = CT_REAL_BITS == 64 ? largest_of(x, d) : 1;
    if (takes_ratios(center) && largest > 0) {
        for (ptrdiff_t c = 0; c < d; c++)
            out[c] = (real)(x[c] / largest);
        x = out;
    }
    shift s = {safe_factor(largest), 0, 0};
    if (center) {
        s.first = x[0] * s.factor;
        s.mean = sum(true, false, x, d, s) / (double)d;
    }
    double squares = sum(center, true, x, d, s), inverse = squares > 0 ? 1 / sqrt(squares) : 0;
    for (ptrdiff_t c = 0; c < d; c++)
        out[c] = (real)(SHIFTED(center, s, (double)x[c]) * inverse);
    return squares > 0;
}

static bool unit_row(const void *row, ptrdiff_t d, bool center, void *out) {
    return center ? unit_row_by(true, row, d, out) : unit_row_by(false, row, d, out);
}

enum { SHORT_ROW = 31, PARTS = STRIP / DOUBLES };

/* As unit_row, with a row in each lane: one short row is too little work to hide the latency.
 * With `packs`, `out` is a strip of a panel. */
CT_INLINE void unit_strip(bool center, bool packs, const ct_points *points, ct_rows rows, real *out,
                          uint8_t *is_zero) {
    ptrdiff_t d = points->d;
    real strip[SHORT_ROW * STRIP];
    pack_strip(points, rows, 0, d, strip);
    dvec values[SHORT_ROW][PARTS];
    double inverses[STRIP];
    UNROLL for (int p = 0; p < PARTS; p++) {
        const real *part = strip + p * DOUBLES;
        dvec mean = {0}, squares = {0}, largest = mean + 1, factor = largest;
#if CT_REAL_BITS == 64
        largest = vsplat(0x1p-1074);
        for (ptrdiff_t c = 0; c < d; c++)
            largest = vmax(largest, vabs(vload(part + c * STRIP)));
#endif
        for (int lane = 0; center && lane < DOUBLES; lane++)
            factor[lane] = safe_factor(largest[lane]);
        dvec first = vload_doubles(part) * factor;
        for (ptrdiff_t c = 0; center && c < d; c++)
            mean += vload_doubles(part + c * STRIP) * factor - first;
        mean = center ? mean / (double)d : mean;
        for (ptrdiff_t c = 0; c < d; c++) {
            dvec value = vload_doubles(part + c * STRIP);
            value = takes_ratios(center) ? value / largest
                    : center             ? value * factor - first - mean
                                         : value;
            values[c][p] = value;
            squares += value * value;
        }
        memcpy(inverses + p * DOUBLES, &squares, sizeof squares);
    }
    for (ptrdiff_t r = 0; r < rows.count; r++)
        is_zero[r] = inverses[r] == 0;
    for (int r = 0; r < STRIP; r++)
        inverses[r] = 1 / sqrt(inverses[r] + DBL_MIN);
    for (ptrdiff_t c = 0; c < d; c++) {
        UNROLL for (int p = 0; p < PARTS; p++) {
            dvec unit = values[c][p] * dload(inverses + p * DOUBLES);
            UNROLL for (int lane = 0; lane < DOUBLES; lane++)
                if (packs)
                    out[c * STRIP + p * DOUBLES + lane] = (real)unit[lane];
                else if (p * DOUBLES + lane < rows.count)
                    out[(p * DOUBLES + lane) * d + c] = (real)unit[lane];
        }
    }
}

CT_INLINE void unit_rows_by(bool center, ct_points x, real *out, uint8_t *is_zero) {
    ptrdiff_t i = 0;
    if (x.d > SHORT_ROW)
        for (; i < x.n; i++)
            is_zero[i] = !unit_row(ct_point(&x, i), x.d, center, out + i * x.d);
    for (; i + STRIP <= x.n; i += STRIP)
        unit_strip(center, false, &x, ct_range(i, STRIP), out + i * x.d, is_zero + i);
    if (i < x.n)
        unit_strip(center, false, &x, ct_range(i, x.n - i), out + i * x.d, is_zero + i);
}

static void unit_rows(const void *values, ptrdiff_t n, ptrdiff_t d, bool center, void *out,
                      uint8_t *is_zero) {
    ct_points x = {values, n, d, BY_TYPE(CT_FLOAT32, CT_FLOAT64)};
    if (center)
        unit_rows_by(true, x, out, is_zero);
    else
        unit_rows_by(false, x, out, is_zero);
}

static bool pack_unit_rows(const void *values, ptrdiff_t n, ptrdiff_t d, bool center, void *panel,
                           uint8_t *is_zero) {
    ct_points x = {values, n, d, BY_TYPE(CT_FLOAT32, CT_FLOAT64)};
    for (ptrdiff_t i = 0; d <= SHORT_ROW && i < n; i += STRIP) {
        ct_rows rows = ct_range(i, ct_min(STRIP, n - i));
        if (center)
            unit_strip(true, true, &x, rows, (real *)panel + i * d, is_zero + i);
        else
            unit_strip(false, true, &x, rows, (real *)panel + i * d, is_zero + i);
    }
    return d <= SHORT_ROW;
}

const ct_scan_kernels CT_VARIANT(ct_scans) = {magnitudes, widen_values, unit_row, unit_rows,
                                              pack_unit_rows};
