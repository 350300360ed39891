from cpython.buffer cimport (
    PyBUF_C_CONTIGUOUS, PyBUF_FORMAT, PyBuffer_Release, PyObject_CheckBuffer, PyObject_GetBuffer)
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport strchr, strpbrk


cdef extern from "base/points.h" nogil:
    ctypedef enum ct_type:
        CT_FLOAT32
        CT_FLOAT64
        CT_FLOAT16
        CT_INT8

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


cdef void *checked_address(array, const char *codes, ptrdiff_t itemsize) except? NULL:
    """As `address`, of an aligned array in native byte order whose format is one of `codes`."""
    cdef Py_buffer view
    if array is None:
        return NULL
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT)
    cdef void *start = view.buf
    cdef bint fits = view.itemsize == itemsize and strchr(codes, view.format[0]) != NULL
    PyBuffer_Release(&view)
    if not fits:
        raise TypeError(f"expected aligned items of format {codes.decode()}, not {array.dtype}")
    return start


# On Windows and Apple's processors, long double ("g") is double, and NumPy does not convert it.
cdef inline double *as_doubles(array) except? NULL:
    return <double *>checked_address(array, "dg", sizeof(double))


cdef inline ptrdiff_t *as_indices(array) except? NULL:
    return <ptrdiff_t *>checked_address(array, "lqn", sizeof(ptrdiff_t))


cdef inline uint8_t *as_bytes(array) except? NULL:
    return <uint8_t *>checked_address(array, "?B", 1)


cdef inline uint64_t *as_words(array) except? NULL:
    return <uint64_t *>checked_address(array, "LQ", sizeof(uint64_t))


cdef ct_type float_type(array) except *:
    if array.dtype.char not in "fdg" or array.itemsize > 8:
        raise TypeError(f"expected float32 or float64, not {array.dtype}")
    return CT_FLOAT32 if array.itemsize == 4 else CT_FLOAT64


cdef ct_points as_points(array) except *:
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT)
    try:
        is_float = strpbrk(view.format, "fdg") != NULL and strpbrk(view.format, "ZT>") == NULL
        if view.ndim != 2 or not is_float or view.itemsize > 8:
            raise TypeError(f"expected rows of float32 or float64, not {array.shape} {array.dtype}")
        return ct_points(view.buf, view.shape[0], view.shape[1],
                         CT_FLOAT32 if view.itemsize == 4 else CT_FLOAT64)
    finally:
        PyBuffer_Release(&view)


cdef ct_points as_stored_points(array) except *:
    """As `as_points`, for what takes compact rows too."""
    if array.dtype.char not in "eb":
        return as_points(array)
    cdef bint is_half = array.dtype.char == "e"
    n, d = array.shape
    return ct_points(checked_address(array, "eb", 1 + is_half), n, d,
                     CT_FLOAT16 if is_half else CT_INT8)
