/* The kernels of the spaces, each through its space, and the scans of raw input. */
#include "kernels/symmetry.h"
#include "suites.h"

/* Sizes around the edges of the vectors, tiles and runs. */
static const ptrdiff_t WIDTHS[] = {1, 3, 8, 13, 65, 300}, COUNTS[] = {1, 7, 16, 75};

static void check_block(const input *in, ct_rows rows, ct_rows columns) {
    ct_arena arena = {0};
    ct_panel panel = ct_panel_new(&arena, &in->space, columns.count);
    ptrdiff_t stride = columns.count + 1;
    double *out = filled(rows.count * stride, -1);
    if (in->space.reads_unpacked && columns.count % 2 == 0)
        panel.packed = NULL;
    ct_pack(&panel, columns);
    ct_distances(&in->space, rows, &panel, out, stride);
    for (ptrdiff_t i = 0; i < rows.count; i++) {
        for (ptrdiff_t j = 0; j < columns.count; j++)
            CHECK(is_near(out[i * stride + j],
                          plain_distance(in, ct_row(rows, i), ct_row(columns, j)),
                          tolerance_of(in->space.type)));
        CHECK(out[i * stride + columns.count] == -1);
    }
    ct_arena_free(&arena);
}

static void check_space(ct_isa isa, recipe r) {
    static const ptrdiff_t listed[] = {79, 0, 3, 3, 41, 40, 12, 7};
    describe("instruction set %d, type %d, form %d, metric %d, %td columns", isa, r.type, r.form,
             r.metric, r.d);
    ptrdiff_t mark = memory_mark();
    const input *in = make_input(r, isa);
    for (ptrdiff_t c = 0; c < COUNT(COUNTS); c++)
        check_block(in, ct_listed(listed, COUNT(listed)), ct_range(2, COUNTS[c]));
    check_block(in, ct_range(5, 13), ct_listed(listed, COUNT(listed)));
    check_block(in, ct_range(5, 1), ct_listed(listed, COUNT(listed)));
    release_to(mark);
}

static void check_spaces(ct_isa isa, ct_type type, shape s, ptrdiff_t d) {
    static const int n_metrics[] = {
        [DENSE] = CT_COSINE + 1,
        [SPARSE] = CT_SPARSE_JACCARD + 1,
        [BITS] = 2, /* Jaccard and Hamming */
        [MIXED] = CT_HUANG + 1,
        [MIXED_GAPS] = CT_HUANG + 1,
        [TERMWISE] = CT_N_TERMWISE_METRICS,
        [CONDENSED] = 1,
        [SQUARE] = 1,
    };
    for (form f = 0; f < COUNT(n_metrics); f++)
        for (int metric = 0; metric < n_metrics[f]; metric++)
            if (f != TERMWISE || metric != CT_JENSEN_SHANNON || type == CT_FLOAT64)
                check_space(isa, (recipe){s, 80, d, type, f, metric, false});
}

static void check_scans(ct_isa isa, ct_type type, ptrdiff_t d) {
    describe("scans: instruction set %d, type %d, %td values", isa, type, d);
    const ct_scan_kernels *scans = CT_KERNELS(ct_scans, isa, type);
    void *x = random_values(&(ct_random){1}, type, d, -9, 9), *unit = NEW(double, d);
    ct_write(x, type, d / 2, 0);
    double largest = 0, smallest = INFINITY, mean = 0;
    for (ptrdiff_t c = 0; c < d; c++) {
        double size = fabs(ct_read(x, type, c));
        largest = fmax(largest, size);
        smallest = size ? fmin(smallest, size) : smallest;
        mean += ct_read(x, type, c) / (double)d;
    }
    ct_magnitudes found = scans->magnitudes(x, d);
    CHECK(found.finite && found.largest == largest && found.smallest == smallest);
    for (int centered = 0; centered < 2; centered++) {
        double length = 0;
        for (ptrdiff_t c = 0; c < d; c++)
            length = hypot(length, ct_read(x, type, c) - centered * mean);
        uint8_t is_zero;
        scans->unit_rows(x, 1, d, centered, unit, &is_zero);
        CHECK(is_zero == (length == 0));
        for (ptrdiff_t c = 0; c < d; c++)
            CHECK(is_near(ct_read(unit, type, c) * length, ct_read(x, type, c) - centered * mean,
                          10 * tolerance_of(type)));
    }
    for (ptrdiff_t c = 0; c < d; c++) {
        ct_write(x, type, c, c % 2 ? NAN : -INFINITY);
        CHECK(!scans->magnitudes(x, d).finite);
        ct_write(x, type, c, 1);
    }
}

/* Each entry in turn is spoilt. */
static void check_symmetry(ct_isa isa, ct_type type) {
    enum { N = 19 };
    static const double faults[] = {-1, NAN, INFINITY, 1e3};
    describe("symmetry: instruction set %d, type %d", isa, type);
    const ct_symmetry_kernels *kernels = CT_KERNELS(ct_symmetry, isa, type);
    const input *in = make_input((recipe){UNIFORM, N, 2, type, SQUARE, CT_EUCLIDEAN, false}, isa);
    void *values = (void *)in->matrix.values, *scratch = NEW(double, CT_SYMMETRY_SCRATCH);
    CHECK(kernels->in_range(values, N * N) && kernels->mirrored(values, N, 0, 0, 0, scratch));
    for (ptrdiff_t at = 0; at < N * N; at++) {
        double kept = ct_read(values, type, at), fault = faults[at % COUNT(faults)];
        ct_write(values, type, at, fault);
        CHECK(kernels->in_range(values, N * N) == (fault == 1e3));
        CHECK(kernels->mirrored(values, N, 0, 0, 1e-4, scratch) ==
              (fault == 1e3 && at / N == at % N));
        ct_write(values, type, at, kept);
    }
}

void test_distance_kernels(ct_isa isa, ct_type type) {
    for (ptrdiff_t w = 0; w < COUNT(WIDTHS); w++) {
        check_spaces(isa, type, w % 2 ? BLOBS : UNIFORM, WIDTHS[w]);
        check_spaces(isa, type, LATTICE, WIDTHS[w]);
        check_scans(isa, type, WIDTHS[w]);
    }
    check_space(isa, (recipe){UNIFORM, 80, 2100, type, BITS, 0, false});
    check_space(isa, (recipe){BLOBS, 80, 3, CT_FLOAT64, SPHERE, 0, false});
    check_symmetry(isa, type);
}
