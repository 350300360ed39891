cdef extern from "algorithms/evaluation/splits.h" nogil:
    ctypedef struct ct_cell:
        pass

    ctypedef struct ct_sorted_table:
        ct_cell *cells
        ptrdiff_t n, d
        const uint8_t *is_categorical
        ptrdiff_t k

    ctypedef struct ct_split:
        double gain
        ptrdiff_t column
        ptrdiff_t *rows
        ptrdiff_t n_rows
        cbool gaps_go_left

    void ct_sort_column(ct_pool *, const double *, const ptrdiff_t *, ptrdiff_t, ct_cell *)
    ct_split ct_best_split(ct_pool *, const ct_sorted_table *, ptrdiff_t, ptrdiff_t,
                           const double *, const double *)
    void ct_split_node(ct_pool *, const ct_sorted_table *, ptrdiff_t, ptrdiff_t, const uint8_t *)
    void ct_separations(ct_pool *, const ct_sorted_table *, const double *, double *)


cdef ct_cell *as_cells(cells) except? NULL:
    """Of an array with two uint32 for each cell, of which the first is its row."""
    return <ct_cell *>checked_address(cells, "IL", 4)


def sort_column(ThreadPool pool, const double[::1] values, const ptrdiff_t[::1] labels, cells):
    cdef ct_cell *out = as_cells(cells)
    with nogil:
        ct_sort_column(&pool.c, &values[0], &labels[0], values.shape[0], out)
    pool.finish()


cdef class SortedTable:
    cdef ct_sorted_table c
    cdef object arrays

    def __init__(self, cells, is_categorical, ptrdiff_t k):
        self.arrays = cells, is_categorical
        self.c = ct_sorted_table(as_cells(cells), cells.shape[1], cells.shape[0],
                                 as_bytes(is_categorical), k)

    def best_split(self, ThreadPool pool, ptrdiff_t first, ptrdiff_t count,
                   const double[::1] weights, const double[::1] totals):
        cdef ct_split split
        with nogil:
            split = ct_best_split(&pool.c, &self.c, first, count, &weights[0], &totals[0])
        pool.finish()
        rows = [split.rows[i] for i in range(split.n_rows)]
        return split.gain, split.column, rows, split.gaps_go_left

    def split_node(self, ThreadPool pool, ptrdiff_t first, ptrdiff_t count, goes_left):
        cdef const uint8_t *by_row = as_bytes(goes_left)
        with nogil:
            ct_split_node(&pool.c, &self.c, first, count, by_row)
        pool.finish()

    def separations(self, ThreadPool pool, const double[::1] sizes, double[:, ::1] out):
        with nogil:
            ct_separations(&pool.c, &self.c, &sizes[0], &out[0, 0])
        pool.finish()
