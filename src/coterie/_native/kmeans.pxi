from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from numpy import empty


cdef extern from "algorithms/kmeans/model.h" nogil:
    ctypedef enum ct_rule:
        CT_MEANS
        CT_DIRECTIONS
        CT_MEDIANS

    ctypedef enum ct_purpose:
        CT_ITERATION
        CT_PREDICTION

    ctypedef struct ct_sample:
        ct_points points
        ct_rows rows

    ctypedef struct ct_wide_sum:
        double high, low

    ctypedef struct ct_tally:
        ct_wide_sum weight

    ctypedef struct ct_model:
        ct_pool *pool
        ptrdiff_t n, d, k, capacity
        double *centers
        double *sums
        double *cluster_costs
        double cost, trim_cost
        cbool tallied
        ct_tally *tallies

    void ct_stage(ct_pool *, const char *, ptrdiff_t)
    ct_sample ct_sample_of(ct_isa, ct_rule, ct_points, const ct_csr *, const double *, double,
                           const ct_space *)
    ptrdiff_t ct_count_distinct(ct_pool *, const ct_sample *, ptrdiff_t)
    cbool ct_model_init(ct_model *, ct_pool *, const ct_sample *, ptrdiff_t, double, double *)
    void ct_model_free(ct_model *)
    void ct_model_clear(ct_model *)
    void ct_place_all(ct_model *, const double *, ptrdiff_t)
    void ct_assign(ct_model *, ct_purpose)
    void ct_label(ct_pool *, const ct_sample *, const double *, ptrdiff_t, ptrdiff_t *)
    void ct_measure_costs(ct_model *)
    void ct_tally_all(ct_model *)
    void ct_read_labels(const ct_model *, ptrdiff_t *)


cdef extern from "algorithms/kmeans/refine.h" nogil:
    ctypedef struct ct_random:
        uint64_t state

    ctypedef struct ct_lloyd_options:
        ptrdiff_t max_iter
        double tol
        cbool incremental, split_empty, provisional
        const char *stage
        double rough_cost

    ctypedef struct ct_outcome:
        ptrdiff_t n_iter
        cbool converged

    ct_outcome ct_settle(ct_model *, ct_lloyd_options)
    ptrdiff_t ct_farthest_row(const ct_model *, ptrdiff_t)
    ptrdiff_t ct_refinement_room(ptrdiff_t)
    ct_outcome ct_refine(ct_model *, ct_lloyd_options, ct_outcome, ct_random *)
    void ct_find_utilities(ct_model *, double *)


cdef extern from "algorithms/kmeans/seeding.h" nogil:
    void ct_seed_spread(ct_model *, ptrdiff_t, ct_random *)
    void ct_seed_random(ct_model *, ptrdiff_t, ct_random *)
    void ct_seed_groups(ct_model *, ptrdiff_t, const ptrdiff_t *)


cdef extern from "algorithms/kmeans/coreset.h" nogil:
    ptrdiff_t ct_draw_coreset(ct_pool *, const ct_sample *, const double *, ptrdiff_t,
                              ct_random *, ptrdiff_t *, double *)


cdef extern from "algorithms/kmeans/fuzzy.h" nogil:
    ct_outcome ct_fuzzy(ct_pool *, const ct_sample *, ptrdiff_t, double, ptrdiff_t, double,
                        double *, ptrdiff_t *, double *, double *)


cdef extern from "algorithms/kmeans/descend.h" nogil:
    void ct_descend(ct_pool *, const ct_sample *, const ptrdiff_t *, const double *, ptrdiff_t,
                    ptrdiff_t *)


cdef dict CENTER_RULES = {"euclidean": CT_MEANS, "cosine": CT_DIRECTIONS, "manhattan": CT_MEDIANS}


def refinement_room(ptrdiff_t k):
    return ct_refinement_room(k)


