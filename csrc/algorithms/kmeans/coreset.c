#include "algorithms/kmeans/coreset.h"

/* Stratified sampling: one draw from each of `n_draws` equal stretches of the running total. */
ptrdiff_t ct_draw_coreset(ct_pool *pool, const ct_sample *sample, const double *importance,
                          ptrdiff_t n_draws, ct_random *random, ptrdiff_t *rows, double *weights) {
    double total = 0, end = 0;
    for (ptrdiff_t i = 0; i < sample->rows.count && ct_poll_rarely(pool, i); i++)
        total += ct_weight(sample, i) * importance[i];
    double stretch = total / (double)n_draws, mark = stretch * ct_random_unit(random);
    ptrdiff_t count = 0, drawn = 0;
    for (ptrdiff_t i = 0; isnormal(stretch) && i < sample->rows.count && ct_poll_rarely(pool, i);
         i++) {
        end += ct_weight(sample, i) * importance[i];
        ptrdiff_t before = drawn;
        while (mark < end && drawn < n_draws)
            mark = stretch * ((double)++drawn + ct_random_unit(random));
        if (drawn > before) {
            rows[count] = ct_row(sample->rows, i);
            weights[count++] = (double)(drawn - before) * stretch / importance[i];
        }
    }
    return count;
}
