"""The statistics of all pairwise distances that `evaluate` reports."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ... import _native
from ..._core.machine import require_memory
from ..._core.sorting import argsort
from ..._core.types import Doubles, Indices
from .centers import check_squares
from .partition import Partition
from .silhouette_terms import SilhouetteTerms, reads_by_rows, silhouette_terms


class DistanceStatistics(NamedTuple):
    """Of the distances between distinct rows, by cluster. Its fields follow ct_statistic."""

    sums: Doubles
    squares: Doubles
    deviations: Doubles  # squares about a typical distance, for an accurate variance
    least: Doubles
    most: Doubles


def ratio(good: float, bad: float) -> float:
    """good / bad. It is 0 if `good` is 0, and otherwise infinite if `bad` is 0."""
    return 0.0 if good == 0 else math.inf if bad == 0 else float(good) / float(bad)


def pair_fields(partition: Partition) -> dict[str, Any]:
    """The fields of an `Evaluation` that take a pass over all the pairs."""
    data, order, k = partition.data, partition.order, partition.k
    require_memory(
        16 * k * k, f"The separations of {k:,} clusters", "Pass pairwise=False, or use silhouette."
    )
    from_first = data.distances(order[:1], data, order[1:])
    check_squares(from_first.max() * max(1, partition.masses.sum() / 1e12))
    typical = float(np.median(from_first))

    by_cluster = np.empty((2, k, len(DistanceStatistics._fields)))
    sums, least = np.empty((k, k)), np.empty((k, k))
    summary = typical, by_cluster[0], by_cluster[1], sums, least
    if reads_by_rows(partition):
        rows, (terms,) = silhouette_terms([partition], None)
        _native.summarize_matrix(data.pool, data.space, partition.grouping, summary)
    else:
        rows, terms = order, SilhouetteTerms.empty(len(order))
        _native.all_pairs(data.pool, data.space, partition.grouping, terms, summary)
    # A pair across two clusters counts for just one of them.
    within, across = DistanceStatistics(*by_cluster[0].T), DistanceStatistics(*by_cluster[1].T)

    mass, scatter = partition.masses.sum(), within.squares / partition.masses
    total_scatter = (within.squares.sum() + across.squares.sum()) / mass
    fields = {
        "graph_separation": sums,
        "min_separation": least,
        "diameters": within.most.copy(),
        "cluster_sse": scatter,
        "ssb": float(total_scatter - scatter.sum()),
        "silhouette": float(partition.totals(terms.widths(partition, rows), rows).sum() / mass),
        "matrix_correlation": _correlation(partition, within, across, typical),
        "dunn": ratio(across.least.min(), within.most.max()),
    }
    return fields if data.metric.center else fields | _medoid_fields(partition, rows, terms)


def _correlation(
    partition: Partition, within: DistanceStatistics, across: DistanceStatistics, typical: float
) -> float:
    """Pearson's correlation, over pairs, of the distance with being in different clusters."""
    masses, self_weights = partition.masses, partition.self_weights()
    n_within = partition.totals(masses[partition.labels] - self_weights).sum() / 2
    n_across = masses[1:] @ np.cumsum(masses[:-1])
    n_pairs = n_within + n_across
    sum_within, sum_across = within.sums.sum(), across.sums.sum()
    deviations = within.deviations.sum() + across.deviations.sum()
    if (weights := partition.data.weights) is not None:  # a row's copies are at 0 from each other
        deviations += partition.totals(weights - self_weights).sum() / 2 * typical**2
    variance = deviations / n_pairs - ((sum_within + sum_across) / n_pairs - typical) ** 2
    if n_within == 0 or variance <= 0:
        return math.nan
    difference = sum_across / n_across - sum_within / n_within
    balance = math.sqrt(n_within * n_across) / n_pairs
    return float(np.clip(difference / math.sqrt(variance) * balance, -1, 1))


def _medoid_fields(partition: Partition, rows: Indices, terms: SilhouetteTerms) -> dict[str, Any]:
    """A medoid is the row with the least sum of distances to the rest of its cluster."""
    data, by_cost = partition.data, argsort(terms.own)
    by_cluster_and_cost = by_cost[argsort(partition.labels[rows[by_cost]])]
    cheapest = by_cluster_and_cost[partition.starts[:-1]]
    medoids, overall = rows[cheapest], rows[terms.total == terms.total.min()].min(keepdims=True)
    return {
        "medoids": data.input_rows(medoids),
        "prototype_cohesion": terms.own[cheapest],
        "overall_separation": data.distances(overall, data, medoids)[0],
        "_medoid_separation": data.distances(medoids, data, medoids),
    }
