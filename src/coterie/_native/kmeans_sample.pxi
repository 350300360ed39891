# The rows that k-means sees, and all that needs no run: predictions, one column, fuzzy c-means.
from libc.string cimport memcpy

from numpy import empty, zeros


cdef extern from "algorithms/kmeans/sample.h" nogil:
    ctypedef enum ct_center_rule:
        CT_MEANS
        CT_DIRECTIONS
        CT_MEDIANS

    ctypedef struct ct_wide_sum:
        double high, low

    ctypedef struct ct_center_kernels:
        void (*mean)(const double *, ct_wide_sum, ptrdiff_t, double *)
        double (*normalize)(double *, ptrdiff_t)

    ctypedef struct ct_sample:
        ct_points points
        ct_rows rows

    void ct_stage(ct_pool *, const char *, ptrdiff_t)
    const ct_center_kernels *ct_center_kernels_for(ct_isa)
    ct_sample ct_sample_of(ct_isa, ct_center_rule, ct_points, const ct_csr *, const double *,
                           double, const ct_space *)
    ptrdiff_t ct_count_distinct(ct_pool *, const ct_sample *, ptrdiff_t)


cdef extern from "algorithms/kmeans/center_codes.h" nogil:
    ctypedef struct ct_center_codes:
        ct_points centers

    cbool ct_suits_screen(const ct_sample *, ptrdiff_t, cbool)
    ct_center_codes ct_center_codes_of(ct_pool *, ct_arena *, ct_points, const ct_center_codes *,
                                       const float *)


cdef extern from "algorithms/kmeans/model.h" nogil:
    void ct_label(ct_pool *, const ct_sample *, const double *, ptrdiff_t, const ct_center_codes *,
                  ptrdiff_t *, double *)
    void ct_center_norms(ct_pool *, const ct_sample *, const double *, ptrdiff_t, ct_wide_sum *)
    void ct_label_directly(ct_pool *, const ct_sample *, const double *, const ct_wide_sum *,
                           ptrdiff_t, ptrdiff_t *, double *)


cdef extern from "algorithms/kmeans/natural_breaks.h" nogil:
    void ct_natural_breaks(ct_pool *, const ct_sample *, ptrdiff_t, double *)


cdef extern from "algorithms/kmeans/fuzzy.h" nogil:
    ct_outcome ct_fuzzy(ct_pool *, const ct_sample *, ptrdiff_t, double, ptrdiff_t, double,
                        double *, ptrdiff_t *, double *, double *)


cdef extern from "algorithms/kmeans/bisecting.h" nogil:
    ctypedef struct ct_splits:
        ptrdiff_t count
        ptrdiff_t *parents
        double *halves
        double *costs

    void ct_label_by_splits(ct_pool *, const ct_sample *, const ct_splits *, ptrdiff_t *)


cdef dict CENTER_RULES = {"mean": CT_MEANS, "direction": CT_DIRECTIONS, "median": CT_MEDIANS}


def take_means(ThreadPool pool, const double[:, :, ::1] sums, const double[:, ::1] weights,
               bint directions, double[:, ::1] centers):
    """A cluster without weight, or whose directions cancel, keeps its centre."""
    cdef const ct_center_kernels *math = ct_center_kernels_for(pool.c.isa)
    cdef ptrdiff_t j, k = centers.shape[0], d = centers.shape[1]
    cdef double[::1] mean = empty(d)
    if (sums.shape[0], sums.shape[1], sums.shape[2], weights.shape[0], weights.shape[1]) != (
            k, 2, d, k, 2):
        raise ValueError("the sums do not fit the centres")
    for j in range(k):
        if weights[j, 0] + weights[j, 1] > 0:
            math.mean(&sums[j, 0, 0], ct_wide_sum(weights[j, 0], weights[j, 1]), d, &mean[0])
            if not directions or math.normalize(&mean[0], d) > 0:
                memcpy(&centers[j, 0], &mean[0], d * sizeof(double))


cdef class CenterCodes:
    """Centres encoded for the 8-bit screen, to be kept between predictions."""

    cdef ct_center_codes c
    cdef ct_arena arena
    cdef object centers
    cdef readonly str isa

    def __init__(self, ThreadPool pool, centers, CenterCodes earlier=None, moved=None):
        # With the codes of `earlier` centres, only those at the positions `moved` are encoded.
        cdef ct_points points = as_points(centers)
        cdef const ct_center_codes *base = NULL
        cdef float[::1] drifts = zeros(points.n, "float32")
        if points.type != CT_FLOAT64 or not points.n:
            raise ValueError("expected float64 centres")
        if earlier is not None:
            if (earlier.isa, earlier.centers.shape) != (pool.isa, centers.shape):
                raise ValueError("the earlier codes are of other centres")
            base = &earlier.c
            drifts.base[moved] = 1
        self.centers, self.isa = centers, pool.isa
        with nogil:
            self.c = ct_center_codes_of(&pool.c, &self.arena, points, base, &drifts[0])
        pool.finish()

    def __dealloc__(self):
        ct_arena_free(&self.arena)


