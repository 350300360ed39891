#include "kernels/termwise.h"

#include "kernels/exponentials.h"
#include "kernels/strips.h"

/* A tile is some rows against one strip, which makes up to MAX_VECTORS vectors of pairs. */
enum { MAX_VECTORS = MAX_POWERS, MAX_ROWS = MAX_VECTORS / STRIP_VECTORS };

typedef struct {
    int n_vectors;
    const real *x[MAX_ROWS];
    const real *strip; /* d columns, and then the totals */
    ptrdiff_t d;
    real p;
    vec totals[MAX_VECTORS]; /* of each pair's two rows together */
    vec scales[MAX_VECTORS]; /* Minkowski: what each pair's differences are multiplied by */
} tile;

#define EACH_VECTOR(t) UNROLL for (int v = 0; v < (t)->n_vectors; v++)

CT_INLINE vec x_at(const tile *t, int v, ptrdiff_t c) { return vsplat(t->x[v / STRIP_VECTORS][c]); }

CT_INLINE vec y_at(const tile *t, int v, ptrdiff_t c) {
    return vload(t->strip + c * STRIP + v % STRIP_VECTORS * LANES);
}

CT_INLINE vec difference_at(const tile *t, int v, ptrdiff_t c) {
    return vabs(x_at(t, v, c) - y_at(t, v, c));
}

/* Works in 32-bit parts, since GCC 12 crashes on some selections of 64-bit lanes for SSE2. */
CT_INLINE vec zero_unless(ivec mask, vec value) {
    typedef int32_t parts __attribute__((vector_size(VECTOR_BYTES)));
    return (vec)((parts)mask & (parts)value);
}

CT_INLINE vec zero_unless_positive(vec test, vec value) {
    return zero_unless((ivec)(test > 0), value);
}

static const real SMALLEST_NORMAL = BY_TYPE(FLT_MIN, DBL_MIN);

/* Adds the terms of the columns from c on, as many as the function takes at once. */
typedef void add_terms(const tile *t, ptrdiff_t c, vec *sums);

/* The sums over all the columns, by `add_many` for each `many` of them and by `add` for the rest.
 */
CT_INLINE void sum_in_steps(const tile *t, add_terms add_many, int many, add_terms add, vec *sums) {
    EACH_VECTOR(t) sums[v] = vsplat(0);
    for (ptrdiff_t c = 0; c < t->d;) {
        vec run_sums[MAX_VECTORS] = {0};
        ptrdiff_t end = ct_min(t->d, c + CT_TILE_RUN);
        for (; many > 1 && c + many <= end; c += many)
            add_many(t, c, run_sums);
        for (; c < end; c++)
            add(t, c, run_sums);
        EACH_VECTOR(t) sums[v] += run_sums[v];
    }
}

CT_INLINE void sum_columns(const tile *t, add_terms add, vec *sums) {
    sum_in_steps(t, add, 1, add, sums);
}

CT_INLINE bool any_at_least(const tile *t, const vec *values, real least) {
    unsigned any = 0;
    EACH_VECTOR(t) any |= vbits_at_most(vsplat(least), values[v]);
    return any;
}

/* After a shortcut: sums the plain terms for the pairs whose margin is negative or NaN. */
CT_INLINE void redo_unsafe(const tile *t, const vec *margins, add_terms add, vec *sums) {
    unsigned every_lane = (1u << LANES) - 1, safe = every_lane;
    EACH_VECTOR(t) safe &= vbits_at_most(vsplat(0), margins[v]);
    if (safe == every_lane)
        return;
    vec plain[MAX_VECTORS];
    sum_columns(t, add, plain);
    EACH_VECTOR(t) {
        ivec is_safe = (ivec)(margins[v] >= 0);
        sums[v] = zero_unless(is_safe, sums[v]) + zero_unless(~is_safe, plain[v]);
    }
}

/* Minkowski. Differences are taken in units of the pair's largest, so that no power overflows. */

/* The values are not negative. */
CT_INLINE void raise_to(const tile *t, real power, vec *values) {
    vec logs[MAX_VECTORS];
    EACH_VECTOR(t) logs[v] = vmax(values[v], vsplat(SMALLEST_NORMAL));
    vlog2_each(t->n_vectors, logs);
    EACH_VECTOR(t) logs[v] = vmax(logs[v] * power, vsplat(2 - EXPONENT_BIAS));
    vexp2_each(t->n_vectors, logs);
    EACH_VECTOR(t) values[v] = zero_unless_positive(values[v], logs[v]);
}