cdef class Sample:
    cdef ct_sample c
    cdef ThreadPool pool
    cdef object borrowed

    def __init__(self, ThreadPool pool, rows, str metric, double largest, weights=None, positions=None,
                 Space space=None):
        cdef ct_points points = ct_points(NULL, 0, 0, CT_FLOAT64)
        cdef ct_csr csr
        cdef bint sparse = not PyObject_CheckBuffer(rows)
        cdef const ct_space *costs = NULL
        if space is not None:
            costs = space.c
        if sparse:
            csr = as_csr(rows)
        else:
            points = as_points(rows)
        self.pool, self.borrowed = pool, (rows, weights, positions, space)
        self.c = ct_sample_of(pool.c.isa, CENTER_RULES[metric], points, &csr if sparse else NULL,
                              <double *>address(weights), largest, costs)
        if positions is not None:
            self.c.rows = ct_rows(<ptrdiff_t *>address(positions), 0, len(positions))

    def count_distinct(self, ptrdiff_t enough):
        with nogil:
            enough = ct_count_distinct(&self.pool.c, &self.c, enough)
        self.pool.finish()
        return enough

    def draw_coreset(self, const double[::1] odds, ptrdiff_t count, uint64_t bits):
        rows, weights = empty(count, "intp"), empty(count)
        cdef ptrdiff_t *drawn = <ptrdiff_t *>address(rows)
        cdef double *masses = <double *>address(weights)
        cdef ct_random random = ct_random(bits)
        if odds.shape[0] != self.c.rows.count:
            raise ValueError("expected odds for each row")
        with nogil:
            count = ct_draw_coreset(&self.pool.c, &self.c, &odds[0], count, &random, drawn, masses)
        self.pool.finish()
        return rows[:count], weights[:count]

    cdef double *centers_at(self, centers) except NULL:
        cdef ct_points given = as_points(centers)
        if given.n == 0 or given.d != self.c.points.d or given.type != CT_FLOAT64:
            raise ValueError(f"expected float64 centres of {self.c.points.d} columns")
        return <double *>given.values

    def label(self, centers):
        out = empty(self.c.rows.count, "intp")
        cdef const double *values = self.centers_at(centers)
        cdef ptrdiff_t *labels = <ptrdiff_t *>address(out)
        cdef ptrdiff_t k = len(centers)
        with nogil:
            if self.c.rows.index == NULL:
                ct_stage(&self.pool.c, "predicting", self.c.rows.count)
            ct_label(&self.pool.c, &self.c, values, k, labels)
        self.pool.finish()
        return out

    def descend(self, parents, halves):
        out = empty(self.c.rows.count, "intp")
        cdef const ptrdiff_t *divided = <ptrdiff_t *>address(parents)
        cdef const double *values = <double *>address(halves)
        cdef ptrdiff_t *labels = <ptrdiff_t *>address(out)
        cdef ptrdiff_t s, n_splits = len(parents), d = self.c.points.d
        if (*halves.shape, halves.itemsize, parents.itemsize) != (n_splits, 2, d, 8, 8):
            raise ValueError("expected two float64 centres for each split")
        for s in range(n_splits):
            if not 0 <= divided[s] <= s:
                raise ValueError("a split divides a cluster that is not yet there")
        with nogil:
            ct_stage(&self.pool.c, "predicting", self.c.rows.count * n_splits)
            ct_descend(&self.pool.c, &self.c, divided, values, n_splits, labels)
        self.pool.finish()
        return out

    def fuzzy(self, centers, double m, ptrdiff_t max_iter, double tol, memberships):
        labels = empty(self.c.rows.count, "intp")
        cdef ptrdiff_t *greatest = <ptrdiff_t *>address(labels)
        cdef double *moving = self.centers_at(centers)
        cdef double *out = <double *>address(memberships)
        cdef ptrdiff_t k = len(centers)
        cdef double cost = 0
        cdef ct_outcome outcome
        with nogil:
            outcome = ct_fuzzy(&self.pool.c, &self.c, k, m, max_iter, tol, moving, greatest, out,
                               &cost)
        self.pool.finish()
        return labels, cost, outcome.n_iter, outcome.converged


cdef copy_doubles(const double *values, shape):
    out = empty(shape)
    memcpy(address(out), values, out.nbytes)
    return out


