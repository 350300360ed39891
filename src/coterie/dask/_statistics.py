"""Exact statistics of columns that lie in many blocks."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.cached import cached_property
from .._core.threads import make_pool
from .._core.types import Doubles
from .._input.floats import Numbers
from .._input.summary import Summary, combine_parts, count_parts, shifted, summarize_parts
from ._tasks import Task, gather, task, tree_reduce

_PROBES = 2048  # each pass finds 11 of a value's 64 bits
_INFINITY = np.float64(np.inf).view(np.int64)


@dataclass(frozen=True)
class BlockStatistics:
    """The `Statistics` of all the blocks."""

    numbers: Numbers  # with no rows
    tables: Sequence[Task]  # each gives a Numbers and its weights
    counts: Sequence[int]  # of their rows
    threads: int

    @cached_property
    def summary(self) -> Summary:
        """Sums the same runs of rows as one machine would, so that the result has the same bits."""
        n = sum(self.counts)
        n_parts = count_parts(n, self.numbers.values.shape[1])
        size, step = math.ceil(n / n_parts), math.ceil(n_parts / len(self.tables))
        edges = [*range(0, n_parts - 1, step), n_parts - 1, n_parts]  # the last part is shorter

        def parts(origin: Doubles | None) -> Doubles:
            options = {"origin": origin, "threads": self.threads}
            groups = (
                task(_summarize, *self._rows(a * size, b * size), n_parts=b - a, **options)
                for a, b in itertools.pairwise(edges)
            )
            return np.concatenate(gather(groups))

        return combine_parts(self.numbers, parts)

    def _rows(self, first: int, end: int) -> list[Task]:
        """Tasks for the slices of the blocks that hold rows `first` to `end`; at least one."""
        starts = np.cumsum([0, *self.counts])
        low, high = np.searchsorted(starts[1:-1], [first, end - 1], "right")
        return [
            task(_take, self.tables[j], rows=slice(max(first - starts[j], 0), end - starts[j]))
            for j in range(low, max(low, high) + 1)
        ]

    def values_at(self, origin: Doubles, ranks: Doubles, unit: Doubles) -> Doubles:
        below, above = np.hsplit(self._select(np.vstack([ranks, ranks + unit]).T, origin), 2)
        below = np.where(np.isfinite(below), below, 0)  # an empty column
        return np.array([below.T, np.where(np.isfinite(above), above, below).T])

    def _select(self, ranks: Doubles, origin: Doubles) -> Doubles:
        """For each column's ranks, the least value with more than that weight at or below it.

        It is infinite if there is none. The search is over integers that sort as the floats do.
        """
        low, high = np.full(ranks.shape, -_INFINITY), np.full(ranks.shape, _INFINITY)
        while (low < high).any():
            stride = ((high - low).view(np.uint64) // _PROBES + 1).astype(np.int64)
            parts = [
                task(_weight_below, table, origin=origin, low=low, high=high, stride=stride)
                for table in self.tables
            ]
            passed = (tree_reduce(parts) <= ranks[..., np.newaxis]).sum(axis=-1)
            low = _advanced(low, passed * stride, high)
            high = _advanced(low, stride - 1, high)
        return _keys_to_floats(low)


def _take(block: tuple[Numbers, Doubles | None], rows: Any) -> tuple[Numbers, Doubles | None]:
    return block[0].take(rows), None if block[1] is None else block[1][rows]


def _summarize(
    *pieces: tuple[Numbers, Doubles | None], n_parts: int, origin: Doubles | None, threads: int
) -> Doubles:
    tables, weights = zip(*pieces, strict=True)
    values = np.concatenate([t.values if origin is None else shifted(t, origin) for t in tables])
    joined = None if weights[0] is None else np.concatenate(weights)
    return summarize_parts(make_pool(threads, None), Numbers(values), joined, n_parts, None)


def _advanced(
    low: NDArray[np.int64], step: NDArray[np.int64], high: NDArray[np.int64]
) -> NDArray[np.int64]:
    """min(low + step, high), for steps and differences that only fit when unsigned."""
    return low + np.minimum(step.view(np.uint64), (high - low).view(np.uint64)).view(np.int64)


def _keys_to_floats(keys: NDArray[np.int64]) -> Doubles:
    return np.copysign(np.abs(keys).view(float), keys)


def _weight_below(
    block: tuple[Numbers, Doubles | None],
    origin: Doubles,
    low: NDArray[np.int64],
    high: NDArray[np.int64],
    stride: NDArray[np.int64],
) -> Doubles:
    """For each column and rank, the weight at or below the end of each of the strides."""
    table, weights = block
    steps = stride[..., np.newaxis] * np.arange(1, _PROBES + 1) - 1
    probes = _keys_to_floats(_advanced(low[..., np.newaxis], steps, high[..., np.newaxis]))
    found = np.empty(probes.shape)
    for j, column in enumerate(shifted(table, origin).T):
        if weights is None:
            found[j] = np.searchsorted(np.sort(column), probes[j], "right")
        else:
            order = np.argsort(column)
            below = np.searchsorted(column[order], probes[j], "right")
            found[j] = np.append(0, np.cumsum(weights[order]))[below]
    return found
