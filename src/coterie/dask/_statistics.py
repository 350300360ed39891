"""Exact statistics of columns that lie in many blocks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._core.types import Doubles
from .._input.summary import Summary, merge_summaries, shifted
from .._input.table import Table
from ._tasks import Task, compute, fold, task

_PROBES = 2048  # a pass settles 11 of a value's 63 bits


def merge_two(a: Summary, b: Summary) -> Summary:
    return merge_summaries([a, b])


@dataclass(frozen=True)
class BlockStatistics:
    """The `Statistics` of all the blocks, for a table that only stands for them."""

    whole: Summary | None
    tables: Sequence[Task]  # each gives a Table and its weights

    def summary(self, table: Table) -> Summary:
        assert self.whole is not None
        return self.whole

    def quartiles(self, table: Table, origin: Doubles) -> Doubles:
        whole = self.summary(table)
        # Weights are counts, unless their mean is below 1.
        unit = np.where(whole.n > 0, np.minimum(whole.weight / np.maximum(whole.n, 1), 1), 1)
        ranks = np.outer(np.maximum(whole.weight / unit - 1, 0), [0.25, 0.5, 0.75])
        around = np.hstack([np.floor(ranks), np.floor(ranks) + 1]) * unit[:, np.newaxis]
        below, above = np.hsplit(self._select(around, origin, whole.high), 2)
        return (below + (above - below) * (ranks % 1)).T

    def _select(self, ranks: Doubles, origin: Doubles, highest: Doubles) -> Doubles:
        """For each column's ranks, the least value with more than that weight at or below it.

        Floats that are not negative sort as their bits do, so the search is over integers.
        """
        low = np.zeros(ranks.shape, np.int64)
        high = low + np.abs(highest).view(np.int64)[:, np.newaxis]
        while (low < high).any():
            stride = (high - low) // _PROBES + 1
            parts = [
                task(_weight_below, table, origin=origin, low=low, high=high, stride=stride)
                for table in self.tables
            ]
            passed = (compute(fold(parts)) <= ranks[..., np.newaxis]).sum(axis=-1)
            low = np.minimum(low + passed * stride, high)
            high = np.minimum(low + stride - 1, high)
        return low.view(float)


def _weight_below(
    block: tuple[Table, Doubles | None],
    origin: Doubles,
    low: NDArray[np.int64],
    high: NDArray[np.int64],
    stride: NDArray[np.int64],
) -> Doubles:
    """At or below the end of each stride."""
    table, weights = block
    ends = low[..., np.newaxis] + stride[..., np.newaxis] * np.arange(1, _PROBES + 1) - 1
    probes = np.minimum(ends, high[..., np.newaxis]).view(float)
    found = np.empty(probes.shape)
    for j, column in enumerate(shifted(table, origin).T):
        if weights is None:
            found[j] = np.searchsorted(np.sort(column), probes[j], "right")
        else:
            order = np.argsort(column)
            below = np.searchsorted(column[order], probes[j], "right")
            found[j] = np.append(0, np.cumsum(weights[order]))[below]
    return found
