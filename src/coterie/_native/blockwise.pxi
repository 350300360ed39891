cdef extern from "algorithms/kmeans/model.h" nogil:
    ctypedef struct ct_center_kernels:
        void (*mean)(const double *, ct_wide_sum, ptrdiff_t, double *)
        double (*normalise)(double *, ptrdiff_t)

    const ct_center_kernels *center_kernels "CT_CENTER_KERNELS"(ct_isa)
    void ct_tally_moves(ct_model *)
    void ct_measure_costs(ct_model *)


cdef extern from *:
    """
    #define CT_CENTER_KERNELS(isa) CT_KERNELS(ct_center_math, isa, CT_FLOAT64)
    """


def reassign(Model model, const double[:, ::1] centers, bint afresh):
    """Moves the centres, and then the rows; the bounds are kept. Gives the fall in the cost."""
    cdef double before = model.c.cost
    if centers.shape[0] != model.c.capacity or centers.shape[1] != model.c.d or not model.c.n:
        raise ValueError("the centres do not fit the model")
    with nogil:
        ct_place_all(&model.c, &centers[0, 0], centers.shape[0])
        ct_assign(&model.c, CT_ITERATION)
        if afresh:
            ct_tally_all(&model.c)
        else:
            ct_tally_moves(&model.c)
    model.sample.pool.finish()
    return before - model.c.cost


def measure_costs(Model model):
    with nogil:
        ct_measure_costs(&model.c)
    model.sample.pool.finish()
    return model.c.cost


def wide_weights(Model model):
    """k x 2: the high part and the low one."""
    model.tally()
    out = empty((model.c.k, 2))
    cdef double[:, ::1] parts = out
    cdef ptrdiff_t j
    for j in range(model.c.k):
        parts[j, 0], parts[j, 1] = model.c.tallies[j].weight.high, model.c.tallies[j].weight.low
    return out


def take_means(ThreadPool pool, const double[:, :, ::1] sums, const double[:, ::1] weights,
               bint directions, double[:, ::1] centers):
    """A cluster without weight, or whose directions cancel, keeps its centre."""
    cdef const ct_center_kernels *math = center_kernels(pool.c.isa)
    cdef ptrdiff_t j, k = centers.shape[0], d = centers.shape[1]
    cdef double[::1] mean = empty(d)
    if (sums.shape[0], sums.shape[1], sums.shape[2], weights.shape[0], weights.shape[1]) != (
            k, 2, d, k, 2):
        raise ValueError("the sums do not fit the centres")
    for j in range(k):
        if weights[j, 0] + weights[j, 1] > 0:
            math.mean(&sums[j, 0, 0], ct_wide_sum(weights[j, 0], weights[j, 1]), d, &mean[0])
            if not directions or math.normalise(&mean[0], d) > 0:
                memcpy(&centers[j, 0], &mean[0], d * sizeof(double))
