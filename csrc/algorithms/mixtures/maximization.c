/* The M step, and the floors that keep covariances from being singular. */
#include <math.h>
#include <string.h>

#include "algorithms/mixtures/layout.h"
#include "algorithms/mixtures/symmetric.h"

/* In standardised units. Far from the origin, a smaller variance would be lost to rounding. */
static double min_variance(double mean_square) { return ct_greater(1e-8, 1e-10 * mean_square); }

/* A component with less than this share of the weight, or of its own weight in some column, keeps
 * the parameters that it had. */
static const double NEGLIGIBLE = 1e-12;

typedef struct {
    ct_pool *pool;
    ct_mixture_model *model;
    ct_mixture_layout layout;
    const double *sums;
    const ct_em *em;
    double total_weight;
    double *wide_floors; /* d: for a column in which a component collapses; 0 not to widen it */
    ptrdiff_t n_flat_columns; /* constant, or collinear with earlier ones, over all the rows */
    double *scratch;
} m_step_job;

static ptrdiff_t scratch_size(const ct_mixture_layout *layout) {
    return layout->d * (layout->diagonal ? 2 : 2 * layout->d + 3);
}

static double weight_of(const m_step_job *job, ptrdiff_t j) {
    return job->sums[ct_linear_at(&job->layout, j)];
}

static bool is_empty(const m_step_job *job, ptrdiff_t j) {
    return !(weight_of(job, j) > NEGLIGIBLE * NEGLIGIBLE * job->total_weight);
}

/* The component's weight among the rows that have a value in column c. */
static double weight_in_column(const m_step_job *job, ptrdiff_t j, ptrdiff_t c) {
    const ct_mixture_layout *layout = &job->layout;
    if (!layout->diagonal)
        return weight_of(job, j);
    return weight_of(job, j) - job->sums[ct_level_at(layout, layout->first_gap_level + c, j)];
}

static double ridge_of(const m_step_job *job, ptrdiff_t c) {
    double factor = job->model->numeric.inverse_scales[c];
    return job->em->ridge * factor * factor;
}

static void update_shares(const m_step_job *job, ptrdiff_t j) {
    const ct_mixture_model *model = job->model;
    double *shares = model->shares + j * job->layout.first_gap_level;
    for (ptrdiff_t c = 0; c < model->n_categorical; c++) {
        ptrdiff_t first = model->first_levels[c], end = model->first_levels[c + 1];
        double total = 0;
        for (ptrdiff_t level = first; level < end; level++)
            total += job->sums[ct_level_at(&job->layout, level, j)];
        for (ptrdiff_t level = first; total > 0 && level < end; level++)
            shares[level] = job->sums[ct_level_at(&job->layout, level, j)] / total;
    }
}

/* Covariance i is singular in column c. If the component is light enough to count as collapsed (see
 * ct_em), widens it by raising its floor, unless that would hardly differ from `least`. Returns
 * whether it did. */
static bool raise_floor(const m_step_job *job, ptrdiff_t i, ptrdiff_t c, double least) {
    const ct_mixture_model *model = job->model;
    double *floors = model->floors + i * job->layout.d;
    double share = model->covariance == CT_TIED ? 1.0 / model->k : model->weights[i];
    bool raises =
        share <= job->em->collapse_share && floors[c] == 0 && job->wide_floors[c] > 100 * least;
    if (raises)
        floors[c] = job->wide_floors[c];
    return raises;
}

/* Replaces the variances by their mean in the table's units. */
static void make_spherical(const m_step_job *job, ptrdiff_t j, double *variances, double *least) {
    const double *factors = job->model->numeric.inverse_scales;
    ptrdiff_t d = job->layout.d;
    double *floors = job->model->floors + j * d, *units = least + d;
    double smallest = INFINITY, weight = 0, variance = 0, mean_least = 0, floor = 0;
    for (ptrdiff_t c = 0; c < d; c++)
        smallest = ct_lesser(smallest, factors[c]);
    for (ptrdiff_t c = 0; c < d; c++) {
        double present = ct_greater(weight_in_column(job, j, c), NEGLIGIBLE * weight_of(job, j));
        units[c] = ct_greater(pow(smallest / factors[c], 2), 1e-100);
        weight += present;
        variance += present * variances[c] * units[c];
        mean_least += least[c] * units[c] / d;
    }
    variance /= weight;
    for (ptrdiff_t c = 0; c < d; c++) {
        if (variance < mean_least)
            raise_floor(job, j, c, least[c]);
        floor += floors[c] * units[c] / d;
    }
    for (ptrdiff_t c = 0; c < d; c++)
        variances[c] = ct_greater(variance, ct_greater(mean_least, floor)) / units[c];
}

