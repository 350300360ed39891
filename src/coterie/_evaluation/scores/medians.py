"""Clusters' medians, the centres of Manhattan distance."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..._core.sorting import factorize
from ..._core.types import Doubles, Indices
from ..._input import Data, Rows, Sparse
from ..._input.sparse import stack
from ..._methods.kmeans.problem import Problem
from .partition import Partition


def medians(partition: Partition) -> tuple[Rows, Doubles]:
    """Each cluster's median, and the sum of its rows' distances to that median."""
    data, order = partition.data, partition.order
    if data.sparse is None:
        return _of_dense_rows(data, order, partition.labels[order], partition.k)
    found = [_of_sparse_rows(data, members) for members in np.split(order, partition.starts[1:-1])]
    return stack([row for row, _ in found]), np.array([cost for _, cost in found])


def _of_dense_rows(data: Data, rows: Indices, labels: Indices, k: int) -> tuple[Doubles, Doubles]:
    """The medians and costs of a k-medians model that starts from these labels."""
    unit = 1.0
    if data.largest > 1e100 or 0 < data.largest < 1e-100:  # near the limits of k-medians
        unit = 2.0**500 if data.largest > 1 else 2.0**-500
        data = Data.of(data.schema, data.pool, data.dense / unit, data.weights)
    problem = Problem(data)
    model = problem.model(k, rows)
    model.start_with_groups(labels, k)
    centers, costs = problem.from_model(model.centers()), problem.as_costs(model.cluster_costs())
    return centers * unit, costs * unit


def _of_sparse_rows(data: Data, members: Indices) -> tuple[Sparse, float]:
    """A column's median is 0, unless at least half of the weight has a value there."""
    assert data.sparse is not None
    rows, n = data.sparse[members], len(members)
    weights = np.ones(n) if data.weights is None else data.weights[members]
    (places, columns), entry_weights = factorize(rows.columns), weights[rows.entry_rows()]
    is_common = 2 * np.bincount(places, entry_weights) >= weights.sum()
    median, cost = np.empty(0), np.abs(rows.values) @ np.where(is_common[places], 0, entry_weights)
    if is_common.any():
        common = replace(rows, columns=places, n_columns=len(columns)).of_columns(is_common)
        dense = Data.of(data.schema, data.pool, common.toarray(), weights)
        (median,), (rest,) = _of_dense_rows(dense, np.arange(n), np.zeros(n, np.intp), 1)
        cost += rest
    row = Sparse(median, columns[is_common], np.array([0, len(median)]), rows.n_columns)
    return row.where(median != 0), cost
