from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from numpy import empty, zeros


cdef extern from "algorithms/kmeans/model.h" nogil:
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

    ctypedef struct ct_cluster_total:
        ct_wide_sum weight

    ctypedef struct ct_model:
        ct_pool *pool
        ptrdiff_t n, d, k, capacity
        double *centers
        double *sums
        double *cluster_costs
        double cost, trim_cost
        ct_cluster_total *clusters
        void *transport
        cbool screened

    void ct_stage(ct_pool *, const char *, ptrdiff_t)
    const ct_center_kernels *ct_center_kernels_for(ct_isa)
    ct_sample ct_sample_of(ct_isa, ct_center_rule, ct_points, const ct_csr *, const double *,
                           double, const ct_space *)
    ptrdiff_t ct_count_distinct(ct_pool *, const ct_sample *, ptrdiff_t)
    cbool ct_model_init(ct_model *, ct_pool *, const ct_sample *, ptrdiff_t, double, double *)
    void ct_model_free(ct_model *)
    void ct_model_clear(ct_model *)
    void ct_set_centers(ct_model *, const double *, ptrdiff_t)
    void ct_assign(ct_model *)
    void ct_update_sums(ct_model *)
    void ct_sum_clusters(ct_model *)
    void ct_measure_costs(ct_model *)
    double ct_gain_of_moves(const ct_model *)
    ptrdiff_t ct_least_useful_cluster(const ct_model *)
    void ct_read_labels(const ct_model *, ptrdiff_t *)


cdef extern from "algorithms/kmeans/center_codes.h" nogil:
    ctypedef struct ct_center_codes:
        ct_points centers

    cbool ct_suits_screen(const ct_sample *, ptrdiff_t, cbool)
    ct_center_codes ct_center_codes_of(ct_pool *, ct_arena *, ct_points, const ct_center_codes *,
                                       const float *)
    void ct_label(ct_pool *, const ct_sample *, const double *, ptrdiff_t, const ct_center_codes *,
                  ptrdiff_t *, double *)
    void ct_center_norms(ct_pool *, const ct_sample *, const double *, ptrdiff_t, ct_wide_sum *)
    void ct_label_directly(ct_pool *, const ct_sample *, const double *, const ct_wide_sum *,
                           ptrdiff_t, ptrdiff_t *, double *)


cdef extern from "algorithms/kmeans/refine.h" nogil:
    ctypedef struct ct_random:
        uint64_t state

    ctypedef struct ct_lloyd_options:
        ptrdiff_t max_iter
        double tol
        cbool incremental, split_empty, provisional
        const char *stage

    ct_outcome ct_lloyd(ct_model *, ct_lloyd_options)
    ct_outcome ct_rough_run(ct_model *, ptrdiff_t, double)
    ptrdiff_t ct_farthest_row(const ct_model *, ptrdiff_t)
    ptrdiff_t ct_breathing_room(ptrdiff_t)
    double ct_cheapest_merge(const ct_model *, ptrdiff_t, cbool, ptrdiff_t *)
    cbool ct_is_small_table(const ct_model *, double)
    ct_outcome ct_refine(ct_model *, ct_lloyd_options, double, ct_random *)


cdef extern from "algorithms/kmeans/seeding.h" nogil:
    void ct_seed_plus_plus(ct_model *, ptrdiff_t, ct_random *, const char *)
    void ct_seed_in_rounds(ct_model *, ptrdiff_t, ct_random *, const char *)
    void ct_seed_random(ct_model *, ptrdiff_t, ct_random *)
    void ct_seed_groups(ct_model *, ptrdiff_t, const ptrdiff_t *)


cdef extern from "algorithms/kmeans/natural_breaks.h" nogil:
    void ct_natural_breaks(ct_pool *, const ct_sample *, ptrdiff_t, double *)


cdef extern from "algorithms/kmeans/limited_search.h" nogil:
    ctypedef struct ct_size_limits:
        ptrdiff_t min_size, max_size

    void ct_limit_sizes(ct_model *, ct_size_limits)
    void ct_search_within_limits(ct_model *, double, ct_random *)


cdef extern from "algorithms/kmeans/fuzzy.h" nogil:
    ct_outcome ct_fuzzy(ct_pool *, const ct_sample *, ptrdiff_t, double, ptrdiff_t, double,
                        double *, ptrdiff_t *, double *, double *)


cdef extern from "algorithms/kmeans/bisecting.h" nogil:
    ctypedef struct ct_splits:
        ptrdiff_t count
        ptrdiff_t *parents
        double *halves
        double *costs

    ctypedef struct ct_bisecting_options:
        ptrdiff_t n_trials, max_iter
        double (*priority)(void *, double, double) noexcept nogil
        void *context

    ct_outcome ct_bisect(ct_model *, ct_bisecting_options, ct_random *, ct_splits *)
    void ct_label_by_splits(ct_pool *, const ct_sample *, const ct_splits *, ptrdiff_t *)


