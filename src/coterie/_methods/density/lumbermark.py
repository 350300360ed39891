"""Lumbermark."""

from __future__ import annotations

from typing import Any

import numpy as np

from ... import _native
from ..._core.arrays import number_by_first_row
from ..._core.checks import whole_number
from ..._core.display import count
from ..._core.types import Missing, ProgressOption, Scale
from ..._input import Metric, Options, prepare
from ..neighbor_clustering import NeighborClustering, fields_with_rows
from .reachability import reachability_tree

MIN_SAMPLES = 6  # a row and 5 others


class LumbermarkResult(NeighborClustering):
    """The result of `lumbermark`. Clusters are numbered by their first rows."""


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

    Returns
    -------
    LumbermarkResult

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
    options = Options(metric, scale, missing, names, threads, progress)
    data = prepare(X, options, allows_infinity=True)
    # Below 10 rows a cluster, 5 neighbours would reach into the next one.
    min_samples = min(MIN_SAMPLES, data.n // k // 2 + 1)
    edges, groups = reachability_tree(data, min_samples).edges, np.empty(data.n, np.intp)
    if (found := _native.lumbermark(data.pool, edges, min(k, data.n), groups)) < k:
        raise ValueError(f"k is {k:,}, but X has only {count(found, 'distinct row')}; lower it")
    return LumbermarkResult(**fields_with_rows(data, number_by_first_row(groups)[0], k))
