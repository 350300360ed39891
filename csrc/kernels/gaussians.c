#include "kernels/gaussians.h"

#include "kernels/exponentials.h"
#include "kernels/product.h"

enum { PANEL = CT_MOMENT_VECTORS * LANES };

/* Standardised values are clipped here, so that no form overflows. */
static const real LARGEST_VALUE = BY_TYPE(1e12f, 1e100);

/* A row's responsibilities below 2 to these powers are set to 0. In the sums they would round away,
 * and as probabilities they would soon be subnormal. */
static const real MIN_SUMMED = BY_TYPE(-25, -60), MIN_REPORTED = BY_TYPE(-100, -1000);

/* Copies the leading columns that can be read GROUP at a time, and returns their number. */
static ptrdiff_t load_whole_groups(const ct_points *points, const ptrdiff_t *rows, ptrdiff_t size,
                                   const ct_numeric_columns *columns, real *out) {
    if (points->type != BY_TYPE(CT_FLOAT32, CT_FLOAT64) || columns->d != points->d)
        return 0;
    ptrdiff_t end = columns->d / GROUP * GROUP;
    for (ptrdiff_t r = 0; r < size; r += LANES) {
        const real *x[LANES];
        UNROLL for (int lane = 0; lane < LANES; lane++)
            x[lane] = (const real *)points->values + rows[r + lane] * points->d;
        for (ptrdiff_t c = 0; c < end; c += GROUP) {
            vec group[GROUP];
            vload_columns(x, c, group);
            UNROLL for (int i = 0; i < GROUP; i++)
                vstore(out + (c + i) * size + r, group[i]);
        }
    }
    return end;
}

static void load(ct_feature_block *block, const ct_points *points, ct_rows rows,
                 const ct_numeric_columns *columns) {
    const ptrdiff_t size = block->size;
    real *ones = block->features, *x = ones + size;
    ptrdiff_t listed[CT_MAX_BLOCK_ROWS];
    for (ptrdiff_t r = 0; r < rows.count; r++)
        listed[r] = ct_row(rows, r);
    for (ptrdiff_t r = rows.count; r < size; r++)
        listed[r] = listed[0];
    for (ptrdiff_t c = load_whole_groups(points, listed, size, columns, x); c < block->d; c++)
        for (ptrdiff_t r = 0; r < size; r++)
            x[c * size + r] = (real)ct_coordinate(points, listed[r], columns->index[c]);

    for (ptrdiff_t r = 0; r < size; r += LANES)
        vstore(ones + r, vsplat(1));
    for (ptrdiff_t c = 0; c < block->d; c++, x += size) {
        real origin = (real)columns->origins[c], factor = (real)columns->inverse_scales[c];
        for (ptrdiff_t r = 0; r < size; r += LANES) {
            vec value = (vload(x + r) - origin) * factor;
            vec clipped = vmax(vmin(value, vsplat(LARGEST_VALUE)), vsplat(-LARGEST_VALUE));
            vstore(x + r, (vec)((ivec)clipped & (ivec)(value == value)));
        }
    }
    block->first_built = -1;
}

/* Fills the block with `count` products, starting at product number `first`. */
static void build_products(ct_feature_block *block, ptrdiff_t first, ptrdiff_t count) {
    const ptrdiff_t size = block->size;
    const real *x = (real *)block->features + size;
    real *out = (real *)block->features + (1 + block->d) * size;
    ptrdiff_t a = block->diagonal ? first : (ptrdiff_t)((sqrt(8.0 * first + 1) - 1) / 2);
    ptrdiff_t b = block->diagonal ? first : first - a * (a + 1) / 2;
    enum { VECTORS = 2 * CT_WIDEST_VECTOR / VECTOR_BYTES };
    for (ptrdiff_t run; count > 0; count -= run, out += run * size) {
        run = ct_min(a + 1 - b, count);
        for (ptrdiff_t r = 0; r < size; r += VECTORS * LANES) {
            vec factors[VECTORS];
            UNROLL for (int v = 0; v < VECTORS; v++)
                factors[v] = vload(x + a * size + r + v * LANES);
            for (ptrdiff_t at = r; at < run * size; at += size) UNROLL
                for (int v = 0; v < VECTORS; v++)
                    vstore(out + at + v * LANES, factors[v] * vload(x + b * size + at + v * LANES));
        }
        a++;
        b = block->diagonal ? a : 0;
    }
    block->first_built = first;
}

