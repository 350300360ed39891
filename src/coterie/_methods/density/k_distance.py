"""The k-distance graph, from which DBSCAN's radius is chosen."""

from __future__ import annotations

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from ..._core.display import count
from ..._core.result import Result
from ..._core.types import Axes, Doubles, Flags, Missing, ProgressOption, Scale
from ..._input import Metric, Options, prepare
from ..._plot.distances import draw_k_distances
from .knee import k_distances_and_knee
from .passes import passes_over, read_min_samples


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
