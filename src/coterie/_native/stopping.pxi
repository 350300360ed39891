cdef extern from "algorithms/local_search/stopping.h" nogil:
    ctypedef struct ct_stopping:
        ptrdiff_t max_iter
        double tol
        ptrdiff_t n_iter
        cbool converged, is_confirming

    ctypedef struct ct_outcome:
        ptrdiff_t n_iter
        cbool converged

    cbool ct_next_iteration(ct_stopping *)
    cbool ct_gains_little(const ct_stopping *, double, double)


cdef class Stopping:
    """The rule of stopping.h, for iterations that Python drives over blocks of rows."""

    cdef ct_stopping c

    def __init__(self, ptrdiff_t max_iter, double tol=0):
        self.c = ct_stopping(max_iter, tol, 0, False, False)

    def next_iteration(self):
        return ct_next_iteration(&self.c)

    def record(self, bint changed, double gain=0, double cost=0):
        self.c.converged = not changed or ct_gains_little(&self.c, gain, cost)

    @property
    def n_iter(self):
        return self.c.n_iter

    @property
    def converged(self):
        return self.c.converged

    @property
    def is_confirming(self):
        return self.c.is_confirming
