"""Each row's distance to its own cluster and to the next nearest: the silhouette's a and b."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ... import _native
from ..._core.arrays import row_blocks
from ..._core.sorting import argsort
from ..._core.types import Doubles, Indices
from ..._input import Data
from .means import Moments, Vectors, has_closed_form
from .partition import Partition


class SilhouetteTerms(NamedTuple):
    """A value for each row. Sums and means are weighted by the other rows' weights."""

    own: Doubles  # the sum of the distances to the row's own cluster
    other: Doubles  # the least mean distance to another
    neighbors: Indices  # that cluster
    total: Doubles  # the sum of the distances to all the clusters

    @classmethod
    def empty(cls, n: int) -> SilhouetteTerms:
        return cls(np.zeros(n), np.full(n, np.inf), np.full(n, -1), np.zeros(n))

    def fill(self, partition: Partition, rows: Indices, block: slice, sums: Doubles) -> None:
        """Fill in `rows[block]`, from the sums of their distances to each of the k clusters."""
        part = self.own[block], self.other[block], self.neighbors[block], self.total[block]
        labels = partition.labels[rows[block]]
        _native.terms_from_sums(partition.data.pool, sums, partition.masses, labels, part)

    def widths(self, partition: Partition, rows: Indices) -> Doubles:
        """(b - a) / max(a, b), or 0 where that is undefined."""
        rest = partition.masses[partition.labels[rows]] - partition.self_weights(rows)
        within = self.own / np.where(rest > 0, rest, np.inf)
        larger = np.maximum(within, self.other)
        is_defined = (rest > 0) & (larger > 0) & (larger < np.inf)
        return np.divide(self.other - within, larger, np.zeros(len(larger)), where=is_defined)


def silhouette_terms(
    partitions: Sequence[Partition], rows: Indices | None
) -> tuple[Indices, list[SilhouetteTerms]]:
    """The terms of `rows`, by default all clustered ones, in several partitions of the same data.

    Also returns the rows in the order used. Values for a row that is in no cluster are meaningless.
    """
    first, data = partitions[0], partitions[0].data
    if rows is None and len(partitions) == 1 and _pairs_are_cheapest(first):
        terms = SilhouetteTerms.empty(len(first.order))
        _native.all_pairs(data.pool, data.space, first.grouping, terms)
        return first.order, [terms]
    rows = clustered_rows(partitions) if rows is None else rows
    if not has_closed_form(data.metric):
        return rows, _by_rows(partitions, rows)
    vectors = Vectors.of(data)
    return rows, [from_moments(p, rows, vectors, Moments.of(vectors, p)) for p in partitions]


def from_moments(
    partition: Partition, rows: Indices, vectors: Vectors, moments: Moments
) -> SilhouetteTerms:
    terms = SilhouetteTerms.empty(len(rows))
    for block in row_blocks(len(rows), partition.k):
        terms.fill(partition, rows, block, moments.sums(vectors, rows[block]))
    return terms


def _pairs_are_cheapest(partition: Partition) -> bool:
    """Whether visiting each pair once beats the closed form, or the sums row by row."""
    if has_closed_form(partition.data.metric):
        return 4 * partition.k > len(partition.order)
    return not reads_by_rows(partition)


def reads_by_rows(partition: Partition) -> bool:
    """Whether to read a precomputed matrix in its own order, which beats sorting it by cluster."""
    return partition.data.matrix is not None and bool((np.diff(partition.order) < 0).any())


def clustered_rows(partitions: Sequence[Partition]) -> Indices:
    return np.flatnonzero(np.any([partition.labels >= 0 for partition in partitions], axis=0))


def _by_rows(partitions: Sequence[Partition], rows: Indices) -> list[SilhouetteTerms]:
    """Sum the distances row by row, computing each once for all the partitions."""
    data, members = partitions[0].data, clustered_rows(partitions)
    firsts = np.cumsum([0, *(p.k for p in partitions)])  # clusters are numbered across them all
    labels = np.column_stack([p.labels[members] for p in partitions])
    labels = np.where(labels < 0, -1, labels + firsts[:-1])
    if len(partitions) > 1 and not data.metric.is_precomputed:
        order = _order_by_labels(labels)
        members, labels = members[order], labels[order]
    found = [SilhouetteTerms.empty(len(rows)) for _ in partitions]
    for block in row_blocks(len(rows), firsts[-1]):
        sums = cluster_sums(data, rows[block], data, members, labels, firsts[-1], data.weights)
        for p, terms, own in zip(partitions, found, np.split(sums, firsts[1:-1]), strict=True):
            terms.fill(p, rows, block, own)
    return found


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


def _order_by_labels(labels: Indices) -> Indices:
    """An order that puts rows with the same labels side by side, as `np.lexsort` would."""
    order = np.arange(len(labels))
    for column in labels.T:
        order = order[argsort(column[order] + 1)]
    return order