/* Returns the features from `first` on, and in `count` how many of those before `end` it holds. */
static const real *features_from(ct_feature_block *block, ptrdiff_t first, ptrdiff_t end,
                                 ptrdiff_t *count) {
    ptrdiff_t n_linear = 1 + block->d, first_product = ct_max(first - n_linear, 0);
    ptrdiff_t start = ct_min(first, n_linear), room = n_linear - start + CT_FEATURES_AT_ONCE;
    *count = end - first <= room ? end - first : room / PANEL * PANEL;
    ptrdiff_t n_products = first + *count - n_linear - first_product;
    if (n_products > 0 && block->first_built != first_product)
        build_products(block, first_product, n_products);
    return (const real *)block->features + start * block->size;
}

static void evaluate(ct_feature_block *block, const ct_forms *forms, const void *coefficients,
                     void *values) {
    ptrdiff_t size = block->size, end = forms->first + forms->n_features;
    for (ptrdiff_t done = 0, count; done < forms->n_features; done += count) {
        const real *features = features_from(block, forms->first + done, end, &count);
        CT_VARIANT(ct_multiply)(&(product){forms->n_forms, count, size,
                                           (const real *)coefficients + done, forms->stride, 1,
                                           features, size, values, size, .adds = done > 0});
    }
}

/* Writes features row by row, CT_MOMENT_VECTORS vectors apart. */
static void transpose(const real *features, ptrdiff_t count, ptrdiff_t size, real *out) {
    for (ptrdiff_t f = 0; f < count; f += LANES) {
        const real *from[LANES];
        UNROLL for (int lane = 0; lane < LANES; lane++)
            from[lane] = features + ct_min(f + lane, count - 1) * size;
        for (ptrdiff_t first = 0; first < size; first += 4 * GROUP) UNROLL
            for (int step = 0; step < 4; step++) {
                ptrdiff_t r = first + step * GROUP;
                vec rows[GROUP];
                vload_columns(from, r, rows);
                UNROLL for (int i = 0; i < GROUP; i++)
                    vstore(out + (r + i) * PANEL + f, rows[i]);
            }
    }
}

/* Bit r is set where row r has weight. For at most 64 rows. */
CT_INLINE uint64_t weighted_rows(const real *weights, ptrdiff_t size) {
    uint64_t rows = 0;
    for (ptrdiff_t r = 0; r < size; r += LANES)
        rows |= (uint64_t)vbits((ivec)(vload(weights + r) > 0)) << r;
    return rows;
}

/* With many columns, most responsibilities are exactly 0. */
static bool are_sparse(const real *weights, ptrdiff_t n_forms, ptrdiff_t size) {
    if (size > 64)
        return false;
    ptrdiff_t count = 0;
    for (ptrdiff_t j = 0; j < n_forms; j++)
        count += __builtin_popcountll(weighted_rows(weights + j * size, size));
    return 2 * count < n_forms * size;
}

/* The same bits as ct_multiply, for a whole panel, without the terms of weight 0. */
static void multiply_sparse(const product *job) {
    for (ptrdiff_t j = 0; j < job->height; j++) {
        const real *weights = job->a + j * job->a_stride, *panel = job->b;
        real *moments = job->c + j * job->c_stride;
        uint64_t rows = weighted_rows(weights, job->depth);
        if (!rows)
            continue;
        vec sums[CT_MOMENT_VECTORS];
        UNROLL for (int v = 0; v < CT_MOMENT_VECTORS; v++)
            sums[v] = vload(moments + v * LANES);
        for (; rows; rows &= rows - 1) {
            ptrdiff_t r = __builtin_ctzll(rows);
            UNROLL for (int v = 0; v < CT_MOMENT_VECTORS; v++)
                sums[v] = vfma(vsplat(weights[r]), vload(panel + r * PANEL + v * LANES), sums[v]);
        }
        UNROLL for (int v = 0; v < CT_MOMENT_VECTORS; v++)
            vstore(moments + v * LANES, sums[v]);
    }
}

