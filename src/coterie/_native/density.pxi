from libc.stdint cimport int64_t


cdef extern from "algorithms/density/dbscan.h" nogil:
    ctypedef struct ct_regions:
        pass

    ctypedef struct ct_min_samples:
        const int64_t *weights
        int64_t needed
        ptrdiff_t most_rows

    ct_regions ct_regions_of(const ct_index *, void *)
    ptrdiff_t ct_region_masks(const ct_index *)

    void ct_find_cores(ct_pool *, const ct_index *, double, const ct_min_samples *, uint8_t *,
                       ct_regions)
    void ct_join_cores(ct_pool *, const ct_index *, double, const uint8_t *, ct_regions,
                       ptrdiff_t *)
    void ct_attach_borders(ct_pool *, const ct_index *, double, const uint8_t *, ct_regions,
                           ptrdiff_t *)
    void ct_k_distances(ct_pool *, const ct_index *, const ct_min_samples *, double *)

    void ct_graph_find_cores(ct_pool *, const ct_csr *, double, const ct_min_samples *, uint8_t *)
    void ct_graph_join_cores(ct_pool *, const ct_csr *, double, const uint8_t *, ptrdiff_t *)
    void ct_graph_nearest_cores(ct_pool *, const ct_csr *, double, const uint8_t *, ptrdiff_t *)
    void ct_graph_k_distances(ct_pool *, const ct_csr *, const ct_min_samples *, double *)


cdef extern from "neighbors/spanning_tree.h" nogil:
    ctypedef struct ct_tree_edge:
        pass

    void ct_spanning_tree(ct_pool *, const ct_index *, ct_neighbors, ct_tree_edge *)
    void ct_stored_spanning_tree(ct_pool *, const ct_csr *, const double *, ct_tree_edge *)


cdef ct_min_samples as_min_samples(rule) except *:
    cdef void *weights = checked_address(rule.weights, "lq", sizeof(int64_t))
    return ct_min_samples(<int64_t *>weights, rule.needed, rule.most_rows)


cdef ct_regions as_regions(NeighborIndex index, masks) except *:
    return ct_regions_of(&index.c, checked_address(masks, "IL", 4))


def count_region_masks(NeighborIndex index):
    return ct_region_masks(&index.c)


def find_cores(ThreadPool pool, NeighborIndex index, double eps, min_samples, is_core, regions):
    cdef ct_min_samples needs = as_min_samples(min_samples)
    cdef uint8_t *cores = as_bytes(is_core)
    cdef ct_regions notes = as_regions(index, regions)
    with nogil:
        ct_find_cores(&pool.c, &index.c, eps, &needs, cores, notes)
    pool.finish()


def label_by_cores(ThreadPool pool, NeighborIndex index, double eps, is_core, regions, labels):
    cdef uint8_t *cores = as_bytes(is_core)
    cdef ct_regions notes = as_regions(index, regions)
    cdef ptrdiff_t *out = as_indices(labels)
    with nogil:
        ct_join_cores(&pool.c, &index.c, eps, cores, notes, out)
        ct_attach_borders(&pool.c, &index.c, eps, cores, notes, out)
    pool.finish()


def k_distances(ThreadPool pool, NeighborIndex index, min_samples, distances):
    cdef ct_min_samples needs = as_min_samples(min_samples)
    cdef double *out = as_doubles(distances)
    with nogil:
        ct_k_distances(&pool.c, &index.c, &needs, out)
    pool.finish()


def graph_find_cores(ThreadPool pool, graph, double eps, min_samples, is_core):
    cdef ct_csr csr = as_csr(graph)
    cdef ct_min_samples needs = as_min_samples(min_samples)
    cdef uint8_t *cores = as_bytes(is_core)
    with nogil:
        ct_graph_find_cores(&pool.c, &csr, eps, &needs, cores)
    pool.finish()


def graph_join_cores(ThreadPool pool, graph, double eps, is_core, labels):
    cdef ct_csr csr = as_csr(graph)
    cdef uint8_t *cores = as_bytes(is_core)
    cdef ptrdiff_t *out = as_indices(labels)
    with nogil:
        ct_graph_join_cores(&pool.c, &csr, eps, cores, out)
    pool.finish()


def graph_nearest_cores(ThreadPool pool, graph, double eps, is_core, nearest):
    cdef ct_csr csr = as_csr(graph)
    cdef uint8_t *cores = as_bytes(is_core)
    cdef ptrdiff_t *out = as_indices(nearest)
    with nogil:
        ct_graph_nearest_cores(&pool.c, &csr, eps, cores, out)
    pool.finish()


def graph_k_distances(ThreadPool pool, graph, min_samples, distances):
    cdef ct_csr csr = as_csr(graph)
    cdef ct_min_samples needs = as_min_samples(min_samples)
    cdef double *out = as_doubles(distances)
    with nogil:
        ct_graph_k_distances(&pool.c, &csr, &needs, out)
    pool.finish()


cdef ct_tree_edge *as_tree_edges(edges) except? NULL:
    return <ct_tree_edge *>checked_address(edges, "T", sizeof(ct_tree_edge))


def spanning_tree(ThreadPool pool, NeighborIndex index, ptrdiff_t k, core_distances, rows,
                  distances, edges):
    cdef ct_neighbors nearest = ct_neighbors(k, as_indices(rows), as_doubles(distances),
                                             as_doubles(core_distances), False, False)
    cdef ct_tree_edge *out = as_tree_edges(edges)
    with nogil:
        ct_spanning_tree(&pool.c, &index.c, nearest, out)
    pool.finish()


def stored_spanning_tree(ThreadPool pool, graph, core_distances, edges):
    cdef ct_csr csr = as_csr(graph)
    cdef const double *cores = as_doubles(core_distances)
    cdef ct_tree_edge *out = as_tree_edges(edges)
    with nogil:
        ct_stored_spanning_tree(&pool.c, &csr, cores, out)
    pool.finish()
