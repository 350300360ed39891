cdef extern from "algorithms/medoids/medoids.h" nogil:
    ctypedef enum ct_medoid_start:
        CT_MEDOIDS_GIVEN
        CT_MEDOIDS_BUILD
        CT_MEDOIDS_PLUS_PLUS
        CT_MEDOIDS_RANDOM

    ctypedef struct ct_medoid_options:
        ct_rows members
        const uint8_t *eligible
        const double *weights
        ptrdiff_t k
        ct_medoid_start start
        cbool eager, refine
        ptrdiff_t max_passes
        uint64_t seed

    ctypedef struct ct_medoid_outcome:
        ptrdiff_t n_distinct, n_passes, n_swaps
        cbool converged

    ct_medoid_outcome ct_kmedoids(ct_pool *, const ct_space *, const ct_medoid_options *,
                                  ptrdiff_t *)
    void ct_assign_to_medoids(ct_pool *, const ct_space *, const ct_space *, ct_rows,
                              ptrdiff_t *, double *)


cdef dict MEDOID_STARTS = {
    "given": CT_MEDOIDS_GIVEN,
    "build": CT_MEDOIDS_BUILD,
    "k-medoids++": CT_MEDOIDS_PLUS_PLUS,
    "random": CT_MEDOIDS_RANDOM,
}


cdef ct_rows listed_or_all(rows, Space space) except *:
    return ct_rows(as_indices(rows), 0, space.c.n if rows is None else len(rows))


def kmedoids(ThreadPool pool, Space space, members, eligible, weights, medoids, str start,
             bint eager, bint refine, ptrdiff_t max_passes, uint64_t seed):
    cdef ct_medoid_options options = ct_medoid_options(
        listed_or_all(members, space), as_bytes(eligible), as_doubles(weights),
        len(medoids), MEDOID_STARTS[start], eager, refine, max_passes, seed)
    cdef ptrdiff_t *rows = as_indices(medoids)
    cdef ct_medoid_outcome outcome
    with nogil:
        outcome = ct_kmedoids(&pool.c, space.c, &options, rows)
    pool.finish()
    return outcome.n_distinct, outcome.n_passes, outcome.n_swaps, outcome.converged


def assign_to_medoids(ThreadPool pool, Space space, Space fitted, medoids, labels, distances):
    cdef ct_rows rows = listed_or_all(medoids, fitted)
    cdef ptrdiff_t *nearest = as_indices(labels)
    cdef double *least = as_doubles(distances)
    with nogil:
        ct_assign_to_medoids(&pool.c, space.c, fitted.c, rows, nearest, least)
    pool.finish()
