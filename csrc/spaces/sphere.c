#include "spaces/sphere.h"

#include <math.h>

static const ct_space *chords_of(const ct_space *space) {
    return &((const ct_sphere *)space)->chords.space;
}

static ptrdiff_t panel_bytes(const ct_space *space, ptrdiff_t count) {
    return chords_of(space)->methods->panel_bytes(chords_of(space), count);
}

static void pack(const ct_space *space, ct_rows rows, void *packed) {
    chords_of(space)->methods->pack(chords_of(space), rows, packed);
}

/* For nearly opposite points the chord hardly changes with the angle, so this uses the chord from a
 * to -b. */
static double angle_near_antipode(const double *a, const double *b) {
    double x = a[0] + b[0], y = a[1] + b[1], z = a[2] + b[2];
    return M_PI - 2 * asin(sqrt(x * x + y * y + z * z) / 2);
}

static void distances(const ct_space *space, ct_rows rows, const ct_panel *panel, double *out,
                      ptrdiff_t stride) {
    const ct_sphere *x = (const ct_sphere *)space, *y = (const ct_sphere *)panel->space;
    ct_distances(&x->chords.space, rows, &(ct_panel){&y->chords.space, panel->rows, panel->packed},
                 out, stride);
    for (ptrdiff_t i = 0; i < rows.count; i++)
        for (ptrdiff_t j = 0; j < panel->rows.count; j++) {
            double chord = out[i * stride + j];
            double angle =
                chord < 1.99
                    ? 2 * asin(chord / 2)
                    : angle_near_antipode(ct_point(&x->chords.points, ct_row(rows, i)),
                                          ct_point(&y->chords.points, ct_row(panel->rows, j)));
            out[i * stride + j] = ct_rounded(space, x->radius * angle);
        }
}

static const ct_space_methods methods = {panel_bytes, pack, distances};

void ct_sphere_init(ct_sphere *sphere, ct_isa isa, ct_points directions, double radius,
                    ct_type type) {
    *sphere = (ct_sphere){
        .space = {.methods = &methods,
                  .n = directions.n,
                  .type = type,
                  .pair_work = 128,
                  .obeys_triangle = true},
        .radius = radius,
    };
    ct_dense_init(&sphere->chords, isa, directions, CT_EUCLIDEAN, NULL, false);
}

const ct_sphere *ct_as_sphere(const ct_space *space) {
    return space->methods == &methods ? (const ct_sphere *)space : NULL;
}
