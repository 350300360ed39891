"""Clusters' medians, the centres of Manhattan distance."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._core.types import Doubles, Floats, Indices
from .._input import Rows, Sparse
from .._input.labels import encode
from .._input.sparse import stack
from .partition import Partition

_SORTED_AT_ONCE = 1 << 21  # values, so that Ctrl-C gets its turn


def medians(partition: Partition) -> tuple[Rows, Doubles]:
    """Each cluster's median, and the sum of its rows' distances to that median."""
    rows: Any = partition.data.rows
    weights, median = partition.data.weights, _sparse if isinstance(rows, Sparse) else _dense
    found = [
        median(rows, members, None if weights is None else weights[members])
        for members in np.split(partition.order, partition.starts[1:-1])
    ]
    return stack([row for row, _ in found]), np.array([cost for _, cost in found])


def _dense(rows: Floats, members: Indices, weights: Doubles | None) -> tuple[Doubles, float]:
    n, d, cost = len(members), rows.shape[1], 0.0
    median, step = np.empty(d), _SORTED_AT_ONCE // n + 1
    for first in range(0, d, step):
        columns = rows[members, first : first + step].T.astype(float, "C")
        median[first : first + step] = middles = _middles(columns, weights)
        gaps = np.abs(columns - middles[:, np.newaxis])
        cost += (gaps if weights is None else gaps * weights).sum()
    return median[np.newaxis], cost


def _middles(columns: Doubles, weights: Doubles | None) -> Doubles:
    if weights is None:
        ranked, n = np.sort(columns), columns.shape[1]
        return (ranked[:, (n - 1) // 2] + ranked[:, n // 2]) / 2
    order, each = np.argsort(columns), np.arange(len(columns))
    excess = np.cumsum(weights[order], axis=1) - weights.sum() / 2
    low, high = (order[each, is_past.argmax(axis=1)] for is_past in (excess >= 0, excess > 0))
    return (columns[each, low] + columns[each, high]) / 2


def _sparse(rows: Sparse, members: Indices, weights: Doubles | None) -> tuple[Sparse, float]:
    """Sorts only the columns stored in at least half of the weight. The others have median 0."""
    rows = rows[members]
    (places, columns), owners = encode(rows.columns, "columns"), rows.entry_rows()
    shares = np.ones(len(rows)) if weights is None else weights
    is_common = 2 * np.bincount(places, shares[owners]) >= shares.sum()
    common, dense = is_common[places], np.zeros((len(rows), is_common.sum()))
    dense[owners[common], (np.cumsum(is_common) - 1)[places[common]]] = rows.values[common]
    (values,), cost = _dense(dense, np.arange(len(rows)), weights)
    stored = np.flatnonzero(values)
    starts = np.array([0, len(stored)])
    row = Sparse(values[stored], columns[is_common][stored], starts, rows.n_columns)
    return row, cost + (np.abs(rows.values) * shares[owners])[~common].sum()
