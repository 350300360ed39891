"""Each cluster's centre or medoid, and the distances to it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..._core.sorting import argsort
from ..._core.types import Doubles, Indices
from ..._input import Data, Rows, Sparse
from ..._metrics import out_of_range
from .means import Moments, Vectors, means_of, with_rows
from .medians import medians
from .partition import Partition
from .silhouette_terms import SilhouetteTerms


class Centers(NamedTuple):
    data: Data  # contains the centres
    rows: Indices  # their positions in `data`
    cohesion: Doubles  # each cluster's sum of distances to its centre
    from_overall: Doubles  # each centre's distance from that of all the rows
    scatter: Doubles | None = None  # of means: each cluster's SSE


def find_centers(partition: Partition) -> Centers | None:
    """The clusters' means, directions or medians, or None if the metric has no centres."""
    center = partition.data.metric.center
    if center == "mean":
        return _means(partition)
    if center == "direction":
        return _directions(partition)
    return _medians(partition) if center == "median" else None


def find_medoids(partition: Partition, rows: Indices, terms: SilhouetteTerms) -> Centers:
    """The row of each cluster with the least sum of distances to the rest of it."""
    data = partition.data
    by_cost = argsort(terms.own)
    places = by_cost[argsort(partition.labels[rows[by_cost]])[partition.starts[:-1]]]
    overall = rows[terms.total == terms.total.min()].min(keepdims=True)
    from_overall = data.distances(overall, data, rows[places])[0]
    return Centers(data, rows[places], terms.own[places], from_overall)


def sum_of_squares(partition: Partition) -> float:
    check_squares(partition.data.largest)
    return float(Moments.of(Vectors.of(partition.data), partition).scatter.sum())


def check_squares(largest: float) -> None:
    if largest > 1e140 or 0 < largest < 1e-130:
        raise out_of_range(largest, "sums of squares")


def _means(partition: Partition) -> Centers:
    check_squares(partition.data.largest)
    data = Vectors.of(partition.data).data
    means = means_of(data, partition)
    squares = means.squares_to_own(data, partition.labels)
    scatter = partition.totals(squares)
    is_squared = partition.data.metric.is_squared
    cohesion = scatter if is_squared else partition.totals(np.sqrt(squares))
    origin = 0 if data.points is None else data.points[partition.order[0]]
    overall = means_of(data, partition.as_one_cluster()).rows(origin)
    return _at(partition, means.rows(origin), overall, cohesion)._replace(scatter=scatter)


def _directions(partition: Partition) -> Centers:
    vectors = Vectors.of(partition.data)
    moments = Moments.of(vectors, partition)
    means = moments.means.rows()
    if isinstance(means, Sparse):
        lengths = np.sqrt(np.bincount(means.entry_rows(), means.values**2, partition.k))
    else:
        lengths = np.linalg.norm(means, axis=1)
    # This is size x (1 - length), without the subtraction. A zero centre is at 0 from a zero row.
    cohesion = (moments.scatter + moments.zeros * (lengths > 0)) / (1 + lengths)
    overall = means_of(vectors.data, partition.as_one_cluster()).rows()
    return _at(partition, means, overall, cohesion)


def _medians(partition: Partition) -> Centers:
    rows, costs = medians(partition)
    return _at(partition, rows, medians(partition.as_one_cluster())[0], costs)


def _at(partition: Partition, rows: Rows, overall: Rows, cohesion: Doubles) -> Centers:
    """`Centers` from the clusters' centres (`rows`) and that of all the rows (`overall`)."""
    data, every = partition.data, np.arange(partition.k)
    held, middle = (with_rows(data, each, data.schema.metric) for each in (rows, overall))
    return Centers(held, every, cohesion, middle.distances(every[:1], held, every)[0])
