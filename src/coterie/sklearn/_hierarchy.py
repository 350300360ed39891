"""Agglomerative clustering, of rows and of columns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Self

import numpy as np
from scipy.sparse.csgraph import connected_components
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, check_memory

from .._core.arrays import cluster_members
from .._core.checks import one_of, real_number, warn
from .._core.docs import parameters_as_in
from .._core.types import Doubles, Floats, Indices
from .._methods.hierarchy.agglomerative import GEOMETRIC, agglomerative
from .._methods.hierarchy.tree import Tree
from ._base import Clusterer, Estimator, cluster_count
from ._metrics import rows_or_distances, translate


class _Agglomeration(Estimator):
    n_clusters: int | None
    metric: Any
    memory: Any
    connectivity: Any
    compute_full_tree: str | bool
    linkage: Any
    distance_threshold: float | None
    result_: Tree
    children_: Indices
    distances_: Doubles

    def _agglomerate(self, X: Any, counted: str) -> None:
        one_of("compute_full_tree", self.compute_full_tree, ("auto", True, False))
        if (self.n_clusters is None) == (self.distance_threshold is None):
            raise ValueError("Exactly one of n_clusters and distance_threshold has to be None")
        if self.n_clusters is None:
            threshold = real_number("distance_threshold", self.distance_threshold, 0)
        else:
            cluster_count("n_clusters", self.n_clusters, X, counted)
        graph, self.n_connected_components_ = self._graph(X)
        build = check_memory(self.memory).cache(_tree)
        self.result_ = tree = build(X, self.linkage, self.metric, graph)
        if self.n_clusters is not None:
            flat = tree.cut(self.n_clusters)
        elif graph is None:
            flat = tree.cut(height=np.nextafter(threshold, -np.inf))
        else:  # heights can fall, and scikit-learn then goes by the number of high ones
            flat = tree.cut(1 + int(np.count_nonzero(tree.heights >= threshold)))
        self.labels_, self.n_clusters_ = flat.labels.copy(), flat.n_clusters
        self.children_, self.distances_ = tree.linkage[:, :2].astype(np.intp), tree.heights.copy()
        self.n_leaves_ = tree.n_leaves

    def _graph(self, X: Any) -> tuple[Any, int]:
        """Which rows are adjacent, and the number of separate pieces."""
        if self.connectivity is None:
            return None, 1
        graph = self.connectivity(X) if callable(self.connectivity) else self.connectivity
        graph = check_array(graph, accept_sparse="csr", input_name="connectivity") != 0
        n = X.shape[0]
        if graph.shape != (n, n):
            raise ValueError(f"connectivity must have the shape {(n, n)}, not {graph.shape}")
        n_pieces = connected_components(graph, directed=False, return_labels=False)
        if n_pieces > 1:
            warn(
                f"the number of connected components of the connectivity matrix is {n_pieces} > 1; "
                "they are merged last"
            )
        return graph, n_pieces


@dataclass(eq=False, repr=False)
class AgglomerativeClustering(Clusterer, _Agglomeration):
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
        Which rows are adjacent. Only adjacent clusters merge, at their distance over all their
        rows. For Ward's linkage that is scikit-learn's rule; its others use only adjacent rows.
    compute_full_tree, compute_distances
        They do not change the answer. Both are always computed.

    Attributes
    ----------
    labels_, n_clusters_, n_leaves_, n_connected_components_, children_, distances_
        As in scikit-learn, with ``n_features_in_`` and ``feature_names_in_``.
    result_ : Tree

    Examples
    --------
    >>> from coterie.sklearn import AgglomerativeClustering
    >>> AgglomerativeClustering(n_clusters=2).fit_predict([[0], [2], [10], [12]])
    array([0, 0, 1, 1])
    """

    result_: Tree = field(init=False)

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
        self._agglomerate(self._read(X, reset=True), "n_samples")
        return self


@parameters_as_in(AgglomerativeClustering)
@dataclass(eq=False, repr=False)
class FeatureAgglomeration(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Agglomeration):
    """`coterie.agglomerative` of the columns, as scikit-learn's ``FeatureAgglomeration``.

    Parameters
    ----------
    connectivity : array, sparse matrix or function, optional
        Which columns are adjacent, as for the rows in `AgglomerativeClustering`.
    pooling_func : function
        ``pooling_func(columns, axis=1)`` makes one column of those in a cluster.

    Attributes
    ----------
    labels_, n_clusters_, n_leaves_, n_connected_components_, children_, distances_
        As in scikit-learn, with ``n_features_in_`` and ``feature_names_in_``.
    result_ : Tree
        Its leaves are the columns.

    Examples
    --------
    >>> from coterie.sklearn import FeatureAgglomeration
    >>> FeatureAgglomeration(n_clusters=2).fit_transform([[0, 2, 50], [4, 6, 90]])
    array([[ 1., 50.],
           [ 5., 90.]])
    """

    result_: Tree = field(init=False)
    _takes_sparse = False

    n_clusters: int | None = 2
    _: KW_ONLY
    metric: Any = "euclidean"
    memory: Any = None
    connectivity: Any = None
    compute_full_tree: str | bool = "auto"
    linkage: Any = "ward"
    pooling_func: Callable[..., Any] = np.mean
    distance_threshold: float | None = None
    compute_distances: bool = False

    def fit(self, X: Any, y: Any = None) -> Self:
        """Build the tree of X's columns, and cut it."""
        if not callable(self.pooling_func):
            raise TypeError(f"pooling_func must be a function, not {self.pooling_func!r}")
        X = self._read(X, reset=True, ensure_min_features=2)
        self._agglomerate(np.asarray(X).T, "n_features")
        self._n_features_out = self.n_clusters_
        return self

    def transform(self, X: Any) -> Floats:
        """X with one pooled column for each cluster of columns."""
        X = np.asarray(self._new_rows(X))
        groups = cluster_members(self.labels_)
        return np.column_stack([self.pooling_func(X[:, group], axis=1) for group in groups])

    def inverse_transform(self, X: Any) -> Floats:
        """Pooled columns, repeated in the places of the columns that they stand for."""
        check_is_fitted(self)
        X = np.atleast_1d(X)
        if X.shape[-1] != self.n_clusters_:
            raise ValueError(f"X has {X.shape[-1]} columns where {self.n_clusters_} are expected")
        return X[..., self.labels_]


def _tree(X: Any, linkage: Any, metric: Any, connectivity: Any) -> Tree:
    if linkage in GEOMETRIC and translate(X, metric)[1] is None:
        raise ValueError(f"linkage={linkage!r} needs Euclidean distances; metric is {metric!r}")
    rows, native = rows_or_distances(X, metric)
    return agglomerative(rows, linkage, connectivity=connectivity, metric=native)