cdef dict CENTER_RULES = {"mean": CT_MEANS, "direction": CT_DIRECTIONS, "median": CT_MEDIANS}


def breathing_room(ptrdiff_t k):
    return ct_breathing_room(k)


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
        cdef const ct_center_codes *kept = NULL
        if codes is not None:
            if codes.centers is not centers or not self.suits_screen(len(centers)):
                raise ValueError("the codes do not fit")
            kept = &codes.c
        out = empty(self.c.rows.count, "intp")
        cdef const double *values = self.centers_at(centers)
        cdef ptrdiff_t *labels = as_indices(out)
        cdef double *costs = as_doubles(row_costs)
        cdef ptrdiff_t k = len(centers)
        with nogil:
            ct_stage(&self.pool.c, self.stage("predicting"), self.c.rows.count)
            ct_label(&self.pool.c, &self.c, values, k, kept, labels, costs)
        self.pool.finish()
        return out

    def center_sizes(self, centers):
        out = empty((len(centers), 2))
        cdef const double *values = self.centers_at(centers)
        cdef ct_wide_sum *sizes = <ct_wide_sum *>as_doubles(out)
        cdef ptrdiff_t k = len(centers)
        with nogil:
            ct_center_norms(&self.pool.c, &self.c, values, k, sizes)
        self.pool.finish()
        return out

    def label_directly(self, centers, center_sizes):
        if center_sizes.shape != (len(centers), 2):
            raise ValueError("the sizes do not fit")
        out = empty(self.c.rows.count, "intp")
        cdef const double *values = self.centers_at(centers)
        cdef const ct_wide_sum *sizes = <ct_wide_sum *>as_doubles(center_sizes)
        cdef ptrdiff_t *labels = as_indices(out)
        cdef ptrdiff_t k = len(centers)
        with nogil:
            ct_stage(&self.pool.c, self.stage("predicting"), self.c.rows.count)
            ct_label_directly(&self.pool.c, &self.c, values, sizes, k, labels, NULL)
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
        cdef ptrdiff_t *greatest = as_indices(labels)
        cdef double *moving = self.centers_at(centers)
        cdef double *out = as_doubles(memberships)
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


cdef double ask_priority(void *context, double cost, double weight) noexcept nogil:
    with gil:
        pool, priority = <tuple>context
        try:
            return priority(cost, weight)
        except BaseException as error:
            (<ThreadPool>pool).stop(error)
            return 0


