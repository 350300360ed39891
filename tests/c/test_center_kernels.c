/* The kernels of the k-means family. */
#include "kernels/center_math.h"
#include "kernels/center_scores.h"
#include "kernels/hamerly.h"
#include "kernels/memberships.h"
#include "kernels/yinyang.h"
#include "suites.h"

enum { N = CT_WIDEST_BATCH, MOST_CENTERS = 72 };

typedef struct {
    ct_isa isa;
    const input *in; /* N rows, both dense and sparse */
    ptrdiff_t d, k;
    const double *centers;
} problem;

/* From centre j; a row of -1 is zeros. */
static double plain_cost(problem p, ptrdiff_t i, ptrdiff_t j, bool absolute) {
    double sum = 0;
    for (ptrdiff_t c = 0; c < p.d; c++) {
        double difference =
            (i < 0 ? 0 : ct_coordinate(&p.in->points, i, c)) - p.centers[j * p.d + c];
        sum += absolute ? fabs(difference) : difference * difference;
    }
    return sum;
}

static const ct_center_kernels *math_for(problem p) {
    return CT_KERNELS(ct_center_math, p.isa, p.in->points.type);
}

static void check_costs(problem p, bool absolute) {
    const ct_center_kernels *math = math_for(p);
    ct_wide_sum norm = math->norm(p.centers, p.d, absolute);
    CHECK(is_near(ct_wide_value(norm), plain_cost(p, -1, 0, absolute), 1e-13));
    for (ptrdiff_t i = 0; i < N; i++) {
        double cost = plain_cost(p, i, 0, absolute);
        CHECK(
            is_near(math->cost(ct_point(&p.in->points, i), p.centers, p.d, absolute), cost, 1e-13));
        CHECK(is_near(math->sparse_cost(&p.in->csr, i, p.centers, norm, absolute), cost, 1e-13));
    }
}

static void check_means(problem p) {
    const ct_center_kernels *math = math_for(p);
    double *sum = ZEROS(double, 2 * p.d), *plain = ZEROS(double, p.d), *mean = NEW(double, p.d);
    double total = 0, length = 0;
    for (ptrdiff_t i = 0; i < N; i++) {
        double weight = i % 3 ? 1 : 0.3;
        if (i % 2)
            math->add(sum, ct_point(&p.in->points, i), p.d, weight);
        else
            math->sparse_add(sum, &p.in->csr, i, weight);
        for (ptrdiff_t c = 0; c < p.d; c++)
            plain[c] += weight * ct_coordinate(&p.in->points, i, c);
        total += weight;
    }
    math->mean(sum, (ct_wide_sum){total, 0}, p.d, mean);
    for (ptrdiff_t c = 0; c < p.d; c++) {
        CHECK(is_near(mean[c], plain[c] / total, 1e-13));
        length = hypot(length, mean[c]);
    }
    CHECK(is_near(math->normalize(mean, p.d), length, 1e-13));
    for (ptrdiff_t c = 0; c < p.d; c++)
        CHECK(is_near(mean[c] * length, plain[c] / total, 1e-13));
}

static void check_trials(problem p) {
    ct_random random = {(uint64_t)p.d};
    const double *tried = random_values(&random, CT_FLOAT64, N * CT_TRIALS, 0, 1), cap = 0.7;
    const double *costs = random_values(&random, CT_FLOAT64, N, 0, 1);
    const double *weights = random_values(&random, CT_FLOAT64, N, 0, 2);
    double gains[CT_TRIALS] = {0};
    uint8_t nearer[N];
    math_for(p)->add_trial_gains(tried, CT_TRIALS, ct_listed(counted_from(0, N), N), costs, weights,
                                 cap, gains, nearer);
    for (int t = 0; t < CT_TRIALS; t++) {
        double gain = 0;
        for (ptrdiff_t i = 0; i < N; i++) {
            gain += weights[i] * fmax(fmin(costs[i], cap) - tried[i * CT_TRIALS + t], 0);
            CHECK((nearer[i] >> t & 1) == (tried[i * CT_TRIALS + t] < costs[i]));
        }
        CHECK(is_near(gains[t], gain, 1e-13));
    }
}

