"""DBSCAN."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Self

import numpy as np

from .._core.docs import parameters_as_in
from .._core.types import Indices
from .._input.row_order import select_rows
from .._methods.density.dbscan import DBSCANResult, dbscan
from ._base import Clusterer, NeighborsEstimator, threads_of, weights_of
from ._metrics import translate


@parameters_as_in(NeighborsEstimator)
@dataclass(eq=False, repr=False)
class DBSCAN(Clusterer, NeighborsEstimator):
    """`coterie.dbscan` as scikit-learn's ``DBSCAN``.

    Parameters
    ----------
    eps : float
        The greatest distance at which two rows are neighbours.
    min_samples : int
        How many neighbours make a core row, counting the row itself.

    Attributes
    ----------
    labels_, core_sample_indices_, components_, n_features_in_, feature_names_in_
        As in scikit-learn.
    result_ : DBSCANResult

    Examples
    --------
    >>> from coterie.sklearn import DBSCAN
    >>> DBSCAN(eps=2, min_samples=2).fit_predict([[0], [2], [10], [12], [50]])
    array([ 0,  0,  1,  1, -1])
    """

    result_: DBSCANResult = field(init=False)
    core_sample_indices_: Indices = field(init=False)
    components_: Any = field(init=False)

    eps: float = 0.5
    _: KW_ONLY
    min_samples: int = 5
    metric: Any = "euclidean"
    metric_params: dict[str, Any] | None = None
    algorithm: str = "auto"
    leaf_size: int = 30
    p: float | None = None
    n_jobs: int | None = None

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of X."""
        X, params = self._read(X, reset=True), self._checked_metric_params()
        rows, metric = translate(X, self.metric, **params)
        if metric is None:
            search, metric = self._sklearn_search(X, params), "precomputed"
            rows = search.radius_neighbors_graph(radius=self.eps, mode="distance")
        self.result_ = dbscan(
            rows,
            self.eps,
            self.min_samples,
            metric=metric,
            sample_weight=weights_of(X, sample_weight),
            threads=threads_of(self.n_jobs),
        )
        self.labels_ = self.result_.labels.copy()
        self.core_sample_indices_ = np.flatnonzero(self.result_.is_core)
        self.components_ = select_rows(X, self.core_sample_indices_)
        return self
