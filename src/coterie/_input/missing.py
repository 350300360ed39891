"""Which rows take part, when values are missing."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._core.types import Doubles, Flags
from .sparse import Sparse
from .table import Source, Table, column_label


class Batch(NamedTuple):
    """The rows of one input that take part: read, but not yet scaled."""

    table: Table | Sparse
    dropped: Flags
    magnitudes: tuple[float, float] | None = None  # the largest and the smallest, where known


def survey(pool: _native.ThreadPool, rows: NDArray[Any] | Sparse) -> tuple[bool, float, float]:
    return _native.survey(pool, rows.values[:, np.newaxis] if isinstance(rows, Sparse) else rows)


def complete(pool: _native.ThreadPool, table: Table | Sparse, missing: str, argument: str) -> Batch:
    """Refuses or drops the rows with missing values."""
    rows = table if isinstance(table, Sparse) else table.values
    finite, largest, smallest = survey(pool, rows)
    dropped = np.zeros(len(rows), bool)
    if finite:
        return Batch(table, dropped, (largest, smallest))
    _refuse(
        table, np.isinf(table.values) if missing == "drop" else ~np.isfinite(table.values), argument
    )
    if isinstance(table, Sparse):
        dropped[table.entry_rows()[np.isnan(table.values)]] = True
        return Batch(table[~dropped], dropped)
    dropped[:] = np.isnan(table.values).any(axis=1)
    return Batch(table.take(~dropped), dropped)


def complete_objects(pool: _native.ThreadPool, source: Source, missing: str) -> Batch:
    """The same, for a function of rows that are not all numbers."""
    cells = np.column_stack([column.objects() for column in source.columns])
    holes = np.array([np.nan if cell is None else 0.0 for cell in cells.flat])
    table = Table(holes.reshape(cells.shape), None, source.names)
    dropped = complete(pool, table, missing, source.argument).dropped
    return Batch(Table(cells[~dropped]), dropped)


def present_enough(
    pool: _native.ThreadPool,
    table: Table,
    weights: Doubles | None,
    share: float | None,
    argument: str,
) -> Batch:
    """Drops the rows that have no more than a share of the columns' weight."""
    dropped = np.zeros(len(table.values), bool)
    if survey(pool, table.values)[0]:
        return Batch(table, dropped)
    _refuse(table, np.isinf(table.values), argument)
    if share is not None:
        weights = np.ones(table.values.shape[1]) if weights is None else weights
        present = np.einsum("ij,j->i", ~np.isnan(table.values), weights)
        dropped = present <= share * weights.sum() * (1 + 1e-14)  # rounding must not break a tie
    return Batch(table.take(~dropped) if dropped.any() else table, dropped)


def _refuse(table: Table | Sparse, refused: Flags, argument: str) -> None:
    if not refused.any():
        return
    first = int(refused.argmax())
    if isinstance(table, Sparse):
        place = f"in {column_label(None, table.columns[first])}, row {table.entry_rows()[first]}"
    else:
        row, column = divmod(first, refused.shape[1])
        place = f"in {table.column_name(column)}, row {row}"
    if np.isinf(table.values.flat[first]):
        raise ValueError(f"{argument} is infinite {place}; replace the value or drop the row")
    raise ValueError(
        f'{argument} has a missing value (NaN) {place}. Fill it in, pass missing="drop", or '
        'use a method that takes incomplete rows: kprototypes, or metric="gower"'
    )
