#include "algorithms/density/principal.h"

#include <math.h>

#include "base/arith.h"
#include "base/random.h"
#include "base/rows.h"
#include "base/sort.h"

enum { WIDTH = CT_MOST_COMPONENTS, FEW_ROWS = 15, MOST_ROWS = 256, ITERATIONS = 3 };

double ct_typical_difference(ct_team *team, const ct_points *points) {
    ct_random random = {0};
    ct_keyed items[FEW_ROWS];
    ptrdiff_t count = 0;
    for (int pair = 0; pair < MOST_ROWS && count < FEW_ROWS && ct_poll(team, 0); pair++) {
        ptrdiff_t a = ct_random_below(&random, points->n), b = ct_random_below(&random, points->n);
        double largest = 0;
        for (ptrdiff_t c = 0; c < points->d; c++)
            largest = ct_greater(largest,
                                 fabs(ct_coordinate(points, a, c) - ct_coordinate(points, b, c)));
        if (largest > 0)
            items[count++] = (ct_keyed){ct_key_of(largest), 0};
    }
    ct_select(team, 0, items, count, count / 2);
    return count ? ct_value_of(items[count / 2].key) : 0;
}

/* Fills all WIDTH components. */
static double project(const ct_sketch *sketch, const ct_points *points, ptrdiff_t row,
                      float *restrict components, float *restrict fine) {
    double squares = 0;
    for (ptrdiff_t c = 0; c < points->d; c++) {
        double x = (ct_coordinate(points, row, c) - sketch->centre[c]) * sketch->scale;
        fine[c] = (float)ct_lesser(ct_greater(x, -CT_SKETCH_EDGE), CT_SKETCH_EDGE);
        squares += x * x;
    }
    typedef float quad __attribute__((vector_size(16), may_alias));
    quad sums[WIDTH / 4] = {0};
    for (ptrdiff_t c = 0; c < points->d; c++)
        for (int q = 0; q < WIDTH / 4; q++)
            sums[q] += fine[c] * ((const quad *)(sketch->basis + c * WIDTH))[q];
    memcpy(components, sums, sizeof sums);
    return sqrt(squares);
}

double ct_principal_row(const ct_sketch *sketch, const ct_points *points, ptrdiff_t row,
                        float *coarse, float *fine) {
    float components[WIDTH];
    double size = project(sketch, points, row, components, fine);
    memcpy(coarse, components, (size_t)sketch->views[CT_COARSE].d * sizeof(float));
    return size;
}

static double dot(const double *x, const double *y, ptrdiff_t d) {
    double sum = 0;
    for (ptrdiff_t c = 0; c < d; c++)
        sum += x[c] * y[c];
    return sum;
}

/* Gram and Schmidt's, twice over. A vector that depends on the earlier ones becomes 0. */
static void orthonormalise(ct_team *team, double *vectors, ptrdiff_t count, ptrdiff_t d,
                           float *basis) {
    for (ptrdiff_t k = 0; k < count && ct_poll(team, 0); k++) {
        double *x = vectors + k * d, before = dot(x, x, d);
        for (ptrdiff_t step = 0; step < 2 * k; step++) {
            const double *earlier = vectors + step % k * d;
            double overlap = dot(x, earlier, d);
            for (ptrdiff_t c = 0; c < d; c++)
                x[c] -= overlap * earlier[c];
        }
        double after = dot(x, x, d), factor = after > 1e-14 * before ? 1 / sqrt(after) : 0;
        for (ptrdiff_t c = 0; c < d; c++)
            basis[c * WIDTH + k] = (float)(x[c] *= factor);
    }
}

/* Subspace iteration on a sample, whose rows are taken at unit length so that none dominates. */
bool ct_principal_fit(ct_team *team, ct_arena *arena, ct_sketch *sketch) {
    const ct_points *points = &sketch->columns;
    ptrdiff_t d = points->d, count = sketch->views[CT_COARSE].d;
    ptrdiff_t n_samples = ct_clamp(points->n / 16, 1, MOST_ROWS);
    ct_arena scratch = {0};
    sketch->centre = CT_NEW(arena, double, d);
    sketch->basis = CT_ZEROS(arena, float, (d * WIDTH));
    double *vectors = CT_NEW(&scratch, double, (count * d));
    float *fine = CT_NEW(&scratch, float, d), components[WIDTH];
    if (ct_allocated(team, arena) && ct_allocated(team, &scratch)) {
        int exponent;
        frexp(ct_typical_difference(team, points), &exponent);
        sketch->scale = ldexp(1, (int)ct_min(-exponent, 1000));
        ct_middle_point(team, points, ct_range(0, points->n), sketch->centre);
    }
    ct_random random = {0};
    for (int iteration = 0; iteration < ITERATIONS && ct_ok(team); iteration++) {
        memset(vectors, 0, (size_t)(count * d) * sizeof(double));
        for (ptrdiff_t i = 0; i < n_samples && ct_poll(team, 0); i++) {
            ptrdiff_t row = ct_random_below(&random, points->n);
            double size = project(sketch, points, row, components, fine);
            for (ptrdiff_t k = 0; size > 1e-9 && size < CT_SKETCH_EDGE && k < count; k++) {
                double weight = iteration ? components[k] / size : ct_random_unit(&random) - 0.5;
                for (ptrdiff_t c = 0; c < d; c++)
                    vectors[k * d + c] += weight / size * fine[c];
            }
        }
        orthonormalise(team, vectors, count, d, sketch->basis);
    }
    ct_arena_free(&scratch);
    return ct_ok(team);
}