/* The bounds must hold, and be close. */
static void check_dense_screen(problem p, bool absolute) {
    const ct_score_kernels *kernels = CT_KERNELS_OF(ct_center_scores, p.isa, f32);
    ct_local_frame frame = ct_frame(p.d, absolute, 1, p.centers);
    ct_row_batch batch = {.block = NEW(float, (p.d * kernels->width))};
    const void *rows[N];
    for (ptrdiff_t i = 0; i < N; i++)
        rows[i] = ct_point(&p.in->points, i);
    float *candidates = NEW(float, (p.k * (p.d + 1)));
    for (ptrdiff_t j = 0; j < p.k; j++)
        kernels->prepare(&frame, p.centers + j * p.d, candidates + j * (p.d + 1));
    float radius = kernels->gather(&frame, rows, p.in->points.type, &batch);
    kernels->rank(&frame, candidates, p.k, 1e9f, &batch, NEW(float, (p.k * kernels->width)));
    for (int i = 0; i < kernels->width; i++) {
        double power = absolute ? 1 : 0.5, best = INFINITY, other = INFINITY;
        for (ptrdiff_t j = 0; j < p.k; j++) {
            double *least = j == batch.best[i] ? &best : &other;
            *least = fmin(*least, pow(plain_cost(p, i, j, absolute), power));
        }
        CHECK(radius >= pow(plain_cost(p, i, 0, absolute), power) && best <= other + 0.02);
        CHECK(batch.upper[i] >= best && is_near(batch.upper[i], best, 0.02));
        CHECK(batch.lower[i] <= other && is_near(batch.lower[i], other, 0.02));
    }
}

static void check_sparse_screen(problem p, bool absolute) {
    const ct_score_kernels *kernels = CT_KERNELS_OF(ct_center_scores, p.isa, f32);
    ptrdiff_t stride = ct_round_up(p.k, kernels->width / 2);
    float *table = ZEROS(float, (p.d * stride)), *scores = NEW(float, stride);
    for (ptrdiff_t at = 0; at < p.k * p.d; at++)
        table[at % p.d * stride + at / p.d] = (float)p.centers[at];
    float *norms = NEW(float, stride);
    for (ptrdiff_t j = 0; j < stride; j++)
        norms[j] = j < p.k ? (float)plain_cost(p, -1, j, absolute) : INFINITY;
    for (ptrdiff_t i = 0; i < N; i++) {
        double own = kernels->sparse_scores(&(ct_local_frame){.absolute = absolute, .scale = 1},
                                            &p.in->csr, i, table, stride, scores);
        for (ptrdiff_t j = 0; j < p.k; j++)
            CHECK(is_near(scores[j] + plain_cost(p, -1, j, absolute) + (absolute ? 0 : own),
                          plain_cost(p, i, j, absolute), 1e-5));
        ct_least_scores least = kernels->add_norms(scores, norms, 1, stride);
        float second = INFINITY;
        for (ptrdiff_t j = 0; j < p.k; j++) {
            CHECK(is_near(scores[j] + (absolute ? 0 : own), plain_cost(p, i, j, absolute), 1e-5));
            second = j == least.best ? second : fminf(second, scores[j]);
        }
        CHECK(least.first == scores[least.best] && least.first <= second && least.second == second);
    }
}