CT_INLINE void add_powers(const tile *t, ptrdiff_t c, vec *sums) {
    vec terms[MAX_VECTORS];
    EACH_VECTOR(t) terms[v] = difference_at(t, v, c) * t->scales[v];
    raise_to(t, t->p, terms);
    EACH_VECTOR(t) sums[v] += terms[v];
}

/* By repeated squaring. */
CT_INLINE void add_whole_powers(const tile *t, ptrdiff_t c, vec *sums) {
    vec bases[MAX_VECTORS], terms[MAX_VECTORS];
    EACH_VECTOR(t) terms[v] = bases[v] = difference_at(t, v, c) * t->scales[v];
    for (unsigned left = (unsigned)t->p - 1; left; left /= 2) {
        if (left % 2)
            EACH_VECTOR(t) terms[v] *= bases[v];
        if (left > 1)
            EACH_VECTOR(t) bases[v] *= bases[v];
    }
    EACH_VECTOR(t) sums[v] += terms[v];
}

CT_INLINE void minkowski(tile *t, vec *out) {
    vec largest[MAX_VECTORS] = {0};
    for (ptrdiff_t c = 0; c < t->d; c++)
        EACH_VECTOR(t) largest[v] = vmax(largest[v], difference_at(t, v, c));
    EACH_VECTOR(t) t->scales[v] = 1 / vmax(largest[v], vsplat(SMALLEST_NORMAL));
    if (t->p <= 64 && t->p == (real)(int)t->p)
        sum_columns(t, add_whole_powers, out);
    else
        sum_columns(t, add_powers, out);
    raise_to(t, 1 / t->p, out);
    EACH_VECTOR(t) out[v] = vmax(largest[v], out[v] * vmax(largest[v], vsplat(SMALLEST_NORMAL)));
}

/* Canberra. Its shortcut puts four terms over one denominator, as float64 division is slow. The
 * products stay in range if each value is 0 or lies within these bounds. */
static const double CANBERRA_LEAST = 0x1p-190, CANBERRA_MOST = 0x1p250;

typedef struct {
    vec numerator, denominator;
} fraction;

CT_INLINE fraction canberra_term(const tile *t, int v, ptrdiff_t c) {
    real tiny = (real)(CANBERRA_LEAST * 0x1p-60); /* turns 0 / 0 into 0, and else rounds away */
    return (fraction){difference_at(t, v, c), vabs(x_at(t, v, c)) + (vabs(y_at(t, v, c)) + tiny)};
}

CT_INLINE fraction add_fractions(fraction a, fraction b) {
    return (fraction){vfma(a.numerator, b.denominator, b.numerator * a.denominator),
                      a.denominator * b.denominator};
}

CT_INLINE void add_canberra(const tile *t, ptrdiff_t c, vec *sums) {
    EACH_VECTOR(t) {
        vec difference = difference_at(t, v, c);
        vec denominator = vabs(x_at(t, v, c)) + vabs(y_at(t, v, c));
        sums[v] += zero_unless_positive(difference, difference / denominator);
    }
}

CT_INLINE void add_four_canberra(const tile *t, ptrdiff_t c, vec *sums) {
    EACH_VECTOR(t) {
        fraction terms[4];
        UNROLL for (int i = 0; i < 4; i++)
            terms[i] = canberra_term(t, v, c + i);
        fraction all =
            add_fractions(add_fractions(terms[0], terms[1]), add_fractions(terms[2], terms[3]));
        sums[v] += all.numerator / all.denominator;
    }
}

CT_INLINE void canberra(const tile *t, vec *out) {
    if (CT_REAL_BITS == 32)
        return sum_columns(t, add_canberra, out);
    sum_in_steps(t, add_four_canberra, 4, add_canberra, out);
    redo_unsafe(t, t->totals, add_canberra, out);
}

/* Bray-Curtis. Without negative values, the denominator is the two rows' total, and the numerator
 * is that less twice the sum of their minima. Float64 can spare 8 bits for this subtraction. */

CT_INLINE void add_minima(const tile *t, ptrdiff_t c, vec *sums) {
    EACH_VECTOR(t) sums[v] += vmin(x_at(t, v, c), y_at(t, v, c));
}

CT_INLINE void add_differences(const tile *t, ptrdiff_t c, vec *sums) {
    EACH_VECTOR(t) sums[v] += difference_at(t, v, c);
}

