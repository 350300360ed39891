/* Checks that a user's matrix holds distances. */
#include <float.h>
#include <math.h>

#include "kernels/symmetry.h"
#include "spaces/matrix.h"

enum { TILE = CT_SYMMETRY_TILE, SCRATCH = CT_SYMMETRY_SCRATCH, SAMPLES = 15 };

/* The tolerances of the checks for symmetry and a zero diagonal. Two entries may have the relative
 * difference `linear`. Or their squares may have the relative difference `squared`, since distances
 * from dot products are rounded before the root is taken. Entries up to `noise` are what 1 -
 * similarity leaves for equal rows. */
typedef struct {
    double linear, squared, noise;
} tolerances;

static const tolerances TOLERANCES[] = {
    [CT_FLOAT32] = {1e-4, 3e-5, 16 * FLT_EPSILON},
    [CT_FLOAT64] = {2e-6, 1e-8, 16 * DBL_EPSILON},
};

typedef struct {
    ct_pool *pool;
    const ct_matrix *matrix;
    const ct_symmetry_kernels *kernels;
    tolerances allowed;
    double *scratch;
    ptrdiff_t faults[CT_MAX_THREADS];
} matrix_check;

static double entry(const ct_matrix *matrix, ptrdiff_t i, ptrdiff_t j) {
    return ct_read(matrix->values, matrix->space.type, ct_matrix_row_start(matrix, i) + j);
}

static bool is_distance(double value) { return value >= 0 && value <= CT_LARGEST_DISTANCE; }

static bool is_allowed_infinity(const ct_matrix *matrix, double value) {
    return matrix->allows_infinity && value == INFINITY;
}

/* The scale of a row's distances: the upper quartile of a sample, which outliers and duplicates
 * hardly affect. */
static double typical_distance(const matrix_check *job, ptrdiff_t row) {
    ptrdiff_t n = job->matrix->space.n, samples = ct_min(n, SAMPLES), count = 0;
    double sorted[SAMPLES], largest = 0;
    for (ptrdiff_t s = 0; s < samples; s++) {
        ptrdiff_t column = s * n / samples;
        double value = entry(job->matrix, row, column);
        if (column == row || !is_distance(value))
            continue;
        largest = ct_greater(largest, value);
        if (value <= job->allowed.noise)
            continue;
        ptrdiff_t at = count++;
        for (; at > 0 && sorted[at - 1] > value; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = value;
    }
    return count ? sorted[(count - 1) * 3 / 4] : largest;
}

static bool nearly_equal(const matrix_check *job, double a, double b, double typical) {
    double magnitude = ct_greater(typical, ct_greater(a, b)), difference = fabs(a - b);
    return difference <= job->allowed.linear * magnitude ||
           (a >= 0 && difference / magnitude * ((a + b) / magnitude) <= job->allowed.squared);
}

static bool has_zero_diagonal(const matrix_check *job, ptrdiff_t row) {
    double value = entry(job->matrix, row, row);
    return value == 0 ||
           (isfinite(value) && nearly_equal(job, value, 0, typical_distance(job, row)));
}

static ptrdiff_t fault_in_tile(const matrix_check *job, ptrdiff_t top, ptrdiff_t left) {
    ptrdiff_t n = job->matrix->space.n, right = ct_min(n, left + TILE);
    double typical[TILE];
    for (ptrdiff_t j = left; j < right; j++)
        typical[j - left] = typical_distance(job, j);
    for (ptrdiff_t i = top; i < ct_min(n, top + TILE); i++) {
        double row_typical = typical_distance(job, i);
        for (ptrdiff_t j = ct_max(left, i + 1); j < right; j++) {
            double a = entry(job->matrix, i, j), b = entry(job->matrix, j, i);
            if (a == b && is_allowed_infinity(job->matrix, a))
                continue;
            if (!is_distance(a) || !is_distance(b) ||
                !nearly_equal(job, a, b, ct_lesser(row_typical, typical[j - left])))
                return i * n + j;
        }
    }
    return PTRDIFF_MAX;
}

static void check_square(void *context, ptrdiff_t row_block, int worker) {
    matrix_check *job = context;
    ptrdiff_t n = job->matrix->space.n, top = row_block * TILE, *fault = &job->faults[worker];
    if (*fault < top * n)
        return;
    for (ptrdiff_t i = top; i < ct_min(n, top + TILE); i++)
        if (!has_zero_diagonal(job, i))
            *fault = ct_min(*fault, i * n + i);
    for (ptrdiff_t left = top; left < n && ct_poll(job->pool, worker); left += TILE)
        if (!job->kernels->mirrored(job->matrix->values, n, top, left, job->allowed.linear,
                                    job->scratch + worker * SCRATCH))
            *fault = ct_min(*fault, fault_in_tile(job, top, left));
}

static void check_condensed(void *context, ptrdiff_t row_block, int worker) {
    matrix_check *job = context;
    const ct_matrix *matrix = job->matrix;
    ptrdiff_t n = matrix->space.n, *fault = &job->faults[worker];
    for (ptrdiff_t i = row_block * TILE;
         i < ct_min(n - 1, (row_block + 1) * TILE) && *fault > i * n; i++) {
        ptrdiff_t offset =
            (ct_matrix_row_start(matrix, i) + i + 1) * ct_type_size(matrix->space.type);
        if (job->kernels->in_range((const char *)matrix->values + offset, n - i - 1))
            continue;
        for (ptrdiff_t j = i + 1; j < n; j++)
            if (!is_distance(entry(matrix, i, j)) &&
                !is_allowed_infinity(matrix, entry(matrix, i, j)))
                *fault = ct_min(*fault, i * n + j);
    }
}

ptrdiff_t ct_matrix_fault(ct_pool *pool, const ct_matrix *matrix) {
    ptrdiff_t n = matrix->space.n, fault = PTRDIFF_MAX;
    ct_arena arena = {0};
    matrix_check job = {
        .pool = pool,
        .matrix = matrix,
        .kernels = CT_KERNELS(ct_symmetry, pool->isa, matrix->space.type),
        .allowed = TOLERANCES[matrix->space.type],
        .scratch = CT_NEW(&arena, double, matrix->condensed ? 0 : pool->size * SCRATCH),
    };
    for (int worker = 0; worker < pool->size; worker++)
        job.faults[worker] = fault;
    if (ct_allocated(pool, &arena))
        ct_parallel(pool, ct_ceil_div(n, TILE), 4.0 * n * n,
                    matrix->condensed ? check_condensed : check_square, &job);
    for (int worker = 0; worker < pool->size; worker++)
        fault = ct_min(fault, job.faults[worker]);
    ct_arena_free(&arena);
    return fault == PTRDIFF_MAX ? -1 : fault;
}
