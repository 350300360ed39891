#include "inputs.h"

static double draw_value(recipe r, ct_random *random, ptrdiff_t row, ptrdiff_t blob, ptrdiff_t c) {
    double unit = ct_random_unit(random), center = 20.0 * (double)((blob + c) % N_BLOBS) - 50;
    if (r.form == SPARSE || r.form == BITS) {
        bool is_topic = r.shape == BLOBS && c % (4 * N_BLOBS) == blob;
        if (!is_topic && ct_random_below(random, r.form == BITS ? 10 : 40))
            return 0;
        bool is_flag = r.form == BITS || r.metric == CT_SPARSE_JACCARD;
        return is_flag ? 1 : is_topic ? 20 + unit : r.shape == LATTICE ? floor(3 * unit) - 1 : unit;
    }
    switch (r.shape) {
    case UNIFORM:
        return unit;
    case LATTICE:
        return floor(N_LEVELS * unit);
    case CHAIN:
        return (double)(row * row);
    case FLAT:
        return ct_random_unit(&(ct_random){(uint64_t)(10 * row + c % 10)}) + 0.01 * unit;
    case SPECKS:
        return center + 1e-9 * unit;
    case VAST:
        return (center + unit) * (r.type == CT_FLOAT32 ? 1e25 : 1e200);
    default:
        return center + unit;
    }
}

static void draw_rows(input *in, void *values) {
    recipe r = in->recipe;
    ct_random random = {(uint64_t)(r.n * r.d)};
    in->blobs = NEW(ptrdiff_t, r.n);
    in->weights = r.weighted ? NEW(double, r.n) : NULL;
    for (ptrdiff_t i = 0; i < r.n; i++) {
        in->blobs[i] = i < N_BLOBS ? i : ct_random_below(&random, N_BLOBS);
        if (r.weighted)
            in->weights[i] = i < N_BLOBS ? 1 : (double)ct_random_below(&random, 4);
        for (ptrdiff_t c = 0; c < r.d; c++)
            ct_write(values, r.type, i * r.d + c, draw_value(r, &random, i, in->blobs[i], c));
    }
}

static ct_csr compress(const ct_points *points) {
    ptrdiff_t size = points->n * points->d, count = 0;
    for (ptrdiff_t at = 0; at < size; at++)
        count += ct_read(points->values, points->type, at) != 0;
    void *values = NEW(char, (count * ct_type_size(points->type)));
    ptrdiff_t *columns = NEW(ptrdiff_t, count), *starts = ZEROS(ptrdiff_t, points->n + 1);
    for (ptrdiff_t at = 0, entry = 0; at < size; at++) {
        double value = ct_read(points->values, points->type, at);
        if (value != 0) {
            ct_write(values, points->type, entry, value);
            columns[entry++] = at % points->d;
        }
        starts[at / points->d + 1] = entry;
    }
    return (ct_csr){values, columns, starts, points->n, points->d, points->type};
}

static ct_bit_rows pack_bits(const ct_points *points, bool is_hamming) {
    ptrdiff_t n_words = ct_ceil_div(points->d, 64);
    uint64_t *words = ZEROS(uint64_t, (points->n * n_words));
    for (ptrdiff_t i = 0; i < points->n; i++)
        for (ptrdiff_t c = 0; c < points->d; c++)
            words[i * n_words + c / 64] |= (uint64_t)ct_coordinate(points, i, c) << c % 64;
    return (ct_bit_rows){words, points->n, n_words, is_hamming ? points->d : 0};
}

/* The columns take each kind in turn. The first has no gaps, so every pair has a distance. */
static ct_mixed_columns mix_columns(const input *in, void *values) {
    recipe r = in->recipe;
    int n_kinds = r.metric == CT_HUANG ? 2 : r.form == MIXED_GAPS ? 4 : 3;
    ct_random random = {0};
    uint8_t *kinds = NEW(uint8_t, r.d);
    for (ptrdiff_t at = 0; at < r.n * r.d; at++) {
        ct_kind kind = kinds[at % r.d] = (uint8_t)(at % r.d % n_kinds);
        double value = ct_read(values, r.type, at);
        if (kind != CT_NUMERIC)
            value = fmod(floor(fabs(value)), kind == CT_ASYMMETRIC ? 2 : N_LEVELS);
        bool is_gap = r.form == MIXED_GAPS && at % r.d && !ct_random_below(&random, 10);
        ct_write(values, r.type, at, is_gap ? NAN : value);
    }
    return (ct_mixed_columns){r.metric, kinds, random_values(&random, CT_FLOAT64, r.d, 0.5, 2)};
}

