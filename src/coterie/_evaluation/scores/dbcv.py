"""Density-based clustering validation."""

from __future__ import annotations

from typing import Any

import numpy as np

from ... import _native
from ..._core.checks import whole_number
from ..._core.types import Missing, ProgressOption, Scale
from ..._input import Metric, Options
from .partition import read_partition


def dbcv(
    X: Any,
    labels: Any,
    *,
    n_columns: int | None = None,
    metric: Metric = None,
    scale: Scale = None,
    missing: Missing = "raise",
    names: Any = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> float:
    """Score a clustering by density, from -1 to 1, whatever the shapes of its clusters.

    It is high where each cluster's sparsest part is denser than the space before the next cluster.
    The silhouette instead rewards round clusters, and so misjudges rings and bands.

    Parameters
    ----------
    X : array, data frame or sparse matrix
        The rows, or their distances.
    labels : array or clustering
        As in `silhouette`. Rows labelled -1 are noise: they score 0, and so lower the mean.
    n_columns : int, optional
        The dimension in which density is measured, by default the number of columns that vary.
        It must be given with precomputed distances.

    Notes
    -----
    The index is that of Moulavi, Jaskowiak, Campello, Zimek and Sander (2014). A cluster of one row
    scores 0. Time is O(n²d), and memory is linear.

    Examples
    --------
    >>> import coterie as ct
    >>> X = [[0], [1], [2], [3], [20], [21], [22], [23]]
    >>> round(ct.dbcv(X, [0, 0, 0, 0, 1, 1, 1, 1]), 2)
    0.94
    """
    options = Options(metric, scale, missing, names, threads, progress)
    partition = read_partition(X, labels, options)
    data = partition.data
    if n_columns is not None:
        d = whole_number("n_columns", n_columns, 1, 2**62)
    elif data.metric.is_precomputed:
        raise ValueError(
            'with metric="precomputed", pass n_columns: density depends on the number of dimensions'
        )
    elif data.points is None:
        d = data.schema.n_columns
    else:
        d = max(int(np.count_nonzero(data.points.max(axis=0) > data.points.min(axis=0))), 1)
    sparseness, separation = np.empty(partition.k), np.empty(partition.k)
    _native.dbcv(data.pool, data.space, partition.grouping, d, sparseness, separation)
    greater = np.maximum(sparseness, separation)
    is_scored = (greater > 0) & (partition.sizes > 1)
    validity = (separation - sparseness)[is_scored] / greater[is_scored]
    return float(validity @ partition.sizes[is_scored] / data.n)
