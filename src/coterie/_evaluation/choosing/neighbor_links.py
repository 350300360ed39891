"""The links from each row to its nearest neighbours, and how many a clustering cuts."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..._core.types import Doubles, Indices


class Links(NamedTuple):
    rows: Indices
    neighbors: Indices
    weights: Doubles

    @classmethod
    def of(cls, neighbors: Indices, distances: Doubles) -> Links:
        """A link that is long for both its rows spans a gap, and so weighs little."""
        rows, places = np.nonzero((neighbors >= 0) & (distances < np.inf))
        ends, lengths = neighbors[rows, places], distances[rows, places]
        usual = np.sqrt(np.bincount(rows, lengths, len(neighbors)) / neighbors.shape[1])
        scales = usual[rows] * usual[ends]
        ratios = np.divide(lengths, scales, out=(lengths > 0) * 5.0, where=5 * scales > lengths)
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
        k, sides = labels.max() + 1, (labels[self.rows], labels[self.neighbors])
        cut = self.weights * (sides[0] != sides[1])
        lost, whole = (sum(np.bincount(s, w, k) for s in sides) for w in (cut, self.weights))
        return float(np.max((lost + 1) / (whole + 1)))