static void check_bounds(problem p) {
    const float up = 1 + 0x1p-22f, down = 1 - 0x1p-22f;
    ct_random random = {0};
    ct_center_neighbors neighbors[3];
    for (int j = 0; j < COUNT(neighbors); j++) {
        neighbors[j] = (ct_center_neighbors){.own_drift = 0.1f * j, .nearest = 1.0f + j};
        neighbors[j].first_bin = ct_distance_bin(j ? 1.0f + j : 0.005f);
        for (int ring = 0; ring < CT_RINGS; ring++)
            neighbors[j].drift[ring] = 0.01f * ring;
    }
    int32_t count = (int32_t)(2 * p.k - p.d), *failed = NEW(int32_t, count), n_plain = 0;
    int32_t *keys = NEW(int32_t, count);
    ct_row_bounds *bounds = NEW(ct_row_bounds, count), *before = NEW(ct_row_bounds, count);
    for (int32_t i = 0; i < count; i++)
        bounds[i] = before[i] = (ct_row_bounds){(float)ct_random_unit(&random) * 2,
                                                (float)ct_random_unit(&random) * 3, i % 3};
    const ct_hamerly_kernels *kernels = CT_KERNELS_OF(ct_hamerly, p.isa, f32);
    ptrdiff_t n_failed = kernels->loosen(neighbors, bounds, count, failed, keys);
    for (int32_t i = 0; i < count; i++) {
        const ct_center_neighbors *around = &neighbors[i % 3];
        float upper = (before[i].upper + around->own_drift) * up;
        float drift = around->drift[ct_ring(around, (upper + before[i].lower) * up)];
        float lower = fmaxf(before[i].lower - drift, around->nearest - upper) * down;
        CHECK(bounds[i].upper == upper && bounds[i].lower == lower && bounds[i].label == i % 3);
        CHECK(upper < lower || keys[n_plain] == i % 3 * CT_RINGS + ct_ring(around, 2 * upper));
        CHECK(upper < lower || failed[n_plain++] == i);
    }
    CHECK(n_failed == n_plain);
}

static ct_byte_row *encoded(const ct_byte_screen *screen, const double *values) {
    ct_byte_row *row = (ct_byte_row *)NEW(char, screen->row_bytes);
    screen->kernels->encode(screen, values, CT_FLOAT64, row);
    return row;
}

/* The bounds are nearest to failing for centres that lie along the row's rounding error. */
static void check_byte_bounds(ct_isa isa, ptrdiff_t d, double along_axis) {
    enum { K = CT_BYTE_BLOCK };
    float *axis = ZEROS(float, ct_round_up(d, 16)), ones[K];
    double *x = random_values(&(ct_random){2}, CT_FLOAT64, d, -1, 1), *center = NEW(double, d);
    for (ptrdiff_t c = 0; c < d; c++)
        axis[c] = (float)(1 / sqrt((double)d)), x[c] += along_axis;
    const ct_byte_kernels *bytes = ct_byte_kernels_for(isa);
    ct_byte_screen screen = {bytes,
                             d,
                             ZEROS(double, d),
                             1,
                             (ptrdiff_t)sizeof(ct_byte_row) + ct_round_up(d, 16),
                             bytes->panel_bytes(d),
                             along_axis ? axis : NULL};
    const ct_byte_row *row = encoded(&screen, x), *zero = encoded(&screen, screen.origin),
                      *centers[K];
    double distances[K], nearest = INFINITY;
    for (int j = 0; j < K; j++) {
        double square = 0;
        for (ptrdiff_t c = 0; c < d; c++) {
            double offset = row->along * (double)axis[c];
            double rounded = row->step * (double)(int8_t)(row->codes[c] - zero->codes[c]);
            center[c] = offset + (x[c] - offset - rounded) * (j - K / 2) * 20;
            square += (x[c] - center[c]) * (x[c] - center[c]);
        }
        centers[j] = encoded(&screen, center), ones[j] = 1;
        nearest = fmin(nearest, distances[j] = sqrt(square));
    }
    ct_byte_panel *panel = (ct_byte_panel *)NEW(char, screen.panel_bytes);
    bytes->pack(&screen, centers, K, panel);
    ct_byte_batch batch = {.rows = {row}, .radii = {CT_FAR}};
    bytes->find_squares(&screen, &batch, 1, panel);
    ct_mask near;
    float others[K];
    CHECK(CT_KERNELS_OF(ct_yinyang_bounds, isa, f32)
              ->find_candidates(&batch, 1, (int32_t[K]){-1},
                                &(ct_center_panel){panel, K, ones, ones}, &near, others) == 1);
    CHECK(batch.radii[0] >= nearest && batch.radii[0] <= 1.01 * nearest);
    for (int j = 0; j < K; j++) {
        CHECK(batch.squares[0][j] <= distances[j] && batch.squares[0][j] >= 0.97 * distances[j]);
        CHECK(near >> j & 1 || (distances[j] > nearest && distances[j] >= others[0]));
    }
}

