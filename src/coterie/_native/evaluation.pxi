cdef extern from "algorithms/evaluation/all_pairs.h" nogil:
    ctypedef struct ct_silhouette_terms:
        double *own
        double *other
        ptrdiff_t *neighbors
        double *total

    ctypedef struct ct_grouping:
        const ptrdiff_t *rows
        const ptrdiff_t *starts
        ptrdiff_t k
        const double *weights

    ctypedef struct ct_pair_summary:
        ptrdiff_t k
        double typical
        double *within
        double *across
        double *sums
        double *least

    void ct_terms_from_sums(ct_pool *, const double *, const double *, ptrdiff_t,
                            const ptrdiff_t *, ptrdiff_t, ct_silhouette_terms)
    void ct_all_pairs(ct_pool *, const ct_space *, ct_grouping, ct_silhouette_terms,
                      ct_pair_summary *)
    void ct_summarize_matrix(ct_pool *, const ct_space *, ct_grouping, ct_pair_summary *)


cdef extern from "algorithms/evaluation/cluster_sums.h" nogil:
    ctypedef struct ct_members:
        const ct_space *space
        const ptrdiff_t *rows
        const ptrdiff_t *labels
        ptrdiff_t n, n_clusterings
        const double *weights

    void ct_cluster_sums(ct_pool *, const ct_space *, const ptrdiff_t *, ptrdiff_t,
                         const ct_members *, double *)


cdef extern from "algorithms/evaluation/moments.h" nogil:
    ctypedef struct ct_means:
        const double *anchors
        const double *offsets
        ptrdiff_t k

    void ct_offset_sums(ct_pool *, const ct_points *, const ptrdiff_t *, const double *,
                        const double *, ptrdiff_t, double *)
    void ct_squares_to_own_mean(ct_pool *, const ct_points *, const ptrdiff_t *, ct_means, double *)
    void ct_squares_to_means(ct_pool *, const ct_points *, const ptrdiff_t *, ptrdiff_t, ct_means,
                             double *)


cdef extern from "algorithms/evaluation/best_nodes.h" nogil:
    void ct_best_nodes(ct_pool *, const ptrdiff_t *, ptrdiff_t, const ptrdiff_t *,
                       const ptrdiff_t *, ptrdiff_t, ptrdiff_t *, double *)


cdef ct_silhouette_terms as_terms(terms) except *:
    own, other, neighbors, total = terms
    return ct_silhouette_terms(as_doubles(own), as_doubles(other), as_indices(neighbors),
                               as_doubles(total))


cdef ct_grouping as_grouping(grouping) except *:
    rows, starts, weights = grouping
    return ct_grouping(as_indices(rows), as_indices(starts), len(starts) - 1,
                       as_doubles(weights))


cdef ct_pair_summary as_pair_summary(summary) except *:
    typical, within, across, sums, least = summary
    return ct_pair_summary(len(sums), typical, as_doubles(within), as_doubles(across),
                           as_doubles(sums), as_doubles(least))


cdef ct_means as_means(anchors, offsets) except *:
    return ct_means(as_doubles(anchors), as_doubles(offsets), len(anchors))


def terms_from_sums(ThreadPool pool, const double[:, ::1] sums, const double[::1] masses,
                    const ptrdiff_t[::1] labels, terms):
    cdef ct_silhouette_terms out = as_terms(terms)
    with nogil:
        ct_terms_from_sums(&pool.c, &sums[0, 0], &masses[0], sums.shape[0], &labels[0],
                           sums.shape[1], out)
    pool.finish()


def all_pairs(ThreadPool pool, Space space, grouping, terms, summary=None):
    cdef ct_grouping groups = as_grouping(grouping)
    cdef ct_silhouette_terms out = as_terms(terms)
    cdef ct_pair_summary pairs
    cdef ct_pair_summary *wanted = NULL
    if summary is not None:
        pairs = as_pair_summary(summary)
        wanted = &pairs
    with nogil:
        ct_all_pairs(&pool.c, space.c, groups, out, wanted)
    pool.finish()


def summarize_matrix(ThreadPool pool, Space space, grouping, summary):
    cdef ct_grouping groups = as_grouping(grouping)
    cdef ct_pair_summary pairs = as_pair_summary(summary)
    with nogil:
        ct_summarize_matrix(&pool.c, space.c, groups, &pairs)
    pool.finish()


def cluster_sums(ThreadPool pool, Space space, const ptrdiff_t[::1] rows, Space others,
                 const ptrdiff_t[::1] other_rows, const ptrdiff_t[:, ::1] labels, weights,
                 double[:, ::1] sums):
    cdef ct_members members = ct_members(others.c, &other_rows[0], &labels[0, 0], labels.shape[0],
                                         labels.shape[1], as_doubles(weights))
    with nogil:
        ct_cluster_sums(&pool.c, space.c, &rows[0], rows.shape[0], &members, &sums[0, 0])
    pool.finish()


def offset_sums(ThreadPool pool, values, const ptrdiff_t[::1] labels, weights,
                const double[:, ::1] anchors, double[:, ::1] sums):
    cdef ct_points points = as_points(values)
    cdef const double *each = as_doubles(weights)
    with nogil:
        ct_offset_sums(&pool.c, &points, &labels[0], each, &anchors[0, 0], anchors.shape[0],
                       &sums[0, 0])
    pool.finish()


def squares_to_own_mean(ThreadPool pool, values, const ptrdiff_t[::1] labels, anchors, offsets,
                        double[::1] squares):
    cdef ct_points points = as_points(values)
    cdef ct_means means = as_means(anchors, offsets)
    with nogil:
        ct_squares_to_own_mean(&pool.c, &points, &labels[0], means, &squares[0])
    pool.finish()


def squares_to_means(ThreadPool pool, values, const ptrdiff_t[::1] rows, anchors, offsets,
                     double[:, ::1] squares):
    cdef ct_points points = as_points(values)
    cdef ct_means means = as_means(anchors, offsets)
    with nogil:
        ct_squares_to_means(&pool.c, &points, &rows[0], rows.shape[0], means, &squares[0, 0])
    pool.finish()


def best_nodes(ThreadPool pool, const ptrdiff_t[:, ::1] children, const ptrdiff_t[::1] classes,
               const ptrdiff_t[::1] class_sizes, ptrdiff_t[::1] nodes, double[::1] scores):
    with nogil:
        ct_best_nodes(&pool.c, &children[0, 0], classes.shape[0], &classes[0], &class_sizes[0],
                      class_sizes.shape[0], &nodes[0], &scores[0])
    pool.finish()
