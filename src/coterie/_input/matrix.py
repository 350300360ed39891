"""Distances that the user has computed."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .. import _native
from .._types import Floats
from .table import Table, as_array, as_frame, read_table


def read_matrix(X: Any, team: _native.Team) -> tuple[Floats, _native.MatrixSpace]:
    """A checked square or condensed matrix, not copied if it is float32 or float64."""
    array = X if as_frame(X) is not None else as_array(X)
    if isinstance(array, np.ndarray) and array.ndim == 2 and array.flags.f_contiguous:
        array = array.T
    values = read_table(array).values
    n = len(values)
    if np.ndim(array) == 1:
        values, n = values[:, 0], (1 + math.isqrt(1 + 8 * n)) // 2
        if n * (n - 1) // 2 != len(values):
            raise ValueError(
                f"X has {len(values)} values, but condensed distances of n rows have n(n - 1)/2"
            )
    elif values.shape != (n, n):
        raise ValueError(
            f'with metric="precomputed", X must be square or condensed; its shape is {np.shape(X)}'
        )
    space = _native.MatrixSpace(values, n)
    if fault := space.fault(team):
        raise ValueError(f"X is not a distance matrix: {_describe(values, n, *fault)}")
    return values, space


def _describe(values: Floats, n: int, i: int, j: int) -> str:
    rule = "distances are finite and not negative"
    if values.ndim == 1:
        at = i * (2 * n - i - 3) // 2 + j - 1
        return f"entry {at}, for rows ({i}, {j}), is {values[at]}; {rule}"
    if i == j:
        return f"entry ({i}, {i}) is {values[i, i]}; the diagonal must be zero"
    for row, column in (i, j), (j, i):
        if not 0 <= values[row, column] < np.inf:
            return f"entry ({row}, {column}) is {values[row, column]}; {rule}"
    return (
        f"entry ({i}, {j}) is {values[i, j]} but entry ({j}, {i}) is {values[j, i]}; "
        "it must be symmetric"
    )


def refuse_to_guess(X: Any, table: Table, team: _native.Team) -> None:
    """For a call without `metric`, where X could be rows or their distances."""
    n, d = table.values.shape
    if d == 1 and n and np.ndim(X) == 1 and as_frame(X) is None:
        shape = "a flat array, which could be one column or condensed distances"
    elif n == d > 1 and _looks_like_distances(table.values, team):
        shape = "square and symmetric with a zero diagonal, like a distance matrix"
    else:
        return
    raise ValueError(
        f'X is {shape}. Pass metric="precomputed" if it holds distances, or metric="euclidean" '
        "if it holds points"
    )


def _looks_like_distances(values: Floats, team: _native.Team) -> bool:
    if abs(values[0, 0]) > 1e-3 * np.abs(values[0]).max():
        return False
    return _native.MatrixSpace(values, len(values)).fault(team) is None
