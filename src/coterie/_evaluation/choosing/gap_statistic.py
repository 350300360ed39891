"""The gap statistic of Tibshirani, Walther and Hastie (2001)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ... import _native
from ..._core.arrays import cluster_members
from ..._core.types import Doubles, Indices
from ..._input import Data
from ..._methods.kmeans.kmeans import kmeans

MAX_GAP_ROWS = 5000
_REFERENCE_ROWS = 16_000  # in all the references together
_MIN_REFERENCES, _MAX_REFERENCES = 3, 20


def gap_statistic(
    pool: _native.ThreadPool,
    points: Doubles,
    ks: Sequence[int],
    labelings: Sequence[Indices],
    random: np.random.Generator,
) -> tuple[Doubles, Doubles]:
    """The gap of each labelling of points on their principal axes, and its standard error."""
    n, extents = len(points), np.ptp(points, axis=0)
    if not extents.any():
        return np.full(len(ks), np.nan), np.full(len(ks), np.nan)
    n_references = int(np.clip(_REFERENCE_ROWS // n, _MIN_REFERENCES, _MAX_REFERENCES))
    n_init = 4 if n_references == _MAX_REFERENCES else 1  # few rows have poor local optima
    costs = np.empty((n_references, len(ks)))
    for number in range(n_references):
        pool.report_progress("gap statistic", number, n_references)
        uniform = Data.of_points(pool, random.random(points.shape) * extents)
        found = {
            k: kmeans(uniform, k, n_init=n_init, refine=False, tol=1e-3, seed=random).cost
            for k in dict.fromkeys(ks)
            if k < n
        }
        costs[number] = [found.get(k, np.nan) for k in ks]
    own = np.array([_sum_of_squares(points, labels) for labels in labelings])
    with np.errstate(divide="ignore"):
        logs, own_logs = np.log(costs), np.log(own)
    return logs.mean(axis=0) - own_logs, logs.std(axis=0) * np.sqrt(1 + 1 / n_references)


def _sum_of_squares(points: Doubles, labels: Indices) -> float:
    """Within the clusters. A row in no cluster adds as much as the others do on average."""
    if not (share := np.mean(labels >= 0)):
        return np.nan
    clusters = (points[rows] for rows in cluster_members(labels) if len(rows))
    total = sum(np.sum((own - own.mean(axis=0)) ** 2) for own in clusters)
    return float(total / share)
