"""What the results of HDBSCAN and OPTICS share: noise, and a radius around each cluster."""

from __future__ import annotations

from typing import Annotated, Any

import numpy as np

from ... import _native
from ..._core.arrays import cluster_totals, look_up
from ..._core.docs import parameters_as_in
from ..._core.threads import make_pool
from ..._core.types import Doubles, Floats, Indices, ProgressOption
from ..._input import Data
from ..._input.sparse import is_sparse
from ..._input.stored_distances import stored_blocks
from ..clustering import Clustering, input_fields_of
from ..neighbor_clustering import NeighborClustering
from ..neighbors import nearest, stored_nearest


class ClusteringWithNoise(NeighborClustering):
    """A clustering by density, which may leave rows out as noise."""

    min_samples: int
    min_cluster_size: int
    core_distances: Annotated[Doubles, "n"]
    _radii: Annotated[Doubles, "k"]  # the longest distance at which a row joined each cluster

    @parameters_as_in(NeighborClustering.predict)
    def predict(
        self, X: Any, *, threads: int | None = None, progress: ProgressOption = None
    ) -> Indices:
        """The label of each row's nearest fitted row, so that a fitted row gets its own.

        A row is noise if it is farther from that row than any member of the cluster was from the
        rest. The first call indexes the fitted rows.
        """
        return super().predict(X, threads=threads, progress=progress)

    def _label(self, pool: _native.ThreadPool, rows: Indices, distances: Floats) -> Indices:
        labels = super()._label(pool, rows, distances)
        if self.n_clusters:
            labels[distances[:, 0] > self._radii[labels]] = -1
        return labels

    def without_noise(
        self, X: Any = None, *, threads: int | None = None, progress: ProgressOption = None
    ) -> Clustering:
        """The same clusters, with each noise row in that of its nearest clustered row.

        Parameters
        ----------
        X : array or sparse matrix, optional
            Only after a fit with ``metric="precomputed"``: the square matrix of that fit. A row
            without a finite distance to any cluster stays noise.
        """
        if not self.n_clusters:
            raise ValueError("every row is noise, so there is no cluster to join")
        pool, fitted = make_pool(threads, progress), self._fitted_labels
        noise, members = np.flatnonzero(fitted < 0), np.flatnonzero(fitted >= 0)
        labels = self.labels.copy()
        if self._rows is None:
            labels[self.is_noise] = _nearest_stored_label(pool, X, fitted)[noise]
        elif len(noise):
            assert self.schema is not None
            clustered = Data.of(self.schema, pool, self._rows[members])
            found = nearest(clustered, 1, Data.of(self.schema, pool, self._rows[noise]))[0][:, 0]
            labels[self.is_noise] = np.where(found < 0, -1, fitted[members[found]])
        return Clustering(labels=labels, sizes=cluster_totals(labels, 0), **input_fields_of(self))


def _nearest_stored_label(pool: _native.ThreadPool, X: Any, labels: Indices) -> Indices:
    n = len(labels)
    if X is None or np.shape(X) != (n, n):
        raise ValueError(
            f'after a fit with metric="precomputed", pass the {n} x {n} matrix of its distances'
        )

    def nearest_member(matrix: Any) -> tuple[Indices, Floats]:
        blocks = (part.where(labels[part.columns] >= 0) for part in stored_blocks(matrix, n, "X"))
        return stored_nearest(pool, blocks, 1)

    rows, distances = nearest_member(X)
    if is_sparse(X):  # a graph may store a pair one way
        mirrored, their_distances = nearest_member(X.T)
        rows = np.where(distances <= their_distances, rows, mirrored)
    return look_up(labels, rows[:, 0])


def cluster_radii(labels: Indices, k: int, distances: Doubles) -> Doubles:
    """The greatest of the finite distances at which each cluster's rows joined it."""
    radii = np.zeros(k + 1)
    np.maximum.at(radii, labels, np.where(distances < np.inf, distances, 0))
    return radii[:-1]