static void update_diagonal(void *context, ptrdiff_t j, int worker) {
    const m_step_job *job = context;
    const ct_mixture_layout *layout = &job->layout;
    ptrdiff_t d = layout->d;
    const double *linear = job->sums + ct_linear_at(layout, j) + 1, *squares = linear + d;
    double *means = job->model->means + j * d, *variances = job->model->covariances + j * d;
    double *floors = job->model->floors + j * d;
    double *least = job->scratch + worker * scratch_size(layout);
    if (is_empty(job, j))
        return;
    for (ptrdiff_t c = 0; c < d; c++) {
        double weight = weight_in_column(job, j, c);
        least[c] = min_variance(0);
        if (weight > NEGLIGIBLE * weight_of(job, j)) {
            means[c] = linear[c] / weight;
            variances[c] = squares[c] / weight - means[c] * means[c] + ridge_of(job, c);
            least[c] = min_variance(squares[c] / weight);
        }
    }
    if (job->model->covariance == CT_SPHERICAL) {
        make_spherical(job, j, variances, least);
        return;
    }
    for (ptrdiff_t c = 0; c < d; c++) {
        if (variances[c] < least[c])
            raise_floor(job, j, c, least[c]);
        variances[c] = ct_greater(variances[c], ct_greater(least[c], floors[c]));
    }
}

/* These two add to the upper half of a matrix. */
static void add_products(double *matrix, ptrdiff_t d, double factor, const double *products) {
    for (ptrdiff_t a = 0; a < d; a++)
        for (ptrdiff_t b = 0; b <= a; b++)
            matrix[b * d + a] += factor * *products++;
}

static void add_outer_product(double *matrix, ptrdiff_t d, double factor, const double *vector) {
    for (ptrdiff_t a = 0; a < d; a++)
        for (ptrdiff_t b = a; b < d; b++)
            matrix[a * d + b] += factor * vector[a] * vector[b];
}

/* Replaces a covariance S by the maximum-likelihood one that is at least the diagonal F of floors
 * in every direction: in units where F is the identity, eigenvalues below 1 become 1. They are
 * those above 1/2 in the inverse of S + F, which is given, and is overwritten. */
static void raise_eigenvalues(const m_step_job *job, int worker, double *covariance, double *floors,
                              double *inverse) {
    ptrdiff_t d = job->layout.d;
    double trace = 0, *vectors = inverse + d * d;
    for (ptrdiff_t c = 0; c < d; c++) {
        trace += floors[c] * inverse[c * d + c];
        floors[c] = sqrt(floors[c]);
    }
    if (trace <= 0.5)
        return;
    for (ptrdiff_t a = 0; a < d; a++)
        for (ptrdiff_t b = 0; b < d; b++)
            inverse[a * d + b] *= floors[a] * floors[b];
    ct_large_eigenvalues(job->pool, worker, inverse, d, vectors);
    for (ptrdiff_t i = 0; i < d; i++) {
        double *vector = vectors + i * d, shortfall = 2 - 1 / inverse[i * d + i];
        if (!(inverse[i * d + i] > 0.5) || !ct_poll(job->pool, worker))
            continue;
        for (ptrdiff_t c = 0; c < d; c++)
            vector[c] *= floors[c];
        add_outer_product(covariance, d, shortfall, vector);
    }
}

/* Widens covariance i if it has collapsed, and raises it to its floors. */
static void apply_floors(const m_step_job *job, int worker, ptrdiff_t i, const double *least,
                         double *scratch) {
    ptrdiff_t d = job->layout.d;
    double *covariance = job->model->covariances + i * d * d;
    double *floors = scratch, *pivots = floors + d, *inverse = pivots + d;
    for (bool raised = true; raised && ct_ok(job->pool);) {
        memcpy(inverse, covariance, d * d * sizeof(double));
        for (ptrdiff_t c = 0; c < d; c++)
            inverse[c * d + c] += floors[c] = ct_greater(least[c], job->model->floors[i * d + c]);
        ct_cholesky(job->pool, worker, inverse, d, floors);
        for (ptrdiff_t c = 0; c < d; c++)
            pivots[c] = inverse[c * d + c];
        ct_invert_factors(job->pool, worker, inverse, d, inverse + d * d);

        /* Each flat direction adds about 1 to this trace. The columns to blame are those that
         * hardly vary, given the ones before them. */
        double n_flat = 0;
        for (ptrdiff_t c = 0; c < d; c++)
            n_flat += least[c] * inverse[c * d + c];
        raised = false;
        for (ptrdiff_t c = 0; c < d && n_flat > job->n_flat_columns + 0.5; c++)
            raised |= pivots[c] < 1e4 * least[c] && raise_floor(job, i, c, least[c]);
    }
    if (ct_ok(job->pool))
        raise_eigenvalues(job, worker, covariance, floors, inverse);
}

