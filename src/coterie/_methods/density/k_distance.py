"""The k-distance graph, from which DBSCAN's radius is chosen."""

from __future__ import annotations

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from ..._core.display import count
from ..._core.result import Result
from ..._core.sorting import argsort, sort, take
from ..._core.types import Axes, Doubles, Flags, Missing, ProgressOption, Scale
from ..._input import Data, Metric, Options, prepare
from ..._plot.distances import draw_k_distances
from .passes import MinSamples, Passes, passes_over, read_min_samples

_OUTLIER_RATIO = 10  # a k-distance so many times the 90th percentile is left out


class KDistance(Result):
    """The result of `k_distance`.

    Attributes
    ----------
    distances : ndarray of float
        For each input row, the least `eps` at which it is core. NaN for a dropped row; infinite for
        a row of weight 0, or with too few distances in a sparse graph.
    knee : float
        Where the sorted distances turn up: the `eps` that `dbscan` takes for this `min_samples`.
        Never 0.
    min_samples : int
    dropped : ndarray of bool
        The rows that missing values kept out.
    names : ndarray or None
        The rows' names.
    """

    distances: Annotated[Doubles, "n"]
    min_samples: int
    knee: float
    dropped: Annotated[Flags, "n"]
    names: Annotated[NDArray[Any] | None, "n"]

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Draw the sorted distances and their knee. Far outliers run off the top."""
        return draw_k_distances(ax, self.distances, self.knee, self.min_samples)

    def _extent(self) -> list[str]:
        return [count(len(self.distances), "row")]


def k_distance(
    X: Any,
    min_samples: int = 5,
    *,
    metric: Metric = None,
    scale: Scale = None,
    missing: Missing = "raise",
    sample_weight: Any = None,
    names: Any = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> KDistance:
    """Find each row's distance to its `min_samples`-th nearest row, and the knee of those.

    A row counts as its own nearest, so it is core in `dbscan` exactly when its k-distance is at
    most `eps`. The graph is that of Ester, Kriegel, Sander and Xu (1996). Its knee is the point
    farthest below the chord, once zeros, the top 1% and far outliers are left out.

    Time is about n (log n + `min_samples`) in few dimensions and up to n^2 in many; memory is
    linear.

    Parameters
    ----------
    X : array, frame or sparse matrix
        As in `dbscan`.
    min_samples : int
        As in `dbscan`; at most the number of rows, or their total weight.

    Returns
    -------
    KDistance

    Examples
    --------
    >>> import coterie as ct
    >>> graph = ct.k_distance([[0], [1], [2], [3], [4], [10]], min_samples=3)
    >>> graph.distances
    array([2., 1., 1., 1., 2., 7.])
    >>> graph.knee
    2.0
    """
    min_samples = read_min_samples(min_samples)
    options = Options(metric, scale, missing, names, threads, progress, sample_weight)
    data = prepare(X, options, allows_infinity=True)
    distances, knee = k_distances_and_knee(data, passes_over(data), min_samples)
    return KDistance(
        distances=data.expand(distances, np.nan),
        knee=knee,
        min_samples=min_samples,
        dropped=data.dropped,
        names=data.names,
    )


def k_distances_and_knee(data: Data, passes: Passes, min_samples: int) -> tuple[Doubles, float]:
    rule = MinSamples.of(min_samples, data.n, data.weights)
    total = data.n if rule.weights is None else rule.weights.sum(dtype=float)
    if total < rule.needed:
        rows = f"{data.n} rows" if data.weights is None else f"a weight of {data.weights.sum():g}"
        raise ValueError(f"min_samples is {min_samples}, but X has only {rows}; lower it")
    distances = passes.k_distances(rule)
    if not np.isfinite(distances).any():
        raise ValueError(
            f"no row of X stores enough distances for min_samples={min_samples}; lower it, or "
            "build the graph with a larger radius"
        )
    if np.average(distances == 0, weights=data.weights) > 0.5:
        return distances, _knee_of_distinct_rows(data, passes, min_samples)
    return distances, _knee(distances, data.weights)


def _knee(distances: Doubles, weights: Doubles | None = None) -> float:
    """The point farthest below the chord, once zeros and outliers are left out."""
    shown = (distances > 0) & np.isfinite(distances)
    if not shown.any():
        return 1.0  # only copies can be neighbours, so any eps gives the same clusters
    if weights is None:
        heights = sort(distances[shown])
        ranks = np.arange(1.0, len(heights) + 1)
    else:
        order = argsort(distances[shown])
        heights, ranks = take(distances[shown], order), np.cumsum(take(weights[shown], order))
    p90, p99 = heights[np.searchsorted(ranks, np.array([0.9, 0.99]) * ranks[-1])]
    end = np.searchsorted(heights, min(p99, _OUTLIER_RATIO * p90), "right")
    depths = ranks[:end] / ranks[end - 1] * (heights[end - 1] - heights[0]) - heights[:end]
    # Include the distances that differ from it only by rounding, as they do on a lattice.
    last = np.searchsorted(heights, heights[depths.argmax()] * (1 + 1e-6), "right") - 1
    return float(heights[last])


def _knee_of_distinct_rows(data: Data, passes: Passes, min_samples: int) -> float:
    """The knee with each distinct row counted once, for when most k-distances are 0."""
    is_present = np.ones(data.n, bool) if data.weights is None else data.weights > 0
    copies = passes.clusters(0, is_present)
    weights = np.zeros(data.n)  # 1 for the first copy of each row
    # Clusters are numbered by their first row, so each first copy raises the running maximum.
    weights[np.diff(np.maximum.accumulate(np.where(is_present, copies, -1)), prepend=-1) > 0] = 1
    min_samples = max(min_samples, 2)
    if weights.sum() > 4 * min_samples:
        distances = passes.k_distances(MinSamples.of(min_samples, data.n, weights))
        if np.isfinite(distances).any():
            return _knee(distances)
    # Too few distinct rows for a curve: take a radius that keeps them all apart.
    least = passes.k_distances(MinSamples.of(2, data.n, weights)).min()
    return float(least / 2) if 0 < least / 2 < np.inf else 1.0
