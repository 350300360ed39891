"""DBSCAN without a radius: `eps` and `min_samples` are chosen from the data."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..._core.types import Doubles, Flags, Indices
from ..._input import Data
from .k_distance import k_distances_and_knee
from .passes import GraphPasses, MinSamples, Passes

DEFAULT_MIN_SAMPLES = 5


class Fit(NamedTuple):
    eps: float
    min_samples: int
    k_distances: Doubles
    labels: Indices

    @property
    def is_core(self) -> Flags:
        return self.k_distances <= self.eps


def fit_at_knee(data: Data, passes: Passes, min_samples: int) -> Fit:
    distances, eps = k_distances_and_knee(data, passes, min_samples)
    return Fit(eps, min_samples, distances, passes.clusters(eps, distances <= eps))


def default_fit(data: Data, passes: Passes) -> Fit:
    """Double `min_samples` until chance no longer breaks fragments off the clusters.

    A density that is estimated from a few rows is noisy, and the more rows there are, the more
    clumps and holes it finds by chance. A fragment is a cluster that has fewer than twice
    `min_samples` core rows, and joins another cluster at twice the radius.
    """
    n = data.n if data.weights is None else data.weights.sum()
    best = fit = fit_at_knee(data, passes, DEFAULT_MIN_SAMPLES)
    fewest_fragments = np.inf
    while True:
        sizes, is_close = _core_sizes_and_closeness(data, passes, fit)
        if len(sizes) > 1 and not is_close.any() and sizes.min() >= fit.min_samples:
            return fit  # its clusters are well apart
        # Chance can also cut a cluster into large parts, which are not fragments. So a fit without
        # fragments is accepted one doubling late, in case that gives clusters that are well apart.
        if fewest_fragments == 0:
            return best
        fragments = int(np.sum(is_close & (sizes < 2 * fit.min_samples)))
        if fragments < fewest_fragments:
            best, fewest_fragments = fit, fragments
        if len(sizes) == 1 or fit.min_samples > n**0.5:
            return best
        # A sparse graph may not store that many distances for each row.
        doubled = MinSamples.of(2 * fit.min_samples, data.n, data.weights)
        if isinstance(passes, GraphPasses) and np.isinf(passes.k_distances(doubled)).mean() > 0.5:
            return best
        fit = fit_at_knee(data, passes, 2 * fit.min_samples)


def _core_sizes_and_closeness(data: Data, passes: Passes, fit: Fit) -> tuple[Indices, Flags]:
    """Each cluster's number of core rows, and whether it joins another at twice the radius."""
    labels = fit.labels[fit.is_core]
    sizes = np.bincount(labels, None if data.weights is None else data.weights[fit.is_core])
    joined = np.zeros(len(sizes), np.intp)
    if len(sizes) > 1:
        joined[labels] = passes.clusters(2 * fit.eps, fit.k_distances <= 2 * fit.eps)[fit.is_core]
    return sizes, np.bincount(joined)[joined] > 1
