from libc.math cimport INFINITY


cdef extern from "neighbors/k_nearest.h" nogil:
    ctypedef enum ct_path:
        pass

    ctypedef struct ct_search_hint:
        const ct_space *queries
        ptrdiff_t k
        double radius
        ct_path path

    ctypedef struct ct_plan:
        ct_path path

    ctypedef struct ct_index:
        ct_plan plan
        cbool is_grid

    ctypedef struct ct_neighbors:
        ptrdiff_t k
        ptrdiff_t *rows
        double *distances
        double *kth
        cbool by_slot, is_silent

    cbool ct_index_build(ct_pool *, const ct_space *, ct_search_hint, ct_index *)
    void ct_index_free(ct_index *)
    void ct_k_nearest(ct_pool *, const ct_index *, const ct_space *, double, ct_neighbors)
    void ct_find_k_nearest(ct_pool *, const ct_space *, const ct_space *, ct_path, ct_neighbors)
    void ct_stored_k_nearest(ct_pool *, const ct_csr *, cbool, ct_neighbors)


cdef extern from "neighbors/pairs_within.h" nogil:
    ctypedef struct ct_pairs:
        ptrdiff_t capacity
        ptrdiff_t *rows
        ptrdiff_t *columns
        double *distances

    ptrdiff_t ct_count_pairs_within(ct_pool *, const ct_index *, const ct_space *, double,
                                    ptrdiff_t, ptrdiff_t)
    ptrdiff_t ct_pairs_within(ct_pool *, const ct_index *, const ct_space *, double, ct_pairs)


# In the order of ct_path.
SEARCH_PATHS = ("any", "tiles", "tree", "pivots", "float32 tree", "components",
                "components and bytes", "bytes", "leading bytes")
cdef ct_path forced_path = <ct_path>0


def force_search_path(str path):
    """For tests: every later search takes this path, where its space allows it."""
    global forced_path
    forced_path = <ct_path><int>SEARCH_PATHS.index(path)


cdef const ct_space *searched_space(Space space) except? NULL:
    if space is None:
        return NULL
    if not 0 < space.c.n < 0xffffffffLL:
        raise ValueError(f"a search takes from 1 to 4,294,967,294 rows, not {space.c.n:,}")
    return space.c


cdef ct_neighbors as_neighbors(rows, distances) except *:
    cdef ptrdiff_t k = 1 if rows.ndim == 1 else rows.shape[1]
    return ct_neighbors(k, as_indices(rows), as_doubles(distances), NULL, False, False)


cdef class NeighborIndex:
    """The rows of a space, arranged for searches. Once built, it is only read.

    The other arguments say what it will be asked, and change only its speed.
    """

    cdef ct_index c
    cdef Space space

    def __init__(self, ThreadPool pool, Space space, Space queries=None, ptrdiff_t k=1,
                 double radius=0):
        self.space = space
        cdef const ct_space *rows = searched_space(space)
        cdef ct_search_hint hint = ct_search_hint(searched_space(queries), k, radius, forced_path)
        with nogil:
            ct_index_build(&pool.c, rows, hint, &self.c)
        pool.finish()

    def __dealloc__(self):
        ct_index_free(&self.c)

    @property
    def path(self):
        path = SEARCH_PATHS[<int>self.c.plan.path]
        return "grid" if self.c.is_grid and path == "tree" else path

    def k_nearest(self, ThreadPool pool, Space queries, rows, distances=None,
                  double radius=INFINITY):
        cdef const ct_space *asking = searched_space(queries)
        cdef ct_neighbors out = as_neighbors(rows, distances)
        with nogil:
            ct_k_nearest(&pool.c, &self.c, asking, radius, out)
        pool.finish()

    def count_pairs(self, ThreadPool pool, Space queries, double radius, ptrdiff_t step,
                    ptrdiff_t most):
        cdef const ct_space *asking = searched_space(queries)
        cdef ptrdiff_t count
        with nogil:
            count = ct_count_pairs_within(&pool.c, &self.c, asking, radius, step, most)
        pool.finish()
        return count

    def pairs(self, ThreadPool pool, Space queries, double radius, rows, columns, distances):
        cdef const ct_space *asking = searched_space(queries)
        cdef ct_pairs out = ct_pairs(len(rows), as_indices(rows), as_indices(columns),
                                     as_doubles(distances))
        cdef ptrdiff_t count
        with nogil:
            count = ct_pairs_within(&pool.c, &self.c, asking, radius, out)
        pool.finish()
        return count


def k_nearest(ThreadPool pool, Space space, Space queries, rows, distances=None):
    cdef const ct_space *searched = searched_space(space)
    cdef const ct_space *asking = searched_space(queries)
    cdef ct_neighbors out = as_neighbors(rows, distances)
    with nogil:
        ct_find_k_nearest(&pool.c, searched, asking, forced_path, out)
    pool.finish()


def stored_k_nearest(ThreadPool pool, stored, bint is_square, rows, distances):
    cdef ct_csr csr = as_csr(stored)
    cdef ct_neighbors out = as_neighbors(rows, distances)
    with nogil:
        ct_stored_k_nearest(&pool.c, &csr, is_square, out)
    pool.finish()
