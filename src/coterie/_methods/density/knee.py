"""Where the sorted k-distances turn up."""

from __future__ import annotations

import numpy as np

from ..._core.sorting import argsort, sort, take
from ..._core.types import Doubles
from ..._input import Data
from .passes import MinSamples, Passes

FAR = 10  # times the 90th percentile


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
        return 1.0  # all that can be neighbours are copies, so any eps gives the same
    if weights is None:
        heights = sort(distances[shown])
        ranks = np.arange(1.0, len(heights) + 1)
    else:
        order = argsort(distances[shown])
        heights, ranks = take(distances[shown], order), np.cumsum(take(weights[shown], order))
    high, highest = heights[np.searchsorted(ranks, np.array([0.9, 0.99]) * ranks[-1])]
    end = np.searchsorted(heights, min(highest, FAR * high), "right")
    depths = ranks[:end] / ranks[end - 1] * (heights[end - 1] - heights[0]) - heights[:end]
    # On a lattice, distances that differ only by rounding stay on one side.
    return float(
        heights[np.searchsorted(heights, heights[depths.argmax()] * (1 + 1e-6), "right") - 1]
    )


def _knee_of_distinct_rows(data: Data, passes: Passes, min_samples: int) -> float:
    """The knee with each distinct row counted once, for when most k-distances are 0."""
    is_present = np.ones(data.n, bool) if data.weights is None else data.weights > 0
    copies = passes.clusters(0, is_present)
    firsts = np.zeros(data.n)
    # Clusters are numbered by their first row, so each first copy raises the running maximum.
    firsts[np.diff(np.maximum.accumulate(np.where(is_present, copies, -1)), prepend=-1) > 0] = 1
    min_samples = max(min_samples, 2)
    if firsts.sum() > 4 * min_samples:
        distances = passes.k_distances(MinSamples.of(min_samples, data.n, firsts))
        if np.isfinite(distances).any():
            return _knee(distances)
    # Too few for a curve: each pile of copies stays apart.
    least = passes.k_distances(MinSamples.of(2, data.n, firsts)).min()
    return float(least / 2) if 0 < least / 2 < np.inf else 1.0
