"""Agglomerative clustering."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Self

import numpy as np
from sklearn import cluster
from sklearn.metrics import pairwise_distances
from sklearn.utils.validation import check_memory

from .._core.checks import one_of, real_number, whole_number
from .._core.types import Doubles, Indices
from .._methods.hierarchy import Tree, agglomerative
from .._methods.hierarchy.agglomerative import GEOMETRIC
from ._base import Adapter
from ._metrics import translate


@dataclass(eq=False, repr=False)
class AgglomerativeClustering(Adapter):
    """`coterie.agglomerative` as scikit-learn's ``AgglomerativeClustering``.

    Parameters
    ----------
    n_clusters : int or None
        The number of clusters; None if `distance_threshold` is given.
    distance_threshold : float, optional
        Clusters are not merged at this distance or beyond.
    memory : str or joblib.Memory, optional
        Where to cache the tree.
    metric, linkage
        The distance of two rows, and of two clusters: any of scikit-learn's or coterie's.
    connectivity : array, sparse matrix or function, optional
        Which rows are adjacent. With this, scikit-learn itself does the fit, since it measures two
        clusters by their adjacent rows alone and `coterie.agglomerative` by all their rows.
    compute_full_tree, compute_distances
        They matter only with `connectivity`. Otherwise both are always computed.

    Attributes
    ----------
    labels_, n_clusters_, n_leaves_, n_connected_components_, children_, distances_
        As in scikit-learn, with ``n_features_in_`` and ``feature_names_in_``.
    result_ : Tree or None
        None with `connectivity`.

    Examples
    --------
    >>> from coterie.sklearn import AgglomerativeClustering
    >>> AgglomerativeClustering(n_clusters=2).fit_predict([[0], [2], [10], [12]])
    array([0, 0, 1, 1])
    """

    result_: Tree | None = field(init=False)
    children_: Indices = field(init=False)
    distances_: Doubles = field(init=False)

    n_clusters: int | None = 2
    _: KW_ONLY
    metric: Any = "euclidean"
    memory: Any = None
    connectivity: Any = None
    compute_full_tree: str | bool = "auto"
    linkage: Any = "ward"
    distance_threshold: float | None = None
    compute_distances: bool = False

    def fit(self, X: Any, y: Any = None) -> Self:
        """Build the tree of X's rows, and cut it."""
        if self.connectivity is not None:
            return self._fit_constrained(X)
        X = self._read(X, reset=True)
        one_of("compute_full_tree", self.compute_full_tree, ("auto", True, False))
        if (self.n_clusters is None) == (self.distance_threshold is None):
            raise ValueError("Exactly one of n_clusters and distance_threshold has to be None")
        if (
            self.n_clusters is not None
            and whole_number("n_clusters", self.n_clusters, 1) > X.shape[0]
        ):
            raise ValueError(f"n_samples={X.shape[0]} should be >= n_clusters={self.n_clusters}.")

        self.result_ = tree = check_memory(self.memory).cache(_tree)(X, self.linkage, self.metric)
        if self.n_clusters is None:
            threshold = real_number("distance_threshold", self.distance_threshold, 0)
            flat = tree.cut(height=np.nextafter(threshold, -np.inf))
        else:
            flat = tree.cut(self.n_clusters)
        self.labels_, self.n_clusters_ = flat.labels.copy(), flat.n_clusters
        self.children_, self.distances_ = tree.linkage[:, :2].astype(np.intp), tree.heights.copy()
        self.n_leaves_, self.n_connected_components_ = tree.n_leaves, 1
        return self

    def _fit_constrained(self, X: Any) -> Self:
        for stale in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, stale)
        fitted = cluster.AgglomerativeClustering(**self.get_params(deep=False)).fit(X)
        self.__dict__.update(vars(fitted), result_=None)
        return self


def _tree(X: Any, linkage: Any, metric: Any) -> Tree:
    rows, native = translate(X, metric)
    if native is None:
        if linkage in GEOMETRIC:
            raise ValueError(f"linkage={linkage!r} needs Euclidean distances; metric is {metric!r}")
        rows, native = pairwise_distances(X, metric=metric), "precomputed"
    return agglomerative(rows, linkage, metric=native)
