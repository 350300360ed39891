cdef extern from "algorithms/mixtures/mixture.h" nogil:
    ctypedef enum ct_covariance:
        CT_FULL

    ctypedef struct ct_numeric_columns:
        ptrdiff_t d
        const ptrdiff_t *index
        const double *origins
        const double *inverse_scales

    ctypedef struct ct_mixture_model:
        ptrdiff_t k
        ct_covariance covariance
        ct_numeric_columns numeric
        const double *units
        ptrdiff_t n_categorical
        const ptrdiff_t *categorical
        const ptrdiff_t *first_levels
        double *weights
        double *means
        double *covariances
        double *shares
        double *floors

    ctypedef struct ct_mixture_rows:
        ct_points points
        const double *weights
        ptrdiff_t most_gaps
        const ptrdiff_t *order

    ctypedef struct ct_em:
        ptrdiff_t max_iter
        double tol, ridge, collapse_share
        ptrdiff_t n_iter
        cbool converged
        double mean_log_likelihood

    ctypedef struct ct_posteriors:
        ptrdiff_t *labels
        double *certainties
        double *log_densities
        double *probabilities

    ptrdiff_t ct_order_by_gaps(ct_pool *, const ct_points *, const ct_numeric_columns *,
                               ptrdiff_t *)
    cbool ct_em_is_done(const ct_em *)
    ptrdiff_t ct_mixture_sum_count(const ct_mixture_model *)
    void ct_e_step(ct_pool *, const ct_mixture_model *, const ct_mixture_rows *, const ptrdiff_t *,
                   double *)
    void ct_m_step(ct_pool *, ct_mixture_model *, const double *, ct_em *)
    void ct_run_em(ct_pool *, ct_mixture_model *, const ct_mixture_rows *, ct_em *)
    double ct_find_posteriors(ct_pool *, const ct_mixture_model *, const ct_mixture_rows *,
                              ct_posteriors)


COVARIANCES = ("full", "tied", "diag", "spherical")  # in the order of ct_covariance


cdef ct_numeric_columns as_numeric_columns(columns) except *:
    return ct_numeric_columns(len(columns.numeric), as_indices(columns.numeric),
                              as_doubles(columns.origins), as_doubles(columns.inverse_scales))


cdef ct_mixture_model as_mixture(model) except *:
    columns = model.columns
    cdef int covariance = COVARIANCES.index(model.covariance)
    return ct_mixture_model(
        len(model.weights), <ct_covariance>covariance, as_numeric_columns(columns),
        as_doubles(columns.units), len(columns.categorical), as_indices(columns.categorical),
        as_indices(columns.first_levels), as_doubles(model.weights), as_doubles(model.means),
        as_doubles(model.covariances), as_doubles(model.shares), as_doubles(model.floors))


cdef ct_mixture_rows as_mixture_rows(rows) except *:
    return ct_mixture_rows(as_points(rows.values), as_doubles(rows.weights), rows.max_missing,
                           as_indices(rows.order))


def order_by_missing(ThreadPool pool, values, columns, order):
    cdef ct_points points = as_points(values)
    cdef ct_numeric_columns numeric = as_numeric_columns(columns)
    cdef ptrdiff_t *positions = as_indices(order)
    cdef ptrdiff_t most_gaps
    with nogil:
        most_gaps = ct_order_by_gaps(&pool.c, &points, &numeric, positions)
    pool.finish()
    return most_gaps


def mixture_sum_count(model):
    cdef ct_mixture_model mixture = as_mixture(model)
    return ct_mixture_sum_count(&mixture)


def mixture_sums(rows, model, labels, sums):
    cdef ThreadPool pool = rows.pool
    cdef ct_mixture_model mixture = as_mixture(model)
    cdef ct_mixture_rows table = as_mixture_rows(rows)
    cdef const ptrdiff_t *given = as_indices(labels)
    cdef double *out = as_doubles(sums)
    with nogil:
        ct_e_step(&pool.c, &mixture, &table, given, out)
    pool.finish()


def mixture_posteriors(rows, model, labels=None, certainty=None, log_density=None,
                       probabilities=None):
    cdef ThreadPool pool = rows.pool
    cdef ct_mixture_model mixture = as_mixture(model)
    cdef ct_mixture_rows table = as_mixture_rows(rows)
    cdef ct_posteriors out = ct_posteriors(as_indices(labels), as_doubles(certainty),
                                           as_doubles(log_density), as_doubles(probabilities))
    cdef double log_likelihood
    with nogil:
        log_likelihood = ct_find_posteriors(&pool.c, &mixture, &table, out)
    pool.finish()
    return log_likelihood


cdef class EM:
    """One run, which changes its model in place."""

    cdef ct_em c

    def __init__(self, ptrdiff_t max_iter, double tol, double collapse_share=0, double ridge=0,
                 double mean_log_likelihood=-float("inf")):
        self.c = ct_em(max_iter, tol, ridge, collapse_share, 0, False, mean_log_likelihood)

    @property
    def max_iter(self):
        return self.c.max_iter

    @max_iter.setter
    def max_iter(self, ptrdiff_t value):
        self.c.max_iter = value

    @property
    def n_iter(self):
        return self.c.n_iter

    @property
    def converged(self):
        return self.c.converged

    @property
    def is_done(self):
        return ct_em_is_done(&self.c)

    @property
    def mean_log_likelihood(self):
        return self.c.mean_log_likelihood

    def maximize(self, ThreadPool pool, model, sums):
        cdef ct_mixture_model mixture = as_mixture(model)
        cdef const double *totals = as_doubles(sums)
        with nogil:
            ct_m_step(&pool.c, &mixture, totals, &self.c)
        pool.finish()

    def run(self, rows, model):
        cdef ThreadPool pool = rows.pool
        cdef ct_mixture_model mixture = as_mixture(model)
        cdef ct_mixture_rows table = as_mixture_rows(rows)
        with nogil:
            ct_run_em(&pool.c, &mixture, &table, &self.c)
        pool.finish()
