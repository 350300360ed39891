"""Each cluster's centre or medoid, and the distances to it."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .._input import Data, Rows, Sparse
from .._input.metrics import out_of_range
from .._labels import cluster_totals
from .._sums import distances_between
from .._types import Doubles, Indices
from .means import Moments, Vectors, means_of, with_rows
from .partition import Partition


class Prototypes(NamedTuple):
    data: Data  # whose space holds them
    rows: Indices  # where
    cohesion: Doubles  # each cluster's sum of distances to its prototype
    from_overall: Doubles  # each prototype's distance from that of all the rows
    scatter: Doubles | None = None  # of means: each cluster's SSE


def centers(partition: Partition) -> Prototypes | None:
    """Those of k-means, if the metric has any."""
    metric = partition.data.schema.metric
    if metric in ("euclidean", "sqeuclidean"):
        return _means(partition)
    if metric == "cosine":
        return _directions(partition)
    return _medians(partition) if metric == "manhattan" else None


def medoids(partition: Partition, own: Doubles, totals: Doubles) -> Prototypes:
    """From each row's sum of distances to its cluster and to all, in the partition's order."""
    data, order = partition.data, partition.order
    places = np.lexsort((own, partition.labels[order]))[partition.starts[:-1]]
    overall = order[totals == totals.min()].min(keepdims=True)
    from_overall = distances_between(data, order[places], data, overall)[0]
    return Prototypes(data, order[places], own[places], from_overall)


def sum_of_squares(partition: Partition) -> float:
    check_squares(partition.data.largest)
    return float(
        Moments.of(Vectors.of(partition.data), partition.labels, partition.sizes).scatter.sum()
    )


def check_squares(largest: float) -> None:
    if largest > 1e140 or 0 < largest < 1e-130:
        raise out_of_range(largest, "sums of squares")


def _means(partition: Partition) -> Prototypes:
    data, labels, k = partition.data, partition.labels, partition.k
    check_squares(data.largest)
    data = Vectors.of(data).data
    means = means_of(data, labels, partition.sizes)
    squares = means.squares_to_own(data, labels)
    scatter = cluster_totals(labels, k, squares)
    is_squared = partition.data.schema.metric == "sqeuclidean"
    cohesion = scatter if is_squared else cluster_totals(labels, k, np.sqrt(squares))
    origin = 0 if data.points is None else data.points[partition.order[0]]
    overall = _overall_mean(partition, data, origin)
    return _at(partition, means.rows(origin), overall, cohesion)._replace(scatter=scatter)


def _directions(partition: Partition) -> Prototypes:
    vectors = Vectors.of(partition.data)
    moments = Moments.of(vectors, partition.labels, partition.sizes)
    means = moments.means.rows()
    if isinstance(means, Sparse):
        lengths = np.sqrt(np.bincount(means.entry_rows(), means.values**2, partition.k))
    else:
        lengths = np.linalg.norm(means, axis=1)
    # This is size x (1 - length), without the subtraction. A zero centre is at 0 from a zero row.
    cohesion = (moments.scatter + moments.zeros * (lengths > 0)) / (1 + lengths)
    return _at(partition, means, _overall_mean(partition, vectors.data, 0), cohesion)


def _overall_mean(partition: Partition, data: Data, origin: object) -> Rows:
    return means_of(data, np.minimum(partition.labels, 0), partition.starts[-1:]).rows(origin)


def _medians(partition: Partition) -> Prototypes:
    rows, order = partition.data.rows, partition.order
    medians, costs = zip(
        *(_median(rows[m]) for m in np.split(order, partition.starts[1:-1])), strict=True
    )
    return _at(partition, _stacked(medians), _median(rows[order])[0], np.array(costs))


def _median(rows: Rows) -> tuple[Any, float]:
    """As one row, and the sum of the Manhattan distances to it."""
    if not isinstance(rows, Sparse):
        ranked = np.sort(rows.T.astype(float, "C"), axis=1)
        median = (ranked[:, (len(rows) - 1) // 2] + ranked[:, len(rows) // 2]) / 2
        return median[np.newaxis], np.abs(ranked - median[:, np.newaxis]).sum()
    # Only a column that half of the rows have can have a median other than 0.
    columns, places, counts = np.unique(rows.columns, return_inverse=True, return_counts=True)
    is_common = 2 * counts >= len(rows)
    common, dense = is_common[places], np.zeros((len(rows), is_common.sum()))
    dense[rows.entry_rows()[common], (np.cumsum(is_common) - 1)[places[common]]] = rows.values[
        common
    ]
    (values,), cost = _median(dense)
    stored = np.flatnonzero(values)
    row = Sparse(
        values[stored], columns[is_common][stored], np.array([0, len(stored)]), rows.n_columns
    )
    return row, cost + np.abs(rows.values[~common]).sum(dtype=float)


def _stacked(rows: tuple[Any, ...]) -> Rows:
    if not isinstance(rows[0], Sparse):
        return np.vstack(rows)
    values, columns = (
        np.concatenate([getattr(r, name) for r in rows]) for name in ("values", "columns")
    )
    return Sparse(
        values, columns, np.cumsum([0, *(len(r.values) for r in rows)]), rows[0].n_columns
    )


def _at(partition: Partition, rows: Rows, overall: Rows, cohesion: Doubles) -> Prototypes:
    data, every = partition.data, np.arange(partition.k)
    held, middle = (with_rows(data, each, data.schema.metric) for each in (rows, overall))
    return Prototypes(held, every, cohesion, distances_between(held, every, middle, every[:1])[0])
