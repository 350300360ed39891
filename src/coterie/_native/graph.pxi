from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy


cdef extern from "base/graph.h" nogil:
    ctypedef struct ct_graph:
        ptrdiff_t n
        ptrdiff_t *starts
        int32_t *neighbors
        double *weights

    ptrdiff_t ct_components(ct_pool *, const ct_graph *, ptrdiff_t *)
    cbool ct_graph_from_matrix(ct_pool *, ct_arena *, const ct_csr *, double, ct_graph *)


cdef extern from "algorithms/graph/leiden.h" nogil:
    ctypedef struct ct_leiden_options:
        double resolution
        ptrdiff_t max_iterations
        uint64_t seed

    double ct_leiden(ct_pool *, const ct_graph *, const double *, const ct_leiden_options *,
                     ptrdiff_t *)


cdef extern from "algorithms/graph/neighbor_graph.h" nogil:
    ctypedef struct ct_neighbor_lists:
        ptrdiff_t n, k
        const ptrdiff_t *rows
        const double *distances

    cbool ct_neighbor_graph(ct_pool *, ct_arena *, ct_neighbor_lists, double, const double *,
                            ct_graph *)
    void ct_vote(ct_pool *, const ct_csr *, const ptrdiff_t *, ptrdiff_t, ptrdiff_t *)


cdef extern from "algorithms/graph/laplacian.h" nogil:
    ctypedef struct ct_laplacian:
        pass

    ctypedef struct ct_node_order:
        ptrdiff_t *nodes
        double *strengths

    ct_laplacian *ct_laplacian_new(ct_pool *, ct_arena *, const ct_graph *, const double *,
                                   ct_node_order)
    void ct_laplacian_product(ct_pool *, ct_laplacian *, const double *, ptrdiff_t, double *)
    void ct_laplacian_precondition(ct_pool *, ct_laplacian *, double, const double *, ptrdiff_t,
                                   double *)


cdef class Graph:
    """An undirected graph with positive weights. Once built, it is only read."""

    cdef ct_graph c
    cdef ct_arena arena

    def __dealloc__(self):
        ct_arena_free(&self.arena)

    @staticmethod
    def from_matrix(ThreadPool pool, matrix, double unit):
        cdef Graph graph = Graph()
        cdef ct_csr csr = as_csr(matrix)
        with nogil:
            ct_graph_from_matrix(&pool.c, &graph.arena, &csr, unit, &graph.c)
        pool.finish()
        return graph

    @staticmethod
    def from_neighbors(ThreadPool pool, rows, distances, double sharpness, counts):
        cdef Graph graph = Graph()
        cdef ct_neighbor_lists lists = ct_neighbor_lists(
            rows.shape[0], rows.shape[1], as_indices(rows), as_doubles(distances))
        cdef const double *by_row = as_doubles(counts)
        with nogil:
            ct_neighbor_graph(&pool.c, &graph.arena, lists, sharpness, by_row, &graph.c)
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

    def leiden(self, ThreadPool pool, loops, double resolution, ptrdiff_t max_iterations,
               uint64_t seed, labels):
        cdef ct_leiden_options options = ct_leiden_options(resolution, max_iterations, seed)
        cdef const double *by_node = as_doubles(loops)
        cdef ptrdiff_t *out = as_indices(labels)
        cdef double modularity
        with nogil:
            modularity = ct_leiden(&pool.c, &self.c, by_node, &options, out)
        pool.finish()
        return modularity


cdef class Laplacian:
    """A graph's normalised Laplacian, with the scratch memory of one call."""

    cdef ct_laplacian *c
    cdef ct_arena arena
    cdef ThreadPool pool

    def __init__(self, ThreadPool pool, Graph graph, loops, nodes, strengths):
        cdef const double *by_node = as_doubles(loops)
        cdef ct_node_order order = ct_node_order(as_indices(nodes), as_doubles(strengths))
        self.pool = pool
        with nogil:
            self.c = ct_laplacian_new(&pool.c, &self.arena, &graph.c, by_node, order)
        pool.finish()

    def __dealloc__(self):
        ct_arena_free(&self.arena)

    def product(self, vectors, products):
        cdef const double *x = as_doubles(vectors)
        cdef double *out = as_doubles(products)
        cdef ptrdiff_t width = vectors.shape[1]
        with nogil:
            ct_laplacian_product(&self.pool.c, self.c, x, width, out)
        self.pool.finish()

    def precondition(self, double shift, vectors, products):
        cdef const double *x = as_doubles(vectors)
        cdef double *out = as_doubles(products)
        cdef ptrdiff_t width = vectors.shape[1]
        with nogil:
            ct_laplacian_precondition(&self.pool.c, self.c, shift, x, width, out)
        self.pool.finish()


def vote(ThreadPool pool, votes, labels, ptrdiff_t n_labels, winners):
    cdef ct_csr csr = as_csr(votes)
    cdef const ptrdiff_t *by_column = as_indices(labels)
    cdef ptrdiff_t *out = as_indices(winners)
    with nogil:
        ct_vote(&pool.c, &csr, by_column, n_labels, out)
    pool.finish()
