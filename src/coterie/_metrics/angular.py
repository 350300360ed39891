"""Metrics of the angle between two rows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from .. import _native
from .._core.types import Flags
from .._input import BaseMetric, Data, Rows, Sparse
from .offset_columns import find_offset_columns, sparse_sample, sparse_space

# When many short rows are measured against a few, C normalises them as it packs them, with no copy.
_MAX_OTHERS, _MIN_ROWS, _MAX_COLUMNS = 7, 256, 4096


class Angular(BaseMetric):
    takes_compact = has_coordinates = is_squared = is_angular = True
    centers_rows: ClassVar[bool] = False

    def unit_rows(self, data: Data) -> tuple[Rows, Flags]:
        return unit_rows(data.pool, data.rows, self.centers_rows)

    def space(self, data: Data) -> _native.Space:
        unit, is_zero = unit_rows(data.pool, data.rows, self.centers_rows)
        zero_rows = is_zero if np.count_nonzero(is_zero) else None
        return _native.DenseSpace(data.pool, unit, "cosine", zero_rows)

    def space_against(self, data: Data, n_others: int) -> _native.Space:
        if n_others <= _MAX_OTHERS and data.n >= _MIN_ROWS:
            points = data.points
            if points is not None and points.shape[1] <= _MAX_COLUMNS:
                return _native.DirectionSpace(data.pool, points, self.centers_rows)
        return data.space

    def coordinate_radius(self, distance: float) -> float:
        return math.sqrt(2 * distance) + 1e-6  # unit rows may be rounded to float32


class Cosine(Angular, keywords=["cosine"]):
    offset_columns: tuple[int, ...] = ()  # of sparse rows, rising

    name = "cosine"
    takes_sparse = True
    center = "direction"

    def fit(self, parts: Sequence[Data]) -> Cosine:
        if (sample := sparse_sample(parts)) is None:
            return self
        return Cosine(offset_columns=find_offset_columns(unit_rows(parts[0].pool, sample)[0], 2))

    def space(self, data: Data) -> _native.Space:
        if data.sparse is None:
            return super().space(data)
        unit, is_zero = unit_rows(data.pool, data.sparse)
        kernel = "sqeuclidean" if self.offset_columns else "cosine"
        return sparse_space(data, unit, kernel, self.offset_columns, is_zero)


class Correlation(Angular, keywords=["correlation"]):
    name = "correlation"
    centers_rows = True


def unit_rows(pool: _native.ThreadPool, rows: Rows, center: bool = False) -> tuple[Any, Flags]:
    """A copy with rows of length 1, dense or sparse as given; and which rows stay 0."""
    is_zero = np.empty(len(rows), bool)
    if isinstance(rows, Sparse):
        values = np.empty_like(rows.values)
        _native.sparse_unit_rows(pool, rows, values, is_zero)
        return rows.with_values(values), is_zero
    unit = np.empty_like(rows)
    _native.unit_rows(pool, rows, center, unit, is_zero)
    return unit, is_zero
