"""Prepared rows as the k-means family's C code sees them, and the way back to the user's terms."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ... import _native
from ..._core.cached import cached_property
from ..._core.checks import seed_bits, too_few_rows
from ..._core.machine import require_memory
from ..._core.types import Doubles, Flags, Indices, Seed
from ..._input import Data, metrics, prepare
from ..._input.data import Rows
from ..._input.sparse import Sparse

MAX_ITER = 300
TOL = 1e-6
_MOST_CENTERS = 2**24  # a label and its ring share 31 bits

_RULES = {
    None: "euclidean",
    "euclidean": "euclidean",
    "sqeuclidean": "euclidean",
    "cosine": "cosine",
    "manhattan": "manhattan",
    "cityblock": "manhattan",
}


def center_rule(metric: Any) -> str:
    if (metric is None or isinstance(metric, str)) and metric in _RULES:
        return _RULES[metric]
    if isinstance(metric, str):
        metrics.canonical(metric)  # an unknown name has its own error
    shown = f'"{metric}"' if isinstance(metric, str) else "metric"
    raise ValueError(
        f'metric={metric!r} has no centre; k-means takes "euclidean", "cosine" or "manhattan". '
        f"Use ct.kmedoids(X, k, metric={shown})"
    )


def pose(X: Any, metric: Any, **options: Any) -> Problem:
    return Problem(prepare(X, metric=center_rule(metric), takes_distances=False, **options))


def seed_stream(seed: Seed) -> Iterator[int]:
    """Seeds for one run after another. The C generator stirs them."""
    first = seed_bits(seed)
    return ((first + run * 0xD1B54A32D192ED03) % 2**64 for run in itertools.count())


class Problem:
    """With `centers`, the rows are new ones, to be measured against them.

    Cosine works on unit rows, where an empty row has no weight. Values too small to square are
    multiplied by `gain`, a power of two. A model's centres and costs are in those terms.
    """

    def __init__(self, data: Data, centers: Doubles | None = None) -> None:
        self.data, self.pool = data, data.pool
        self.metric = center_rule(data.schema.metric)
        self.rows, self.weights, self.largest = data.rows, data.weights, data.largest
        self.empty: Flags | None = None
        self.gain = 1.0
        if self.metric == "cosine":
            self._take_directions()
            return
        typical = 0.0 if centers is None else _native.survey(self.pool, centers)[1]
        if centers is None and 0 < self.largest < 1e-280:  # centres would lose digits
            raise metrics.out_of_range(self.largest, "centres")
        if 0 < (typical or self.largest) < 1e-60:
            self.gain = 2.0 ** min(-math.frexp(typical or self.largest)[1], 1000)
        self._allow(max(self.largest, typical))
        if self.gain != 1:
            self.rows = _times(self.rows, self.gain)

    def _take_directions(self) -> None:
        if isinstance(self.rows, Sparse):
            self.rows, is_zero = metrics.sparse_unit_rows(self.pool, self.rows)
        else:
            self.rows, is_zero = metrics.unit_rows(self.pool, self.rows, False)
        self.largest = 1
        if np.count_nonzero(is_zero):
            self.empty = is_zero
            self.weights = np.where(is_zero, 0.0, 1.0 if self.weights is None else self.weights)

    def _allow(self, largest: float) -> None:
        self.largest = largest * self.gain
        heaviest = 1 if self.weights is None else max(1, self.weights.max())
        if not self.largest < 1e140 / math.sqrt(heaviest):
            raise metrics.out_of_range(largest, "sums of squares")

    @cached_property
    def _costs(self) -> _native.Space:
        """The space that seeding draws by."""
        metric = "manhattan" if self.metric == "manhattan" else "sqeuclidean"
        if not 1e-10 < self.largest < 1e14:
            self.rows = self.rows.astype(float, copy=False)
        if isinstance(self.rows, Sparse):
            return _native.SparseSpace(self.pool, self.rows, metric, np.empty(len(self.rows)))
        return _native.DenseSpace(self.pool, self.rows, metric)

    def sample(
        self,
        positions: Indices | None = None,
        weights: Doubles | None = None,
        *,
        seeds: bool = False,
    ) -> _native.Sample:
        space = self._costs if seeds else None
        if weights is None and self.weights is not None:
            weights = self.weights if positions is None else self.weights[positions]
        return _native.Sample(
            self.pool, self.rows, self.metric, self.largest, weights, positions, space
        )

    def model(
        self, k: int, positions: Indices | None = None, *, trim: float = 0, seeds: bool = False
    ) -> _native.Model:
        """With room for k centres. One over some of the rows reports no progress."""
        n, d = self.rows.shape
        if k > _MOST_CENTERS:
            raise ValueError(f"k is too large: there is room for {_MOST_CENTERS:,} centres")
        require_memory(
            32 * n + k * d * (32 + 4 * self.pool.size),
            "{:,} centres of {:,} columns, and {:,} labels,",
            "Lower k, or drop rare columns.",
            (k, d, n),
        )
        model = _native.Model(self.sample(positions, seeds=seeds), k, trim)
        model.quiet = positions is not None
        return model

    def require_distinct(self, k: int) -> None:
        if (distinct := self.sample().count_distinct(min(k, self.data.n))) < k:
            raise too_few_rows(k, distinct)

    def row(self, position: int) -> Doubles:
        """As a 1 x d array of centres."""
        row = self.rows[position : position + 1]
        return (row.toarray() if isinstance(row, Sparse) else row).astype(float)

    def read_start(self, init: Any, k: int) -> Doubles:
        """Centres that the user gives, in the user's units. Call it before making a model."""
        schema = self.data.schema
        table = schema.read(init, "init")
        centers: Any = schema.scaled(table._replace(values=table.values.astype(float)))
        finite, largest, _ = _native.survey(self.pool, centers)
        if len(centers) != k:
            raise ValueError(f"init has {len(centers)} centres, but k is {k}")
        if not finite:
            row = np.argwhere(~np.isfinite(centers))[0, 0]
            raise ValueError(f"init has a missing or infinite value in row {row}")
        if self.metric != "cosine":
            self._allow(max(largest, self.largest / self.gain))
            return centers * self.gain
        centers, is_zero = metrics.unit_rows(self.pool, centers, False)
        if is_zero.any():
            raise ValueError(f"row {is_zero.argmax()} of init is zero, so it has no direction")
        return centers

    def gained(self, centers: Doubles) -> Doubles:
        return centers if self.gain == 1 else centers * self.gain

    def as_costs(self, costs: Any) -> Any:
        if self.metric == "euclidean":
            return costs / self.gain / self.gain
        return costs / (2 if self.metric == "cosine" else self.gain)

    def as_distances(self, costs: Any) -> Any:
        """Overwrites an array of costs."""
        if self.metric == "euclidean":
            costs **= 0.5
        if self.metric == "cosine" or self.gain != 1:
            costs /= 2 if self.metric == "cosine" else self.gain
        return costs


def _times(rows: Rows, factor: float) -> Rows:
    if isinstance(rows, Sparse):
        return replace(rows, values=rows.values.astype(float) * factor)
    return rows.astype(float) * factor
