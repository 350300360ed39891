"""Exact statistics of columns that lie in many blocks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._core.types import Doubles
from .._input.floats import Numbers
from .._input.summary import Summary, merge_summaries, shifted
from ._tasks import Task, compute, fold, task

_PROBES = 2048  # a pass settles 11 of a value's 64 bits
_INFINITY = np.float64(np.inf).view(np.int64)


def merge_two(a: Summary, b: Summary) -> Summary:
    return merge_summaries([a, b])


@dataclass(frozen=True)
class BlockStatistics:
    """The `Statistics` of all the blocks, for a table that only stands for them."""

    whole: Summary | None
    tables: Sequence[Task]  # each gives a Numbers and its weights

    def summary(self, table: Numbers) -> Summary:
        assert self.whole is not None
        return self.whole

    def quartiles(self, table: Numbers, origin: Doubles) -> Doubles:
        whole = self.summary(table)
        # Weights are counts, unless their mean is below 1.
        unit = np.where(whole.n > 0, np.minimum(whole.weight / np.maximum(whole.n, 1), 1), 1)
        ranks = np.outer(np.maximum(whole.weight / unit - 1, 0), [0.25, 0.5, 0.75])
        around = np.hstack([np.floor(ranks), np.floor(ranks) + 1]) * unit[:, np.newaxis]
        below, above = np.hsplit(self._select(around, origin), 2)
        below = np.where(np.isfinite(below), below, 0)  # an empty column
        above = np.where(np.isfinite(above), above, below)
        return (below + (above - below) * (ranks % 1)).T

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
            passed = (compute(fold(parts)) <= ranks[..., np.newaxis]).sum(axis=-1)
            low = _advanced(low, passed * stride, high)
            high = _advanced(low, stride - 1, high)
        return _as_floats(low)


def _advanced(
    low: NDArray[np.int64], step: NDArray[np.int64], high: NDArray[np.int64]
) -> NDArray[np.int64]:
    """min(low + step, high), for steps and differences that only fit when unsigned."""
    return low + np.minimum(step.view(np.uint64), (high - low).view(np.uint64)).view(np.int64)


def _as_floats(keys: NDArray[np.int64]) -> Doubles:
    return np.copysign(np.abs(keys).view(float), keys)


def _weight_below(
    block: tuple[Numbers, Doubles | None],
    origin: Doubles,
    low: NDArray[np.int64],
    high: NDArray[np.int64],
    stride: NDArray[np.int64],
) -> Doubles:
    """At or below the end of each stride."""
    table, weights = block
    steps = stride[..., np.newaxis] * np.arange(1, _PROBES + 1) - 1
    probes = _as_floats(_advanced(low[..., np.newaxis], steps, high[..., np.newaxis]))
    found = np.empty(probes.shape)
    for j, column in enumerate(shifted(table, origin).T):
        if weights is None:
            found[j] = np.searchsorted(np.sort(column), probes[j], "right")
        else:
            order = np.argsort(column)
            below = np.searchsorted(column[order], probes[j], "right")
            found[j] = np.append(0, np.cumsum(weights[order]))[below]
    return found
