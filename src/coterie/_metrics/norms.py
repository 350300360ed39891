"""Metrics that are a norm of the difference between two rows, or its square."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _native
from .._input import BaseMetric, Data, Sparse
from .._input.sparse import stack

_SAMPLED_ROWS, _MOST_OFFSET_COLUMNS = 256, 32


class Norm(BaseMetric):
    """Its `name` picks the kernel, for dense rows and for sparse ones."""

    offset_columns: tuple[int, ...] = ()  # of sparse rows, rising; see spaces/sparse.h

    takes_sparse = takes_compact = has_coordinates = ignores_origin = True

    def fit(self, parts: Sequence[Data]) -> Norm:
        sparse = [part.sparse for part in parts if part.sparse is not None]
        if self.center is None or sum(map(len, sparse)) < _SAMPLED_ROWS:
            return self
        sample: Any = stack([rows[:: len(rows) // _SAMPLED_ROWS + 1] for rows in sparse])
        power = 2 if self.center == "mean" else 1
        return replace(self, offset_columns=_offset_columns(sample, power))

    def space(self, data: Data) -> _native.Space:
        rows, d = data.rows, data.rows.shape[1]
        if isinstance(rows, Sparse):
            d = 2 * int(np.diff(rows.starts).max(initial=1))
        extreme = check_range(rows.dtype, d, data.largest, data.smallest, self.is_squared)
        if isinstance(rows, Sparse):
            return sparse_space(data, rows, self.name, self.offset_columns)
        return _native.DenseSpace(data.pool, rows, self.name, None, extreme)

    def coordinate_radius(self, distance: float) -> float:
        return math.sqrt(distance) if self.is_squared else distance


class Euclidean(Norm, keywords=["euclidean"]):
    name = "euclidean"
    is_euclidean = True
    center = "mean"


class SquaredEuclidean(Norm, keywords=["sqeuclidean"]):
    name = "sqeuclidean"
    is_squared = True
    center = "mean"


class Manhattan(Norm, keywords=["manhattan", "cityblock"]):
    name = "manhattan"
    center = "median"


class Chebyshev(Norm, keywords=["chebyshev"]):
    name = "chebyshev"


def _offset_columns(sample: Sparse, power: int) -> tuple[int, ...]:
    """The columns that many rows have, and that each outweigh all the lighter ones together."""
    columns, positions, counts = np.unique(sample.columns, return_inverse=True, return_counts=True)
    sizes = np.abs(sample.values, dtype=float)
    totals = np.bincount(positions, (sizes / sizes.max(initial=1e-300)) ** power)
    order = np.argsort(-totals, kind="stable")
    lighter = np.cumsum(totals[order][::-1])[::-1][1:]
    heaviest = order[: min(_MOST_OFFSET_COLUMNS, len(lighter))]
    outweighs = totals[heaviest] > 2 * lighter[: len(heaviest)]
    chosen = heaviest[: np.flatnonzero(outweighs).max(initial=-1) + 1]
    return tuple(sorted(columns[chosen[8 * counts[chosen] >= len(sample)]].tolist()))


def sparse_space(
    data: Data, rows: Sparse, kernel: str, offset_columns: Sequence[int] = ()
) -> _native.Space:
    if not offset_columns:
        return _native.SparseSpace(data.pool, rows, kernel, np.empty(len(rows)))
    is_apart = np.isin(rows.columns, offset_columns)
    dense = np.zeros((len(offset_columns), len(rows)))
    places = np.searchsorted(offset_columns, rows.columns[is_apart]), rows.entry_rows()[is_apart]
    dense[places] = rows.values[is_apart]
    rest = rows.with_values(np.where(is_apart, 0, rows.values))
    space = _native.SparseSpace(data.pool, rest, kernel, np.empty(len(rows)))
    space.set_apart(dense, rows.values)
    return space


def check_range(dtype: Any, d: int, largest: float, smallest: float, squared: bool) -> bool:
    """Refuses values whose distances do not fit the type. Tells whether their squares may not."""
    if largest < 1e12 and smallest > 1e-11:  # safe in any type, at any width that memory allows
        return False
    # Sums over all pairs must fit too, which leaves float64 less than its whole range.
    ceiling, floor = (3e38, 2e-12) if dtype == np.float32 else (1e280, 1e-138)
    squares_overflow = largest > (ceiling / d) ** 0.5 / 2
    if squared and (squares_overflow or 0 < largest < floor):
        raise out_of_range(largest, f"squared distances in {dtype}")
    if largest > ceiling / d / 2:
        raise out_of_range(largest, f"distances in {dtype}")
    return squares_overflow or smallest < floor


def out_of_range(largest: float, what: str) -> ValueError:
    return ValueError(
        f"the largest value in X, {largest:.3g}, is too {'large' if largest > 1 else 'small'} for "
        f"{what}; change its unit, or pass scale="
    )
