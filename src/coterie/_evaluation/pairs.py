"""All that `evaluate` takes from its one pass over the pairs."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .. import _native
from .._machine import require_memory
from .._sums import distances_between
from .._types import Doubles
from .nearness import Nearness
from .partition import Partition
from .prototypes import check_squares


class Pairs(NamedTuple):
    nearness: Nearness  # in the partition's order
    totals: Doubles  # each row's sum of distances, likewise
    sums: Doubles  # k x k, over ordered pairs
    least: Doubles  # k x k; 0 on the diagonal
    diameters: Doubles
    scatter: Doubles  # each cluster's squared distances over distinct pairs, divided by its size
    total_scatter: float  # the same of all rows
    correlation: float

    @property
    def dunn(self) -> float:
        least = self.least.min(where=~np.eye(len(self.least), dtype=bool), initial=np.inf)
        return ratio(least, self.diameters.max())


def ratio(good: float, bad: float) -> float:
    """An index that is worst, 0, without any of the good, and else infinite without the bad."""
    return 0.0 if good == 0 else math.inf if bad == 0 else float(good) / float(bad)


def visit_pairs(partition: Partition) -> Pairs:
    data, order, k, n = partition.data, partition.order, partition.k, len(partition.order)
    require_memory(
        32 * k * k, f"The separations of {k:,} clusters", "Pass pairwise=False, or use silhouette."
    )
    from_first = distances_between(data, order[1:], data, order[:1])
    check_squares(from_first.max())
    typical = float(np.median(from_first))

    nearness, totals = Nearness.empty(n), np.zeros(n)
    sums, least, squares, diameters = (
        np.zeros((k, k)),
        np.full((k, k), np.inf),
        np.zeros(k),
        np.zeros(k),
    )
    arrays = sums, least, squares, diameters, totals
    across, deviations = _native.all_pairs(
        data.team, data.space, order, partition.starts, nearness, arrays, typical
    )
    correlation = _correlation(partition, sums, typical, deviations)
    np.fill_diagonal(least, 0)
    return Pairs(
        nearness,
        totals,
        sums + sums.T,
        np.minimum(least, least.T),
        diameters,
        squares / partition.sizes,
        float(squares.sum() + across) / n,
        correlation,
    )


def _correlation(partition: Partition, upper: Doubles, typical: float, deviations: float) -> float:
    """Pearson's, of distance against being in different clusters, from the two kinds' means."""
    n_pairs = math.comb(len(partition.order), 2)
    n_within = int(partition.sizes @ (partition.sizes - 1)) // 2
    n_across = n_pairs - n_within
    within, across = np.trace(upper), np.triu(upper, 1).sum()
    variance = deviations / n_pairs - ((within + across) / n_pairs - typical) ** 2
    if n_within == 0 or variance <= 0:
        return math.nan
    balance = math.sqrt(n_within * n_across) / n_pairs
    return float(
        np.clip((across / n_across - within / n_within) * balance / math.sqrt(variance), -1, 1)
    )
