"""Finds missing values, called gaps for short, and the rows that they exclude."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._core.checks import row_number
from .._core.types import Doubles, Flags
from .floats import Numbers, column_label
from .sparse import Sparse

_FEW_ROWS = 5  # this few rows can all lack a value by chance


def survey(pool: _native.ThreadPool, rows: NDArray[Any] | Sparse) -> tuple[bool, float, float]:
    """Whether all values are finite; their largest magnitude; and their smallest other than 0."""
    if rows.dtype.kind != "f":
        return True, 0.0, np.inf
    return _native.survey(pool, rows.values[:, np.newaxis] if isinstance(rows, Sparse) else rows)


def find_gaps(
    pool: _native.ThreadPool, rows: Numbers | Sparse, argument: str, *, allowed: bool
) -> Flags | None:
    """Which values are missing, or None if none is. An infinite value is always an error."""
    values = rows.values
    if values.dtype == object:
        gaps = np.array([cell is None for cell in values.flat], bool).reshape(values.shape)
    elif survey(pool, rows if isinstance(rows, Sparse) else values)[0]:
        return None
    elif (infinite := np.isinf(values)).any():
        place = _first_place(rows, infinite)
        raise ValueError(f"{argument} is infinite in {place}; replace the value or drop the row")
    else:
        gaps = np.isnan(values)
    if not allowed and gaps.any():
        if isinstance(rows, Numbers) and len(gaps) > _FEW_ROWS and (empty := gaps.all(0)).any():
            raise ValueError(
                f"{argument} has a missing value (NaN) in {rows.label(int(empty.argmax()))}, row "
                f"{row_number(0)}, and in every other row of it. Drop that column"
            )
        raise ValueError(
            f"{argument} has a missing value (NaN) in {_first_place(rows, gaps)}. Fill it in, pass "
            'missing="drop", or use a method that takes incomplete rows: kprototypes, mixture, '
            'or metric="gower"'
        )
    return gaps


def _first_place(rows: Numbers | Sparse, flags: Flags) -> str:
    first = int(flags.argmax())
    if isinstance(rows, Sparse):
        row = rows.entry_rows()[first]
        return f"{column_label(None, rows.columns[first])}, row {row_number(row)}"
    row, column = divmod(first, flags.shape[1])
    return f"{rows.label(column)}, row {row_number(row)}"


def incomplete_rows(rows: Numbers | Sparse, gaps: Flags) -> Flags:
    if isinstance(rows, Sparse):
        return np.bincount(rows.entry_rows()[gaps], minlength=len(rows)) > 0
    return np.any(gaps, axis=1)


def share_present(gaps: Flags, column_weights: Doubles | None) -> Doubles:
    """Each row's share of the column weight that is present, rounded so that ties stay ties."""
    weights = np.ones(gaps.shape[1]) if column_weights is None else column_weights
    shares = np.einsum("ij,j->i", ~gaps, weights) / weights.sum()
    return np.where(shares > 1e-6, shares.round(14), shares)
