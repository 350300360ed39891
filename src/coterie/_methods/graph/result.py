"""What the results of the graph methods share: new rows are labelled by their neighbours' vote."""

from __future__ import annotations

from typing import Any

import numpy as np

from ... import _native
from ..._core.threads import make_pool
from ..._core.types import Floats, Indices, ProgressOption
from ..._input import Sparse
from ..._input.graph import read_edge_weights
from ..._storage import require
from ..neighbor_clustering import NeighborClustering


class GraphClustering(NeighborClustering):
    """A clustering of a graph's nodes."""

    n_neighbors: int | None

    def predict(
        self, X: Any, *, threads: int | None = None, progress: ProgressOption = None
    ) -> Indices:
        """The cluster that wins the vote of each row's `n_neighbors` nearest fitted rows.

        A vote counts in inverse proportion to its distance, so a fitted row gets its own label.
        The first call indexes the fitted rows.

        Parameters
        ----------
        X : array, data frame or sparse matrix
            New rows. After a fit with ``metric="precomputed"``, their distances to the fitted rows.
            After one with ``metric="affinity"``, the weights of their edges to the fitted nodes,
            which are the votes. A row without any neighbour is labelled -1.
        """
        n = len(self.labels)
        if self.schema is None or self.n_neighbors is None:
            votes = read_edge_weights(X, "X")
            if votes.n_columns != n:
                raise ValueError(
                    f'after a fit with metric="affinity", X needs a column for each of the {n:,} '
                    f"fitted nodes; it has {votes.n_columns:,}"
                )
            return self._count_votes(make_pool(threads, progress), votes)
        return super().predict(X, threads=threads, progress=progress)

    def _label(self, pool: _native.ThreadPool, rows: Indices, distances: Floats) -> Indices:
        (n, k), nearest = rows.shape, distances[:, :1]
        weights = np.divide(nearest, distances, out=(rows >= 0) * 1.0, where=distances > nearest)
        # With missing values, rows of several clusters can be at 0. The first wins, as in the fit.
        weights[:, 1:] *= nearest > 0
        starts = np.arange(0, n * k + 1, k)
        voters = np.maximum(rows.ravel(), 0)  # an absent neighbour has no weight
        votes = Sparse(weights.ravel(), voters, starts, len(self._fitted_labels))
        return self._count_votes(pool, votes)

    def _count_votes(self, pool: _native.ThreadPool, votes: Sparse) -> Indices:
        winners = np.empty(len(votes), np.intp)
        _native.vote(pool, votes, self._fitted_labels, self.n_clusters, winners)
        return winners

    @property
    def _n_voters(self) -> int:
        return self.n_neighbors or 1

    def _facts(self) -> dict[str, object]:
        return {} if self.n_neighbors is None else {"n_neighbors": self.n_neighbors}

    def _check(self) -> None:
        super()._check()
        n = int(np.count_nonzero(~self.dropped))
        require(((self.labels < 0) == self.dropped).all(), "a row that took part has no cluster")
        if self.schema is not None:
            require(0 < (self.n_neighbors or 0) <= n, "its number of neighbours is out of range")
