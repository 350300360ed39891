#include "algorithms/medoids/medoids.h"
#include "scenarios.h"

/* As in the package, the members are the rows of positive weight. */
static void weigh_members(const input *in, ct_medoid_options *options) {
    ptrdiff_t *rows = NEW(ptrdiff_t, in->space.n), count = 0;
    double *weights = NEW(double, in->space.n);
    for (ptrdiff_t i = 0; i < in->space.n; i++)
        if (in->weights[i] > 0)
            rows[count] = i, weights[count++] = in->weights[i] / 3;
    options->members = ct_listed(rows, count);
    options->weights = weights;
}

void drive_medoids(run *r) {
    const ct_space *space = &r->input->space;
    ptrdiff_t k = r->scenario->k, *medoids = ZEROS(ptrdiff_t, k);
    ct_medoid_options options = {
        .members = ct_range(0, space->n),
        .k = k,
        .start = wants(r, GIVEN_START)    ? CT_MEDOIDS_GIVEN /* all the same, to be repaired */
                 : wants(r, RANDOM_START) ? CT_MEDOIDS_RANDOM
                 : wants(r, PAM)          ? CT_MEDOIDS_BUILD
                                          : CT_MEDOIDS_PLUS_PLUS,
        .eager = !wants(r, PAM),
        .refine = wants(r, REFINED),
        .max_passes = wants(r, REFINED) ? 100 : 2,
    };
    if (r->input->weights)
        weigh_members(r->input, &options);
    ct_medoid_outcome found = ct_kmedoids(r->pool, space, &options, medoids);
    if (!finish(r))
        return;
    CHECK(found.n_distinct == k);
    ptrdiff_t *labels = NEW(ptrdiff_t, space->n);
    double *distances = NEW(double, space->n);
    ct_assign_to_medoids(r->pool, space, space, ct_listed(medoids, k), labels, distances);
    if (!finish(r))
        return;
    absorb_labels(r, labels);
    ABSORB(r, medoids, k);
    ABSORB(r, distances, space->n);
    ABSORB(r, &found.n_swaps, 1);
}
