"""OPTICS."""

from __future__ import annotations

import math
import numbers
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from sklearn.cluster import cluster_optics_dbscan
from sklearn.utils.validation import check_memory

from .._core.checks import one_of, real_number, warn
from .._core.docs import parameters_as_in
from .._methods.density.optics import OPTICSResult, optics
from ._base import Clusterer, NeighborsEstimator, threads_of
from ._metrics import rows_or_distances


@parameters_as_in(optics)
@parameters_as_in(NeighborsEstimator)
@dataclass(eq=False, repr=False, kw_only=True)
class OPTICS(Clusterer, NeighborsEstimator):
    """`coterie.optics` as scikit-learn's ``OPTICS``.

    Parameters
    ----------
    min_samples : int or float
        The number of rows, itself included, that make a row core; or their share of all the rows.
    cluster_method : {"xi", "dbscan"}
        Whether the clusters are the innermost valleys of the plot, or its parts below `eps`.
    eps : float, optional
        The radius for ``cluster_method="dbscan"``; by default, `max_eps`.
    min_cluster_size : int or float, optional
        The fewest rows that make a cluster, or their share of all; by default, `min_samples`.
    memory : str or joblib.Memory, optional
        Where to cache the fit.

    Attributes
    ----------
    labels_, ordering_, reachability_, core_distances_, predecessor_, cluster_hierarchy_
        As in scikit-learn, with ``n_features_in_`` and ``feature_names_in_``.
    result_ : OPTICSResult
        Its labels are always those of the valleys.

    Examples
    --------
    >>> from coterie.sklearn import OPTICS
    >>> OPTICS(min_samples=2).fit_predict([[0], [1], [2], [10], [11], [12]])
    array([0, 0, 0, 1, 1, 1])
    """

    result_: OPTICSResult = field(init=False)

    min_samples: float = 5
    max_eps: float = math.inf
    metric: Any = "minkowski"
    p: float = 2
    metric_params: dict[str, Any] | None = None
    cluster_method: str = "xi"
    eps: float | None = None
    xi: float = 0.05
    predecessor_correction: bool = True
    min_cluster_size: float | None = None
    algorithm: str = "auto"
    leaf_size: int = 30
    memory: Any = None
    n_jobs: int | None = None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Order the rows of X, and cluster them."""
        X = self._read(X, reset=True, ensure_min_samples=2)
        by_valleys = one_of("cluster_method", self.cluster_method, ("xi", "dbscan")) == "xi"
        eps = self.max_eps if self.eps is None else self.eps
        if not by_valleys and eps > self.max_eps:
            raise ValueError(f"eps must be at most max_eps, {self.max_eps}; it is {eps}")
        rows, metric = rows_or_distances(X, self.metric, **self._checked_metric_params())
        self.result_ = result = check_memory(self.memory).cache(optics, ignore=["threads"])(
            rows,
            _count("min_samples", self.min_samples, X.shape[0]),
            max_eps=self.max_eps,
            xi=self.xi,
            min_cluster_size=_count("min_cluster_size", self.min_cluster_size, X.shape[0]),
            predecessor_correction=self.predecessor_correction,
            metric=metric,
            threads=threads_of(self.n_jobs),
        )
        self.ordering_, self.predecessor_ = result.order.copy(), result.predecessors.copy()
        self.reachability_ = result.reachability.copy()
        self.core_distances_ = result.core_distances.copy()
        if np.isinf(self.reachability_).all():
            warn("All reachability values are inf, so every row is noise; raise max_eps")
        if by_valleys:
            self.labels_, self.cluster_hierarchy_ = result.labels.copy(), result.valleys
        else:
            self.__dict__.pop("cluster_hierarchy_", None)
            self.labels_ = cluster_optics_dbscan(
                reachability=self.reachability_,
                core_distances=self.core_distances_,
                ordering=self.ordering_,
                eps=eps,
            )
        return self


def _count(name: str, size: Any, n: int) -> Any:
    """A number of rows, from that or from a share of all n."""
    if size is None:
        return None
    if not isinstance(size, numbers.Integral):
        return max(2, int(real_number(name, size, 0, 1) * n))
    if int(size) > n:
        raise ValueError(f"{name} must be no greater than n_samples={n}; it is {size}")
    return size
