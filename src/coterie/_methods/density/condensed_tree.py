"""HDBSCAN's steps after the spanning tree: condense, select, and score the rows."""

from __future__ import annotations

import math
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import _native
from ..._core.types import Doubles, Indices

# The layout of ct_condensed_cluster.
CLUSTER = np.dtype(
    [(name, float) for name in ["parent", "size", "birth", "death", "peak", "stability"]]
)
SIZES_PER_DOUBLING = 4


class Selection(NamedTuple):
    method: Literal["eom", "leaf"]
    epsilon: float
    max_cluster_size: int | None
    allow_single_cluster: bool


class CondensedTree(NamedTuple):
    clusters: NDArray[Any]  # of CLUSTER
    row_clusters: Indices  # the last cluster that each row is in
    row_lambdas: Doubles  # the lambda at which the row falls out of it


class Hierarchy:
    """A single-linkage tree, with lambda = `unit` / height for each link.

    The last `n_pieces` - 1 links join separate pieces, at a lambda of 0. A height of 0, among
    copies, counts as half the least other height, which keeps every score finite.
    """

    def __init__(self, pool: _native.ThreadPool, links: Doubles, n_pieces: int) -> None:
        self.pool, self.links, self.n = pool, links, len(links) + 1
        heights = links[: self.n - n_pieces, 2]
        self.unit = float(heights.max(initial=0)) or 1.0
        shares = heights / self.unit
        self.least_share = float(shares.min(initial=1, where=shares > 0))
        floor = max(self.least_share / 2, 1e-200)
        self.lambdas = np.append(1 / np.maximum(shares, floor), np.zeros(n_pieces - 1))

    def condense(self, min_size: int) -> CondensedTree:
        rows = np.empty(self.n, np.intp), np.empty(self.n)
        return CondensedTree(self._clusters(min_size, *rows), *rows)

    def _clusters(self, min_size: int, *rows: Any) -> NDArray[Any]:
        table = np.empty((1 + 2 * self.n // min_size, CLUSTER.itemsize // 8))
        count = _native.condense_tree(self.pool, self.links, self.lambdas, min_size, table, *rows)
        return table[:count].view(CLUSTER)[:, 0]

    def select(self, clusters: NDArray[Any], min_size: int, rule: Selection) -> Indices:
        """For each cluster, the selected one that contains it, or -1."""
        selected = np.empty(len(clusters), np.intp)
        _native.select_clusters(
            self.pool,
            clusters.view(float).reshape(len(clusters), -1),
            rule.method == "leaf",
            rule.allow_single_cluster and self.n >= min_size,
            min(rule.max_cluster_size or self.n, self.n),
            self.lambda_of(rule.epsilon),
            selected,
        )
        return selected

    def lambda_of(self, height: float) -> float:
        return 1 / share if (share := height / self.unit) else math.inf

    def heights_of(self, lambdas: Doubles) -> Doubles:
        return np.divide(self.unit, lambdas, out=np.full(len(lambdas), np.inf), where=lambdas > 0)

    def selections_by_size(self, rule: Selection) -> dict[int, NDArray[Any]]:
        """The selected clusters at each of many sizes, which are evenly spaced in the logarithm."""
        least = min(max(self.n // 4, 2), 5, rule.max_cluster_size or 5)
        steps = np.arange(SIZES_PER_DOUBLING * math.log2(max(self.n / least, 2)))
        found = {}
        for size in np.unique(np.round(least * 2 ** (steps / SIZES_PER_DOUBLING)).astype(int)):
            clusters = self._clusters(size)
            is_selected = self.select(clusters, size, rule) == np.arange(len(clusters))
            found[int(size)] = clusters[is_selected]
            if len(clusters) == 1:
                break
        return found
