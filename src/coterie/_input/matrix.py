"""Reads and checks a dense matrix of precomputed distances."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .. import _native
from .._core.types import Floats
from .floats import Numbers, as_floats
from .sparse import Rows, Sparse, is_sparse
from .table import as_array, as_frame, read_numbers

_MAX_DISTANCE = 1e280  # sums over all pairs must stay finite
_MAX_ROUNDING_STEPS = 64  # spacings of the floats


def read_distances(X: Any) -> Floats:
    """Rows of distances from new rows to fitted ones."""
    return without_negative_rounding(_read(X))


def without_negative_rounding(values: Floats) -> Floats:
    """Replace the tiny negative values that ``1 - similarity`` leaves with 0, in a copy.

    Such a value is a few times the spacing of the floats near 1. The spacing may be that of float32
    even in a float64 array.
    """
    if np.fmin.reduce(values, axis=None, initial=0) == 0:
        return values
    is_negative = (values < 0) & (values > -np.inf)
    below, largest = -values[is_negative], np.max(values, where=np.isfinite(values), initial=0)
    is_rounding = below <= _MAX_ROUNDING_STEPS * np.finfo(values.dtype).eps * min(float(largest), 1)
    for step in 2.0**-24, 2.0**-53:
        is_rounding |= (below <= 2 * _MAX_ROUNDING_STEPS * step) & (np.fmod(below, step / 2) == 0)
    values = values.copy("K")
    values[is_negative] = np.where(is_rounding, 0, -below)
    return values


def _read(X: Any) -> Floats:
    """X as floats. A float32 or float64 array is not copied, in C or in Fortran order."""
    if type(X) is np.ndarray and X.ndim == 1 and X.dtype.kind == "f":
        return as_floats(X)[:, np.newaxis]
    array = X if as_frame(X) is not None else as_array(X)
    if hasattr(X, "iloc") and X.ndim == 2 and all(dtype in ("f4", "f8") for dtype in X.dtypes):
        array = X.to_numpy()
    by_columns = isinstance(array, np.ndarray) and array.ndim == 2 and array.flags.fnc
    return read_numbers(array.T).values.T if by_columns else read_numbers(array).values


def read_matrix(
    X: Any, pool: _native.ThreadPool, allows_infinity: bool = False
) -> tuple[Floats, int]:
    """A checked square or condensed matrix, and the number of rows that it is about."""
    if is_sparse(X):
        raise TypeError(
            'with metric="precomputed", X cannot be sparse: every pair needs its distance'
        )
    X = X if as_frame(X) is not None else as_array(X)
    values = _read(X)
    n = len(values)
    if len(X.shape) == 1:
        values, n = values[:, 0], (1 + math.isqrt(1 + 8 * n)) // 2
        if n * (n - 1) // 2 != len(values):
            raise ValueError(
                f"X has {len(values)} values, but condensed distances of n rows have n(n - 1)/2"
            )
    elif values.shape != (n, n):
        raise ValueError(
            f'with metric="precomputed", X must be square or condensed; its shape is {X.shape}'
        )
    if matrix_space(values, n).fault(pool, allows_infinity):
        values = without_negative_rounding(values)
        if fault := matrix_space(values, n).fault(pool, allows_infinity):
            raise ValueError(f"X is not a distance matrix: {_explain_fault(values, n, *fault)}")
    return values, n


def matrix_space(values: Floats, n: int) -> _native.MatrixSpace:
    """A matrix in Fortran's order is read as its transpose."""
    return _native.MatrixSpace(values if values.flags.c_contiguous else values.T, n)


def _explain_fault(values: Floats, n: int, i: int, j: int) -> str:
    if values.ndim == 1:
        at = condensed_position(n, i, j)
        return f"entry {at}, for rows ({i}, {j}), is {_explain_value(values[at])}"
    if i == j:
        return (
            f"entry ({i}, {i}) is {values[i, i]}; the diagonal must be zero. If X holds "
            "similarities, turn them into distances, as with 1 - X"
        )
    for row, column in (i, j), (j, i):
        if not 0 <= float(values[row, column]) <= _MAX_DISTANCE:
            return f"entry ({row}, {column}) is {_explain_value(values[row, column])}"
    return (
        f"entry ({i}, {j}) is {values[i, j]} but entry ({j}, {i}) is {values[j, i]}; "
        "it must be symmetric, as (X + X.T) / 2 is"
    )


def _explain_value(value: float) -> str:
    if _MAX_DISTANCE < float(value) < math.inf:
        return (
            f"{value}; distances above {_MAX_DISTANCE} are too large to add up, so change the unit"
        )
    return f"{value}; distances are finite and not negative"


def refuse_unannounced_distances(X: Any, numbers: Numbers, pool: _native.ThreadPool) -> None:
    """Raise if X, which came without `metric`, could be either rows or their distances."""
    rows, (n, d) = numbers.values, numbers.values.shape
    if d == 1 and n and not (isinstance(rows, Sparse) or numbers.names) and np.ndim(X) == 1:
        shape = "a flat array, which could be one column or condensed distances"
    elif n == d > 1 and _looks_like_distances(rows, pool):
        shape = "square and symmetric with a zero diagonal, like a distance matrix"
    elif n == d and isinstance(rows, Sparse) and _looks_like_neighbors(rows):
        shape = "square with a zero diagonal and rows of one length, like a graph of neighbours"
    else:
        return
    raise ValueError(
        f'X is {shape}. Pass metric="precomputed" if it holds distances, or metric="euclidean" '
        "if it holds points"
    )


def _looks_like_neighbors(rows: Sparse) -> bool:
    lengths = np.diff(rows.starts)
    if not len(lengths) or not 1 < lengths.min() == lengths.max() or rows.values.min() < 0:
        return False
    return not rows.values[rows.entry_rows() == rows.columns].any()


def _looks_like_distances(rows: Rows, pool: _native.ThreadPool) -> bool:
    if isinstance(rows, Sparse):
        has_diagonal = (rows.entry_rows() == rows.columns).any()
        return not (has_diagonal or (rows.values < 0).any()) and rows.is_symmetric()
    if abs(rows[0, 0]) > 1e-2 * np.abs(rows[0]).max():  # most tables fail this quick test
        return False
    return matrix_space(without_negative_rounding(rows), len(rows)).fault(pool, False) is None


def condensed_position(n: int, i: Any, j: Any) -> Any:
    """Where the distance of rows i < j lies among the condensed distances of n rows."""
    return i * (2 * n - i - 3) // 2 + j - 1
