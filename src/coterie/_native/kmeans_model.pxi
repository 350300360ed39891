# A k-means run on a Sample.
from libc.stdint cimport uint64_t


cdef extern from "algorithms/kmeans/model.h" nogil:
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


cdef extern from "algorithms/kmeans/limited_search.h" nogil:
    ctypedef struct ct_size_limits:
        ptrdiff_t min_size, max_size

    void ct_limit_sizes(ct_model *, ct_size_limits)
    void ct_search_within_limits(ct_model *, double, ct_random *)


cdef extern from "algorithms/kmeans/bisecting.h" nogil:
    ctypedef struct ct_bisecting_options:
        ptrdiff_t n_trials, max_iter
        double (*priority)(void *, double, double) noexcept nogil
        void *context

    ct_outcome ct_bisect(ct_model *, ct_bisecting_options, ct_random *, ct_splits *)


def breathing_room(ptrdiff_t k):
    return ct_breathing_room(k)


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
        """With an `effort`, it then searches for a better optimum."""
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
