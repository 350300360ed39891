from libc.stdint cimport uint8_t, uint64_t

from numpy import empty


cdef extern from "spaces/space.h" nogil:
    ctypedef struct ct_space:
        ptrdiff_t n
        ct_type type
        double pair_work


cdef extern from "spaces/dense.h" nogil:
    ctypedef enum ct_metric:
        CT_EUCLIDEAN
        CT_SQEUCLIDEAN
        CT_MANHATTAN
        CT_CHEBYSHEV
        CT_HAMMING
        CT_COSINE

    ctypedef struct ct_dense:
        ct_space space

    void ct_dense_init(ct_dense *, ct_isa, ct_points, ct_metric, const uint8_t *, cbool)


cdef extern from "spaces/compact.h" nogil:
    enum:
        CT_COMPACT_MIN_COLUMNS
        CT_COMPACT_MAX_COLUMNS

    ctypedef struct ct_compact:
        ct_space space

    void ct_compact_init(ct_compact *, ct_isa, ct_points, ct_metric, cbool)


cdef extern from "spaces/directions.h" nogil:
    ctypedef struct ct_directions:
        ct_dense dense

    void ct_directions_init(ct_directions *, ct_isa, ct_points, cbool, uint8_t *)


cdef extern from "spaces/matrix.h" nogil:
    ctypedef struct ct_matrix:
        ct_space space
        cbool allows_infinity

    void ct_matrix_init(ct_matrix *, const void *, ct_type, ptrdiff_t, cbool)
    ptrdiff_t ct_matrix_fault(ct_pool *, const ct_matrix *)


cdef extern from "base/csr.h" nogil:
    ctypedef struct ct_csr:
        const void *values
        const ptrdiff_t *columns
        const ptrdiff_t *starts
        ptrdiff_t n, d
        ct_type type


cdef extern from "spaces/sparse.h" nogil:
    ctypedef enum ct_sparse_metric:
        CT_SPARSE_EUCLIDEAN
        CT_SPARSE_SQEUCLIDEAN
        CT_SPARSE_COSINE
        CT_SPARSE_MANHATTAN
        CT_SPARSE_CHEBYSHEV
        CT_SPARSE_HAMMING
        CT_SPARSE_JACCARD

    ctypedef struct ct_offset_columns:
        const double *values
        ptrdiff_t count
        const void *all_values

    ctypedef struct ct_sparse:
        ct_space space
        ct_offset_columns offset
        const uint8_t *is_zero

    void ct_sparse_init(ct_pool *, ct_sparse *, ct_csr, ct_sparse_metric, double *)
    void ct_sparse_unit_rows(ct_pool *, const ct_csr *, void *, uint8_t *)


cdef extern from "spaces/bits.h" nogil:
    ctypedef struct ct_bit_rows:
        const uint64_t *words
        ptrdiff_t n, n_words, divisor

    ctypedef struct ct_bits:
        ct_space space

    void ct_pack_flags(ct_pool *, const uint8_t *, ptrdiff_t, ptrdiff_t, uint64_t *)
    void ct_bits_init(ct_bits *, ct_isa, ct_bit_rows, ct_type)


cdef extern from "spaces/sphere.h" nogil:
    ctypedef struct ct_sphere:
        ct_space space

    void ct_sphere_init(ct_sphere *, ct_isa, ct_points, double, ct_type)


cdef extern from "spaces/mixed.h" nogil:
    ctypedef enum ct_mixed_metric:
        CT_GOWER
        CT_HUANG

    ctypedef struct ct_mixed_columns:
        ct_mixed_metric metric
        const uint8_t *kinds
        const double *weights

    ctypedef struct ct_mixed:
        ct_space space
        cbool takes_root
        void (*undefined)(void *, ptrdiff_t, ptrdiff_t) noexcept nogil
        void *context

    void ct_mixed_init(ct_mixed *, ct_isa, ct_points, ct_mixed_columns, cbool)


