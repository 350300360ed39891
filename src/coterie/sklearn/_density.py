"""DBSCAN."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.neighbors import NearestNeighbors

from .._core.checks import one_of, whole_number
from .._core.types import Indices
from .._methods.density import DBSCANResult, dbscan
from ._base import Adapter, rows_at, weights_of
from ._metrics import learnt_params, translate


@dataclass(eq=False, repr=False)
class DBSCAN(Adapter):
    """`coterie.dbscan` as scikit-learn's ``DBSCAN``.

    Parameters
    ----------
    eps : float
        The greatest distance at which two rows are neighbours.
    min_samples : int
        How many neighbours make a core row, counting the row itself.
    metric : str, function or metric object
        How distances are measured: any metric of scikit-learn or of coterie.
    metric_params : dict, optional
        Further arguments of the metric.
    p : float, optional
        The power of Minkowski's metric; 2 by default.
    algorithm, leaf_size
        They matter only for a metric that the engine lacks, whose neighbours scikit-learn finds.
    n_jobs : int, optional
        The number of threads. None means coterie's default, and not 1.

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
        X = self._read(X, reset=True)
        one_of("algorithm", self.algorithm, ("auto", "ball_tree", "kd_tree", "brute"))
        whole_number("leaf_size", self.leaf_size, 1)
        params = dict(self.metric_params or {})
        if self.metric in ("minkowski", "p") and self.p is not None:
            params.setdefault("p", self.p)
        rows, metric = translate(X, self.metric, **params)
        if metric is None:
            rows, metric = (
                self._neighbors(X, params or learnt_params(X, self.metric)),
                "precomputed",
            )
        self.result_ = dbscan(
            rows,
            self.eps,
            self.min_samples,
            metric=metric,
            sample_weight=weights_of(X, sample_weight),
            threads=None if self.n_jobs is None else effective_n_jobs(self.n_jobs),
        )
        self.labels_ = self.result_.labels.copy()
        self.core_sample_indices_ = np.flatnonzero(self.result_.is_core)
        self.components_ = rows_at(X, self.core_sample_indices_)
        return self

    def _neighbors(self, X: Any, params: dict[str, Any]) -> Any:
        search = NearestNeighbors(
            radius=self.eps,
            algorithm=self.algorithm,
            leaf_size=self.leaf_size,
            metric=self.metric,
            p=params.get("p", 2),
            metric_params={name: value for name, value in params.items() if name != "p"},
            n_jobs=self.n_jobs,
        )
        return search.fit(X).radius_neighbors_graph(mode="distance")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse |= self.metric == "precomputed"
        return tags
