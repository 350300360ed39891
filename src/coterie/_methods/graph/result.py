"""What the results of the graph methods share: new rows are labelled by their neighbours' vote."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ... import _native
from ..._core.cached import cached_property
from ..._core.threads import ProgressOption, default_threads, make_pool
from ..._core.types import Floats, Indices
from ..._input import Data, Kept, Rows, Sparse
from ..._input.graph import read_edge_weights
from ..._input.stored_distances import stored_blocks
from ..._storage import require
from ..clustering import Clustering, check_kept_rows
from ..neighbors import stored_nearest


class GraphClustering(Clustering):
    """A clustering of a graph's nodes."""

    n_neighbors: int | None
    rows: Rows | None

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
            return self._count(make_pool(threads, progress), votes)
        if self.rows is None:
            if np.shape(X) == (math.comb(n, 2),):  # the fit's own distances, condensed
                return self.labels.copy()
            pool, k = make_pool(threads, progress), self.n_neighbors
            lists = (stored_nearest(pool, block, k, False) for block in stored_blocks(X, n, "X"))
            return np.concatenate([self._vote(pool, *near) for near in lists])
        if threads is None and not self._kept.built:
            threads = default_threads()  # for the index, even if X is one row
        data = self.schema.prepare(X, threads=threads, progress=progress)
        if not data.n:
            return np.full(len(data.dropped), -1, np.intp)
        data, index = self._kept.align(data)
        shape = data.n, self.n_neighbors
        rows, distances = np.empty(shape, np.intp), np.empty(shape)
        index.k_nearest(data.pool, data.space, rows, distances)
        return data.expand(self._vote(data.pool, rows, distances), -1)

    def _vote(self, pool: _native.ThreadPool, rows: Indices, distances: Floats) -> Indices:
        (n, k), least = rows.shape, distances[:, :1]
        weights = np.divide(least, distances, out=(rows >= 0) * 1.0, where=distances > least)
        starts = np.arange(0, n * k + 1, k)
        voters = np.maximum(rows.ravel(), 0)  # an absent neighbour has no weight
        return self._count(pool, Sparse(weights.ravel(), voters, starts, len(self._fitted_labels)))

    def _count(self, pool: _native.ThreadPool, votes: Sparse) -> Indices:
        winners = np.empty(len(votes), np.intp)
        _native.vote(pool, votes, self._fitted_labels, self.n_clusters, winners)
        return winners

    @cached_property
    def _fitted_labels(self) -> Indices:
        return self.labels[~self.dropped]

    @cached_property
    def _kept(self) -> Kept[_native.NeighborIndex]:
        assert self.rows is not None
        k = self.n_neighbors or 1

        def index_of(data: Data) -> _native.NeighborIndex:
            return _native.NeighborIndex(data.pool, data.space, k=k)

        return Kept(self.rows, index_of)

    def _facts(self) -> dict[str, object]:
        return {} if self.n_neighbors is None else {"n_neighbors": self.n_neighbors}

    def _check(self) -> None:
        super()._check()
        n = int(np.count_nonzero(~self.dropped))
        require(((self.labels < 0) == self.dropped).all(), "a row that took part has no cluster")
        if self.rows is None:
            require(not self.dropped.any(), "a node of a given graph is dropped")
        if self.schema is not None:
            require(0 < (self.n_neighbors or 0) <= n, "its number of neighbours is out of range")
            check_kept_rows(self.rows, n, self.schema)