cdef extern from "spaces/termwise.h" nogil:
    ctypedef enum ct_termwise_metric:
        CT_MINKOWSKI
        CT_CANBERRA
        CT_BRAY_CURTIS
        CT_JENSEN_SHANNON

    ctypedef struct ct_termwise_rows:
        ct_termwise_metric metric
        double p
        ct_points points
        double *totals

    ctypedef struct ct_termwise:
        ct_space space
        void (*undefined)(void *, ptrdiff_t, ptrdiff_t) noexcept nogil
        void *context

    void ct_termwise_init(ct_pool *, ct_termwise *, ct_termwise_rows, ct_type)


cdef extern from "spaces/function.h" nogil:
    ctypedef void (*ct_measure)(void *, ct_rows, void *, ct_rows, double *,
                                ptrdiff_t) noexcept nogil

    ctypedef struct ct_function:
        ct_space space

    void ct_function_init(ct_function *, ptrdiff_t, ct_type, ct_measure, void *)


cdef extern from "algorithms/pairwise.h" nogil:
    void ct_pdist(ct_pool *, const ct_space *, void *)
    void ct_cdist(ct_pool *, const ct_space *, const ct_space *, void *)


cdef dict DENSE_METRICS = {
    "euclidean": CT_EUCLIDEAN,
    "sqeuclidean": CT_SQEUCLIDEAN,
    "manhattan": CT_MANHATTAN,
    "chebyshev": CT_CHEBYSHEV,
    "hamming": CT_HAMMING,
    "cosine": CT_COSINE,
}

cdef dict TERMWISE_METRICS = {
    "minkowski": CT_MINKOWSKI,
    "canberra": CT_CANBERRA,
    "braycurtis": CT_BRAY_CURTIS,
    "jensenshannon": CT_JENSEN_SHANNON,
}

cdef dict SPARSE_METRICS = {
    "euclidean": CT_SPARSE_EUCLIDEAN,
    "sqeuclidean": CT_SPARSE_SQEUCLIDEAN,
    "cosine": CT_SPARSE_COSINE,
    "manhattan": CT_SPARSE_MANHATTAN,
    "chebyshev": CT_SPARSE_CHEBYSHEV,
    "hamming": CT_SPARSE_HAMMING,
    "jaccard": CT_SPARSE_JACCARD,
}


cdef ct_csr as_csr(rows) except *:
    """Of a `Sparse` that the caller keeps alive."""
    n, d = rows.shape
    return ct_csr(address(rows.values), as_indices(rows.columns),
                  as_indices(rows.starts), n, d, float_type(rows.values))


cdef class Space:
    cdef const ct_space *c
    cdef object borrowed

    @property
    def n(self):
        return self.c.n

    @property
    def pair_work(self):
        return self.c.pair_work

    @property
    def dtype(self):
        return "float32" if self.c.type == CT_FLOAT32 else "float64"


cdef class DenseSpace(Space):
    cdef ct_dense dense

    def __init__(self, ThreadPool pool, points, str metric, is_zero=None, bint extreme=False):
        self.borrowed = points, is_zero
        ct_dense_init(&self.dense, pool.c.isa, as_points(points), DENSE_METRICS[metric],
                      as_bytes(is_zero), extreme)
        self.c = &self.dense.space


COMPACT_WIDTHS = range(CT_COMPACT_MIN_COLUMNS, CT_COMPACT_MAX_COLUMNS + 1)


cdef class CompactSpace(Space):
    """Of float16 or int8 rows as they are stored. It works only with other CompactSpaces."""

    cdef ct_compact compact

    def __init__(self, ThreadPool pool, points, str metric):
        if points.shape[1] not in COMPACT_WIDTHS or points.dtype.char == "f":
            raise ValueError(f"expected compact rows, not {points.shape} {points.dtype}")
        self.borrowed = points
        cdef bint subtracts_mean = metric == "correlation"
        ct_compact_init(&self.compact, pool.c.isa, as_stored_points(points),
                        CT_COSINE if subtracts_mean else DENSE_METRICS[metric], subtracts_mean)
        self.c = &self.compact.space


