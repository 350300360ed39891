"""The gap statistic of Tibshirani, Walther and Hastie (2001)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ... import _native
from ..._core.types import Doubles, Indices
from ..._input import Data
from ..._methods.kmeans.kmeans import kmeans
from .valleys import parts_of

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
    count = int(np.clip(_REFERENCE_ROWS // n, _MIN_REFERENCES, _MAX_REFERENCES))
    n_init = 4 if count == _MAX_REFERENCES else 1  # few rows have poor local optima
    costs = np.full((count, len(ks)), np.nan)
    for number, of_reference in enumerate(costs if extents.any() else ()):
        pool.report_progress("gap statistic", number, count)
        data = Data.of_points(pool, random.random(points.shape) * extents)
        found = {
            k: kmeans(data, k, n_init=n_init, refine=False, tol=1e-3, seed=random).cost
            for k in dict.fromkeys(ks)
            if k < n
        }
        of_reference[:] = [found.get(k, np.nan) for k in ks]
    own = np.array([_sum_of_squares(points, labels) for labels in labelings])
    with np.errstate(divide="ignore"):
        logs, own_logs = np.log(costs), np.log(own)
    return logs.mean(axis=0) - own_logs, logs.std(axis=0) * np.sqrt(1 + 1 / count)


def _sum_of_squares(points: Doubles, labels: Indices) -> float:
    """A row in no cluster counts as a typical one."""
    if not (share := np.mean(labels >= 0)):
        return np.nan
    total = sum(np.sum((part - part.mean(axis=0)) ** 2) for part in parts_of(points, labels))
    return float(total / share)
