from cpython.exc cimport PyErr_CheckSignals
from libc.stddef cimport ptrdiff_t
from libc.stdlib cimport getenv


cdef extern from "base/thread_pool.h" nogil:
    ctypedef bint cbool "bool"

    ctypedef enum ct_status:
        CT_OK
        CT_NO_MEMORY
        CT_STOPPED

    ctypedef enum ct_isa:
        pass

    ctypedef struct ct_pool:
        int size
        ct_isa isa

    ctypedef cbool (*ct_watcher)(void *, const char *, ptrdiff_t, ptrdiff_t) noexcept nogil

    ctypedef struct ct_arena:
        pass

    void ct_arena_free(ct_arena *)
    ct_isa ct_best_isa()
    const char *ct_isa_name(ct_isa)
    void ct_pool_init(ct_pool *, int, ct_isa, ct_watcher, void *)
    ct_status ct_pool_finish(ct_pool *)
    void ct_fail(ct_pool *, ct_status)


cdef ct_isa widest_isa = ct_best_isa()
INSTRUCTION_SETS = tuple([ct_isa_name(<ct_isa><int>i).decode() for i in range(widest_isa + 1)])
cdef tuple isa_names = INSTRUCTION_SETS


cdef str variable(const char *name):
    """From the environment, at a tenth of the cost of os.environ."""
    cdef const char *value = getenv(name)
    return "" if value == NULL else value.decode("utf-8", "replace")


def thread_variables():
    return variable("COTERIE_NUM_THREADS"), variable("OMP_NUM_THREADS")


cdef cbool watch(void *context, const char *stage, ptrdiff_t done, ptrdiff_t total) noexcept nogil:
    with gil:
        try:
            PyErr_CheckSignals()
            if stage != NULL and (<ThreadPool>context).report is not None:
                (<ThreadPool>context).report(stage.decode(), done, total)
        except BaseException as error:
            (<ThreadPool>context).stop(error)
            return True
        return False


cdef class ThreadPool:
    """The threads of one public call. Each native function ends with `finish`."""

    cdef ct_pool c
    cdef object report, error
    cdef readonly str isa

    def __init__(self, int size, report=None):
        cdef ct_isa isa = widest_isa
        wanted = variable("COTERIE_ISA")
        if wanted:
            if wanted not in isa_names:
                raise ValueError(f"COTERIE_ISA is {wanted!r}; this machine has {isa_names}")
            isa = <ct_isa>isa_names.index(wanted)
        self.isa, self.report = isa_names[isa], report
        ct_pool_init(&self.c, size, isa, watch, <void *>self)

    @property
    def size(self):
        return self.c.size

    def report_progress(self, str stage, ptrdiff_t done, ptrdiff_t total):
        """Progress of a loop in Python."""
        if self.report is not None:
            self.report(stage, done, total)

    cdef void stop(self, error) noexcept:
        """From a callback: end the C code's work, and have `finish` raise this."""
        if self.error is None:
            self.error = error
        ct_fail(&self.c, CT_STOPPED)

    cdef finish(self):
        cdef ct_status status
        with nogil:
            status = ct_pool_finish(&self.c)
        if self.error is not None:
            try:
                raise self.error
            finally:
                self.error = None
        if status == CT_NO_MEMORY:
            raise MemoryError("coterie could not allocate its working memory")
