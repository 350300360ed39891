from libc.stdint cimport int64_t


cdef extern from "algorithms/density/dbscan.h" nogil:
    ctypedef struct density_arena "ct_arena":
        pass

    ctypedef struct ct_index:
        const ct_space *space
        density_arena arena

    ctypedef struct ct_trail:
        pass

    ctypedef struct ct_quorum:
        const int64_t *masses
        int64_t needed
        ptrdiff_t most_rows

    cbool ct_index_build(ct_pool *, const ct_space *, ct_index *)
    void ct_index_free(ct_index *)
    ptrdiff_t ct_trail_length(const ct_index *)
    const char *ct_index_structure(const ct_index *)

    void ct_find_cores(ct_pool *, const ct_index *, double, const ct_quorum *, uint8_t *,
                       ct_trail *)
    void ct_join_cores(ct_pool *, const ct_index *, double, const uint8_t *, const ct_trail *,
                       ptrdiff_t *)
    void ct_attach_borders(ct_pool *, const ct_index *, double, const uint8_t *, const ct_trail *,
                           ptrdiff_t *)
    void ct_k_distances(ct_pool *, const ct_index *, const ct_quorum *, double *)

    void ct_graph_find_cores(ct_pool *, const ct_csr *, double, const ct_quorum *, uint8_t *)
    void ct_graph_join_cores(ct_pool *, const ct_csr *, double, const uint8_t *, ptrdiff_t *)
    void ct_graph_nearest_cores(ct_pool *, const ct_csr *, double, const uint8_t *, ptrdiff_t *)
    void ct_graph_k_distances(ct_pool *, const ct_csr *, const ct_quorum *, double *)


cdef extern from "algorithms/density/marks.h" nogil:
    ctypedef struct ct_marks:
        pass

    cbool ct_mark(ct_pool *, density_arena *, const ct_index *, const uint8_t *, ct_marks *)
    void ct_hide_copies(const ct_index *, ct_marks *)
    void ct_nearest_marked(ct_pool *, const ct_index *, const ct_marks *, const ct_space *, double,
                           ptrdiff_t *)


cdef ct_quorum as_quorum(quorum) except *:
    return ct_quorum(<int64_t *>address(quorum.masses), quorum.needed, quorum.most_rows)


cdef class NeighborIndex:
    """The rows of a space, arranged for DBSCAN's passes. Once built, it is only read."""

    cdef ct_index index
    cdef Space space

    def __init__(self, ThreadPool pool, Space space):
        self.space = space
        with nogil:
            ct_index_build(&pool.c, space.c, &self.index)
        pool.finish()

    def __dealloc__(self):
        ct_index_free(&self.index)

    @property
    def structure(self):
        return ct_index_structure(&self.index).decode()

    @property
    def trail_length(self):
        return ct_trail_length(&self.index)

    def find_cores(self, ThreadPool pool, double eps, quorum, is_core, trail):
        cdef ct_quorum needs = as_quorum(quorum)
        cdef uint8_t *cores = <uint8_t *>address(is_core)
        cdef ct_trail *notes = <ct_trail *>address(trail)
        with nogil:
            ct_find_cores(&pool.c, &self.index, eps, &needs, cores, notes)
        pool.finish()

    def join_cores(self, ThreadPool pool, double eps, is_core, trail, labels):
        cdef uint8_t *cores = <uint8_t *>address(is_core)
        cdef ct_trail *notes = <ct_trail *>address(trail)
        cdef ptrdiff_t *out = <ptrdiff_t *>address(labels)
        with nogil:
            ct_join_cores(&pool.c, &self.index, eps, cores, notes, out)
        pool.finish()

    def attach_borders(self, ThreadPool pool, double eps, is_core, trail, labels):
        cdef uint8_t *cores = <uint8_t *>address(is_core)
        cdef ct_trail *notes = <ct_trail *>address(trail)
        cdef ptrdiff_t *out = <ptrdiff_t *>address(labels)
        with nogil:
            ct_attach_borders(&pool.c, &self.index, eps, cores, notes, out)
        pool.finish()

    def k_distances(self, ThreadPool pool, quorum, distances):
        cdef ct_quorum needs = as_quorum(quorum)
        cdef double *out = <double *>address(distances)
        with nogil:
            ct_k_distances(&pool.c, &self.index, &needs, out)
        pool.finish()


cdef class NearestIndex(NeighborIndex):
    """Finds the nearest of its rows to the rows of another space."""

    cdef ct_marks marks

    def __init__(self, ThreadPool pool, Space space):
        NeighborIndex.__init__(self, pool, space)
        with nogil:
            if ct_mark(&pool.c, &self.index.arena, &self.index, NULL, &self.marks):
                ct_hide_copies(&self.index, &self.marks)
        pool.finish()

    def nearest(self, ThreadPool pool, Space queries, double eps, rows):
        cdef ptrdiff_t *out = <ptrdiff_t *>address(rows)
        with nogil:
            ct_nearest_marked(&pool.c, &self.index, &self.marks, queries.c, eps, out)
        pool.finish()


def graph_find_cores(ThreadPool pool, graph, double eps, quorum, is_core):
    cdef ct_csr csr = as_csr(graph)
    cdef ct_quorum needs = as_quorum(quorum)
    cdef uint8_t *cores = <uint8_t *>address(is_core)
    with nogil:
        ct_graph_find_cores(&pool.c, &csr, eps, &needs, cores)
    pool.finish()


def graph_join_cores(ThreadPool pool, graph, double eps, is_core, labels):
    cdef ct_csr csr = as_csr(graph)
    cdef uint8_t *cores = <uint8_t *>address(is_core)
    cdef ptrdiff_t *out = <ptrdiff_t *>address(labels)
    with nogil:
        ct_graph_join_cores(&pool.c, &csr, eps, cores, out)
    pool.finish()


def graph_nearest_cores(ThreadPool pool, graph, double eps, is_core, nearest):
    cdef ct_csr csr = as_csr(graph)
    cdef uint8_t *cores = <uint8_t *>address(is_core)
    cdef ptrdiff_t *out = <ptrdiff_t *>address(nearest)
    with nogil:
        ct_graph_nearest_cores(&pool.c, &csr, eps, cores, out)
    pool.finish()


def graph_k_distances(ThreadPool pool, graph, quorum, distances):
    cdef ct_csr csr = as_csr(graph)
    cdef ct_quorum needs = as_quorum(quorum)
    cdef double *out = <double *>address(distances)
    with nogil:
        ct_graph_k_distances(&pool.c, &csr, &needs, out)
    pool.finish()
