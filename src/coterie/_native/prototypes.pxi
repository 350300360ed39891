cdef extern from "algorithms/prototypes/prototypes.h" nogil:
    ctypedef struct ct_totals_layout:
        ptrdiff_t k, d
        const uint8_t *kinds
        const ptrdiff_t *offsets

    ctypedef struct ct_prototype_problem:
        const ct_mixed *rows
        const double *weights
        ct_totals_layout layout

    ctypedef struct ct_prototype_pass:
        ptrdiff_t moved, farthest
        double farthest_cost

    ctypedef struct ct_prototype_options:
        ptrdiff_t n_starts
        cbool greedy, refine
        ptrdiff_t max_iter
        const double *overall
        uint64_t seed

    ct_prototype_pass ct_prototype_step(ct_pool *, const ct_prototype_problem *, const double *,
                                        ptrdiff_t *, double *)
    cbool ct_move_prototypes(const ct_totals_layout *, const double *, double *)
    ct_outcome ct_kprototypes(ct_pool *, const ct_prototype_problem *,
                              const ct_prototype_options *, double *, ptrdiff_t *, double *)


cdef ct_totals_layout as_totals_layout(layout, prototypes) except *:
    k, d = prototypes.shape
    if k < 1 or d != len(layout.kinds) or prototypes.dtype != float:
        raise ValueError("the prototypes do not fit the columns")
    return ct_totals_layout(k, d, as_bytes(layout.kinds),
                            as_indices(layout.offsets))


cdef ct_prototype_problem as_prototype_problem(data, layout, prototypes) except *:
    cdef MixedSpace space = data.space
    return ct_prototype_problem(&space.mixed, as_doubles(data.weights),
                                as_totals_layout(layout, prototypes))


def prototype_step(data, layout, prototypes, labels, totals):
    cdef ThreadPool pool = data.pool
    cdef ct_prototype_problem problem = as_prototype_problem(data, layout, prototypes)
    cdef const double *values = as_doubles(prototypes)
    cdef ptrdiff_t *nearest = as_indices(labels)
    cdef double *sums = as_doubles(totals)
    cdef ct_prototype_pass found
    with nogil:
        found = ct_prototype_step(&pool.c, &problem, values, nearest, sums)
    pool.finish()
    return found.moved, found.farthest, found.farthest_cost


def move_prototypes(layout, totals, prototypes):
    cdef ct_totals_layout shape = as_totals_layout(layout, prototypes)
    return ct_move_prototypes(&shape, as_doubles(totals), as_doubles(prototypes))


def kprototypes(data, layout, prototypes, labels, totals, *, ptrdiff_t n_starts, bint greedy,
                bint refine, ptrdiff_t max_iter, usual, uint64_t seed):
    cdef ThreadPool pool = data.pool
    cdef ct_prototype_problem problem = as_prototype_problem(data, layout, prototypes)
    cdef ct_prototype_options options = ct_prototype_options(
        n_starts, greedy, refine, max_iter, as_doubles(usual), seed)
    cdef double *values = as_doubles(prototypes)
    cdef ptrdiff_t *nearest = as_indices(labels)
    cdef double *sums = as_doubles(totals)
    cdef ct_outcome outcome
    with nogil:
        outcome = ct_kprototypes(&pool.c, &problem, &options, values, nearest, sums)
    pool.finish()
    return outcome.n_iter, outcome.converged