static void add_moments(ct_feature_block *block, const ct_forms *forms, const void *weights,
                        void *moments) {
    ptrdiff_t size = block->size, end = forms->first + forms->n_features;
    bool sparse = forms->n_features >= PANEL && are_sparse(weights, forms->n_forms, size);
    product job = {.height = forms->n_forms,
                   .depth = size,
                   .a = weights,
                   .a_stride = size,
                   .a_step = 1,
                   .b = block->transposed,
                   .b_stride = PANEL,
                   .c_stride = forms->stride,
                   .adds = true};
    for (ptrdiff_t done = 0, count; done < forms->n_features; done += count) {
        const real *features = features_from(block, forms->first + done, end, &count);
        for (ptrdiff_t f = 0; f < count; f += PANEL) {
            job.width = ct_min(count - f, PANEL);
            job.c = (real *)moments + done + f;
            transpose(features + f * size, job.width, size, block->transposed);
            if (sparse && job.width == PANEL)
                multiply_sparse(&job);
            else
                CT_VARIANT(ct_multiply)(&job);
        }
    }
}

CT_INLINE vec load_weights(const double *weights) {
#if CT_REAL_BITS == 32
    return vnarrow(dload(weights), dload(weights + DOUBLES));
#else
    return dload(weights);
#endif
}

static void find_labels(const real *values, ptrdiff_t k, ptrdiff_t size, const real *largest,
                        double *labels) {
    for (ptrdiff_t r = 0; r < size; r += LANES) {
        vec label = vsplat(0);
        for (ptrdiff_t j = k - 1; j >= 0; j--)
            label = vselect((ivec)(vload(values + j * size + r) == vload(largest + r)),
                            vsplat((real)j), label);
        vstore_doubles(labels + r, label);
    }
}

/* Exponentiates two vectors of rows for one or two components, and adds them to the totals. */
CT_INLINE void exponentiate(int n_components, real *values, ptrdiff_t size, const real *largest,
                            real least, vec totals[2]) {
    vec shares[4];
    ivec is_kept[4];
    UNROLL for (int v = 0; v < 2 * n_components; v++) {
        shares[v] = vload(values + v / 2 * size + v % 2 * LANES) - vload(largest + v % 2 * LANES);
        is_kept[v] = (ivec)(shares[v] > least);
    }
    vexp2_each(2 * n_components, shares);
    UNROLL for (int v = 0; v < 2 * n_components; v++) {
        vec share = (vec)((ivec)shares[v] & is_kept[v]);
        vstore(values + v / 2 * size + v % 2 * LANES, share);
        totals[v % 2] += share;
    }
}

static void normalize(void *memory, ptrdiff_t k, ptrdiff_t size, const double *weights,
                      double *log_totals, double *labels) {
    real *values = memory, *end = values + k * size;
    real largest[CT_MAX_BLOCK_ROWS], factors[CT_MAX_BLOCK_ROWS];
    for (ptrdiff_t r = 0; r < size; r += 2 * LANES) {
        vec most[2] = {vsplat(-INFINITY), vsplat(-INFINITY)};
        for (const real *at = values + r; at < end; at += size) UNROLL
            for (int v = 0; v < 2; v++)
                most[v] = vmax(most[v], vload(at + v * LANES));
        UNROLL for (int v = 0; v < 2; v++)
            vstore(largest + r + v * LANES, most[v]);
    }
    real least = labels ? MIN_REPORTED : MIN_SUMMED;
    if (labels)
        find_labels(values, k, size, largest, labels);
    for (ptrdiff_t r = 0; r < size; r += 2 * LANES) {
        vec totals[2] = {0};
        ptrdiff_t j = 0;
        for (; j + 2 <= k; j += 2)
            exponentiate(2, values + j * size + r, size, largest + r, least, totals);
        if (j < k)
            exponentiate(1, values + j * size + r, size, largest + r, least, totals);
        UNROLL for (int v = 0; v < 2; v++)
            vstore(factors + r + v * LANES, totals[v]);
    }
    for (ptrdiff_t r = 0; r < size; r += LANES) {
        vec total = vload(factors + r);
        vstore_doubles(log_totals + r, vload(largest + r) + vlog2(total));
        vstore(factors + r, load_weights(weights + r) / total);
    }
    for (ptrdiff_t r = 0; r < size; r += 2 * LANES) {
        vec factor[2] = {vload(factors + r), vload(factors + r + LANES)};
        for (real *at = values + r; at < end; at += size) UNROLL
            for (int v = 0; v < 2; v++)
                vstore(at + v * LANES, vload(at + v * LANES) * factor[v]);
    }
}

const ct_gaussian_kernels CT_VARIANT(ct_gaussians) = {load, evaluate, normalize, add_moments};
