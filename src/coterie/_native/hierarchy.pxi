cdef extern from "algorithms/hierarchy/hierarchy.h" nogil:
    ctypedef enum ct_method:
        CT_CUSTOM

    ctypedef struct ct_coefficients:
        double alpha_a, alpha_b, beta, gamma

    ctypedef struct ct_linkage:
        ct_method method
        ct_coefficients constant
        void (*vary)(void *, double, double, const double *, ptrdiff_t,
                     ct_coefficients *) noexcept nogil
        void *context

    ctypedef struct ct_link:
        pass

    void ct_link_matrix(ct_team *, const ct_space *, const ct_linkage *, cbool, ct_link *)
    cbool ct_link_centres(ct_team *, const ct_points *, ct_method, ct_link *)
    void ct_link_single(ct_team *, const ct_space *, ct_link *)
    void ct_diana(ct_team *, const ct_space *, ct_link *)

    int ct_tree_check(ct_team *, const ct_link *, ptrdiff_t, ptrdiff_t *)
    cbool ct_tree_starts(ct_team *, const ct_link *, ptrdiff_t, ptrdiff_t *)
    void ct_tree_cut(ct_team *, const ct_link *, ptrdiff_t, ptrdiff_t, double, ptrdiff_t *)
    void ct_cophenetic(ct_team *, const ct_link *, ptrdiff_t, double *)
    double ct_cophenetic_correlation(ct_team *, const ct_link *, const ct_space *)


# In the order of ct_method.
LINKAGES = ("single", "complete", "average", "weighted", "ward", "centroid", "median")


cdef void vary_coefficients(void *context, double size_a, double size_b, const double *sizes,
                            ptrdiff_t count, ct_coefficients *out) noexcept nogil:
    cdef const ct_coefficients *found
    cdef ptrdiff_t i
    with gil:
        team, function = <tuple>context
        try:
            table = function(size_a, size_b, (<const char *>sizes)[:count * sizeof(double)])
            found = <ct_coefficients *>address(table)
            for i in range(count):
                out[i] = found[i]
        except BaseException as error:
            (<Team>team).stop(error)


def link_matrix(Team team, Space space, rule, out, bint heap_only=False):
    """`rule` is a name, four numbers, or a function of two sizes and the bytes of the others'."""
    cdef ct_linkage linkage = ct_linkage(CT_CUSTOM, ct_coefficients(0, 0, 0, 0), NULL, NULL)
    cdef ct_link *links = <ct_link *>address(out)
    context = team, rule
    if isinstance(rule, str):
        linkage.method = LINKAGES.index(rule)
    elif callable(rule):
        linkage.vary = vary_coefficients
        linkage.context = <void *>context
    else:
        linkage.constant = ct_coefficients(rule[0], rule[1], rule[2], rule[3])
    with nogil:
        ct_link_matrix(&team.c, space.c, &linkage, heap_only, links)
    team.finish()


def link_centres(Team team, rows, str linkage, out):
    cdef ct_points points = as_points(rows)
    cdef ct_method method = LINKAGES.index(linkage)
    cdef ct_link *links = <ct_link *>address(out)
    cdef bint in_range
    with nogil:
        in_range = ct_link_centres(&team.c, &points, method, links)
    team.finish()
    return in_range


def link_single(Team team, Space space, out):
    cdef ct_link *links = <ct_link *>address(out)
    with nogil:
        ct_link_single(&team.c, space.c, links)
    team.finish()


def diana(Team team, Space space, out):
    cdef ct_link *links = <ct_link *>address(out)
    with nogil:
        ct_diana(&team.c, space.c, links)
    team.finish()


def tree_check(Team team, linkage):
    """A ct_link_fault, which is 0 for none, and the row that has it."""
    cdef const ct_link *links = <ct_link *>address(linkage)
    cdef ptrdiff_t n = len(linkage) + 1, row = 0
    cdef int fault
    with nogil:
        fault = ct_tree_check(&team.c, links, n, &row)
    team.finish()
    return fault, row


def tree_starts(Team team, linkage, out):
    cdef const ct_link *links = <ct_link *>address(linkage)
    cdef ptrdiff_t n = len(linkage) + 1
    cdef ptrdiff_t *starts = <ptrdiff_t *>address(out)
    with nogil:
        ct_tree_starts(&team.c, links, n, starts)
    team.finish()


def tree_cut(Team team, linkage, ptrdiff_t n_links, double height, out):
    cdef const ct_link *links = <ct_link *>address(linkage)
    cdef ptrdiff_t n = len(linkage) + 1
    cdef ptrdiff_t *labels = <ptrdiff_t *>address(out)
    with nogil:
        ct_tree_cut(&team.c, links, n, n_links, height, labels)
    team.finish()


def cophenetic(Team team, linkage, out):
    cdef const ct_link *links = <ct_link *>address(linkage)
    cdef ptrdiff_t n = len(linkage) + 1
    cdef double *heights = <double *>address(out)
    with nogil:
        ct_cophenetic(&team.c, links, n, heights)
    team.finish()


def cophenetic_correlation(Team team, linkage, Space space):
    cdef const ct_link *links = <ct_link *>address(linkage)
    cdef double correlation
    with nogil:
        correlation = ct_cophenetic_correlation(&team.c, links, space.c)
    team.finish()
    return correlation
