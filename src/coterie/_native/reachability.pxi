cdef extern from "algorithms/density/hdbscan.h" nogil:
    ctypedef struct ct_condensed_cluster:
        pass

    ctypedef struct ct_selection:
        cbool leaves, allows_root
        double max_size, max_birth

    ptrdiff_t ct_condense_tree(ct_pool *, const ct_link *, const double *, ptrdiff_t, ptrdiff_t,
                               ct_condensed_cluster *, ptrdiff_t *, double *)
    void ct_select_clusters(ct_pool *, const ct_condensed_cluster *, ptrdiff_t, ct_selection,
                            ptrdiff_t *)


def condense_tree(ThreadPool pool, linkage, lambdas, ptrdiff_t min_size, clusters,
                  row_clusters=None, row_lambdas=None):
    cdef const ct_link *links = as_links(linkage)
    cdef const double *levels = as_doubles(lambdas)
    cdef ct_condensed_cluster *out = <ct_condensed_cluster *>as_doubles(clusters)
    cdef ptrdiff_t *last_clusters = as_indices(row_clusters)
    cdef double *last_lambdas = as_doubles(row_lambdas)
    cdef ptrdiff_t n = len(linkage) + 1, count
    with nogil:
        count = ct_condense_tree(&pool.c, links, levels, n, min_size, out, last_clusters,
                                 last_lambdas)
    pool.finish()
    return count


def select_clusters(ThreadPool pool, clusters, bint leaves, bint allows_root, double max_size,
                    double max_birth, selected):
    cdef const ct_condensed_cluster *table = <ct_condensed_cluster *>as_doubles(clusters)
    cdef ct_selection rule = ct_selection(leaves, allows_root, max_size, max_birth)
    cdef ptrdiff_t *out = as_indices(selected)
    cdef ptrdiff_t count = len(clusters)
    with nogil:
        ct_select_clusters(&pool.c, table, count, rule, out)
    pool.finish()


cdef extern from "algorithms/density/optics.h" nogil:
    ctypedef struct ct_optics_input:
        ptrdiff_t n
        const double *core_distances
        ct_neighbors lists
        const ct_tree_edge *tree

    void ct_optics(ct_pool *, const ct_optics_input *, double, ptrdiff_t *, double *, ptrdiff_t *)
    ptrdiff_t ct_extract_xi(ct_pool *, const double *, const ptrdiff_t *, ptrdiff_t, double,
                            ptrdiff_t, ptrdiff_t, ptrdiff_t *)
    ptrdiff_t ct_xi_valleys(ct_pool *, const double *, const ptrdiff_t *, ptrdiff_t, double,
                            ptrdiff_t, ptrdiff_t, ptrdiff_t, ptrdiff_t *)


cdef extern from "algorithms/density/lumbermark.h" nogil:
    ptrdiff_t ct_lumbermark(ct_pool *, const ct_tree_edge *, ptrdiff_t, ptrdiff_t, ptrdiff_t *)


cdef extern from "algorithms/hierarchy/hierarchy.h" nogil:
    void ct_link_edges(ct_pool *, const ct_tree_edge *, ptrdiff_t, ct_link *)


cdef extern from "algorithms/evaluation/dbcv.h" nogil:
    void ct_dbcv(ct_pool *, const ct_space *, ct_grouping, ptrdiff_t, double *, double *)


def link_edges(ThreadPool pool, edges, out):
    cdef const ct_tree_edge *tree = as_tree_edges(edges)
    cdef ct_link *links = as_links(out)
    cdef ptrdiff_t count = len(edges)
    with nogil:
        ct_link_edges(&pool.c, tree, count, links)
    pool.finish()


def optics(ThreadPool pool, core_distances, neighbors, edges, double max_eps, order, reachability,
           predecessors):
    cdef ct_optics_input pairs = ct_optics_input(len(order), as_doubles(core_distances),
                                                 as_neighbors(neighbors[0], neighbors[1]),
                                                 as_tree_edges(edges))
    cdef ptrdiff_t *rows = as_indices(order)
    cdef double *distances = as_doubles(reachability)
    cdef ptrdiff_t *sources = as_indices(predecessors)
    with nogil:
        ct_optics(&pool.c, &pairs, max_eps, rows, distances, sources)
    pool.finish()


def extract_xi(ThreadPool pool, plot, predecessors, double xi, ptrdiff_t min_samples,
               ptrdiff_t min_size, labels):
    cdef const double *values = as_doubles(plot)
    cdef const ptrdiff_t *sources = as_indices(predecessors)
    cdef ptrdiff_t *out = as_indices(labels)
    cdef ptrdiff_t n = len(plot), count
    with nogil:
        count = ct_extract_xi(&pool.c, values, sources, n, xi, min_samples, min_size, out)
    pool.finish()
    return count


def xi_valleys(ThreadPool pool, plot, predecessors, double xi, ptrdiff_t min_samples,
               ptrdiff_t min_size, valleys):
    cdef const double *values = as_doubles(plot)
    cdef const ptrdiff_t *sources = as_indices(predecessors)
    cdef ptrdiff_t *out = as_indices(valleys)
    cdef ptrdiff_t n = len(plot), room = len(valleys) // 2, count
    with nogil:
        count = ct_xi_valleys(&pool.c, values, sources, n, xi, min_samples, min_size, room, out)
    pool.finish()
    return count


def lumbermark(ThreadPool pool, edges, ptrdiff_t k, groups):
    cdef const ct_tree_edge *tree = as_tree_edges(edges)
    cdef ptrdiff_t *out = as_indices(groups)
    cdef ptrdiff_t n = len(groups), count
    with nogil:
        count = ct_lumbermark(&pool.c, tree, n, k, out)
    pool.finish()
    return count


def dbcv(ThreadPool pool, Space space, grouping, ptrdiff_t d, sparseness, separation):
    cdef ct_grouping groups = as_grouping(grouping)
    cdef double *within = as_doubles(sparseness)
    cdef double *between = as_doubles(separation)
    with nogil:
        ct_dbcv(&pool.c, space.c, groups, d, within, between)
    pool.finish()
