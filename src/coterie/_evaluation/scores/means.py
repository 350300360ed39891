"""Clusters' means, and the closed forms that rest on them.

The squared distances from a row to a cluster's m rows add up to m times its squared distance to
their mean, plus their scatter about it. Cosine distance is half of that between unit rows.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ... import _native
from ..._core.arrays import sort_by_cluster
from ..._core.types import Doubles, Flags, Indices
from ..._input import BaseMetric, Data, Rows, Sparse
from ..._input.labels import encode
from ..._metrics import SquaredEuclidean
from .partition import Partition

_BLOCK_ROWS = 1024


@dataclass(frozen=True)
class Vectors:
    """Rows whose distances are `factor` times their squared Euclidean distances.

    The exception is a row of zeros under an angular metric, which `is_zero` flags.
    """

    data: Data
    factor: float
    is_zero: Flags

    @classmethod
    def of(cls, data: Data) -> Vectors:
        if data.metric.is_angular:
            unit, is_zero = data.metric.unit_rows(data)
            return cls(squared(replace(data, values=unit)), 0.5, is_zero)
        _ = data.space  # refuses squares that would overflow
        return cls(squared(data), 1, np.zeros(data.n, bool))


def squared(data: Data) -> Data:
    return with_rows(data, data.rows, SquaredEuclidean().fit([data]))


def has_closed_form(metric: BaseMetric) -> bool:
    return metric.is_squared and metric.has_coordinates


def with_rows(data: Data, rows: Rows, metric: BaseMetric) -> Data:
    rows = rows.astype(float) if isinstance(rows, Sparse) else rows
    return Data.of(replace(data.schema, metric=metric), data.pool, rows)


@dataclass(frozen=True)
class DenseMeans:
    """Each mean is stored as one of its cluster's rows plus an offset, to keep its low digits."""

    anchors: Doubles
    offsets: Doubles

    @classmethod
    def of(cls, data: Data, partition: Partition) -> DenseMeans:
        assert data.points is not None
        members = np.zeros(partition.k + 1, np.intp)  # any row of each cluster, and then of none
        members[partition.labels] = np.arange(data.n)
        anchors = data.points[members[:-1]].astype(float)
        sums = np.zeros_like(anchors)
        _native.offset_sums(
            data.pool, data.points, partition.labels, partition.data.weights, anchors, sums
        )
        masses = np.where(partition.masses > 0, partition.masses, 1)  # a Dask block may lack some
        return cls(anchors, sums / masses[:, np.newaxis])

    def squares(self, data: Data, rows: Indices) -> Doubles:
        """k x len(rows) squared distances."""
        assert data.points is not None
        out = np.empty((len(self.anchors), len(rows)))
        _native.squares_to_means(data.pool, data.points, rows, self.anchors, self.offsets, out)
        return out

    def squares_to_own(self, data: Data, labels: Indices) -> Doubles:
        assert data.points is not None
        out = np.empty(data.n)
        _native.squares_to_own_mean(data.pool, data.points, labels, self.anchors, self.offsets, out)
        return out

    def rows(self, origin: Any = 0) -> Rows:
        """The means minus `origin`."""
        return (self.anchors - origin) + self.offsets


@dataclass(frozen=True)
class SparseMeans:
    """As `DenseMeans`, for sparse rows. The means have no more entries than the rows."""

    means: Data

    @classmethod
    def of(cls, data: Data, partition: Partition) -> SparseMeans:
        assert data.sparse is not None
        return cls(with_rows(data, _sparse_means(data.sparse, partition), data.metric))

    def squares(self, data: Data, rows: Indices) -> Doubles:
        return np.ascontiguousarray(data.distances(rows, self.means, np.arange(self.means.n)).T)

    def squares_to_own(self, data: Data, labels: Indices) -> Doubles:
        """Cluster by cluster, so that a block of rows meets few means."""
        out, order = np.zeros(data.n), sort_by_cluster(labels)
        for first in range(0, len(order), _BLOCK_ROWS):
            rows = order[first : first + _BLOCK_ROWS]
            own = labels[rows]
            squares = data.distances(rows, self.means, np.arange(own[0], own[-1] + 1))
            out[rows] = squares[np.arange(len(rows)), own - own[0]]
        return out

    def rows(self, origin: Any = 0) -> Rows:
        """`origin` is ignored, since a shift would fill in the zeros."""
        return self.means.rows


def _sparse_means(rows: Sparse, partition: Partition) -> Sparse:
    """A cell is one column of one cluster. Only those in which a row has an entry are summed."""
    entry_rows, weights = rows.entry_rows(), partition.data.weights
    entry_labels = partition.labels[entry_rows]
    kept = slice(None) if partition.labels.min() >= 0 else entry_labels >= 0
    columns, used = encode(rows.columns[kept], "columns")
    cell_of, cells = encode(entry_labels[kept] * len(used) + columns, "cells")
    clusters, columns = np.divmod(cells, len(used) or 1)
    values, masses = rows.values[kept], partition.masses[clusters]
    entry_weights = np.ones(len(values)) if weights is None else weights[entry_rows[kept]]
    means = np.bincount(cell_of, entry_weights * values) / masses
    # A second pass takes the rounding out, so that the mean of equal rows is that row.
    mass_of_zeros = masses - np.bincount(cell_of, entry_weights)
    residuals = np.bincount(cell_of, entry_weights * (values - means[cell_of]))
    means += (residuals - mass_of_zeros * means) / masses
    shape = partition.k, rows.n_columns
    return Sparse.from_entries(clusters, used[columns], means, shape).where(means != 0)


@dataclass(frozen=True)
class Moments:
    """The weight, mean and scatter of each cluster, which is all that the closed forms need."""

    masses: Doubles
    means: DenseMeans | SparseMeans
    scatter: Doubles  # each cluster's sum of squared distances to its mean
    zeros: Doubles  # each cluster's weight of rows without a direction

    @classmethod
    def of(cls, vectors: Vectors, partition: Partition) -> Moments:
        means = means_of(vectors.data, partition)
        scatter = partition.totals(means.squares_to_own(vectors.data, partition.labels))
        has_zeros = vectors.is_zero.any()
        zeros = partition.totals(vectors.is_zero) if has_zeros else np.zeros(partition.k)
        return cls(partition.masses, means, scatter, zeros)

    def sums(self, vectors: Vectors, rows: Indices) -> Doubles:
        """As `cluster_sums`, in O(kd) a row."""
        masses, scatter, zeros = (x[:, np.newaxis] for x in (self.masses, self.scatter, self.zeros))
        sums = self.means.squares(vectors.data, rows)
        sums *= vectors.factor * masses
        sums += vectors.factor * scatter
        if zeros.any():  # the distance from a zero row to a unit row is 1, not 1/2
            sums += np.where(vectors.is_zero[rows], masses - zeros, zeros) / 2
        return sums


def means_of(data: Data, partition: Partition) -> DenseMeans | SparseMeans:
    return (DenseMeans if data.sparse is None else SparseMeans).of(data, partition)
