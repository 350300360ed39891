"""HDBSCAN."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.validation import check_is_fitted

from .._core.arrays import cluster_members, number_by_first_row, row_blocks
from .._core.checks import one_of, real_number, whole_number
from .._core.docs import parameters_as_in
from .._core.types import Doubles, Indices
from .._input import Data, Options, prepare
from .._input.row_order import select_rows
from .._methods.density.hdbscan import HDBSCANResult, hdbscan
from ._base import Clusterer, NeighborsEstimator, threads_of
from ._metrics import rows_or_distances, sklearn_distances, takes_tables, translate

_INFINITE, _MISSING = -2, -3  # the labels of rows with such a value


@parameters_as_in(hdbscan)
@parameters_as_in(NeighborsEstimator)
@dataclass(eq=False, repr=False)
class HDBSCAN(Clusterer, NeighborsEstimator):
    """`coterie.hdbscan` as scikit-learn's ``HDBSCAN``.

    Parameters
    ----------
    min_cluster_size : int
        The fewest rows that make a cluster.
    min_samples : int, optional
        A row's density is measured by the distance to so many rows, itself included; by default,
        `min_cluster_size`.
    cluster_selection_epsilon : float
        Clusters that are closer than this stay together.
    alpha : float
        Only 1 is taken.
    cluster_selection_method : {"eom", "leaf"}
        Take the clusters with the greatest excess of mass, or the smallest ones.
    allow_single_cluster : bool
        Whether there may be only one cluster. Rows beyond `cluster_selection_epsilon` are then
        noise, and if that is 0, all but the densest.
    store_centers : {"centroid", "medoid", "both"}, optional
        Whether to find ``centroids_`` and ``medoids_``, with the rows weighted by probability.
    copy : bool
        It does not change the answer. X never changes.

    Attributes
    ----------
    labels_, probabilities_, centroids_, medoids_, n_features_in_, feature_names_in_
        As in scikit-learn. Noise is -1, a row with an infinite value -2, and one with NaN -3.
    result_ : HDBSCANResult
        Of the rows without such values.

    Examples
    --------
    >>> from coterie.sklearn import HDBSCAN
    >>> model = HDBSCAN(min_cluster_size=3, min_samples=2)
    >>> model.fit_predict([[0], [1], [2], [5], [8], [9], [10]])
    array([ 0,  0,  0, -1,  1,  1,  1])
    >>> model.predict([[9.5], [20]])
    array([ 1, -1])
    """

    result_: HDBSCANResult = field(init=False)

    min_cluster_size: int = 5
    min_samples: int | None = None
    cluster_selection_epsilon: float = 0.0
    max_cluster_size: int | None = None
    metric: Any = "euclidean"
    metric_params: dict[str, Any] | None = None
    alpha: float = 1.0
    algorithm: str = "auto"
    leaf_size: int = 40
    n_jobs: int | None = None
    cluster_selection_method: Any = "eom"
    allow_single_cluster: bool = False
    store_centers: str | None = None
    copy: bool | str = True

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of X."""
        X = self._read(X, reset=True, ensure_all_finite=False, ensure_min_samples=2)
        params = self._checked_metric_params()
        if real_number("alpha", self.alpha) != 1:
            raise ValueError(f"alpha={self.alpha!r} is not supported; leave it at 1")
        one_of("cluster_selection_method", self.cluster_selection_method, ("eom", "leaf"))
        one_of("store_centers", self.store_centers, (None, "centroid", "medoid", "both"))
        if self.store_centers and self.metric == "precomputed":
            raise ValueError('store_centers needs the rows, which metric="precomputed" lacks')
        if self.store_centers in ("centroid", "both") and takes_tables(self.metric):
            raise ValueError(f'rows under metric={self.metric!r} have no mean; store the "medoid"')
        if "max_distance" in params:
            raise ValueError("max_distance is not supported; store those distances in X")
        X, self.labels_ = self._finite_rows(X)
        rows, metric = rows_or_distances(X, self.metric, **params)
        result = hdbscan(
            rows,
            self.min_cluster_size,
            min_samples=self.min_samples,
            selection=self.cluster_selection_method,
            epsilon=self.cluster_selection_epsilon,
            max_cluster_size=self.max_cluster_size,
            allow_single_cluster=self.allow_single_cluster,
            metric=metric,
            threads=threads_of(self.n_jobs),
        )
        self.result_ = result = _trim_single_cluster(result)
        is_finite = self.labels_ == 0
        self.probabilities_ = np.where(self.labels_ == _MISSING, np.nan, 0)
        self.labels_[is_finite] = result.labels
        self.probabilities_[is_finite] = result.probabilities
        # Where scikit-learn computes the distances, it needs the rows again for `predict`.
        uses_sklearn = metric == "precomputed" and self.metric != "precomputed"
        self._rows = X.copy() if uses_sklearn else None
        self._store_centers(X, rows, metric)
        return self

    def predict(self, X: Any) -> Indices:
        """The label of each row's nearest fitted row, or noise if it is too far from that one."""
        check_is_fitted(self)
        X, labels = self._finite_rows(self._read(X, reset=False, ensure_all_finite=False))
        if not X.shape[0]:
            return labels
        if self._rows is None:
            rows = translate(X, self.metric)[0]
        else:
            rows = sklearn_distances(X, self._rows, self.metric, **self._checked_metric_params())
        labels[labels == 0] = self.result_.predict(rows, threads=threads_of(self.n_jobs))
        return labels

    def dbscan_clustering(self, cut_distance: float, min_cluster_size: int = 5) -> Indices:
        """The clusters of core rows at one radius, from the fitted tree.

        Parameters
        ----------
        cut_distance : float
            Rows are joined below this mutual reachability distance.
        min_cluster_size : int
            Smaller clusters are noise.
        """
        check_is_fitted(self)
        tree = self.result_.tree
        n_cut = np.count_nonzero(tree.heights >= cut_distance)
        flat = tree.cut(max(1 + int(n_cut), self.result_._n_pieces))
        is_large = flat.sizes >= whole_number("min_cluster_size", min_cluster_size, 1)
        labels: Indices = self.labels_.astype(np.intp)
        kept = np.where(is_large[flat.labels], flat.labels, -1)
        labels[labels >= -1] = number_by_first_row(kept)[0]
        return labels

    def _finite_rows(self, X: Any) -> tuple[Any, Indices]:
        """The rows that take part, and labels that are 0 for those."""
        labels = np.zeros(X.shape[0], np.intp)
        if takes_tables(self.metric) or self.metric == "precomputed":
            return X, labels
        if np.isfinite(X.data if issparse(X) else X).all():
            return X, labels
        largest = abs(X).max(axis=1)
        largest = largest.toarray().ravel() if issparse(largest) else largest
        labels[np.isinf(largest)], labels[np.isnan(largest)] = _INFINITE, _MISSING
        return X[labels == 0], labels

    def _store_centers(self, X: Any, rows: Any, metric: Any) -> None:
        for stale in ("centroids_", "medoids_"):
            self.__dict__.pop(stale, None)
        if self.store_centers is None:
            return
        result = self.result_
        members = cluster_members(result.labels, result.n_clusters)
        weights = result.probabilities
        if self.store_centers != "medoid":
            means = [weights[m] @ select_rows(X, m) / weights[m].sum() for m in members]
            self.centroids_ = np.array(means, float).reshape(-1, X.shape[1])
        if self.store_centers != "centroid":
            data = prepare(rows, Options(metric, threads=threads_of(self.n_jobs)))
            medoids = [_medoid(data, m, weights[m]) for m in members]
            self.medoids_ = select_rows(X, np.array(medoids, np.intp))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.metric != "precomputed"
        return tags


def _trim_single_cluster(result: HDBSCANResult) -> HDBSCANResult:
    """Where all the rows are one cluster, scikit-learn keeps only those that stay to its end."""
    if result.epsilon or result.sizes.tolist() != [len(result.labels)]:
        return result
    stays = result.probabilities == 1
    labels, sizes = np.where(stays, 0, -1), np.array([np.count_nonzero(stays)])
    return replace(result, labels=labels, sizes=sizes, probabilities=stays.astype(float))


def _medoid(data: Data, members: Indices, weights: Doubles) -> int:
    parts = row_blocks(len(members), len(members))
    costs = [data.distances(members[part], data, members) @ weights for part in parts]
    return int(members[np.concatenate(costs).argmin()])
