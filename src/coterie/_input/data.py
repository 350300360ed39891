"""The prepared rows of one call."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._core.arrays import expand, look_up
from .._core.cached import cached_property
from .._core.checks import row_number
from .._core.types import Doubles, Flags, Floats, Indices
from .floats import Numbers
from .metric import BaseMetric, as_metric
from .missing import scan_values
from .row_order import RowKeys
from .schema import Schema
from .sparse import Rows, Sparse


@dataclass
class Data:
    """Scaled and encoded rows, without the dropped ones. It lives only for one call.

    With ``metric="precomputed"`` it has no `values`, but a `matrix` or a `graph` of distances.
    """

    schema: Schema
    pool: _native.ThreadPool
    n: int
    dropped: Flags  # for each of the input's rows
    values: Rows | None = None
    largest: float = 0  # the largest magnitude among the values
    smallest: float = math.inf  # the smallest magnitude other than 0
    weights: Doubles | None = None
    names: Any = None  # of the input's rows: an array, or a pandas index
    row_keys: RowKeys | None = None  # to recognise a frame's rows in another order
    matrix: Floats | None = None  # square or condensed
    graph: Sparse | None = None  # symmetric; a pair that it lacks is infinitely far apart

    @classmethod
    def of(
        cls, schema: Schema, pool: _native.ThreadPool, rows: Rows, weights: Doubles | None = None
    ) -> Data:
        """From rows that are already scaled and encoded, such as those of `copy_rows`."""
        _, largest, smallest = scan_values(pool, rows)
        n = len(rows)
        return cls(schema, pool, n, np.zeros(n, bool), rows, largest, smallest, weights)

    @classmethod
    def of_points(
        cls, pool: _native.ThreadPool, points: Floats, weights: Doubles | None = None
    ) -> Data:
        """From finite points in Euclidean space."""
        schema = Schema(as_metric(None), None, points.shape[1])
        return cls.of(schema, pool, np.ascontiguousarray(points), weights)

    @classmethod
    def scaled(
        cls, schema: Schema, pool: _native.ThreadPool, rows: Numbers, dropped: Flags
    ) -> Data:
        """From the rows of `Schema.read_rows`. They are not yet `encoded`."""
        scaled = schema.scaled(rows, pool)
        finite, largest, smallest = scan_values(pool, scaled)
        if schema.scaling is not None:
            if not finite and np.isinf(scaled).any():
                raise ValueError(f"X overflows {scaled.dtype} when it is scaled")
            if schema.coding and "ordinal" in schema.coding.kinds:
                # C takes infinity for a level that the fit has not seen.
                scaled[schema.coding.are("ordinal") & (rows.values < 0)] = np.inf
        return cls(schema, pool, len(scaled), dropped, scaled, largest, smallest)

    def encoded(self) -> Data:
        return self._with_rows(self.schema.metric.encode(self))

    def _with_rows(self, rows: Rows) -> Data:
        if rows is self.values:
            return self
        _, largest, smallest = scan_values(self.pool, rows)
        return replace(self, values=rows, largest=largest, smallest=smallest)

    def with_schema(self, **changes: Any) -> Data:
        return replace(self, schema=replace(self.schema, **changes))

    @property
    def metric(self) -> BaseMetric:
        return self.schema.metric

    @cached_property
    def space(self) -> _native.Space:
        return self.schema.metric.space(self)

    @property
    def rows(self) -> Rows:
        if self.values is None:
            raise ValueError('this needs the rows themselves, not metric="precomputed"')
        return self.values

    @property
    def dense(self) -> NDArray[Any]:
        """The rows, where they cannot be sparse."""
        assert isinstance(self.values, np.ndarray)
        return self.values

    @property
    def points(self) -> Floats | None:
        """The rows, if they are dense coordinates."""
        if isinstance(self.values, np.ndarray) and self.schema.metric.has_coordinates:
            return self.values
        return None

    @property
    def sparse(self) -> Sparse | None:
        return self.values if isinstance(self.values, Sparse) else None

    def copy_rows(self, chosen: NDArray[Any]) -> Rows:
        """Some rows, by position or by flag."""
        if isinstance(self.rows, Sparse):
            return self.rows[chosen]
        return self.rows.take(np.flatnonzero(chosen) if chosen.dtype == bool else chosen, 0)

    def subset(self, chosen: NDArray[Any]) -> Data:
        """A copy of some rows, without their weights."""
        return Data.of(self.schema, self.pool, self.copy_rows(chosen))

    def align(self, fitted: Rows) -> tuple[Data, Data]:
        """These rows and the `fitted` ones, both dense or both sparse, and in one float type."""
        data = self.converted_for(fitted)
        if isinstance(data.rows, Sparse) and not isinstance(fitted, Sparse):
            fitted = Sparse.from_dense(fitted)
        return data, Data.of(self.schema, self.pool, fitted.astype(data.rows.dtype, copy=False))

    def converted_for(self, fitted: Rows) -> Data:
        """These rows, made sparse if `fitted` is, and in a float type that holds both."""
        rows = self.rows
        if rows.shape[1:] != fitted.shape[1:] and self.schema.items is None:
            raise ValueError(f"rows of shape {fitted.shape} were not kept by this fit")
        if isinstance(fitted, Sparse) and not isinstance(rows, Sparse):
            rows = Sparse.from_dense(rows)
        if rows.dtype != fitted.dtype:
            rows = rows.astype(np.promote_types(rows.dtype, fitted.dtype), copy=False)
        return self._with_rows(rows)

    def distances(self, rows: Indices, others: Data, other_rows: Indices) -> Doubles:
        """The float64 matrix of distances from some of these rows to some of `others`."""
        found = np.zeros((len(rows), len(other_rows)))
        labels = np.arange(len(rows))[:, np.newaxis]  # each row is a cluster of its own
        _native.cluster_sums(
            others.pool, others.space, other_rows, self.space, rows, labels, None, found
        )
        return found

    def count_distinct(self) -> int:
        """The number of distinct dense rows that have weight. It sorts them, so it is slow."""
        counted = self.dense if self.weights is None else self.dense[self.weights > 0]
        return len(np.unique(np.nan_to_num(counted, nan=np.inf), axis=0))

    def expand(self, values: NDArray[Any], fill: float) -> NDArray[Any]:
        """From a value for each prepared row to one for each input row."""
        return expand(values, self.dropped, fill)

    def input_rows(self, rows: Indices) -> Indices:
        """From positions among the prepared rows to positions in the input. -1 stays -1."""
        if self.n == len(self.dropped):
            return rows
        return look_up(np.flatnonzero(~self.dropped), rows)

    def row_number(self, row: int) -> object:
        """A prepared row's number, for a message."""
        return row_number(np.flatnonzero(~self.dropped)[row])