static void check_memberships(problem p, double m) {
    const ct_membership_kernels *kernels = CT_KERNELS_OF(ct_memberships, p.isa, f64);
    const double *weights = random_values(&(ct_random){0}, CT_FLOAT64, N, 0, 2);
    double costs[MOST_CENTERS * N], memberships[MOST_CENTERS * N], fuzzy_weights[MOST_CENTERS * N];
    for (ptrdiff_t at = 0; at < p.k * N; at++)
        costs[at] = plain_cost(p, at % N, at / N, false);
    double objective =
               kernels->find_memberships(costs, weights, p.k, N, m, memberships, fuzzy_weights),
           plain = 0;
    for (ptrdiff_t i = 0; i < N; i++) {
        double total = 0;
        for (ptrdiff_t at = i; at < p.k * N; at += N)
            total += pow(costs[at], -1 / (m - 1));
        for (ptrdiff_t at = i; at < p.k * N; at += N) {
            CHECK(is_near(memberships[at], pow(costs[at], -1 / (m - 1)) / total, 1e-13));
            CHECK(is_near(fuzzy_weights[at], weights[i] * pow(memberships[at], m), 1e-13));
            plain += fuzzy_weights[at] * costs[at];
        }
    }
    CHECK(is_near(objective, plain, 1e-12));

    double *panel = NEW(double, (N * p.d)), *sum = ZEROS(double, p.d + 1);
    CT_KERNELS_OF(ct_tiles, p.isa, f64)->pack(&p.in->points, ct_range(0, N), panel);
    kernels->add_differences(panel, fuzzy_weights, N, p.d, p.centers, sum);
    for (ptrdiff_t c = 0; c <= p.d; c++) {
        double difference = 0;
        for (ptrdiff_t i = 0; i < N; i++)
            difference += fuzzy_weights[i] *
                          (c < p.d ? ct_coordinate(&p.in->points, i, c) - p.centers[c] : 1);
        CHECK(is_near(sum[c], difference, 1e-12));
    }
}

void test_center_kernels(ct_isa isa, ct_type type) {
    static const ptrdiff_t sizes[][2] = {{1, 2},  {2, 3},  {3, 6},   {4, 10},
                                         {7, 17}, {8, 25}, {29, 43}, {70, MOST_CENTERS}};
    for (ptrdiff_t s = 0; s < COUNT(sizes); s++) {
        ptrdiff_t d = sizes[s][0], k = sizes[s][1];
        describe("centres: instruction set %d, type %d, %td of %td columns", isa, type, k, d);
        problem p = {isa, make_input((recipe){BLOBS, N, d, type, SPARSE, 0, false}, isa), d, k,
                     random_values(&(ct_random){1}, CT_FLOAT64, k * d, -3, 3)};
        for (int absolute = 0; absolute < 2; absolute++) {
            check_costs(p, absolute);
            check_dense_screen(p, absolute);
            check_sparse_screen(p, absolute);
        }
        check_means(p);
        check_trials(p);
        check_bounds(p);
        if (type == CT_FLOAT64)
            check_memberships(p, s % 2 ? 2 : 1.3);
    }
    describe("the 8-bit bounds: instruction set %d", isa);
    for (ptrdiff_t d = 37; type == CT_FLOAT32 && d < 1000; d *= 5) {
        check_byte_bounds(isa, d, 0);
        check_byte_bounds(isa, d, 30);
    }
}
