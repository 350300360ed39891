"""k-medoids."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np
from sklearn.metrics import pairwise_distances

from .._core.docs import parameters_as_in
from .._core.types import Indices
from .._input import prepare_new
from .._input.row_order import select_rows
from .._methods.medoids.kmedoids import KMedoidsResult, kmedoids
from ._metrics import learnt_params, translate
from ._partitioner import DistanceTransformer, Partitioner, with_centers


@parameters_as_in(Partitioner)
@parameters_as_in(kmedoids)
@dataclass(eq=False, repr=False)
class KMedoids(DistanceTransformer):
    """`coterie.kmedoids` as an estimator, with the names of scikit-learn-extra's ``KMedoids``.

    Parameters
    ----------
    metric : str, function or metric object
        How distances are measured: any metric of scikit-learn or of coterie.
    method
        ``"alternate"`` runs FasterPAM.
    init
        ``"heuristic"`` is BUILD.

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

    result_: KMedoidsResult = field(init=False)

    n_clusters: int = 8
    metric: Any = "euclidean"
    _: KW_ONLY
    method: str = "fasterpam"
    init: Any = None
    n_init: int | None = None
    max_iter: int = 300
    random_state: Any = None
    refine: bool | None = None

    @property
    def medoid_indices_(self) -> Indices:
        return self.result_.medoids[self._slots]

    def _cluster(self, X: Any, k: int, init: Any, **options: Any) -> KMedoidsResult:
        rows, metric = translate(X, self.metric)
        # Where scikit-learn computes the distances, a metric may learn from the fitted rows.
        self._rows = X.copy() if metric is None else None
        if metric is None:
            rows, metric = self._distances(X, None), "precomputed"
        method: Any = "fasterpam" if self.method == "alternate" else self.method
        init = "build" if isinstance(init, str) and init == "heuristic" else init
        options |= {"n_init": self.n_init, "max_iter": self.max_iter, "refine": self.refine}
        return kmedoids(rows, k, metric=metric, method=method, init=init, **options)

    def _clusters_of_init(self) -> Indices:
        return self.result_.labels[np.asarray(self.init)]

    def _centers(self, X: Any) -> Any:
        return None if self.metric == "precomputed" else select_rows(X, self.medoid_indices_)

    def _predictor(self) -> KMedoidsResult:
        result, centers = self.result_, self.cluster_centers_
        if centers is None:
            return with_centers(result, len(self.medoid_indices_), medoids=self.medoid_indices_)
        k = np.shape(centers)[0]
        if self._rows is not None:  # new rows come as their distances to the centres
            return kmedoids(1 - np.eye(k), k, metric="precomputed", init=np.arange(k), max_iter=0)
        assert result.schema is not None
        data, medoids = prepare_new(result.schema, translate(centers, self.metric)[0]), np.arange(k)
        return with_centers(result, k, medoids=medoids, medoid_rows=data.copy_rows(medoids))

    def _new_rows(self, X: Any) -> Any:
        X = super()._new_rows(X)
        if self._rows is None:
            return translate(X, self.metric)[0]
        return self._distances(X, self.cluster_centers_)

    def _distances(self, X: Any, Y: Any) -> Any:
        return pairwise_distances(X, Y, self.metric, **learnt_params(self._rows, self.metric))