/* Half the rows keep their signs, but Jensen-Shannon's are all shares. */
static ct_termwise_rows termwise_rows(const input *in, void *values) {
    recipe r = in->recipe;
    bool are_shares = r.metric == CT_JENSEN_SHANNON;
    for (ptrdiff_t i = 0; i < (are_shares ? r.n : r.n / 2); i++) {
        double sum = 0;
        for (ptrdiff_t at = i * r.d; are_shares && at < (i + 1) * r.d; at++)
            sum += fabs(ct_read(values, r.type, at));
        for (ptrdiff_t at = i * r.d; at < (i + 1) * r.d; at++)
            ct_write(values, r.type, at, fabs(ct_read(values, r.type, at)) / (sum ? sum : 1));
    }
    double p = r.metric != CT_MINKOWSKI ? 1 : r.d % 2 ? 3 : 1.5;
    return (ct_termwise_rows){r.metric, p, in->points, NEW(double, r.n)};
}

static void *tabulate(const input *in) {
    recipe r = in->recipe;
    bool condensed = r.form == CONDENSED;
    ptrdiff_t size = condensed ? r.n * (r.n - 1) / 2 : r.n * r.n, at = 0;
    void *values = NEW(char, (size * ct_type_size(r.type)));
    for (ptrdiff_t i = 0; i < r.n; i++)
        for (ptrdiff_t j = condensed ? i + 1 : 0; j < r.n; j++)
            ct_write(values, r.type, at++, plain_distance(in, i, j));
    return values;
}

static void measure(void *x, ct_rows rows, void *y, ct_rows others, double *out, ptrdiff_t stride) {
    const input *in = x;
    for (ptrdiff_t i = 0; i < rows.count; i++)
        for (ptrdiff_t j = 0; j < others.count; j++)
            out[i * stride + j] =
                ct_rounded(&in->space, plain_distance(in, ct_row(rows, i), ct_row(others, j)));
}

static void make_space(ct_pool *pool, input *in, void *values, const uint8_t *is_zero) {
    recipe r = in->recipe;
    switch (r.form) {
    case DENSE:
        ct_dense_init(&in->dense, pool->isa, in->points, r.metric, is_zero, r.shape == VAST);
        break;
    case SPARSE:
        in->csr = compress(&in->points);
        ct_sparse_init(pool, &in->sparse, in->csr, r.metric, NEW(double, r.n));
        break;
    case BITS:
        ct_bits_init(&in->bits, pool->isa, pack_bits(&in->points, r.metric), r.type);
        break;
    case MIXED:
    case MIXED_GAPS:
        ct_mixed_init(&in->mixed, pool->isa, in->points, mix_columns(in, values),
                      r.form == MIXED_GAPS);
        break;
    case TERMWISE:
        ct_termwise_init(pool, &in->termwise, termwise_rows(in, values), r.type);
        break;
    case SPHERE:
        ct_sphere_init(&in->sphere, pool->isa, in->points, 1, r.type);
        break;
    case SQUARE:
    case CONDENSED:
        ct_matrix_init(&in->matrix, tabulate(in), r.type, r.n, r.form == CONDENSED);
        break;
    case FUNCTION:
        ct_function_init(&in->function, r.n, r.type, measure, in);
    }
}

static bool has_unit_rows(recipe r) {
    return r.form == SPHERE || (r.form == DENSE && r.metric == CT_COSINE) ||
           (r.form == SPARSE && r.metric == CT_SPARSE_COSINE);
}

input *make_input(recipe r, ct_isa isa) {
    ct_pool pool;
    ct_pool_init(&pool, 1, isa, NULL, NULL);
    input *in = ZEROS(input, 1);
    void *values = NEW(char, (r.n * r.d * ct_type_size(r.type)));
    in->recipe = r;
    in->points = (ct_points){values, r.n, r.d, r.type};
    draw_rows(in, values);
    uint8_t *is_zero = ZEROS(uint8_t, r.n);
    if (has_unit_rows(r))
        ct_unit_rows(&pool, &in->points, false, values, is_zero);
    make_space(&pool, in, values, memchr(is_zero, 1, (size_t)r.n) ? is_zero : NULL);
    CHECK(ct_pool_finish(&pool) == CT_OK);
    return in;
}