cdef class Model:
    """A k-means run. After any of its methods has raised, it can only be dropped."""

    cdef ct_model c
    cdef ct_outcome outcome
    cdef Sample sample
    cdef readonly object row_costs
    cdef public bint quiet

    def __init__(self, Sample sample, ptrdiff_t capacity, double trim=0):
        self.sample, self.row_costs = sample, empty(sample.c.rows.count)
        if not ct_model_init(&self.c, &sample.pool.c, &sample.c, capacity, trim,
                             <double *>address(self.row_costs)):
            sample.pool.finish()

    def __dealloc__(self):
        ct_model_free(&self.c)

    cdef begin(self, ptrdiff_t k):
        if not 0 < k <= self.c.capacity:
            raise ValueError(f"no room for {k} centres")
        ct_model_clear(&self.c)

    def place(self, centers):
        cdef const double *values = self.sample.centers_at(centers)
        cdef ptrdiff_t k = len(centers)
        self.begin(k)
        with nogil:
            ct_place_all(&self.c, values, k)

    def seed(self, ptrdiff_t k, bint spread, uint64_t bits):
        cdef ct_random random = ct_random(bits)
        self.begin(k)
        with nogil:
            if not self.quiet:
                ct_stage(self.c.pool, "seeding", k)
            if spread:
                ct_seed_spread(&self.c, k, &random)
            else:
                ct_seed_random(&self.c, k, &random)
        self.sample.pool.finish()

    def adopt(self, labels, ptrdiff_t k):
        cdef const ptrdiff_t *groups = <ptrdiff_t *>address(labels)
        self.begin(k)
        with nogil:
            ct_seed_groups(&self.c, k, groups)
        self.sample.pool.finish()

    def predict(self):
        with nogil:
            ct_assign(&self.c, CT_PREDICTION)
            ct_measure_costs(&self.c)
        self.sample.pool.finish()

    def settle(self, ptrdiff_t max_iter, double tol, bint incremental=False, bint split_empty=False,
               bint provisional=False, double rough_cost=0, refine_bits=None):
        cdef ct_lloyd_options options = ct_lloyd_options(
            max_iter, tol, incremental, split_empty, provisional, NULL, rough_cost)
        cdef bint refine = refine_bits is not None
        cdef ct_random random = ct_random(refine_bits or 0)
        if refine and self.c.k + ct_refinement_room(self.c.k) > self.c.capacity:
            raise ValueError("no room to refine")
        if not self.quiet:
            options.stage = "iterating"
        with nogil:
            if refine:
                self.outcome = ct_refine(&self.c, options, self.outcome, &random)
            else:
                self.outcome = ct_settle(&self.c, options)
        self.sample.pool.finish()

    cdef tally(self):
        if self.c.tallied:
            return
        with nogil:
            ct_tally_all(&self.c)
        self.sample.pool.finish()

    def utilities(self):
        out = empty(self.c.k)
        cdef double *values = <double *>address(out)
        with nogil:
            ct_find_utilities(&self.c, values)
        self.sample.pool.finish()
        return out

    def farthest_row(self):
        return ct_farthest_row(&self.c, -1)

    def labels(self):
        out = empty(self.c.n, "intp")
        ct_read_labels(&self.c, <ptrdiff_t *>address(out))
        return out

    def centers(self):
        return copy_doubles(self.c.centers, (self.c.k, self.c.d))

    def cluster_costs(self):
        return copy_doubles(self.c.cluster_costs, self.c.k)

    def cluster_weights(self):
        self.tally()
        out = empty(self.c.k)
        cdef double *weights = <double *>address(out)
        cdef ptrdiff_t j
        for j in range(self.c.k):
            weights[j] = self.c.tallies[j].weight.high + self.c.tallies[j].weight.low
        return out

    def sums(self):
        """k x 2 x d: the high parts and the low ones. Medians have none."""
        self.tally()
        if self.c.sums == NULL:
            raise ValueError("medians have no sums")
        return copy_doubles(self.c.sums, (self.c.k, 2, self.c.d))

    @property
    def cost(self):
        return self.c.cost

    @property
    def trim_cost(self):
        return self.c.trim_cost

    @property
    def n_iter(self):
        return self.outcome.n_iter

    @property
    def converged(self):
        return self.outcome.converged
