"""k-medoids."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.metrics import pairwise_distances

from .._core.types import Indices
from .._methods.medoids import KMedoidsResult, kmedoids
from ._base import DistanceTransformer, rows_at
from ._metrics import translate


class KMedoids(DistanceTransformer):
    """`coterie.kmedoids` as an estimator, with the names of scikit-learn-extra's ``KMedoids``.

    Parameters
    ----------
    n_clusters, random_state
        As for `KMeans`.
    metric : str, function, Gower or Haversine
        Any of scikit-learn's or coterie's.
    method, init, n_init, max_iter
        As for `coterie.kmedoids`. ``"alternate"`` runs FasterPAM, and ``"heuristic"`` is BUILD.

    Attributes
    ----------
    labels_, n_iter_, n_features_in_, feature_names_in_
        As for `KMeans`.
    medoid_indices_ : ndarray of shape (n_clusters,)
    cluster_centers_ : array, frame or None
        Those rows of X; None for precomputed distances.
    inertia_ : float
        The sum of the distances from the rows to their medoids.
    result_ : KMedoidsResult

    Examples
    --------
    >>> from coterie.sklearn import KMedoids
    >>> KMedoids(n_clusters=2).fit([[0], [1], [2], [10], [11], [15]]).medoid_indices_
    array([1, 4])
    """

    result_: KMedoidsResult

    def __init__(
        self,
        n_clusters: int = 8,
        metric: Any = "euclidean",
        *,
        method: str = "fasterpam",
        init: Any = None,
        n_init: int | None = None,
        max_iter: int = 300,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.method = method
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.random_state = random_state

    @property
    def medoid_indices_(self) -> Indices:
        return self.result_.medoids

    def _cluster(self, X: Any, k: int, init: Any, **options: Any) -> KMedoidsResult:
        rows, metric = translate(X, self.metric)
        # Kept for new rows, where it is scikit-learn that computes the distances.
        self._rows = X.copy() if metric is None else None
        if metric is None:
            rows, metric = pairwise_distances(X, metric=self.metric), "precomputed"
        method: Any = "fasterpam" if self.method == "alternate" else self.method
        init = "build" if isinstance(init, str) and init == "heuristic" else init
        options |= {"n_init": self.n_init, "max_iter": self.max_iter}
        return kmedoids(rows, k, metric=metric, method=method, init=init, **options)

    def _centers(self, X: Any) -> Any:
        return None if self.metric == "precomputed" else rows_at(X, self.result_.medoids)

    def _new_rows(self, X: Any) -> Any:
        X = super()._new_rows(X)
        if self._rows is None:
            return translate(X, self.metric)[0]
        return pairwise_distances(X, self._rows, self.metric, **_spread(self._rows, self.metric))


def _spread(X: Any, metric: Any) -> dict[str, Any]:
    """What two metrics learn from the fitted rows."""
    if metric == "seuclidean":
        return {"V": np.var(X, axis=0, ddof=1)}
    return {"VI": np.linalg.inv(np.atleast_2d(np.cov(X.T)))} if metric == "mahalanobis" else {}
