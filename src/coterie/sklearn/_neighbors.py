"""The graph of nearest neighbours."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .._core.checks import one_of, whole_number
from .._core.docs import parameters_as_in
from .._core.threads import make_pool
from .._core.types import Doubles, Floats, Indices
from .._input import Data, Options, prepare
from .._input.options import pool_for
from .._input.stored_distances import stored_blocks
from .._methods.neighbors import nearest, neighbors, stored_nearest
from .._methods.row_index import RowIndex
from ._base import NeighborsEstimator, threads_of
from ._metrics import translate

_MODES = ("distance", "connectivity")
_NORMS = {1: "manhattan", 2: "euclidean", np.inf: "chebyshev"}


@parameters_as_in(NeighborsEstimator)
@dataclass(eq=False, repr=False, kw_only=True)
class KNeighborsTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, NeighborsEstimator):
    """The exact search of `coterie.neighbors` as scikit-learn's ``KNeighborsTransformer``.

    Parameters
    ----------
    mode : {"distance", "connectivity"}
        Whether the graph holds the distances, or ones.
    n_neighbors : int
        The number of neighbours of each row. A fitted row is its own first, so a graph of
        distances gets one more.

    Attributes
    ----------
    n_samples_fit_, effective_metric_, effective_metric_params_, n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> from coterie.sklearn import KNeighborsTransformer
    >>> KNeighborsTransformer(n_neighbors=1).fit_transform([[0], [1], [3]]).toarray()
    array([[0., 1., 0.],
           [1., 0., 0.],
           [0., 2., 0.]])
    """

    mode: str = "distance"
    n_neighbors: int = 5
    algorithm: str = "auto"
    leaf_size: int = 30
    metric: Any = "minkowski"
    p: float = 2
    metric_params: dict[str, Any] | None = None
    n_jobs: int | None = None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Keep the rows of X, to search among them."""
        X, params = self._read(X, reset=True), self._checked_metric_params()
        one_of("mode", self.mode, _MODES)
        k = whole_number("n_neighbors", self.n_neighbors, 1)
        rows, metric = translate(X, self.metric, **params)
        if metric is None:
            self._index = self._sklearn_search(X, params)
        elif self.metric != "precomputed":
            data = prepare(rows, Options(metric), allows_infinity=True)
            rows = data.copy_rows(np.arange(data.n))
            self._index = RowIndex(schema=data.schema, rows=rows, usual_k=min(k, data.n))
        elif X.shape[0] == X.shape[1]:
            self._index = X
        else:
            raise ValueError(f'with metric="precomputed", X must be square; it is {X.shape}')
        self.effective_metric_, self.effective_metric_params_ = self.metric, params
        if self.metric == "minkowski" and params.keys() == {"p"} and params["p"] in _NORMS:
            self.effective_metric_, self.effective_metric_params_ = _NORMS[params["p"]], {}
        self.n_samples_fit_ = self._n_features_out = X.shape[0]
        return self

    def transform(self, X: Any) -> Any:
        """A sparse matrix of each row's nearest fitted rows, with the nearest first."""
        return self.kneighbors_graph(X, self._n_stored, self.mode)

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit, and give the graph of X, in which each row is its own first neighbour."""
        self.fit(X)
        k, n = self._n_stored - 1, self.n_samples_fit_
        if not (0 < k < n and isinstance(self._index, RowIndex)):
            return self.transform(X)
        distances, indices = self.kneighbors(None, k)  # which measures each pair only once
        lists = np.column_stack([np.zeros(n), distances]), np.column_stack([np.arange(n), indices])
        return self._graph(*lists, self.mode)

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """The distances to each row's nearest fitted rows, and their positions.

        Parameters
        ----------
        X : array, data frame or sparse matrix, optional
            By default, each fitted row is searched for among the others.
        n_neighbors : int, optional
            By default, the estimator's.
        return_distance : bool
            If false, only the positions are returned.
        """
        check_is_fitted(self)
        k = whole_number("n_neighbors", self.n_neighbors if n_neighbors is None else n_neighbors, 1)
        max_k = self.n_samples_fit_ - 1 if X is None else self.n_samples_fit_
        if k > max_k:
            raise ValueError(
                f"Expected n_neighbors <= {max_k}, but n_neighbors = {k} and n_samples = "
                f"{self.n_samples_fit_} in the fit"
            )
        indices, distances = self._nearest(X if X is None else self._read(X, reset=False), k)
        if indices.min() < 0:
            raise ValueError(
                f"{k} neighbors per sample are required, but row {indices.min(axis=1).argmin()} "
                "has fewer at a known, finite distance"
            )
        return (distances, indices) if return_distance else indices

    def kneighbors_graph(
        self, X: Any = None, n_neighbors: int | None = None, mode: str = "connectivity"
    ) -> Any:
        """The answer of `kneighbors`, as a sparse matrix.

        Parameters
        ----------
        X, n_neighbors
            As in `kneighbors`.
        mode : {"connectivity", "distance"}
            Whether it holds ones, or the distances.
        """
        distances, indices = self.kneighbors(X, n_neighbors)
        return self._graph(distances, indices, one_of("mode", mode, _MODES))

    @property
    def _n_stored(self) -> int:
        """The entries in each row of the graph."""
        return self.n_neighbors + 1 if self.mode == "distance" else self.n_neighbors

    def _nearest(self, X: Any, k: int) -> tuple[Indices, Floats]:
        index, threads = self._index, threads_of(self.n_jobs)
        if isinstance(index, RowIndex):
            if X is not None:
                return index.k_nearest(index.read(translate(X, self.metric)[0], threads), k)
            pool = pool_for(index.schema.metric, threads, None)
            return nearest(Data.of(index.schema, pool, index.rows), k)
        if self.metric != "precomputed":
            distances, indices = index.kneighbors(X, k)
            return indices, distances
        pool, n = make_pool(threads, None), self.n_samples_fit_
        if X is None and not sparse.issparse(index):
            near = neighbors(index, k, metric="precomputed", threads=threads)
            return near.indices.copy(), near.distances.astype(float)
        given = stored_blocks(index if X is None else X, n, "X")  # a sparse matrix is one block
        return stored_nearest(pool, given, k, X is None)

    def _graph(self, distances: Doubles, indices: Indices, mode: str) -> Any:
        n, k = indices.shape
        values = distances.ravel() if mode == "distance" else np.ones(n * k)
        is_array = get_config().get("sparse_interface") == "sparray"
        graph = sparse.csr_matrix(
            (values, indices.ravel(), np.arange(0, n * k + 1, k)), (n, self.n_samples_fit_)
        )
        return sparse.csr_array(graph) if is_array else graph