/* Updates covariance i, and the means of the components that have it. */
static void update_matrix(void *context, ptrdiff_t i, int worker) {
    const m_step_job *job = context;
    const ct_mixture_layout *layout = &job->layout;
    ct_mixture_model *model = job->model;
    ptrdiff_t d = layout->d;
    bool tied = model->covariance == CT_TIED;
    double *covariance = model->covariances + i * d * d;
    double *least = job->scratch + worker * scratch_size(layout);
    double weight = tied ? job->total_weight : weight_of(job, i);
    if (!tied && is_empty(job, i))
        return;
    memset(covariance, 0, d * d * sizeof(double));
    add_products(covariance, d, 1 / weight, job->sums + ct_products_at(layout, i));
    for (ptrdiff_t c = 0; c < d; c++) {
        least[c] = min_variance(covariance[c * d + c]);
        covariance[c * d + c] += ridge_of(job, c);
    }
    for (ptrdiff_t j = i; j < model->k; j += ct_covariance_count(model)) {
        double *mean = model->means + j * d;
        for (ptrdiff_t c = 0; c < d && !is_empty(job, j); c++)
            mean[c] = job->sums[ct_linear_at(layout, j) + 1 + c] / weight_of(job, j);
        add_outer_product(covariance, d, -weight_of(job, j) / weight, mean);
    }
    apply_floors(job, worker, i, least, least + d);
    for (ptrdiff_t a = 0; a < d; a++)
        for (ptrdiff_t b = 0; b < a; b++)
            covariance[a * d + b] = covariance[b * d + a];
}

/* Each column's variance over all the rows. Unless the covariances are diagonal, it is conditional
 * on the columns before it. */
static void find_overall_variances(m_step_job *job, double *variances) {
    const ct_mixture_layout *layout = &job->layout;
    ptrdiff_t d = layout->d;
    double *means = job->scratch, *least = means + d, *matrix = least + d;
    for (ptrdiff_t c = 0; c < d; c++) {
        double weight = NEGLIGIBLE * NEGLIGIBLE * job->total_weight, sum = 0, squares = 0;
        for (ptrdiff_t j = 0; j < layout->k; j++) {
            weight += ct_greater(weight_in_column(job, j, c), 0);
            sum += job->sums[ct_linear_at(layout, j) + 1 + c];
            squares += layout->diagonal ? job->sums[ct_products_at(layout, j) + c] : 0;
        }
        means[c] = sum / weight;
        variances[c] = squares / weight - means[c] * means[c];
    }
    if (layout->diagonal)
        return;
    memset(matrix, 0, d * d * sizeof(double));
    for (ptrdiff_t i = 0; i < ct_covariance_count(job->model); i++)
        add_products(matrix, d, 1 / job->total_weight, job->sums + ct_products_at(layout, i));
    for (ptrdiff_t c = 0; c < d; c++)
        least[c] = min_variance(matrix[c * d + c]);
    add_outer_product(matrix, d, -1, means);
    ct_cholesky(job->pool, 0, matrix, d, least);
    for (ptrdiff_t c = 0; c < d; c++) {
        variances[c] = matrix[c * d + c];
        job->n_flat_columns += variances[c] <= least[c];
    }
}

/* A component that collapses gets the width of one of k equal slices of the column. A constant or
 * collinear column is flat for all the rows, so nothing collapses there. */
static void find_wide_floors(m_step_job *job) {
    double k = (double)job->layout.k;
    find_overall_variances(job, job->wide_floors);
    for (ptrdiff_t c = 0; c < job->layout.d; c++)
        job->wide_floors[c] = ct_lesser(job->wide_floors[c], 1) / (k * k);
}

void ct_m_step(ct_pool *pool, ct_mixture_model *model, const double *sums, ct_em *em) {
    ct_arena arena = {0};
    m_step_job job = {
        .pool = pool, .model = model, .layout = ct_layout_of(model), .sums = sums, .em = em};
    ptrdiff_t k = model->k, d = job.layout.d, count = ct_covariance_count(model);
    job.wide_floors = CT_ZEROS(&arena, double, d);
    job.scratch = CT_NEW(&arena, double, pool->size *scratch_size(&job.layout));
    if (ct_allocated(pool, &arena)) {
        for (ptrdiff_t j = 0; j < k; j++)
            job.total_weight += weight_of(&job, j);
        for (ptrdiff_t j = 0; j < k; j++) {
            model->weights[j] = weight_of(&job, j) / job.total_weight;
            update_shares(&job, j);
        }
        if (em->collapse_share > 0)
            find_wide_floors(&job);
        if (job.layout.diagonal)
            ct_parallel(pool, count, 64.0 * count * d, update_diagonal, &job);
        else
            ct_parallel(pool, count, 4.0 * count * d * d * d, update_matrix, &job);

        double mean = sums[job.layout.size] / job.total_weight;
        em->converged = fabs(mean - em->mean_log_likelihood) < em->tol;
        em->mean_log_likelihood = mean;
        em->n_iter++;
    }
    ct_arena_free(&arena);
}
