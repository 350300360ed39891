"""Metrics that are a norm of the difference between two rows, or its square."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _native
from .._input import BaseMetric, Data, Sparse
from .offset_columns import find_offset_columns, sparse_sample, sparse_space


class Norm(BaseMetric):
    """Its `name` picks the kernel, for dense rows and for sparse ones."""

    offset_columns: tuple[int, ...] = ()  # of sparse rows, rising

    takes_sparse = takes_compact = has_coordinates = ignores_origin = True

    def fit(self, parts: Sequence[Data]) -> Norm:
        if self.center is None or (sample := sparse_sample(parts)) is None:
            return self
        power = 2 if self.center == "mean" else 1
        return replace(self, offset_columns=find_offset_columns(sample, power))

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


def check_range(dtype: Any, d: int, largest: float, smallest: float, squared: bool) -> bool:
    """Raise if distances would not fit the float type. Returns whether their squares may not."""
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