cdef class DirectionSpace(Space):
    """For `cdist` alone, against a DenseSpace of unit rows."""

    cdef ct_directions directions

    def __init__(self, ThreadPool pool, points, bint center):
        self.borrowed = points, empty(len(points), bool)
        ct_directions_init(&self.directions, pool.c.isa, as_points(points), center,
                           as_bytes(self.borrowed[1]))
        self.c = &self.directions.dense.space


cdef class SparseSpace(Space):
    cdef ct_sparse sparse

    def __init__(self, ThreadPool pool, rows, str metric):
        self.borrowed = rows, empty(len(rows))
        cdef ct_csr csr = as_csr(rows)
        cdef ct_sparse_metric known = SPARSE_METRICS[metric]
        cdef double *norms = as_doubles(self.borrowed[1])
        with nogil:
            ct_sparse_init(&pool.c, &self.sparse, csr, known, norms)
        self.c = &self.sparse.space
        pool.finish()

    def set_offset_columns(self, columns, all_values, is_zero):
        """`columns` are dense, a row each. They are 0 in this space, and not in `all_values`."""
        self.borrowed = self.borrowed, columns, all_values, is_zero
        self.sparse.is_zero = as_bytes(is_zero)
        self.sparse.offset = ct_offset_columns(
            as_doubles(columns), len(columns), address(all_values))


