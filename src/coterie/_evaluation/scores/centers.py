"""Each cluster's mean, mean direction or median, and the distances to it."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..._core.types import Doubles
from ..._input import Rows, Sparse
from ..._metrics import out_of_range
from .means import Moments, Vectors, means_of, squared, with_rows
from .medians import medians
from .partition import Partition


def center_fields(partition: Partition) -> dict[str, Any]:
    """The fields of an `Evaluation` that rest on centres, if the metric has any."""
    match partition.data.metric.center:
        case "mean":
            return _of_means(partition)
        case "direction":
            return _of_directions(partition)
        case "median":
            centers, cohesion = medians(partition)
            return _fields(partition, centers, medians(partition.as_one_cluster())[0], cohesion)
    return {}


def sum_of_squares(partition: Partition) -> float:
    check_squares(partition.data.largest)
    data = squared(partition.data)
    squares = means_of(data, partition).squares_to_own(data, partition.labels)
    return float(partition.totals(squares).sum())


def check_squares(largest: float) -> None:
    if largest > 1e140 or 0 < largest < 1e-130:
        raise out_of_range(largest, "sums of squares")


def _of_means(partition: Partition) -> dict[str, Any]:
    check_squares(partition.data.largest)
    data = squared(partition.data)
    means = means_of(data, partition)
    squares = means.squares_to_own(data, partition.labels)
    scatter = partition.totals(squares)
    is_squared = partition.data.metric.is_squared
    cohesion = scatter if is_squared else partition.totals(np.sqrt(squares))
    # Only the distances between centres are needed. From one of the rows they keep more digits.
    origin = 0 if data.points is None else data.points[partition.order[0]]
    overall = means_of(data, partition.as_one_cluster()).rows(origin)
    fields = _fields(partition, means.rows(origin), overall, cohesion)
    between = fields["overall_separation"] ** (2 if partition.data.metric.is_euclidean else 1)
    return fields | {"cluster_sse": scatter, "ssb": float(partition.masses @ between)}


def _of_directions(partition: Partition) -> dict[str, Any]:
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
    return _fields(partition, means, overall, cohesion)


def _fields(
    partition: Partition, centers: Rows, overall_center: Rows, cohesion: Doubles
) -> dict[str, Any]:
    data, every = partition.data, np.arange(partition.k)
    of_clusters = with_rows(data, centers, data.metric)
    overall = with_rows(data, overall_center, data.metric)
    return {
        "_centers": of_clusters.rows,
        "prototype_cohesion": cohesion,
        "overall_separation": overall.distances(every[:1], of_clusters, every)[0],
    }
