cdef extern from "algorithms/hierarchy/hierarchy.h" nogil:
    ctypedef enum ct_linkage_method:
        CT_CUSTOM

    ctypedef struct ct_coefficients:
        double alpha_a, alpha_b, beta, gamma

    ctypedef struct ct_linkage:
        ct_linkage_method method
        ct_coefficients constant
        void (*coefficients_for)(void *, double, double, const double *, ptrdiff_t,
                                 ct_coefficients *) noexcept nogil
        void *context

    ctypedef struct ct_link:
        pass

    void ct_link_matrix(ct_pool *, const ct_space *, const ct_linkage *, cbool, ct_link *)
    cbool ct_link_centers(ct_pool *, const ct_points *, const uint8_t *, ct_linkage_method,
                          ct_link *, ptrdiff_t *)
    void ct_link_connected(ct_pool *, const ct_space *, const ct_points *, const ct_graph *,
                           ct_linkage_method, ct_link *)
    void ct_link_single(ct_pool *, const ct_space *, ct_link *)
    void ct_diana(ct_pool *, const ct_space *, ct_link *)

    int ct_tree_check(ct_pool *, const ct_link *, ptrdiff_t, ptrdiff_t *)
    cbool ct_tree_starts(ct_pool *, const ct_link *, ptrdiff_t, ptrdiff_t *)
    void ct_tree_cut(ct_pool *, const ct_link *, ptrdiff_t, ptrdiff_t, double, ptrdiff_t *)
    void ct_order_leaves(ct_pool *, const ct_space *, ct_link *)
    void ct_cophenetic(ct_pool *, const ct_link *, ptrdiff_t, double *)
    double ct_cophenetic_correlation(ct_pool *, const ct_link *, const ct_space *)


# In the order of ct_linkage_method.
LINKAGES = ("single", "complete", "average", "weighted", "ward", "centroid", "median")


cdef ct_link *as_links(linkage) except? NULL:
    return <ct_link *>as_doubles(linkage)


cdef void vary_coefficients(void *context, double size_a, double size_b, const double *sizes,
                            ptrdiff_t count, ct_coefficients *out) noexcept nogil:
    cdef const ct_coefficients *found
    cdef ptrdiff_t i
    with gil:
        pool, function = <tuple>context
        try:
            table = function(size_a, size_b, (<const char *>sizes)[:count * sizeof(double)])
            found = <ct_coefficients *>address(table)
            for i in range(count):
                out[i] = found[i]
        except BaseException as error:
            (<ThreadPool>pool).stop(error)


def link_matrix(ThreadPool pool, Space space, rule, out, bint heap_only=False):
    """`rule` is a name, four numbers, or a function of two sizes and the bytes of the others'."""
    cdef ct_linkage linkage = ct_linkage(CT_CUSTOM, ct_coefficients(0, 0, 0, 0), NULL, NULL)
    cdef ct_link *links = as_links(out)
    context = pool, rule
    if isinstance(rule, str):
        linkage.method = LINKAGES.index(rule)
    elif callable(rule):
        linkage.coefficients_for = vary_coefficients
        linkage.context = <void *>context
    else:
        linkage.constant = ct_coefficients(rule[0], rule[1], rule[2], rule[3])
    with nogil:
        ct_link_matrix(&pool.c, space.c, &linkage, heap_only, links)
    pool.finish()


def link_centers(ThreadPool pool, rows, is_zero, str linkage, out):
    """The number of distances that it took, or None if their squares left float64's range."""
    cdef ct_points points = as_points(rows)
    cdef ct_linkage_method method = LINKAGES.index(linkage)
    cdef ct_link *links = as_links(out)
    cdef const uint8_t *zero = as_bytes(is_zero)
    cdef bint in_range
    cdef ptrdiff_t n_distances = 0
    with nogil:
        in_range = ct_link_centers(&pool.c, &points, zero, method, links, &n_distances)
    pool.finish()
    return n_distances if in_range else None


def link_connected(ThreadPool pool, Space space, rows, Graph graph, str linkage, out):
    """`rows` are the space's, if it is dense and Euclidean, and else None."""
    cdef ct_points points
    cdef const ct_points *given = NULL
    cdef ct_linkage_method method = LINKAGES.index(linkage)
    cdef ct_link *links = as_links(out)
    if rows is not None:
        points, given = as_points(rows), &points
    with nogil:
        ct_link_connected(&pool.c, space.c, given, &graph.c, method, links)
    pool.finish()


def link_single(ThreadPool pool, Space space, out):
    cdef ct_link *links = as_links(out)
    with nogil:
        ct_link_single(&pool.c, space.c, links)
    pool.finish()


def diana(ThreadPool pool, Space space, out):
    cdef ct_link *links = as_links(out)
    with nogil:
        ct_diana(&pool.c, space.c, links)
    pool.finish()


def tree_check(ThreadPool pool, linkage):
    """A ct_link_fault, which is 0 for none, and the row that has it."""
    cdef const ct_link *links = as_links(linkage)
    cdef ptrdiff_t n = len(linkage) + 1, row = 0
    cdef int fault
    with nogil:
        fault = ct_tree_check(&pool.c, links, n, &row)
    pool.finish()
    return fault, row


def tree_starts(ThreadPool pool, linkage, out):
    cdef const ct_link *links = as_links(linkage)
    cdef ptrdiff_t n = len(linkage) + 1
    cdef ptrdiff_t *starts = as_indices(out)
    with nogil:
        ct_tree_starts(&pool.c, links, n, starts)
    pool.finish()


def tree_cut(ThreadPool pool, linkage, ptrdiff_t n_links, double height, out):
    cdef const ct_link *links = as_links(linkage)
    cdef ptrdiff_t n = len(linkage) + 1
    cdef ptrdiff_t *labels = as_indices(out)
    with nogil:
        ct_tree_cut(&pool.c, links, n, n_links, height, labels)
    pool.finish()


def order_leaves(ThreadPool pool, Space space, linkage):
    cdef ct_link *links = as_links(linkage)
    with nogil:
        ct_order_leaves(&pool.c, space.c, links)
    pool.finish()


def cophenetic(ThreadPool pool, linkage, out):
    cdef const ct_link *links = as_links(linkage)
    cdef ptrdiff_t n = len(linkage) + 1
    cdef double *heights = as_doubles(out)
    with nogil:
        ct_cophenetic(&pool.c, links, n, heights)
    pool.finish()


def cophenetic_correlation(ThreadPool pool, linkage, Space space):
    cdef const ct_link *links = as_links(linkage)
    cdef double correlation
    with nogil:
        correlation = ct_cophenetic_correlation(&pool.c, links, space.c)
    pool.finish()
    return correlation