cdef class Sample:
    """Dense or sparse rows, or those at `positions`, with their weights and centre rule."""

    cdef ct_sample c
    cdef ThreadPool pool
    cdef object borrowed

    def __init__(self, ThreadPool pool, rows, str center, double largest, weights=None,
                 positions=None, Space space=None):
        cdef ct_points points = ct_points(NULL, 0, 0, CT_FLOAT64)
        cdef ct_csr csr
        cdef bint sparse = not PyObject_CheckBuffer(rows)
        cdef const ct_space *costs = NULL
        if space is not None:
            costs = space.c
        if sparse:
            csr = as_csr(rows)
        else:
            points = as_stored_points(rows)
            if rows.itemsize < 4 and points.d not in COMPACT_WIDTHS:
                raise ValueError(f"compact rows cannot have {points.d} columns")
        self.pool, self.borrowed = pool, (rows, weights, positions, space)
        self.c = ct_sample_of(pool.c.isa, CENTER_RULES[center], points, &csr if sparse else NULL,
                              as_doubles(weights), largest, costs)
        if positions is not None:
            self.c.rows = ct_rows(as_indices(positions), 0, len(positions))

    def count_distinct(self, ptrdiff_t enough):
        with nogil:
            enough = ct_count_distinct(&self.pool.c, &self.c, enough)
        self.pool.finish()
        return enough

    def natural_breaks(self, ptrdiff_t k):
        """The best k centres of one column, which has k distinct values with weight."""
        out = empty((k, 1))
        cdef double *centers = as_doubles(out)
        with nogil:
            ct_stage(&self.pool.c, self.stage("solving"), 1)
            ct_natural_breaks(&self.pool.c, &self.c, k, centers)
        self.pool.finish()
        return out

    cdef double *centers_at(self, centers) except NULL:
        cdef ct_points given = as_points(centers)
        if given.n == 0 or given.d != self.c.points.d or given.type != CT_FLOAT64:
            raise ValueError(f"expected float64 centres of {self.c.points.d} columns")
        return <double *>given.values

    cdef const char *stage(self, const char *name) noexcept nogil:
        """Work on some of the rows is part of a larger job, and reports no progress."""
        return name if self.c.rows.index == NULL else NULL

    def suits_screen(self, ptrdiff_t k):
        return ct_suits_screen(&self.c, k, False)

    def label(self, centers, row_costs=None, CenterCodes codes=None):
        cdef const ct_center_codes *encoded = NULL
        if codes is not None:
            if codes.centers is not centers or not self.suits_screen(len(centers)):
                raise ValueError("the codes do not fit")
            encoded = &codes.c
        out = empty(self.c.rows.count, "intp")
        cdef const double *values = self.centers_at(centers)
        cdef ptrdiff_t *labels = as_indices(out)
        cdef double *costs = as_doubles(row_costs)
        cdef ptrdiff_t k = len(centers)
        with nogil:
            ct_stage(&self.pool.c, self.stage("predicting"), self.c.rows.count)
            ct_label(&self.pool.c, &self.c, values, k, encoded, labels, costs)
        self.pool.finish()
        return out

    def center_norms(self, centers):
        """k x 2: each centre's norm, as a wide sum."""
        out = empty((len(centers), 2))
        cdef const double *values = self.centers_at(centers)
        cdef ct_wide_sum *norms = <ct_wide_sum *>as_doubles(out)
        cdef ptrdiff_t k = len(centers)
        with nogil:
            ct_center_norms(&self.pool.c, &self.c, values, k, norms)
        self.pool.finish()
        return out

    def label_directly(self, centers, center_norms):
        if center_norms.shape != (len(centers), 2):
            raise ValueError("the norms do not fit")
        out = empty(self.c.rows.count, "intp")
        cdef const double *values = self.centers_at(centers)
        cdef const ct_wide_sum *norms = <ct_wide_sum *>as_doubles(center_norms)
        cdef ptrdiff_t *labels = as_indices(out)
        cdef ptrdiff_t k = len(centers)
        with nogil:
            ct_stage(&self.pool.c, self.stage("predicting"), self.c.rows.count)
            ct_label_directly(&self.pool.c, &self.c, values, norms, k, labels, NULL)
        self.pool.finish()
        return out

    def label_by_splits(self, parents, halves):
        out = empty(self.c.rows.count, "intp")
        cdef ptrdiff_t *labels = as_indices(out)
        cdef ct_splits splits = ct_splits(
            len(parents), as_indices(parents), as_doubles(halves), NULL)
        cdef ptrdiff_t s, d = self.c.points.d
        if (*halves.shape, halves.itemsize, parents.itemsize) != (splits.count, 2, d, 8, 8):
            raise ValueError("expected two float64 centres for each split")
        for s in range(splits.count):
            if not 0 <= splits.parents[s] <= s:
                raise ValueError("a split divides a cluster that is not yet there")
        with nogil:
            ct_stage(&self.pool.c, "predicting", self.c.rows.count * splits.count)
            ct_label_by_splits(&self.pool.c, &self.c, &splits, labels)
        self.pool.finish()
        return out

    def fuzzy(self, centers, double m, ptrdiff_t max_iter, double tol, memberships):
        labels = empty(self.c.rows.count, "intp")
        cdef ptrdiff_t *likeliest = as_indices(labels)
        cdef double *values = self.centers_at(centers)
        cdef double *out = as_doubles(memberships)
        cdef ptrdiff_t k = len(centers)
        cdef double cost = 0
        cdef ct_outcome outcome
        with nogil:
            outcome = ct_fuzzy(&self.pool.c, &self.c, k, m, max_iter, tol, values, likeliest, out,
                               &cost)
        self.pool.finish()
        return labels, cost, outcome.n_iter, outcome.converged
