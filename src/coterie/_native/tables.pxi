from libc.stdint cimport int64_t, uint64_t


cdef extern from "base/sort.h" nogil:
    cbool ct_argsort(ct_pool *, const double *, ptrdiff_t, ptrdiff_t *)
    cbool ct_argsort_integers(ct_pool *, const int64_t *, ptrdiff_t, ptrdiff_t *)


cdef extern from "base/wide_sum.h" nogil:
    void ct_add_parts(double *, double *, double)


cdef extern from "algorithms/tables/layout.h" nogil:
    cbool ct_columns_are_sorted(ct_pool *, const ptrdiff_t *, const ptrdiff_t *, ptrdiff_t,
                                ptrdiff_t)
    void ct_transpose_points(ct_pool *, const ct_points *, void *)


cdef extern from "algorithms/tables/summary.h" nogil:
    void ct_summarize(ct_pool *, const ct_points *, const double *, ptrdiff_t, double *)
    void ct_order_statistics(ct_pool *, const ct_points *, const double *, const double *,
                             const double *, const double *, const double *, double *)


cdef extern from "algorithms/tables/rescale.h" nogil:
    void ct_rescale(ct_pool *, const ct_points *, const double *, const double *, void *)


cdef extern from "algorithms/tables/row_hashes.h" nogil:
    void ct_hash_rows(ct_pool *, const ct_points *, uint64_t *)


def argsort(ThreadPool pool, values, order):
    """Of float64 or int64."""
    cdef const void *keys = address(values)
    cdef ptrdiff_t *positions = as_indices(order)
    cdef ptrdiff_t n = len(values)
    cdef bint integers = values.dtype.kind == "i"
    with nogil:
        if integers:
            ct_argsort_integers(&pool.c, <int64_t *>keys, n, positions)
        else:
            ct_argsort(&pool.c, <double *>keys, n, positions)
    pool.finish()


def columns_are_sorted(ThreadPool pool, columns, starts, ptrdiff_t d):
    cdef const ptrdiff_t *indices = as_indices(columns)
    cdef const ptrdiff_t *firsts = as_indices(starts)
    cdef ptrdiff_t n = len(starts) - 1
    cdef bint are_sorted
    with nogil:
        are_sorted = ct_columns_are_sorted(&pool.c, indices, firsts, n, d)
    pool.finish()
    return are_sorted


def transpose(ThreadPool pool, values, out):
    cdef ct_points points = as_points(values)
    cdef void *turned = address(out)
    with nogil:
        ct_transpose_points(&pool.c, &points, turned)
    pool.finish()


def order_statistics(ThreadPool pool, values, fine, origin, weights, const double[:, ::1] ranks,
                     const double[::1] units, out):
    cdef ct_points points = as_points(values)
    cdef const double *rest = as_doubles(fine)
    cdef const double *least = as_doubles(origin)
    cdef const double *row_weights = as_doubles(weights)
    cdef double *found = as_doubles(out)
    with nogil:
        ct_order_statistics(&pool.c, &points, rest, least, row_weights, &ranks[0, 0], &units[0],
                            found)
    pool.finish()


def summarize(ThreadPool pool, values, weights, out):
    cdef ct_points points = as_points(values)
    cdef const double *row_weights = as_doubles(weights)
    cdef double *statistics = as_doubles(out)
    cdef ptrdiff_t n_blocks = len(out)
    with nogil:
        ct_summarize(&pool.c, &points, row_weights, n_blocks, statistics)
    pool.finish()


def rescale(ThreadPool pool, values, fine, steps, out):
    cdef ct_points points = as_points(values)
    if steps.shape != (3, points.d):
        raise ValueError(f"the scaling is for {steps.shape[1]} columns, not {points.d}")
    cdef const double *rest = as_doubles(fine)
    cdef const double *by_column = as_doubles(steps)
    cdef void *scaled = address(out)
    with nogil:
        ct_rescale(&pool.c, &points, rest, by_column, scaled)
    pool.finish()


def hash_rows(ThreadPool pool, values, out):
    cdef ct_points points = as_points(values)
    cdef uint64_t *hashes = as_words(out)
    with nogil:
        ct_hash_rows(&pool.c, &points, hashes)
    pool.finish()


def add_wide_sums(double[:, :, ::1] total, const double[:, :, ::1] other):
    """Both are k x 2 x d: the high parts, and then the low ones."""
    cdef ptrdiff_t j, c, k = total.shape[0], d = total.shape[2]
    if (other.shape[0], other.shape[1], other.shape[2], total.shape[1]) != (k, 2, d, 2):
        raise ValueError("the sums are of different shapes")
    for j in range(k):
        for c in range(d):
            ct_add_parts(&total[j, 0, c], &total[j, 1, c], other[j, 0, c])
            total[j, 1, c] += other[j, 1, c]
