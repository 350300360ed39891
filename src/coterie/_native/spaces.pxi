from libc.stdint cimport uint8_t


cdef extern from "spaces/space.h" nogil:
    ctypedef struct ct_space:
        ptrdiff_t n
        ct_type type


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

    ctypedef struct ct_magnitudes:
        cbool finite
        double largest, smallest

    void ct_dense_init(ct_dense *, ct_isa, ct_points, ct_metric, const uint8_t *, cbool)
    ct_magnitudes ct_survey(ct_team *, const ct_points *)
    void ct_unit_rows(ct_team *, const ct_points *, cbool, void *, uint8_t *)


cdef extern from "spaces/matrix.h" nogil:
    ctypedef struct ct_matrix:
        ct_space space

    void ct_matrix_init(ct_matrix *, const void *, ct_type, ptrdiff_t, cbool)
    ptrdiff_t ct_matrix_fault(ct_team *, const ct_matrix *)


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

    ctypedef struct ct_sparse:
        ct_space space

    void ct_sparse_init(ct_team *, ct_sparse *, ct_csr, ct_sparse_metric, double *)
    void ct_sparse_unit_rows(ct_team *, const ct_csr *, void *, uint8_t *)


cdef extern from "algorithms/pairwise.h" nogil:
    void ct_pdist(ct_team *, const ct_space *, void *)
    void ct_cdist(ct_team *, const ct_space *, const ct_space *, void *)


cdef dict DENSE_METRICS = {
    "euclidean": CT_EUCLIDEAN,
    "sqeuclidean": CT_SQEUCLIDEAN,
    "manhattan": CT_MANHATTAN,
    "chebyshev": CT_CHEBYSHEV,
    "hamming": CT_HAMMING,
    "cosine": CT_COSINE,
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
    return ct_csr(address(rows.values), <ptrdiff_t *>address(rows.columns),
                  <ptrdiff_t *>address(rows.starts), n, d, float_type(rows.values))


cdef class Space:
    cdef const ct_space *c
    cdef object borrowed

    @property
    def n(self):
        return self.c.n

    @property
    def dtype(self):
        return "float32" if self.c.type == CT_FLOAT32 else "float64"


cdef class DenseSpace(Space):
    cdef ct_dense dense

    def __init__(self, Team team, points, str metric, is_zero=None, bint extreme=False):
        self.borrowed = points, is_zero
        ct_dense_init(&self.dense, team.c.isa, as_points(points), DENSE_METRICS[metric],
                      <uint8_t *>address(is_zero), extreme)
        self.c = &self.dense.space


cdef class SparseSpace(Space):
    cdef ct_sparse sparse

    def __init__(self, Team team, rows, str metric, sizes):
        self.borrowed = rows, sizes
        cdef ct_csr csr = as_csr(rows)
        cdef ct_sparse_metric known = SPARSE_METRICS[metric]
        cdef double *scratch = <double *>address(sizes)
        with nogil:
            ct_sparse_init(&team.c, &self.sparse, csr, known, scratch)
        self.c = &self.sparse.space
        team.finish()


cdef class MatrixSpace(Space):
    cdef ct_matrix matrix

    def __init__(self, values, ptrdiff_t n):
        self.borrowed = values
        ct_matrix_init(&self.matrix, address(values), float_type(values), n, values.ndim == 1)
        self.c = &self.matrix.space

    def fault(self, Team team):
        cdef ptrdiff_t fault
        with nogil:
            fault = ct_matrix_fault(&team.c, &self.matrix)
        team.finish()
        return None if fault < 0 else divmod(fault, self.c.n)


def survey(Team team, values):
    cdef ct_points points = as_points(values)
    cdef ct_magnitudes found
    with nogil:
        found = ct_survey(&team.c, &points)
    team.finish()
    return found.finite, found.largest, found.smallest


def unit_rows(Team team, values, bint centre, out, is_zero):
    cdef ct_points points = as_points(values)
    cdef void *rows = address(out)
    cdef uint8_t *flags = <uint8_t *>address(is_zero)
    with nogil:
        ct_unit_rows(&team.c, &points, centre, rows, flags)
    team.finish()


def sparse_unit_rows(Team team, rows, out, is_zero):
    cdef ct_csr csr = as_csr(rows)
    cdef void *values = address(out)
    cdef uint8_t *flags = <uint8_t *>address(is_zero)
    with nogil:
        ct_sparse_unit_rows(&team.c, &csr, values, flags)
    team.finish()


def pdist(Team team, Space space, out):
    cdef void *distances = address(out)
    with nogil:
        ct_pdist(&team.c, space.c, distances)
    team.finish()


def cdist(Team team, Space x, Space y, out):
    cdef void *distances = address(out)
    with nogil:
        ct_cdist(&team.c, x.c, y.c, distances)
    team.finish()