cdef class Model:
    """A k-means run. After any of its methods has raised, it can only be dropped."""

    cdef ct_model c
    cdef ct_outcome outcome
    cdef Sample sample
    cdef readonly object row_costs

    def __init__(self, Sample sample, ptrdiff_t capacity, double trim=0):
        self.sample, self.row_costs = sample, empty(sample.c.rows.count)
        if not ct_model_init(&self.c, &sample.pool.c, &sample.c, capacity, trim,
                             as_doubles(self.row_costs)):
            sample.pool.finish()

    def __dealloc__(self):
        ct_model_free(&self.c)

    # Starts.

    cdef clear_for(self, ptrdiff_t k):
        if not 0 < k <= self.c.capacity:
            raise ValueError(f"no room for {k} centres")
        ct_model_clear(&self.c)

    def start_at(self, centers):
        cdef const double *values = self.sample.centers_at(centers)
        cdef ptrdiff_t k = len(centers)
        self.clear_for(k)
        with nogil:
            ct_set_centers(&self.c, values, k)

    def seed(self, ptrdiff_t k, str method, uint64_t bits):
        cdef bint greedy = method == "k-means++", in_rounds = method == "k-means||"
        cdef ct_random random = ct_random(bits)
        self.clear_for(k)
        with nogil:
            if in_rounds:
                ct_seed_in_rounds(&self.c, k, &random, self.sample.stage("seeding"))
            elif greedy:
                ct_seed_plus_plus(&self.c, k, &random, self.sample.stage("seeding"))
            else:
                ct_seed_random(&self.c, k, &random)
        self.sample.pool.finish()

    def start_with_groups(self, labels, ptrdiff_t k):
        cdef const ptrdiff_t *groups = as_indices(labels)
        self.clear_for(k)
        with nogil:
            ct_seed_groups(&self.c, k, groups)
        self.sample.pool.finish()

    def bisect(self, ptrdiff_t k, ptrdiff_t n_trials, ptrdiff_t max_iter, priority, uint64_t bits):
        """Gives the splits' parents, halves and costs: fewer than k - 1 if rows are too alike."""
        self.clear_for(k)
        parents, halves, costs = empty(k - 1, "intp"), empty((k - 1, 2, self.c.d)), empty(k - 1)
        context = self.sample.pool, priority
        cdef ct_random random = ct_random(bits)
        cdef ct_splits splits = ct_splits(k - 1, as_indices(parents),
                                          as_doubles(halves), as_doubles(costs))
        cdef ct_bisecting_options options = ct_bisecting_options(
            n_trials, max_iter, NULL, <void *>context)
        if priority is not None:
            options.priority = ask_priority
        with nogil:
            ct_stage(self.c.pool, self.sample.stage("splitting"), k - 1)
            self.outcome = ct_bisect(&self.c, options, &random, &splits)
        self.sample.pool.finish()
        return parents[:splits.count], halves[:splits.count], costs[:splits.count]

    # Runs.

    def lloyd(self, ptrdiff_t max_iter, double tol, bint incremental=False, bint split_empty=False,
              double effort=0, uint64_t bits=0):
        """With an `effort`, it searches on from the local optimum."""
        cdef ct_random random = ct_random(bits)
        cdef ct_lloyd_options options = ct_lloyd_options(
            max_iter, tol, incremental, split_empty, False, self.sample.stage("iterating"))
        if effort and self.c.k + ct_breathing_room(self.c.k) > self.c.capacity:
            raise ValueError("no room to refine")
        with nogil:
            if effort:
                self.outcome = ct_refine(&self.c, options, effort, &random)
            else:
                self.outcome = ct_lloyd(&self.c, options)
        self.sample.pool.finish()

    def run_roughly(self, ptrdiff_t max_iter, double tol):
        with nogil:
            self.outcome = ct_rough_run(&self.c, max_iter, tol)
        self.sample.pool.finish()

    def finish_from(self, Model trained, bint split_empty):
        """Labels the rows by the centres of a run on some or all of them, and takes its outcome."""
        outcome = trained.outcome
        if trained is not self:
            self.start_at(trained.centers())
        self.lloyd(0, 0, False, split_empty)
        self.outcome = outcome

    def limit_sizes(self, ptrdiff_t min_size, ptrdiff_t max_size):
        """For the runs that follow, until the next start."""
        cdef ptrdiff_t n = self.c.n, k = self.c.k
        if not (0 < k * min_size <= n <= k * max_size and max_size <= n):
            raise ValueError("the limits cannot be met")
        ct_limit_sizes(&self.c, ct_size_limits(min_size, max_size))
        self.sample.pool.finish()

    def search_within_limits(self, double effort, uint64_t bits):
        """After `limit_sizes`, and before `lloyd`."""
        cdef ct_random random = ct_random(bits)
        if not self.is_limited:
            raise ValueError("the model has no limits")
        with nogil:
            ct_stage(self.c.pool, self.sample.stage("balancing"), 1)
            ct_search_within_limits(&self.c, effort, &random)
        self.sample.pool.finish()

    def reassign(self, centers, bint afresh):
        """Moves all the centres, then the rows, and keeps the bounds. Gives the rows' gain."""
        cdef const double *values = self.sample.centers_at(centers)
        cdef double gain
        if len(centers) != self.c.capacity or not self.c.n:
            raise ValueError("the centres do not fit the model")
        with nogil:
            ct_set_centers(&self.c, values, self.c.capacity)
            ct_assign(&self.c)
            gain = ct_gain_of_moves(&self.c)
            if afresh:
                ct_sum_clusters(&self.c)
            else:
                ct_update_sums(&self.c)
        self.sample.pool.finish()
        return gain

    def measure_costs(self):
        with nogil:
            ct_measure_costs(&self.c)
        self.sample.pool.finish()
        return self.c.cost

    # What a run has found.

    def is_small(self, double effort):
        return ct_is_small_table(&self.c, effort)

    def least_useful_cluster(self):
        cdef ptrdiff_t j
        with nogil:
            j = ct_least_useful_cluster(&self.c)
        self.sample.pool.finish()
        return j

    def cheapest_merge(self, ptrdiff_t j):
        """The rise in cost, and the other cluster."""
        cdef ptrdiff_t partner = 0
        return ct_cheapest_merge(&self.c, j, True, &partner), partner

    def farthest_row(self):
        return ct_farthest_row(&self.c, -1)

    def labels(self):
        out = empty(self.c.n, "intp")
        ct_read_labels(&self.c, as_indices(out))
        return out

    def centers(self):
        return copy_doubles(self.c.centers, (self.c.k, self.c.d))

    def cluster_costs(self):
        return copy_doubles(self.c.cluster_costs, self.c.k)

    def weights(self):
        """k x 2: the high part of each cluster's weight, and the low one."""
        out = empty((self.c.k, 2))
        cdef ct_wide_sum *weights = <ct_wide_sum *>as_doubles(out)
        cdef ptrdiff_t j
        for j in range(self.c.k):
            weights[j] = self.c.clusters[j].weight
        return out

    def sums(self):
        """k x 2 x d: the high parts and the low ones."""
        if self.c.sums == NULL:
            raise ValueError("medians have no sums")
        return copy_doubles(self.c.sums, (self.c.k, 2, self.c.d))

    @property
    def k(self):
        return self.c.k

    @property
    def is_screened(self):
        return self.c.screened

    @property
    def is_limited(self):
        return self.c.transport != NULL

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
