/* The kernels of the searches through trees. On whole numbers, they are exact. */
#include "kernels/merge_screens.h"
#include "kernels/radius.h"
#include "spaces/kd_tree.h"
#include "suites.h"

enum { N = 2 * CT_LEAF };

static double plain_gap(ct_metric norm, const ct_points *points, ptrdiff_t i, const double *box) {
    ptrdiff_t d = points->d;
    double *pair = NEW(double, 2 * d);
    for (ptrdiff_t c = 0; c < d; c++) {
        pair[c] = ct_coordinate(points, i, c);
        pair[d + c] = fmin(fmax(pair[c], box[c]), box[d + c]);
    }
    return plain_metric(norm, &(ct_points){pair, 2, d, CT_FLOAT64}, 0, 1);
}

/* To the farthest corner. */
static double plain_span(ct_metric norm, const ct_points *points, ptrdiff_t i, const double *box) {
    ptrdiff_t d = points->d;
    double *corner = NEW(double, 2 * d);
    for (ptrdiff_t c = 0; c < d; c++)
        corner[c] = corner[d + c] =
            box[c + d * (2 * ct_coordinate(points, i, c) < box[c] + box[d + c])];
    return plain_gap(norm, points, i, corner);
}

static double *some_box(ptrdiff_t d) {
    double *box = NEW(double, 2 * d);
    for (ptrdiff_t c = 0; c < d; c++)
        box[c] = (double)(c % 3), box[d + c] = box[c] + (double)(c % 2);
    return box;
}

/* The first half of the rows is the batch, and the second the leaf. */
static void check_radius(ct_isa isa, const ct_points *points, ct_metric norm) {
    const ct_radius_kernels *kernels = CT_KERNELS(ct_radius, isa, points->type);
    const ct_mask rows = 0xff3ffdf7, columns = 0x7ffffefd;
    ptrdiff_t d = points->d, bytes = CT_LEAF * ct_type_size(points->type);
    char *panels = NEW(char, 2 * bytes * d);
    CT_KERNELS(ct_tiles, isa, points->type)->pack(points, ct_range(0, N), panels);
    ct_radius_batch batch = {
        norm, d, NEW(char, (bytes * d)), panels, NEW(char, bytes), ZEROS(char, (bytes * CT_LEAF))};
    kernels->unpack(&batch, CT_LEAF);
    CHECK(!memcmp(batch.rows, points->values, (size_t)(bytes * d)));

    const double *box = some_box(d);
    for (int i = 0; i < CT_LEAF; i++)
        ct_write(batch.limits, points->type, i, plain_gap(norm, points, i, box) - i % 3 + 1);
    CHECK(kernels->near_box(&batch, rows, box) == (rows & 0xdb6db6db));
    for (int i = 0; i < CT_LEAF; i++)
        ct_write(batch.limits, points->type, i, plain_span(norm, points, i, box) - i % 3 + 1);
    CHECK(kernels->near_whole_box(&batch, rows, box) == (rows & 0xdb6db6db));

    for (int i = 0; i < CT_LEAF; i++)
        ct_write(batch.limits, points->type, i, i % 5 ? plain_metric(norm, points, i, N - 1) : -1);
    ct_mask hits[CT_LEAF],
        any = kernels->near_rows(&batch, rows, panels + bytes * d, columns, hits);
    CT_EACH_BIT(i, rows) {
        double limit = ct_read(batch.limits, points->type, i);
        ct_mask near = 0;
        for (int j = 0; j < CT_LEAF; j++)
            near |= (ct_mask)(plain_metric(norm, points, i, CT_LEAF + j) <= limit) << j;
        CHECK(hits[i] == (near & columns) && (any >> i & 1) == (hits[i] != 0));
        CHECK(kernels->at_most(&batch, i, limit) == near);
    }

    ct_mask lesser = kernels->each_at_most(points->values, batch.limits);
    for (int i = 0; i < CT_LEAF; i++)
        CHECK((lesser >> i & 1) ==
              (ct_read(points->values, points->type, i) <= ct_read(batch.limits, points->type, i)));
}

static void check_screens(ct_isa isa, const ct_points *points) {
    const ct_merge_screen_kernels *kernels = CT_KERNELS_OF(ct_merge_screens, isa, f64);
    static const int chosen[] = {5, 0, N - 1};
    double gaps[COUNT(chosen)], *box = some_box(points->d);
    kernels->box_distances(box, points->values, points->d, chosen, COUNT(chosen), gaps);
    for (ptrdiff_t i = 0; i < COUNT(chosen); i++)
        CHECK(gaps[i] == plain_gap(CT_SQEUCLIDEAN, points, chosen[i], box));

    ptrdiff_t count = ct_min(N, 7 * points->d);
    const double *squares = points->values;
    double *eases = random_values(&(ct_random){0}, CT_FLOAT64, count, 0, 1);
    eases[count / 2] = NAN;
    uint64_t within = kernels->within(squares, eases, count, 0.5, 2);
    for (ptrdiff_t j = 0; j < N; j++)
        CHECK((within >> j & 1) == (j < count && squares[j] <= 2 * (0.5 + eases[j])));
}

void test_search_kernels(ct_isa isa, ct_type type) {
    static const ptrdiff_t widths[] = {1, 2, 3, 4, 9, 21, 300};
    for (ptrdiff_t w = 0; w < COUNT(widths); w++) {
        describe("searches: instruction set %d, type %d, %td columns", isa, type, widths[w]);
        const input *in = make_input((recipe){LATTICE, N, widths[w], type, DENSE, 0, false}, isa);
        for (ct_metric norm = CT_SQEUCLIDEAN; norm <= CT_CHEBYSHEV; norm++)
            check_radius(isa, &in->points, norm);
        if (type == CT_FLOAT64)
            check_screens(isa, &in->points);
        release_to(0);
    }
}
