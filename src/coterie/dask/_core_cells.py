"""Prediction by a distributed DBSCAN: new rows visit the cells that hold its core rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import dask.array as da
import numpy as np

from .. import _native
from .._core.arrays import look_up
from .._core.threads import make_pool
from .._core.types import Floats, Indices
from .._input import Data, Schema, prepare_new
from ._cells import Cut, coordinates, members
from ._partitions import rows_from
from ._tasks import Task, broadcast, compute, lazy_array, shuffle, task, unzip


@dataclass(frozen=True)
class CoreCells:
    """The cells of a fit, with each one's core rows, which stay on the workers."""

    schema: Schema
    cut: Cut | int
    cores: Sequence[Task]  # each gives a cell's core rows, its halo's included, and their labels
    eps: float

    def label(self, parts: Sequence[Task], lengths: Sequence[float], threads: int) -> da.Array:
        return lazy_array(self._labels(parts, lengths, threads), lengths, np.intp)

    def label_table(self, X: Any, threads: int) -> Indices:
        return compute(self._labels([broadcast(X)], [np.nan], threads)[0])

    def _labels(self, parts: Sequence[Task], lengths: Sequence[float], threads: int) -> list[Task]:
        options, firsts = {"schema": self.schema, "threads": threads}, np.cumsum([0, *lengths])
        cut = broadcast(self.cut)
        routed = [
            task(_route, part, cut, first=firsts[i], partition=i, **options)
            for i, part in enumerate(parts)
        ]
        by_cell, layouts = unzip(routed)
        asked = shuffle(by_cell, len(self.cores))
        answers = [
            task(_answer, cores, messages, eps=self.eps, **options)
            for cores, messages in zip(self.cores, asked, strict=True)
        ]
        return [
            task(_assemble, layout, messages)
            for layout, messages in zip(layouts, shuffle(answers, len(parts)), strict=True)
        ]


def _route(
    block: Any, cut: Cut | int, schema: Schema, threads: int, first: float, partition: int
) -> tuple[list[Any], tuple[int, Indices]]:
    """Sort a block's rows by cell. Also returns what `_assemble` needs to restore their order."""
    with rows_from(first, partition):
        data = prepare_new(schema, block, threads=threads)
    cells = members(cut, coordinates(data), None)
    positions = np.flatnonzero(~data.dropped)[np.concatenate(cells)]
    return [data.copy_rows(rows) for rows in cells], (len(data.dropped), positions)


def _answer(
    cores: tuple[Floats, Indices], messages: list[Floats], schema: Schema, threads: int, eps: float
) -> list[Indices]:
    """Label the rows that were sent to one cell, by their nearest core row within eps."""
    (rows, labels), asked = cores, np.concatenate(messages)
    nearest = np.full(len(asked), -1, np.intp)
    if len(asked) and len(rows):
        new, fitted = Data.of(schema, make_pool(threads, None), asked).align(rows)
        # The index is not kept, so it is chosen for these queries: a few do not repay a tree.
        index = _native.NeighborIndex(new.pool, fitted.space, new.space, radius=eps)
        index.k_nearest(new.pool, new.space, nearest, radius=eps)
    ends = np.cumsum([len(message) for message in messages])
    return np.split(look_up(labels, nearest), ends[:-1])


def _assemble(layout: tuple[int, Indices], messages: list[Indices]) -> Indices:
    n, positions = layout
    labels = np.full(n, -1, np.intp)
    labels[positions] = np.concatenate(messages)
    return labels
