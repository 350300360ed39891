"""Divides space into boxes, called cells, by a kd-tree of a sample."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .._core.types import Doubles, Floats, Indices
from .._evaluation.scores.means import Vectors
from .._input import Data, Schema


def coordinates(data: Data) -> Floats:
    """The coordinates to divide space by. In each, neighbours differ by at most `halo_width`."""
    if data.sparse is not None:
        raise TypeError("X is sparse, but coterie.dask.dbscan takes a few dense columns")
    return np.asarray((Vectors.of(data).data if data.metric.is_angular else data).rows)


def halo_width(schema: Schema, eps: float) -> float:
    """How far beyond a cell its rows' neighbours can lie, with a margin for rounding."""
    return (schema.metric.coordinate_radius(eps) or 0) * (1 + 1e-5)


@dataclass(frozen=True)
class Cut:
    """A tree of cuts. A side is another cut, or the number of a cell."""

    axis: int
    value: float  # the last on the low side
    low: Cut | int
    high: Cut | int


def split_space(sample: Doubles, count: int, halo: float, first: int = 0) -> tuple[Cut | int, int]:
    """Divide a sample into at most `count` cells, numbered from `first`. Also returns how many."""
    if count < 2 or len(sample) < 2:
        return first, 1
    ranked, rank = np.sort(sample, axis=0), max(len(sample) * (count // 2) // count - 1, 0)
    values = ranked[rank]
    # The best cut leaves the fewest rows in its larger side, halo included.
    loads = np.maximum(
        (sample - values <= halo).sum(axis=0), (sample - values >= -halo).sum(axis=0)
    )
    axis = int(loads.argmin())
    if loads[axis] == len(sample):
        return first, 1
    is_low = sample[:, axis] <= values[axis]
    low, n_low = split_space(sample[is_low], count // 2, halo, first)
    high, n_high = split_space(sample[~is_low], count - n_low, halo, first + n_low)
    return Cut(axis, float(values[axis]), low, high), n_low + n_high


def members(cut: Cut | int, points: Floats, halo: float | None) -> list[Indices]:
    """The rows of each cell. With a `halo`, also the rows within that distance of it."""

    def descend(node: Cut | int, rows: Indices) -> list[Indices]:
        if isinstance(node, int):
            return [rows]
        beyond = points[rows, node.axis].astype(float) - node.value
        low, high = (beyond <= 0, beyond > 0) if halo is None else (beyond <= halo, beyond >= -halo)
        return descend(node.low, rows[low]) + descend(node.high, rows[high])

    return descend(cut, np.arange(len(points)))
