from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy


cdef extern from "base/graph.h" nogil:
    ctypedef struct graph_arena "ct_arena":
        pass

    ctypedef struct ct_graph:
        ptrdiff_t n
        ptrdiff_t *starts
        int32_t *neighbors
        double *weights

    void free_graph_arena "ct_arena_free"(graph_arena *)
    ptrdiff_t ct_components(ct_pool *, const ct_graph *, ptrdiff_t *)
    cbool ct_graph_from_matrix(ct_pool *, graph_arena *, const ct_csr *, double, ct_graph *)


cdef extern from "algorithms/graph/leiden.h" nogil:
    ctypedef struct ct_leiden_options:
        double resolution
        ptrdiff_t max_iterations
        uint64_t seed
        const ptrdiff_t *bundles

    double ct_leiden(ct_pool *, const ct_graph *, const ct_leiden_options *, ptrdiff_t *)


cdef class Graph:
    """An undirected graph with positive weights. Once built, it is only read."""

    cdef ct_graph c
    cdef graph_arena arena

    def __dealloc__(self):
        free_graph_arena(&self.arena)

    @staticmethod
    def from_matrix(ThreadPool pool, matrix, double unit):
        cdef Graph graph = Graph()
        cdef ct_csr csr = as_csr(matrix)
        with nogil:
            ct_graph_from_matrix(&pool.c, &graph.arena, &csr, unit, &graph.c)
        pool.finish()
        return graph

    @property
    def n(self):
        return self.c.n

    @property
    def n_entries(self):
        return self.c.starts[self.c.n]

    def components(self, ThreadPool pool, labels):
        cdef ptrdiff_t *out = as_indices(labels)
        cdef ptrdiff_t count
        with nogil:
            count = ct_components(&pool.c, &self.c, out)
        pool.finish()
        return count

    def copy_to(self, weights, neighbors, starts):
        cdef size_t count = self.n_entries
        memcpy(address(weights), self.c.weights, count * sizeof(double))
        memcpy(address(neighbors), self.c.neighbors, count * sizeof(int32_t))
        memcpy(address(starts), self.c.starts, (self.c.n + 1) * sizeof(ptrdiff_t))

    def leiden(self, ThreadPool pool, double resolution, ptrdiff_t max_iterations, uint64_t seed,
               bundles, labels):
        cdef ct_leiden_options options = ct_leiden_options(
            resolution, max_iterations, seed, as_indices(bundles))
        cdef ptrdiff_t *out = as_indices(labels)
        cdef double modularity
        with nogil:
            modularity = ct_leiden(&pool.c, &self.c, &options, out)
        pool.finish()
        return modularity
