# Passes over the rows before a space is made of them: their range, unit length and whitening.

cdef extern from "spaces/row_scans.h" nogil:
    ctypedef struct ct_magnitudes:
        cbool finite
        double largest, smallest

    ct_magnitudes ct_scan_magnitudes(ct_pool *, const ct_points *)
    void ct_unit_rows(ct_pool *, const ct_points *, cbool, void *, uint8_t *)

cdef extern from "spaces/whitening.h" nogil:
    void ct_whiten(ct_pool *, const ct_points *, const double *, void *)


def scan_values(ThreadPool pool, values):
    cdef ct_points points = as_stored_points(values)
    cdef ct_magnitudes found
    with nogil:
        found = ct_scan_magnitudes(&pool.c, &points)
    pool.finish()
    return found.finite, found.largest, found.smallest


def unit_rows(ThreadPool pool, values, bint center, out, is_zero):
    cdef ct_points points = as_points(values)
    cdef void *rows = address(out)
    cdef uint8_t *flags = as_bytes(is_zero)
    with nogil:
        ct_unit_rows(&pool.c, &points, center, rows, flags)
    pool.finish()


def whiten(ThreadPool pool, values, matrix, out):
    cdef ct_points points = as_points(values)
    if matrix.shape != (points.d, points.d):
        raise ValueError("expected a row and a column of the matrix for each column")
    cdef const double *whitening = as_doubles(matrix)
    cdef void *rows = address(out)
    with nogil:
        ct_whiten(&pool.c, &points, whitening, rows)
    pool.finish()


def sparse_unit_rows(ThreadPool pool, rows, out, is_zero):
    cdef ct_csr csr = as_csr(rows)
    cdef void *values = address(out)
    cdef uint8_t *flags = as_bytes(is_zero)
    with nogil:
        ct_sparse_unit_rows(&pool.c, &csr, values, flags)
    pool.finish()
