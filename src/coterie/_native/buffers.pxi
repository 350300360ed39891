from cpython.buffer cimport (
    PyBUF_C_CONTIGUOUS, PyBUF_FORMAT, PyBuffer_Release, PyObject_CheckBuffer, PyObject_GetBuffer)
from libc.string cimport strpbrk


cdef extern from "base/points.h" nogil:
    ctypedef enum ct_type:
        CT_FLOAT32
        CT_FLOAT64

    ctypedef struct ct_points:
        const void *values
        ptrdiff_t n, d
        ct_type type

    ctypedef struct ct_rows:
        const ptrdiff_t *index
        ptrdiff_t first, count

    ptrdiff_t ct_row(ct_rows, ptrdiff_t)


cdef void *address(array) except? NULL:
    """Of a C-ordered NumPy array that the caller keeps alive; NULL for None."""
    cdef Py_buffer view
    if array is None:
        return NULL
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS)
    cdef void *start = view.buf
    PyBuffer_Release(&view)
    return start


cdef ct_type float_type(array) except *:
    if array.dtype.char not in "fd":
        raise TypeError(f"expected float32 or float64, not {array.dtype}")
    return CT_FLOAT32 if array.itemsize == 4 else CT_FLOAT64


cdef ct_points as_points(array) except *:
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT)
    try:
        if view.ndim != 2 or strpbrk(view.format, "fd") == NULL or strpbrk(view.format, "ZT>"):
            raise TypeError(f"expected rows of float32 or float64, not {array.shape} {array.dtype}")
        return ct_points(view.buf, view.shape[0], view.shape[1],
                         CT_FLOAT32 if view.itemsize == 4 else CT_FLOAT64)
    finally:
        PyBuffer_Release(&view)
