/* EM (Dempster, Laird and Rubin, 1977) for mixtures of Gaussians and latent classes.
 *
 * NaN is a missing value, and is integrated out. A categorical column holds the positions of its
 * levels; any other value there counts as missing. */
#pragma once

#include "base/thread_pool.h"
#include "kernels/gaussians.h"

typedef enum { CT_FULL, CT_TIED, CT_DIAGONAL, CT_SPHERICAL } ct_covariance;

/* Parameters are in standardised units. */
typedef struct {
    ptrdiff_t k;
    ct_covariance covariance;
    ct_numeric_columns numeric;
    const double *units; /* d: one standardised unit, in the units of the reported densities */
    ptrdiff_t n_categorical;
    const ptrdiff_t *categorical;  /* positions in the table */
    const ptrdiff_t *first_levels; /* where each one's levels start, and then the total */

    double *weights; /* k */
    double *means;   /* k x d */
    /* k x d x d if full, d x d if tied, and otherwise the k x d diagonals. A spherical covariance
     * is spherical in the table's units, so its diagonal varies here. */
    double *covariances;
    double *shares; /* k x levels: each level's probability */
    double *floors; /* d for each covariance: its minimum variances if it was widened, else 0 */
} ct_mixture_model;

typedef struct {
    ct_points points;
    const double *weights;  /* NULL for all 1 */
    ptrdiff_t most_gaps;    /* in the numeric columns of one row */
    const ptrdiff_t *order; /* in which to visit the rows; NULL for their own */
} ct_mixture_rows;

/* Orders nearby rows by their patterns of gaps, and returns `most_gaps`. */
ptrdiff_t ct_order_by_gaps(ct_pool *pool, const ct_points *points,
                           const ct_numeric_columns *numeric, ptrdiff_t *order);

/* The options and the state of a run. */
typedef struct {
    ptrdiff_t max_iter;
    double tol;   /* converged once the mean log likelihood changes by less */
    double ridge; /* added to every variance, in the table's units */
    /* A singular component with no more than this share of the weight has collapsed, and is
     * widened. A heavier one stays at the least variance. */
    double collapse_share;

    ptrdiff_t n_iter;
    bool converged;
    double mean_log_likelihood; /* before the last M step; minus infinity at first */
} ct_em;

static inline bool ct_em_is_done(const ct_em *em) {
    return em->converged || em->n_iter >= em->max_iter;
}

/* The E step gives this many sums. Those of separate rows can be added. */
ptrdiff_t ct_mixture_sum_count(const ct_mixture_model *model);

/* The E step. With `labels`, each row belongs wholly to the component that they name. */
void ct_e_step(ct_pool *pool, const ct_mixture_model *model, const ct_mixture_rows *rows,
               const ptrdiff_t *labels, double *sums);

/* The M step, and the stopping rule. */
void ct_m_step(ct_pool *pool, ct_mixture_model *model, const double *sums, ct_em *em);

/* Both steps in turn, until the run is done. */
void ct_run_em(ct_pool *pool, ct_mixture_model *model, const ct_mixture_rows *rows, ct_em *em);

/* Any of these may be NULL. */
typedef struct {
    ptrdiff_t *labels;
    double *certainties, *log_densities;
    double *probabilities; /* n x k */
} ct_posteriors;

/* Returns the log likelihood. */
double ct_find_posteriors(ct_pool *pool, const ct_mixture_model *model, const ct_mixture_rows *rows,
                          ct_posteriors out);
