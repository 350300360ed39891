"""Clusterings that keep their rows, and label new rows by the nearest of them."""

from __future__ import annotations

import math
from typing import Annotated, Any

import numpy as np

from .. import _native
from .._core.cached import cached_property
from .._core.threads import make_pool
from .._core.types import Floats, Indices, ProgressOption
from .._input import Data, Rows
from .._input.stored_distances import stored_blocks
from .._storage import require
from .clustering import Clustering, clustering_fields
from .neighbors import stored_nearest
from .row_index import RowIndex, check_fitted_rows, rows_for_predict


class NeighborClustering(Clustering):
    """A clustering that predicts by a row's neighbours among the fitted rows."""

    _rows: Annotated[Rows | None, "* *"]  # None for precomputed distances

    def predict(
        self, X: Any, *, threads: int | None = None, progress: ProgressOption = None
    ) -> Indices:
        """The cluster of each row's nearest fitted row. The first call indexes those rows.

        Parameters
        ----------
        X : array, data frame or sparse matrix
            New rows. After a fit with ``metric="precomputed"``, their distances to the fitted rows.
        """
        n, k = len(self.labels), self._n_voters
        if self._rows is not None:
            data = self._index.read(X, threads, progress)
            rows, distances = self._index.k_nearest(data, k)
            return data.expand(self._label(data.pool, rows, distances), -1)
        if np.shape(X) == (math.comb(n, 2),):  # the fit's own distances, condensed
            return self.labels.copy()
        pool = make_pool(threads, progress)
        return self._label(pool, *stored_nearest(pool, stored_blocks(X, n, "X"), k))

    @property
    def _n_voters(self) -> int:
        return 1

    def _label(self, pool: _native.ThreadPool, rows: Indices, distances: Floats) -> Indices:
        """Label new rows, given their `_n_voters` nearest fitted rows and the distances to them."""
        return self._neighbor_labels[rows[:, 0]]

    @cached_property
    def _neighbor_labels(self) -> Indices:
        """The labels of the rows that took part. A last entry of -1 is for "no neighbour"."""
        return np.append(self.labels[~self.dropped], -1)

    @cached_property
    def _fitted_labels(self) -> Indices:
        return self._neighbor_labels[:-1]

    @cached_property
    def _index(self) -> RowIndex:
        assert self.schema is not None
        assert self._rows is not None
        return RowIndex(schema=self.schema, rows=self._rows, usual_k=self._n_voters)

    def _check(self) -> None:
        super()._check()
        require(self._rows is not None or not self.dropped.any(), "a row without values is dropped")
        if self.schema is not None or self._rows is not None:
            check_fitted_rows(self._rows, len(self._fitted_labels), self.schema)


def fields_with_rows(data: Data, labels: Indices, k: int) -> dict[str, Any]:
    """The fields of a `NeighborClustering`."""
    return clustering_fields(data, labels, k) | {"_rows": rows_for_predict(data, np.arange(data.n))}
