"""Small steps on arrays with a value or a label for each row. The label -1 is in no cluster."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .sorting import argsort, sort
from .types import Flags, Indices

_BLOCK_VALUES, _MIN_BLOCK_ROWS = 1 << 20, 64


def row_blocks(n: int, width: int = 1) -> Iterator[slice]:
    """Slices of n rows, short enough to take little memory and not to hold up Ctrl-C."""
    step = max(_BLOCK_VALUES // max(width, 1), _MIN_BLOCK_ROWS)
    return (slice(first, first + step) for first in range(0, n, step))


def expand(values: NDArray[Any], dropped: Flags, fill: float) -> NDArray[Any]:
    """From a value for each row that took part to one for each input row."""
    if len(values) == len(dropped):
        return values
    expanded = np.full((len(dropped), *values.shape[1:]), fill, values.dtype)
    expanded[~dropped] = values
    return expanded


def cluster_totals(labels: Indices, k: int, values: NDArray[Any] | None = None) -> NDArray[Any]:
    """Each cluster's sum of the values, or its number of rows. There are at least k."""
    return np.bincount(labels + 1, values, k + 1)[1:]


def sort_by_cluster(labels: Indices) -> Indices:
    """The positions of the rows that are in a cluster, sorted by cluster."""
    return argsort(labels + 1)[np.count_nonzero(labels < 0) :]  # -1 would slow the sort


def cluster_members(labels: Indices, k: int = 0) -> list[Indices]:
    """The positions of each cluster's rows, for at least k clusters."""
    return np.split(sort_by_cluster(labels), cluster_totals(labels, k).cumsum())[:-1]


def look_up(table: Any, codes: Indices, fill: Any = -1) -> NDArray[Any]:
    """``table[codes]``, where the code -1 gives `fill`."""
    return np.append(table, fill)[codes]


def number_by_first_row(groups: Indices) -> tuple[Indices, Indices]:
    """Renumber groups from 0 in the order of their first rows. Also returns their old numbers."""
    n = len(groups)
    first_rows = np.full(groups.max() + 2, n)  # the last entry is for the group -1
    np.minimum.at(first_rows, groups, np.arange(n))
    order = np.argsort(first_rows[:-1])[: np.count_nonzero(first_rows[:-1] < n)]
    labels = np.full(len(first_rows), -1, np.intp)
    labels[order] = np.arange(len(order))
    return labels[groups], order


def renumber_kept(labels: Indices, kept: Any) -> Indices:
    """Number the labels that `kept` flags from 0. The others become -1."""
    return look_up(np.where(kept, np.cumsum(kept) - 1, -1), labels)


def unique_counts(keys: Indices) -> tuple[Indices, Indices]:
    """The distinct keys in order, and how often each occurs."""
    ranked = sort(keys)
    starts = np.flatnonzero(np.diff(ranked, prepend=ranked[:1] - 1))
    return ranked[starts], np.diff(starts, append=len(keys))