cdef class BitSpace(Space):
    cdef ct_bits bits

    def __init__(self, ThreadPool pool, flags, bint single):
        if flags.itemsize != 1:
            raise TypeError(f"expected flags, not {flags.dtype}")
        cdef ptrdiff_t n, d
        n, d = flags.shape
        self.borrowed = empty((n, (d + 63) // 64), "uint64")
        cdef const uint8_t *values = as_bytes(flags)
        cdef uint64_t *words = as_words(self.borrowed)
        with nogil:
            ct_pack_flags(&pool.c, values, n, d, words)
        pool.finish()
        ct_bits_init(&self.bits, pool.c.isa, ct_bit_rows(words, n, (d + 63) // 64, 0),
                     CT_FLOAT32 if single else CT_FLOAT64)
        self.c = &self.bits.space


cdef class PackedBitSpace(Space):
    """Hamming's distance, between rows of `n_bits` that are packed in 64-bit words."""

    cdef ct_bits bits

    def __init__(self, ThreadPool pool, words, ptrdiff_t n_bits):
        self.borrowed = words
        n, n_words = words.shape
        cdef const uint64_t *values = as_words(words)
        ct_bits_init(&self.bits, pool.c.isa, ct_bit_rows(values, n, n_words, n_bits), CT_FLOAT64)
        self.c = &self.bits.space


cdef class SphereSpace(Space):
    cdef ct_sphere sphere

    def __init__(self, ThreadPool pool, directions, double radius, bint single):
        if directions.shape[1:] != (3,) or directions.dtype != float:
            raise ValueError("expected n x 3 unit vectors in float64")
        self.borrowed = directions
        ct_sphere_init(&self.sphere, pool.c.isa, as_points(directions), radius,
                       CT_FLOAT32 if single else CT_FLOAT64)
        self.c = &self.sphere.space


cdef class PartialSpace(Space):
    """Some of its pairs may have no distance. `complaint(row, other)` makes the error for one."""

    cdef ThreadPool pool
    cdef object complaint


cdef class TermwiseSpace(PartialSpace):
    """With `single`, the distances of float64 rows are rounded to float32."""

    cdef ct_termwise termwise

    def __init__(self, ThreadPool pool, points, str metric, double p=1, bint single=False,
                 complaint=None):
        totals = empty(len(points))
        self.borrowed, self.pool, self.complaint = (points, totals), pool, complaint
        cdef ct_termwise_rows rows = ct_termwise_rows(
            TERMWISE_METRICS[metric], p, as_points(points), as_doubles(totals))
        if rows.metric == CT_JENSEN_SHANNON and rows.points.type != CT_FLOAT64:
            raise TypeError("expected shares in float64")
        with nogil:
            ct_termwise_init(&pool.c, &self.termwise, rows,
                             CT_FLOAT32 if single else rows.points.type)
        pool.finish()
        if complaint is not None:
            self.termwise.undefined, self.termwise.context = report_undefined, <void *>self
        self.c = &self.termwise.space


cdef class MixedSpace(PartialSpace):
    """Two rows with no column in common have no distance."""

    cdef ct_mixed mixed

    def __init__(self, ThreadPool pool, rows, bint gower, kinds, weights, bint has_missing,
                 complaint):
        if not len(kinds) == len(weights) == rows.shape[1]:
            raise ValueError("expected a kind and a weight for each column")
        self.borrowed, self.pool, self.complaint = (rows, kinds, weights), pool, complaint
        cdef ct_mixed_columns columns = ct_mixed_columns(
            CT_GOWER if gower else CT_HUANG, as_bytes(kinds), as_doubles(weights))
        ct_mixed_init(&self.mixed, pool.c.isa, as_points(rows), columns, has_missing)
        if complaint is not None:
            self.mixed.undefined, self.mixed.context = report_undefined, <void *>self
        self.c = &self.mixed.space

    def take_root(self):
        self.mixed.takes_root = True


cdef void report_undefined(void *context, ptrdiff_t row, ptrdiff_t other) noexcept nogil:
    with gil:
        space = <PartialSpace>context
        try:
            if space.pool.error is None:
                space.pool.stop(space.complaint(row, other))
        except BaseException as error:
            space.pool.stop(error)


cdef class FunctionSpace(Space):
    """`check(distance, x, y)` converts or refuses what is not plainly a distance."""

    cdef ct_function function
    cdef ThreadPool pool
    cdef object measure, check

    def __init__(self, ThreadPool pool, rows, measure, check, bint single):
        self.borrowed, self.pool, self.measure, self.check = rows, pool, measure, check
        ct_function_init(&self.function, len(rows), CT_FLOAT32 if single else CT_FLOAT64,
                         call_function, <void *>self)
        self.c = &self.function.space

    cdef double between(self, ptrdiff_t i, FunctionSpace other, ptrdiff_t j) except -1:
        """Within a space the earlier row goes first, so that any function is symmetric."""
        if other is self and i >= j:
            return 0 if i == j else self.between(j, self, i)
        PyErr_CheckSignals()
        x, y = self.borrowed[i], other.borrowed[j]
        found = self.measure(x, y)
        cdef double distance = found if isinstance(found, float) else -1
        if not 0 <= distance < 1e38:
            distance = self.check(found, x, y)
        return <float>distance if self.c.type == CT_FLOAT32 else distance


cdef void call_function(void *x, ct_rows rows, void *y, ct_rows others,
                        double *out, ptrdiff_t stride) noexcept nogil:
    cdef ptrdiff_t i, j
    with gil:
        space = <FunctionSpace>x
        for i in range(rows.count):
            for j in range(others.count):
                out[i * stride + j] = 0
                try:
                    if space.pool.error is None:
                        out[i * stride + j] = space.between(
                            ct_row(rows, i), <FunctionSpace>y, ct_row(others, j))
                except BaseException as error:
                    space.pool.stop(error)


cdef class MatrixSpace(Space):
    cdef ct_matrix matrix

    def __init__(self, values, ptrdiff_t n):
        self.borrowed = values
        ct_matrix_init(&self.matrix, address(values), float_type(values), n, values.ndim == 1)
        self.c = &self.matrix.space

    def fault(self, ThreadPool pool, bint allows_infinity):
        cdef ptrdiff_t fault
        self.matrix.allows_infinity = allows_infinity
        with nogil:
            fault = ct_matrix_fault(&pool.c, &self.matrix)
        pool.finish()
        return None if fault < 0 else divmod(fault, self.c.n)


def pdist(ThreadPool pool, Space space, out):
    cdef void *distances = address(out)
    with nogil:
        ct_pdist(&pool.c, space.c, distances)
    pool.finish()


def cdist(ThreadPool pool, Space x, Space y, out):
    cdef void *distances = address(out)
    with nogil:
        ct_cdist(&pool.c, x.c, y.c, distances)
    pool.finish()
