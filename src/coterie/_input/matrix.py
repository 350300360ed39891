"""Distances that the user has computed."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .. import _native
from .._core.types import Floats
from .table import Table, as_array, as_frame, read_table

_LARGEST = 1e280


def read_distances(X: Any) -> Floats:
    """Rows of floats. Those of a float32 or float64 array, in either order, are not copied."""
    array = X if as_frame(X) is not None else as_array(X)
    if hasattr(X, "iloc") and X.ndim == 2 and all(dtype in ("f4", "f8") for dtype in X.dtypes):
        array = X.to_numpy()
    by_columns = isinstance(array, np.ndarray) and array.ndim == 2 and array.flags.fnc
    return read_table(array.T).values.T if by_columns else read_table(array).values


def read_matrix(X: Any, pool: _native.ThreadPool) -> tuple[Floats, _native.MatrixSpace]:
    """A checked square or condensed matrix, and its space, which may read it transposed."""
    if hasattr(X, "tocsr"):
        raise TypeError(
            'with metric="precomputed", X cannot be sparse: every pair needs its distance'
        )
    X = X if as_frame(X) is not None else as_array(X)
    values = read_distances(X)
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
    space = _native.MatrixSpace(values if values.flags.c_contiguous else values.T, n)
    if fault := space.fault(pool):
        raise ValueError(f"X is not a distance matrix: {_describe(values, n, *fault)}")
    return values, space


def _describe(values: Floats, n: int, i: int, j: int) -> str:
    if values.ndim == 1:
        at = i * (2 * n - i - 3) // 2 + j - 1
        return f"entry {at}, for rows ({i}, {j}), is {_invalid(values[at])}"
    if i == j:
        return (
            f"entry ({i}, {i}) is {values[i, i]}; the diagonal must be zero. If X holds "
            "similarities, turn them into distances, as with 1 - X"
        )
    for row, column in (i, j), (j, i):
        if not 0 <= float(values[row, column]) <= _LARGEST:
            return f"entry ({row}, {column}) is {_invalid(values[row, column])}"
    return (
        f"entry ({i}, {j}) is {values[i, j]} but entry ({j}, {i}) is {values[j, i]}; "
        "it must be symmetric, as (X + X.T) / 2 is"
    )


def _invalid(value: float) -> str:
    if _LARGEST < float(value) < math.inf:
        return f"{value}; distances above {_LARGEST} are too large to add up, so change the unit"
    mend = ". If that is rounding, pass np.maximum(X, 0)" if -1e-4 < value < 0 else ""
    return f"{value}; distances are finite and not negative{mend}"


def refuse_to_guess(X: Any, table: Table, pool: _native.ThreadPool) -> None:
    """For a call without `metric`, where X could be rows or their distances."""
    n, d = table.values.shape
    if d == 1 and n and np.ndim(X) == 1 and as_frame(X) is None:
        shape = "a flat array, which could be one column or condensed distances"
    elif n == d > 1 and _looks_like_distances(table.values, pool):
        shape = "square and symmetric with a zero diagonal, like a distance matrix"
    else:
        return
    raise ValueError(
        f'X is {shape}. Pass metric="precomputed" if it holds distances, or metric="euclidean" '
        "if it holds points"
    )


def _looks_like_distances(values: Floats, pool: _native.ThreadPool) -> bool:
    if abs(values[0, 0]) > 1e-2 * np.abs(values[0]).max():
        return False
    return _native.MatrixSpace(values, len(values)).fault(pool) is None
