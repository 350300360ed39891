cdef extern from "algorithms/tables/prototypes.h" nogil:
    ctypedef struct ct_tally_layout:
        ptrdiff_t k, d
        const uint8_t *kinds
        const ptrdiff_t *offsets

    ctypedef struct ct_prototype_problem:
        const ct_mixed *rows
        const double *weights
        ct_tally_layout layout

    ctypedef struct ct_prototype_pass:
        ptrdiff_t moved, farthest
        double farthest_cost

    ctypedef struct ct_prototype_fit:
        ptrdiff_t n_iter
        cbool converged

    ct_prototype_pass ct_prototype_step(ct_pool *, const ct_prototype_problem *, const double *,
                                        ptrdiff_t *, double *)
    cbool ct_move_prototypes(const ct_tally_layout *, const double *, double *)
    ct_prototype_fit ct_kprototypes(ct_pool *, const ct_prototype_problem *, ptrdiff_t, double *,
                                    ptrdiff_t *, double *)
    void ct_seed_prototypes(ct_pool *, const ct_prototype_problem *, cbool, uint64_t,
                            const double *, double *)


cdef ct_tally_layout as_tally_layout(layout, prototypes) except *:
    k, d = prototypes.shape
    if k < 1 or d != len(layout.kinds) or prototypes.dtype != float:
        raise ValueError("the prototypes do not fit the columns")
    return ct_tally_layout(k, d, <uint8_t *>address(layout.kinds),
                           <ptrdiff_t *>address(layout.offsets))


cdef ct_prototype_problem as_prototype_problem(data, layout, prototypes) except *:
    cdef MixedSpace space = data.space
    return ct_prototype_problem(&space.mixed, <double *>address(data.weights),
                                as_tally_layout(layout, prototypes))


def prototype_step(data, layout, prototypes, labels, tally):
    cdef ThreadPool pool = data.pool
    cdef ct_prototype_problem problem = as_prototype_problem(data, layout, prototypes)
    cdef const double *values = <double *>address(prototypes)
    cdef ptrdiff_t *nearest = <ptrdiff_t *>address(labels)
    cdef double *sums = <double *>address(tally)
    cdef ct_prototype_pass found
    with nogil:
        found = ct_prototype_step(&pool.c, &problem, values, nearest, sums)
    pool.finish()
    return found.moved, found.farthest, found.farthest_cost


def move_prototypes(layout, tally, prototypes):
    cdef ct_tally_layout shape = as_tally_layout(layout, prototypes)
    return ct_move_prototypes(&shape, <double *>address(tally), <double *>address(prototypes))


def fit_prototypes(data, layout, ptrdiff_t max_iter, prototypes, labels, tally):
    cdef ThreadPool pool = data.pool
    cdef ct_prototype_problem problem = as_prototype_problem(data, layout, prototypes)
    cdef double *values = <double *>address(prototypes)
    cdef ptrdiff_t *nearest = <ptrdiff_t *>address(labels)
    cdef double *sums = <double *>address(tally)
    cdef ct_prototype_fit fit
    with nogil:
        fit = ct_kprototypes(&pool.c, &problem, max_iter, values, nearest, sums)
    pool.finish()
    return fit.n_iter, fit.converged


def seed_prototypes(data, layout, bint greedy, uint64_t seed, usual, prototypes):
    cdef ThreadPool pool = data.pool
    cdef ct_prototype_problem problem = as_prototype_problem(data, layout, prototypes)
    cdef const double *stand_ins = <double *>address(usual)
    cdef double *values = <double *>address(prototypes)
    with nogil:
        ct_seed_prototypes(&pool.c, &problem, greedy, seed, stand_ins, values)
    pool.finish()
