"""Prepared rows as the k-means family's C code sees them, and conversions to and from them."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ... import _native
from ..._core.cached import cached_property
from ..._core.checks import too_few_rows
from ..._core.machine import require_memory
from ..._core.types import Doubles, Flags, Indices
from ..._input import BaseMetric, Data, Options, Rows, as_metric, prepare
from ..._input.sparse import Sparse
from ..._metrics import out_of_range, unit_rows

MAX_ITER = 300
TOL = 1e-6
_MAX_CENTERS = 2**24  # C packs a label with 7 other bits


def metric_with_center(option: Any) -> BaseMetric:
    metric = as_metric(option)
    if metric.center is None:
        shown = f'"{option}"' if isinstance(option, str) else "metric"
        raise ValueError(
            f'metric={option!r} has no centre; k-means takes "euclidean", "cosine" or "manhattan". '
            f"Use ct.kmedoids(X, k, metric={shown})"
        )
    return as_metric(None) if metric.center == "mean" else metric  # squares have the same means


def make_problem(X: Any, options: Options, *, keeps_compact: bool = False) -> Problem:
    metric = metric_with_center(options.metric)
    keeps_compact = keeps_compact and metric.center != "direction"  # unit rows are a copy anyway
    options = options._replace(metric=metric)
    return Problem(prepare(X, options, takes_distances=False, keeps_compact=keeps_compact))


class Problem:
    """Prepared rows, in the form that a `_native.Model` works on.

    The model's units can differ from the scaled units of the `Data` in three ways:

    - Under cosine the rows have unit length, and a row of zeros has no weight.
    - Rows that are too small to square are multiplied by `rescaling`, a power of two.
    - A wide sparse table keeps only the `columns` that hold a value.

    `to_model` and `from_model` convert centres between the two. To measure new rows against fitted
    centres, pass those `centers` and, if it is known, their largest magnitude.
    """

    def __init__(
        self,
        data: Data,
        centers: Doubles | None = None,
        center_magnitude: float = 0,
        *,
        keeps_columns: bool = False,
    ) -> None:
        self.data, self.pool = data, data.pool
        self.center = data.metric.center
        self.rows, self.weights, self.largest = data.rows, data.weights, data.largest
        self.is_zero: Flags | None = None
        self.rescaling = 1.0
        self.columns: Indices | None = None
        if centers is not None and not keeps_columns:
            self.drop_empty_columns(centers)
        if self.center == "direction":
            self._normalize_rows()
            return
        if centers is not None and not center_magnitude:
            center_magnitude = _native.scan_values(self.pool, centers)[1]
        if centers is None and 0 < self.largest < 1e-280:  # centres would lose digits
            raise out_of_range(self.largest, "centres")
        if 0 < (center_magnitude or self.largest) < 1e-60:
            self.rescaling = 2.0 ** min(-math.frexp(center_magnitude or self.largest)[1], 1000)
        self._check_magnitude(max(self.largest, center_magnitude))
        if self.rescaling != 1:
            self.rows = _times(self.rows, self.rescaling)

    def drop_empty_columns(self, centers: Doubles | None = None) -> None:
        """Drop the columns that are empty in both rows and centres. Call it before `model`."""
        rows = self.rows
        if not isinstance(rows, Sparse) or len(rows.values) > 8 * rows.n_columns:
            return  # a pass over the entries would cost more than the narrower centres save
        d = rows.n_columns
        require_memory(9 * d, "A centre of {:,} columns", "Drop the empty ones.", (d,))
        used = np.zeros(d, bool)
        if centers is not None:
            centers.any(axis=0, out=used)
        used[rows.columns] = used[0] = True  # a model needs at least one
        self.columns = np.flatnonzero(used)
        positions = np.empty(d, np.intp)
        positions[self.columns] = np.arange(len(self.columns))
        self.rows = replace(rows, columns=positions[rows.columns], n_columns=len(self.columns))

    def _normalize_rows(self) -> None:
        self.rows, is_zero = unit_rows(self.pool, self.rows)
        self.largest = 1
        if np.count_nonzero(is_zero):
            self.is_zero = is_zero
            self.weights = np.where(is_zero, 0.0, 1.0 if self.weights is None else self.weights)

    def _check_magnitude(self, largest: float) -> None:
        self.largest = largest * self.rescaling
        max_weight = 1 if self.weights is None else max(1, self.weights.max())
        if not self.largest < 1e140 / math.sqrt(max_weight):
            raise out_of_range(largest, "sums of squares")

    @cached_property
    def _seeding_space(self) -> _native.Space:
        """Its distances are the costs, in proportion to which seeding draws rows."""
        metric = "manhattan" if self.center == "median" else "sqeuclidean"
        if not 1e-10 < self.largest < 1e14:  # their squares need float64
            self.rows = self.rows.astype(float, copy=False)
        if isinstance(self.rows, Sparse):
            return _native.SparseSpace(self.pool, self.rows, metric)
        space = _native.CompactSpace if self.rows.itemsize < 4 else _native.DenseSpace
        return space(self.pool, self.rows, metric)

    def sample(self, positions: Indices | None = None, *, seeding: bool = False) -> _native.Sample:
        """The rows at `positions`, or all of them. With `seeding`, it can draw first centres."""
        space = self._seeding_space if seeding else None
        weights = self.weights
        if weights is not None and positions is not None:
            weights = weights[positions]
        return _native.Sample(
            self.pool, self.rows, self.center, self.largest, weights, positions, space
        )

    def model(
        self, k: int, positions: Indices | None = None, *, trim: float = 0, seeding: bool = False
    ) -> _native.Model:
        """A model of that `sample`, with a capacity of k centres."""
        n, d = self.rows.shape
        if k > _MAX_CENTERS:
            raise ValueError(f"k is too large: there is room for {_MAX_CENTERS:,} centres")
        require_memory(
            32 * n + k * d * (32 + 4 * self.pool.size),
            "{:,} centres of {:,} columns, and {:,} labels,",
            "Lower k, or drop rare columns.",
            (k, d, n),
        )
        return _native.Model(self.sample(positions, seeding=seeding), k, trim)

    def require_distinct(self, k: int, *, splits_copies: bool = False) -> int:
        """Count the distinct rows, up to k. If clusters may split copies, any k rows will do."""
        distinct = self.sample().count_distinct(min(k, self.data.n))
        n_weighted = self.data.n if self.weights is None else np.count_nonzero(self.weights)
        if (n_weighted if splits_copies else distinct) < k:
            raise too_few_rows(k, distinct)
        return distinct

    def row(self, position: int) -> Doubles:
        """As a 1 x d array of centres."""
        row = self.rows[position : position + 1]
        return (row.toarray() if isinstance(row, Sparse) else row).astype(float)

    def read_start(self, init: Any, k: int) -> Doubles:
        """Scale and check the centres that the user gives. Call it before `model`."""
        schema = self.data.schema
        table = schema.read_few(init, "init")
        centers: Any = schema.scaled(table._replace(values=table.values.astype(float)))
        finite, largest, _ = _native.scan_values(self.pool, centers)
        if len(centers) != k:
            raise ValueError(f"init has {len(centers)} centres, but k is {k}")
        if not finite:
            row = np.argwhere(~np.isfinite(centers))[0, 0]
            raise ValueError(f"init has a missing or infinite value in row {row}")
        if self.center != "direction":
            self._check_magnitude(max(largest, self.largest / self.rescaling))
            return centers
        centers, is_zero = unit_rows(self.pool, centers)
        if is_zero.any():
            raise ValueError(f"row {is_zero.argmax()} of init is zero, so it has no direction")
        return centers

    def to_model(self, centers: Doubles) -> Doubles:
        centers = centers if self.columns is None else centers.take(self.columns, axis=-1)
        return centers if self.rescaling == 1 else centers * self.rescaling

    def from_model(self, centers: Doubles) -> Doubles:
        centers = centers if self.rescaling == 1 else centers / self.rescaling
        if self.columns is None:
            return centers
        shape = (*centers.shape[:-1], self.data.schema.n_columns)
        what = "{:,} centres of {:,} columns"
        require_memory(8 * math.prod(shape), what, "Lower k.", (math.prod(shape[:-1]), shape[-1]))
        expanded = np.zeros(shape)
        expanded[..., self.columns] = centers
        return expanded

    def as_costs(self, costs: Any) -> Any:
        """A model's costs in scaled units. Between unit rows, 1 - cosine is half the square."""
        if self.center == "mean":
            return costs / self.rescaling / self.rescaling
        return costs / (2 if self.center == "direction" else self.rescaling)

    def as_distances(self, costs: Any) -> Any:
        """Turn an array of a model's row costs into distances in scaled units, in place."""
        if self.center == "mean":
            costs **= 0.5
        if self.center == "direction" or self.rescaling != 1:
            costs /= 2 if self.center == "direction" else self.rescaling
        return costs


def _times(rows: Rows, factor: float) -> Rows:
    if isinstance(rows, Sparse):
        return replace(rows, values=rows.values.astype(float) * factor)
    return rows.astype(float) * factor
