"""Finds missing values, and the rows that they exclude."""

from __future__ import annotations

import numpy as np

from .. import _native
from .._core.checks import row_number
from .._core.types import Doubles, Flags
from .columns import FEW_ROWS
from .floats import Numbers
from .sparse import Rows, Sparse


def scan_values(pool: _native.ThreadPool, rows: Rows) -> tuple[bool, float, float]:
    """Whether all values are finite; their largest magnitude; and their smallest other than 0."""
    if rows.dtype.kind != "f":
        return True, 0.0, np.inf
    values = rows.values[:, np.newaxis] if isinstance(rows, Sparse) else rows
    return _native.scan_values(pool, values)


def is_complete(pool: _native.ThreadPool, rows: Rows) -> bool:
    """Whether no value is missing or infinite."""
    return scan_values(pool, rows)[0]


def find_missing(
    pool: _native.ThreadPool, rows: Numbers, argument: str, *, allowed: bool
) -> Flags | None:
    """Flags for the missing cells or sparse entries, or None if none is. Refuses infinity."""
    values = rows.values.values if isinstance(rows.values, Sparse) else rows.values
    if values.dtype == object:
        is_missing = np.array([cell is None for cell in values.flat], bool).reshape(values.shape)
    elif is_complete(pool, rows.values):
        return None
    elif (infinite := np.isinf(values)).any():
        place = _first_place(rows, infinite)
        raise ValueError(f"{argument} is infinite in {place}; replace the value or drop the row")
    else:
        is_missing = np.isnan(values)
    if not allowed and is_missing.any():
        raise _missing_value_error(rows, is_missing, argument)
    return is_missing


def _missing_value_error(rows: Numbers, is_missing: Flags, argument: str) -> ValueError:
    fault = f"{argument} has a missing value (NaN) in"
    is_dense = not isinstance(rows.values, Sparse)
    if is_dense and len(is_missing) > FEW_ROWS and is_missing.all(axis=0).any():
        column = rows.label(int(is_missing.all(axis=0).argmax()))
        return ValueError(
            f"{fault} {column}, row {row_number(0)}, and in every other row of it. Drop that column"
        )
    return ValueError(
        f'{fault} {_first_place(rows, is_missing)}. Fill it in, pass missing="drop", or use a '
        'method that takes incomplete rows: kprototypes, mixture, or metric="gower"'
    )


def _first_place(rows: Numbers, flags: Flags) -> str:
    first = int(flags.argmax())
    if isinstance(rows.values, Sparse):
        row, column = rows.values.entry_rows()[first], rows.values.columns[first]
    else:
        row, column = np.unravel_index(first, flags.shape)
    return f"{rows.label(column)}, row {row_number(row)}"


def incomplete_rows(rows: Rows, is_missing: Flags) -> Flags:
    if isinstance(rows, Sparse):
        return np.bincount(rows.entry_rows()[is_missing], minlength=len(rows)) > 0
    return np.any(is_missing, axis=1)


def share_present(is_missing: Flags, column_weights: Doubles | None) -> Doubles:
    """Each row's share of the column weight that is present, rounded so that ties stay ties."""
    weights = np.ones(is_missing.shape[1]) if column_weights is None else column_weights
    shares = np.einsum("ij,j->i", ~is_missing, weights) / weights.sum()
    return np.where(shares > 1e-6, shares.round(14), shares)
