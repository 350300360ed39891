"""The links from each row to its nearest neighbours, and how many a clustering cuts."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..._core.types import Doubles, Indices

_MAX_RATIO = 5.0  # of a link's length to its rows' mean lengths, so that no weight is 0


class Links(NamedTuple):
    rows: Indices
    neighbors: Indices
    weights: Doubles

    @classmethod
    def of(cls, neighbors: Indices, distances: Doubles) -> Links:
        """A link of length d weighs exp(-d² / (s t)), where s and t are its rows' mean lengths.

        So a link that crosses empty space weighs little, whatever the density at its ends.
        """
        rows, ranks = np.nonzero((neighbors >= 0) & (distances < np.inf))
        ends, lengths = neighbors[rows, ranks], distances[rows, ranks]
        roots = np.sqrt(np.bincount(rows, lengths, len(neighbors)) / neighbors.shape[1])
        scales = roots[rows] * roots[ends]
        ratios = np.where(lengths > 0, _MAX_RATIO, 0)
        np.divide(lengths, scales, out=ratios, where=lengths < _MAX_RATIO * scales)
        return cls(rows, ends, np.exp(-(ratios**2)))

    def between(self, labels: Indices) -> Doubles:
        """k x k: the weight of the links between each two clusters."""
        k = labels.max() + 1
        cells = labels[self.rows] * k + labels[self.neighbors]
        table = np.bincount(cells, self.weights, k * k).reshape(k, k)
        return np.asarray(table + table.T, float)

    def leak(self, labels: Indices) -> float:
        """The share of a cluster's links that lead out of it, for the cluster where it is highest.

        One more link is counted as cut, so that a few stray rows do not pass for a sound cluster.
        """
        k, first, second = labels.max() + 1, labels[self.rows], labels[self.neighbors]

        def by_cluster(weights: Doubles) -> Doubles:
            return np.asarray(np.bincount(first, weights, k) + np.bincount(second, weights, k))

        cut = np.where(first != second, self.weights, 0)
        return float(np.max((by_cluster(cut) + 1) / (by_cluster(self.weights) + 1)))
