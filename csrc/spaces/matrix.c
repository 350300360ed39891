#include "spaces/matrix.h"

#include <float.h>
#include <math.h>

#include "base/arith.h"

static inline double entry(const ct_matrix *matrix, ptrdiff_t i, ptrdiff_t j) {
    ptrdiff_t n = matrix->space.n;
    ptrdiff_t at =
        matrix->condensed ? ct_condensed_index(n, ct_min(i, j), ct_max(i, j)) : i * n + j;
    return ct_read(matrix->values, matrix->space.type, at);
}

static void distances(const ct_space *space, ct_rows rows, const ct_panel *panel, double *out,
                      ptrdiff_t stride) {
    const ct_matrix *matrix = (const ct_matrix *)space;
    for (ptrdiff_t i = 0; i < rows.count; i++)
        for (ptrdiff_t j = 0; j < panel->rows.count; j++) {
            ptrdiff_t row = ct_row(rows, i), column = ct_row(panel->rows, j);
            out[i * stride + j] = row == column ? 0 : entry(matrix, row, column);
        }
}

static const ct_space_methods methods = {.distances = distances};

void ct_matrix_init(ct_matrix *matrix, const void *values, ct_type type, ptrdiff_t n,
                    bool condensed) {
    *matrix = (ct_matrix){
        .space = {.methods = &methods, .n = n, .type = type, .pair_work = 16},
        .values = values,
        .condensed = condensed,
    };
}

const ct_matrix *ct_as_matrix(const ct_space *space) {
    return space->methods == &methods ? (const ct_matrix *)space : NULL;
}

enum { BAND = 32 };

typedef struct {
    const ct_matrix *matrix;
    double slack;
    ptrdiff_t faults[CT_MOST_THREADS];
} inspection;

static void inspect_band(void *context, ptrdiff_t band, int worker) {
    inspection *job = context;
    const ct_matrix *matrix = job->matrix;
    ptrdiff_t n = matrix->space.n, fault = job->faults[worker];
    for (ptrdiff_t left = band * BAND; left < n; left += BAND)
        for (ptrdiff_t i = band * BAND; i < ct_min(n, (band + 1) * BAND); i++)
            for (ptrdiff_t j = ct_max(left, i + matrix->condensed); j < ct_min(n, left + BAND);
                 j++) {
                double upper = entry(matrix, i, j), lower = i == j ? 0 : entry(matrix, j, i);
                bool valid = i == j || (upper >= 0 && lower >= 0);
                if (!valid || !(fabs(upper - lower) <= job->slack))
                    fault = ct_min(fault, i * n + j);
            }
    job->faults[worker] = fault;
}

ptrdiff_t ct_matrix_fault(ct_team *team, const ct_matrix *matrix) {
    ptrdiff_t n = matrix->space.n, fault = PTRDIFF_MAX;
    /* Rounding is judged against the first row, which spans at least half of any metric's range. */
    double scale = 0;
    for (ptrdiff_t j = 1; j < n; j++)
        if (isfinite(entry(matrix, 0, j)))
            scale = ct_greater(scale, entry(matrix, 0, j));
    inspection job = {matrix, scale * (matrix->space.type == CT_FLOAT32 ? 1e-5 : 1e-7), {0}};
    for (int worker = 0; worker < team->size; worker++)
        job.faults[worker] = fault;
    ct_parallel(team, ct_ceil_div(n, BAND), 8.0 * n * n, inspect_band, &job);
    for (int worker = 0; worker < team->size; worker++)
        fault = ct_min(fault, job.faults[worker]);
    return fault == PTRDIFF_MAX ? -1 : fault;
}
