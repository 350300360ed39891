"""Lumbermark."""

from __future__ import annotations

from typing import Any

import numpy as np

from ... import _native
from ..._core.checks import whole_number
from ..._core.display import count
from ..._core.threads import ProgressOption
from ..._core.types import Floats, Indices, Missing, Scale
from ..._input import Data, Metric
from ..fitted_rows import NeighborClustering, fields_with_rows, in_order_of_first_rows, prepare_rows
from .reachability import ReachabilityTree, reachability_tree

MIN_SAMPLES = 6  # a row and 5 others


class LumbermarkResult(NeighborClustering):
    """The result of `lumbermark`. Clusters are numbered by their first rows."""

    def predict(
        self, X: Any, *, threads: int | None = None, progress: ProgressOption = None
    ) -> Indices:
        """The cluster of each row's nearest fitted row. The first call indexes those rows.

        Parameters
        ----------
        X : array, data frame or sparse matrix
            New rows. After a fit with ``metric="precomputed"``, their distances to the fitted rows.
        """

        def decide(pool: _native.ThreadPool, rows: Indices, distances: Floats) -> Indices:
            return np.where(rows[:, 0] < 0, -1, self._fitted_labels[rows[:, 0]])

        return self._predict(X, decide, threads, progress)


def lumbermark(
    X: Any,
    k: int,
    *,
    metric: Metric = None,
    scale: Scale = None,
    missing: Missing = "raise",
    names: Any = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> LumbermarkResult:
    """Find exactly k clusters of any shape, by cutting a spanning tree.

    Parameters
    ----------
    X : array, data frame or sparse matrix
        The rows, or their distances, as in `hdbscan`.

    Notes
    -----
    The method is that of Gagolewski (2026). In the minimum spanning tree of mutual reachability
    with 5 neighbours, it cuts the longest edge that leaves both sides large enough, k - 1 times.
    Large enough is 10 rows and a quarter of the mean size, without counting the tree's leaves. If
    that cannot give k clusters, the limit of 10 is dropped, and then the least size is halved until
    it can. Below 10 rows a cluster, fewer neighbours are used. Time is about n log n in few
    dimensions and up to n^2 in many, plus at most nk for the cuts. Memory is linear.

    Examples
    --------
    >>> import numpy as np
    >>> import coterie as ct
    >>> angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    >>> ring = np.column_stack([np.cos(angles), np.sin(angles)])
    >>> ct.lumbermark(np.vstack([ring[::2], 2 * ring]), 2).sizes
    array([100, 200])
    """
    k = whole_number("k", k, 1)
    data, graph = prepare_rows(
        X,
        metric=metric,
        scale=scale,
        missing=missing,
        names=names,
        threads=threads,
        progress=progress,
    )
    # Below 10 rows a cluster, 5 neighbours would reach into the next one.
    min_samples = min(MIN_SAMPLES, data.n // k // 2 + 1)
    return lumbermark_of(data, reachability_tree(data, min_samples, graph=graph), k)


def lumbermark_of(data: Data, spanning: ReachabilityTree, k: int) -> LumbermarkResult:
    groups = np.empty(data.n, np.intp)
    if (found := _native.lumbermark(data.pool, spanning.edges, min(k, data.n), groups)) < k:
        raise ValueError(f"k is {k:,}, but X has only {count(found, 'distinct row')}; lower it")
    return LumbermarkResult(**fields_with_rows(data, in_order_of_first_rows(groups)[0], k))
