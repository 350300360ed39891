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
    """Slices of n rows, short enough that `width` values for each row take little memory."""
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
    """The sum of the distances from each of `rows` to each cluster, as a k x len(rows) array.

    `rows` are positions in `data`, and `members` and `weights` refer to `others`. `labels` has a
    row for each member and a column for each clustering. The k clusters are numbered across all the
    clusterings, and -1 is in none. It is fastest if members with the same labels are adjacent.
    """
    sums = np.zeros((k, len(rows)))
    _native.cluster_sums(data.pool, data.space, rows, others.space, members, labels, weights, sums)
    return sums


def distances_between(data: Data, rows: Indices, others: Data, members: Indices) -> Doubles:
    """The float64 distances from `members` of `others` to `rows` of `data`, a member a row."""
    alone = np.arange(len(members))[:, np.newaxis]
    return cluster_sums(data, rows, others, members, alone, len(members))
