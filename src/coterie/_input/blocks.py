"""Distances between chosen rows, added up by cluster, a block at a time."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from .. import _native
from .._core.types import Doubles, Indices
from .data import Data

_BLOCK_VALUES = 1 << 21
_LEAST_BLOCK_ROWS = 64


def blocks(n: int, width: int) -> Iterator[slice]:
    """Cuts n rows so that `width` values for each row of a block take little memory."""
    step = max(_BLOCK_VALUES // width, _LEAST_BLOCK_ROWS)
    return (slice(first, first + step) for first in range(0, n, step))


def cluster_sums(
    data: Data,
    rows: Indices,
    others: Data,
    members: Indices,
    labels: Indices,
    k: int,
    weights: Doubles | None = None,
) -> Doubles:
    """k x len(rows): the sum of the distances from each of `rows` to each cluster of `members`.

    `labels` has a line for each member and a column for each clustering, whose clusters are
    numbered together; -1 is in none. Members with equal lines are cheaper side by side. The
    weights are of all the rows of `others`.
    """
    sums = np.zeros((k, len(rows)))
    _native.cluster_sums(data.pool, data.space, rows, others.space, members, labels, weights, sums)
    return sums


def distances_between(data: Data, rows: Indices, others: Data, members: Indices) -> Doubles:
    """len(members) x len(rows), in float64, in any space."""
    alone = np.arange(len(members))[:, np.newaxis]
    return cluster_sums(data, rows, others, members, alone, len(members))
