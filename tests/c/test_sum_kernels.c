/* The kernels that reduce distances to sums and minima. All are in float64. */
#include "kernels/minima.h"
#include "kernels/swap_gains.h"
#include "kernels/tally.h"
#include "suites.h"

static ct_random random_source;

static double *some(ptrdiff_t count) {
    return random_values(&random_source, CT_FLOAT64, count, 0, 1);
}

static void check_minima(ct_isa isa, ptrdiff_t count) {
    const ct_minima_kernels *kernels = CT_KERNELS_OF(ct_minima, isa, f64);
    double *values = some(count), *barred = some(count), *before = some(count);
    double *least = memcpy(NEW(double, count), before, (size_t)count * sizeof(double));
    ptrdiff_t *owners = ZEROS(ptrdiff_t, count), lowest = 0, admitted = -1;
    for (ptrdiff_t j = 0; j < count; j++) {
        values[j] = floor(32 * values[j]) / 32; /* for ties */
        barred[j] = barred[j] < 0.5 ? 0 : INFINITY;
        lowest = values[j] < values[lowest] ? j : lowest;
        if (!barred[j] && (admitted < 0 || values[j] < values[admitted]))
            admitted = j;
    }
    CHECK(kernels->least(values, barred, count) == admitted);
    CHECK(kernels->update_columns(values, count, 7, least, owners) == lowest);
    for (ptrdiff_t j = 0; j < count; j++)
        CHECK(least[j] == fmin(before[j], values[j]) && owners[j] == 7 * (values[j] < before[j]));

    kernels->lower(before, values, count);
    CHECK(!memcmp(before, least, (size_t)count * sizeof(double)));
    double limit = values[lowest];
    values[count / 2] *= -1;
    CHECK(!kernels->any_below(values, count, limit));
    CHECK(kernels->any_below(values, count, limit + 0.01));
}

/* The first chunk is of one cluster, and the later ones of more and more. */
static void check_swap_gains(ct_isa isa, ptrdiff_t count) {
    enum { K = 9 };
    ptrdiff_t padded = ct_round_up(count, CT_SWAP_CHUNK);
    ct_nearest_medoids medoids = {ZEROS(double, padded), ZEROS(double, padded),
                                  ZEROS(double, padded), ZEROS(int32_t, padded)};
    double *distances = some(padded), recovered[K] = {0}, plain[K] = {0}, gain = 0;
    for (ptrdiff_t o = 0; o < count; o++) {
        double first = medoids.first[o] = ct_random_unit(&random_source) / 2;
        double second = medoids.second[o] = first + ct_random_unit(&random_source);
        double weight = medoids.weight[o] = 0.1 + ct_random_unit(&random_source);
        medoids.nearest[o] = (int32_t)(o % ct_min(K, 1 + 2 * (o / CT_SWAP_CHUNK)));
        gain += weight * fmax(first - distances[o], 0);
        plain[medoids.nearest[o]] += weight * fmax(second - fmax(distances[o], first), 0);
    }
    CHECK(is_near(
        CT_KERNELS_OF(ct_swap_gains, isa, f64)->add_gains(&medoids, 0, count, distances, recovered),
        gain, 1e-13));
    for (ptrdiff_t m = 0; m < K; m++)
        CHECK(is_near(recovered[m], plain[m], 1e-13));
}

static void check_tallies(ct_isa isa, ptrdiff_t width) {
    enum { ROWS = 5 };
    const ct_tally_kernels *kernels = CT_KERNELS_OF(ct_tallies, isa, f64);
    ptrdiff_t stride = width + 1;
    ct_block block = {some(ROWS * stride), ROWS, width, stride};
    double by_row[ROWS], plain_by_row[ROWS] = {0}, *by_column = filled(width, 0.5);
    double *statistics = filled(CT_PAIR_STATISTICS * stride, 0.5);
    double *of_rows = some(ROWS), *of_columns = some(width);
    kernels->sum_rows(&block, of_columns, by_row);
    kernels->add_columns(&block, of_rows, by_column);
    kernels->describe_columns(&block, of_rows, 0.25, statistics);
    for (ptrdiff_t j = 0; j < width; j++) {
        double plain[CT_PAIR_STATISTICS] = {0.5, 0.5, 0.5, 0.5, 0.5};
        for (ptrdiff_t i = 0; i < ROWS; i++) {
            double x = block.values[i * stride + j];
            plain_by_row[i] += of_columns[j] * x;
            plain[CT_PAIR_SUM] += of_rows[i] * x;
            plain[CT_PAIR_SQUARES] += of_rows[i] * x * x;
            plain[CT_PAIR_DEVIATIONS] += of_rows[i] * (x - 0.25) * (x - 0.25);
            plain[CT_PAIR_LEAST] = fmin(plain[CT_PAIR_LEAST], x);
            plain[CT_PAIR_MOST] = fmax(plain[CT_PAIR_MOST], x);
        }
        CHECK(is_near(by_column[j], plain[CT_PAIR_SUM], 1e-13));
        for (int s = 0; s < CT_PAIR_STATISTICS; s++)
            CHECK(is_near(statistics[s * stride + j], plain[s], 1e-13));
    }
    for (ptrdiff_t i = 0; i < ROWS; i++)
        CHECK(is_near(by_row[i], plain_by_row[i], 1e-13));
}

static void check_squares_to_means(ct_isa isa, ptrdiff_t d) {
    enum { K = 7, STRIP = CT_TALLY_STRIP };
    double *strip = some(STRIP * d), *anchors = some(K * d), *offsets = some(K * d), out[K * STRIP];
    CT_KERNELS_OF(ct_tallies, isa, f64)->squares_to_means(strip, d, anchors, offsets, K, out);
    for (ptrdiff_t at = 0; at < K * STRIP; at++) {
        double sum = 0;
        for (ptrdiff_t c = 0, mean = at / STRIP * d; c < d; c++)
            sum += pow(strip[c * STRIP + at % STRIP] - anchors[mean + c] - offsets[mean + c], 2);
        CHECK(is_near(out[at], sum, 1e-13));
    }
}

void test_sum_kernels(ct_isa isa, ct_type type) {
    for (ptrdiff_t count = 1; type == CT_FLOAT64 && count < 400; count += 1 + count / 8) {
        describe("sums: instruction set %d, %td values", isa, count);
        check_minima(isa, count);
        check_swap_gains(isa, count);
        check_tallies(isa, count);
        check_squares_to_means(isa, count);
        release_to(0);
    }
}