CT_INLINE void add_denominators(const tile *t, ptrdiff_t c, vec *sums) {
    EACH_VECTOR(t) sums[v] += vabs(x_at(t, v, c) + y_at(t, v, c));
}

/* Infinite for opposite rows. */
CT_INLINE void bray_curtis(const tile *t, vec *out) {
    vec margins[MAX_VECTORS], denominators[MAX_VECTORS];
    if (CT_REAL_BITS == 64 && any_at_least(t, t->totals, 0)) {
        sum_columns(t, add_minima, out);
        EACH_VECTOR(t) {
            out[v] = vfma(out[v], vsplat(-2), t->totals[v]);
            margins[v] = vfma(t->totals[v], vsplat(-0x1p-8), out[v]);
        }
        redo_unsafe(t, margins, add_differences, out);
    } else {
        sum_columns(t, add_differences, out);
    }
    EACH_VECTOR(t) denominators[v] = t->totals[v];
    redo_unsafe(t, t->totals, add_denominators, denominators);
    EACH_VECTOR(t) out[v] = zero_unless_positive(out[v], out[v] / denominators[v]);
}

/* Jensen-Shannon. With s = x + y, twice the divergence is the two rows' totals of x ln x, less the
 * sum of s ln(s / 2). That takes one logarithm a column, but cancels for near rows. */

CT_INLINE void add_mean_logs(const tile *t, ptrdiff_t c, vec *sums) {
    vec s[MAX_VECTORS], logs[MAX_VECTORS];
    EACH_VECTOR(t) {
        s[v] = x_at(t, v, c) + y_at(t, v, c);
        logs[v] = vmax(s[v] / 2, vsplat(SMALLEST_NORMAL));
    }
    vlog2_each(t->n_vectors, logs);
    EACH_VECTOR(t) sums[v] = vfma(s[v], logs[v], sums[v]);
}

/* With r = |x - y| / s, a column adds s f / 2, where f = (1 + r) ln(1 + r) + (1 - r) ln(1 - r).
 * For small r even these two parts cancel, and the series r^2 + r^4 / 6 takes over. */
CT_INLINE void add_divergence(const tile *t, ptrdiff_t c, vec *sums) {
    vec s[MAX_VECTORS], r[MAX_VECTORS], up[MAX_VECTORS], down[MAX_VECTORS];
    EACH_VECTOR(t) {
        s[v] = x_at(t, v, c) + y_at(t, v, c);
        r[v] = difference_at(t, v, c) / vmax(s[v], vsplat(SMALLEST_NORMAL));
        up[v] = 1 + r[v];
        down[v] = vmax(2 - up[v], vsplat(SMALLEST_NORMAL));
    }
    vlog2_each(t->n_vectors, up);
    vlog2_each(t->n_vectors, down);
    EACH_VECTOR(t) {
        vec more = 1 + r[v], square = r[v] * r[v];
        vec f = vfma(more, up[v], (2 - more) * down[v]) * (real)LN2;
        vec series = vfma(square * (real)(1.0 / 6), square, square);
        sums[v] = vfma(s[v] / 2, vselect((ivec)(r[v] < (real)0x1p-12), series, f), sums[v]);
    }
}

CT_INLINE void jensen_shannon(const tile *t, vec *out) {
    vec margins[MAX_VECTORS];
    sum_columns(t, add_mean_logs, out);
    EACH_VECTOR(t) {
        out[v] = t->totals[v] - out[v] * (real)LN2;
        margins[v] = out[v] - (real)0x1p-9;
    }
    redo_unsafe(t, margins, add_divergence, out);
    EACH_VECTOR(t) out[v] = vsqrt(out[v] / 2);
}

/* The rest is common to all the metrics. */

CT_INLINE void measure(ct_termwise_metric metric, tile *t, vec *out) {
    switch (metric) {
    case CT_MINKOWSKI:
        return minkowski(t, out);
    case CT_CANBERRA:
        return canberra(t, out);
    case CT_BRAY_CURTIS:
        return bray_curtis(t, out);
    case CT_JENSEN_SHANNON:
        return jensen_shannon(t, out);
    }
}

