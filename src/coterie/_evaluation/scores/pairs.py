"""The statistics of all pairwise distances that `evaluate` reports."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ... import _native
from ..._core.machine import require_memory
from ..._core.types import Doubles, Indices
from .centers import check_squares
from .partition import Partition
from .silhouette_terms import SilhouetteTerms, reads_by_rows, silhouette_terms


class DistanceStatistics(NamedTuple):
    """Of the distances between distinct rows, by cluster. Its fields follow ct_statistic."""

    sums: Doubles
    squares: Doubles
    deviations: Doubles  # squares about the typical distance
    least: Doubles
    most: Doubles


class PairSummary(NamedTuple):
    rows: Indices  # those of `terms`
    terms: SilhouetteTerms
    sums: Doubles  # k x k, over ordered pairs
    least: Doubles  # k x k; 0 on the diagonal
    within: DistanceStatistics
    across: DistanceStatistics  # a pair counts for just one of its clusters
    typical: float

    @property
    def dunn(self) -> float:
        return ratio(self.across.least.min(), self.within.most.max())

    def correlation(self, partition: Partition) -> float:
        """Pearson's correlation, over pairs, of the distance with being in different clusters."""
        masses, weights, copies = partition.masses, partition.data.weights, partition.own_copies()
        n_within = partition.totals(masses[partition.labels] - copies).sum() / 2
        n_across = masses[1:] @ np.cumsum(masses[:-1])
        n_pairs = n_within + n_across
        within, across = self.within.sums.sum(), self.across.sums.sum()
        deviations = self.within.deviations.sum() + self.across.deviations.sum()
        if weights is not None:  # a row's copies are at 0 from each other
            deviations += partition.totals(weights - copies).sum() / 2 * self.typical**2
        variance = deviations / n_pairs - ((within + across) / n_pairs - self.typical) ** 2
        if n_within == 0 or variance <= 0:
            return math.nan
        gap = across / n_across - within / n_within
        balance = math.sqrt(n_within * n_across) / n_pairs
        return float(np.clip(gap / math.sqrt(variance) * balance, -1, 1))


def ratio(good: float, bad: float) -> float:
    """good / bad. It is 0 if `good` is 0, and otherwise infinite if `bad` is 0."""
    return 0.0 if good == 0 else math.inf if bad == 0 else float(good) / float(bad)


def visit_pairs(partition: Partition) -> PairSummary:
    data, order, k = partition.data, partition.order, partition.k
    require_memory(
        16 * k * k, f"The separations of {k:,} clusters", "Pass pairwise=False, or use silhouette."
    )
    from_first = data.distances(order[:1], data, order[1:])
    check_squares(from_first.max() * max(1, partition.masses.sum() / 1e12))
    typical = float(np.median(from_first))

    within, across = np.empty((2, k, len(DistanceStatistics._fields)))
    sums, least = np.empty((k, k)), np.empty((k, k))
    summary = typical, within, across, sums, least
    if reads_by_rows(partition):
        rows, (terms,) = silhouette_terms([partition], None)
        _native.summarize_matrix(data.pool, data.space, partition.grouping, summary)
    else:
        rows, terms = order, SilhouetteTerms.empty(len(order))
        _native.all_pairs(data.pool, data.space, partition.grouping, terms, summary)
    return PairSummary(
        rows,
        terms,
        sums,
        least,
        DistanceStatistics(*within.T),
        DistanceStatistics(*across.T),
        typical,
    )