/* n_rows rows against the whole panel. */
CT_INLINE bool sweep(ct_termwise_metric metric, int n_rows, const ct_termwise_rows *x, ct_rows rows,
                     const real *panel, ptrdiff_t count, double *out, ptrdiff_t stride) {
    tile t = {.n_vectors = n_rows * STRIP_VECTORS, .d = x->points.d, .p = (real)x->p};
    real x_totals[MAX_ROWS];
    UNROLL for (int r = 0; r < n_rows; r++) {
        t.x[r] = (const real *)x->points.values + ct_row(rows, r) * t.d;
        x_totals[r] = (real)x->totals[ct_row(rows, r)];
    }
    bool is_defined = true;
    for (ptrdiff_t j = 0; j < count; j += STRIP) {
        vec found[MAX_VECTORS];
        t.strip = panel + j * (t.d + 1);
        EACH_VECTOR(&t) t.totals[v] = x_totals[v / STRIP_VECTORS] + y_at(&t, v, t.d);
        measure(metric, &t, found);
        if (metric == CT_BRAY_CURTIS)
            is_defined &= !any_at_least(&t, found, (real)ct_least_undefined(x->points.type));
        double edge[MAX_ROWS * STRIP];
        bool is_whole = j + STRIP <= count;
        double *to = is_whole ? out + j : edge;
        ptrdiff_t step = is_whole ? stride : STRIP;
        EACH_VECTOR(&t) {
            vstore_doubles(to + v / STRIP_VECTORS * step + v % STRIP_VECTORS * LANES, found[v]);
        }
        for (int r = 0; !is_whole && r < n_rows; r++)
            memcpy(out + r * stride + j, edge + r * STRIP, (size_t)(count - j) * sizeof(double));
    }
    return is_defined;
}

CT_INLINE bool block(ct_termwise_metric metric, const ct_termwise_rows *x, ct_rows rows,
                     const real *panel, ptrdiff_t count, double *out, ptrdiff_t stride) {
    bool is_defined = true;
    ptrdiff_t i = 0;
    for (; i + MAX_ROWS <= rows.count; i += MAX_ROWS)
        is_defined &= sweep(metric, MAX_ROWS, x, ct_slice(rows, i, MAX_ROWS), panel, count,
                            out + i * stride, stride);
    for (; i < rows.count; i++)
        is_defined &=
            sweep(metric, 1, x, ct_slice(rows, i, 1), panel, count, out + i * stride, stride);
    return is_defined;
}

/* Each case has its own copy of the loops. */
static bool distances(const ct_termwise_rows *x, ct_rows rows, const void *panel, ptrdiff_t count,
                      double *out, ptrdiff_t stride) {
    switch (x->metric) {
    case CT_MINKOWSKI:
        return block(CT_MINKOWSKI, x, rows, panel, count, out, stride);
    case CT_CANBERRA:
        return block(CT_CANBERRA, x, rows, panel, count, out, stride);
    case CT_BRAY_CURTIS:
        return block(CT_BRAY_CURTIS, x, rows, panel, count, out, stride);
    case CT_JENSEN_SHANNON:
        return CT_REAL_BITS == 64 && block(CT_JENSEN_SHANNON, x, rows, panel, count, out, stride);
    }
    return false;
}

static double total_of(ct_termwise_metric metric, const real *row, ptrdiff_t d) {
    double total = 0;
    for (ptrdiff_t c = 0; c < d; c++) {
        double x = row[c], magnitude = fabs(x);
        if (metric == CT_BRAY_CURTIS)
            total += x < 0 ? -INFINITY : x;
        else if (metric == CT_JENSEN_SHANNON)
            total += x > 0 ? x * log(x) : 0;
        else if (metric == CT_CANBERRA && x &&
                 (magnitude < CANBERRA_LEAST || magnitude > CANBERRA_MOST))
            return -INFINITY;
    }
    return total;
}

static void find_totals(const ct_termwise_rows *x, ct_rows rows) {
    for (ptrdiff_t i = 0; i < rows.count; i++) {
        ptrdiff_t row = ct_row(rows, i);
        x->totals[row] = total_of(x->metric, ct_point(&x->points, row), x->points.d);
    }
}

static void pack(const ct_termwise_rows *x, ct_rows rows, void *panel) {
    ptrdiff_t d = x->points.d;
    for (ptrdiff_t i = 0; i < rows.count; i += STRIP) {
        real *strip = (real *)panel + i * (d + 1);
        pack_strip(&x->points, ct_slice(rows, i, STRIP), 0, d, strip);
        for (ptrdiff_t lane = 0; lane < STRIP; lane++)
            strip[d * STRIP + lane] =
                (real)x->totals[ct_row(rows, ct_min(i + lane, rows.count - 1))];
    }
}

const ct_termwise_kernels CT_VARIANT(ct_termwise_tiles) = {find_totals, pack, distances};
