"""Spectral clustering."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Self

import numpy as np
from sklearn.metrics.pairwise import pairwise_kernels

from .. import _native
from .._core.checks import one_of, real_number, warn, whole_number
from .._core.docs import parameters_as_in
from .._core.machine import require_memory
from .._core.seeds import integer_seed
from .._core.threads import make_pool
from .._core.types import Doubles, Indices
from .._input.graph import read_graph
from .._methods.graph.complete import CompleteGraph
from .._methods.graph.nodes import Nodes
from .._methods.graph.rotation import cluster_qr, discretize
from .._methods.graph.spectral import SpectralResult, fit_spectral
from ._base import Clusterer, NeighborsEstimator, cluster_count, generator_of, threads_of
from ._kmeans import KMeans
from ._neighbors import KNeighborsTransformer

_ROTATIONS = {"discretize": discretize, "cluster_qr": cluster_qr}
_SEARCHES = {"nearest_neighbors": "euclidean", "precomputed_nearest_neighbors": "precomputed"}
_BYTES_PER_AFFINITY = 64  # in the matrix, and in the graphs that are made from it


@parameters_as_in(KMeans)
@parameters_as_in(NeighborsEstimator)
@dataclass(eq=False, repr=False)
class SpectralClustering(Clusterer):
    """scikit-learn's ``SpectralClustering``, with the eigenvectors of `coterie.spectral`.

    Parameters
    ----------
    eigen_solver : str, optional
        It does not change the answer. The engine has one solver.
    eigen_tol : float or "auto"
        The residual at which an eigenvector is accepted, as a share of the last eigenvalue's
        distance from 0 or from the mean of all. "auto" is 1e-4.
    n_components : int, optional
        The number of eigenvectors that k-means clusters; by default, `n_clusters`.
    n_init : int
        The number of starts of k-means.
    gamma, degree, coef0, kernel_params
        The arguments of the kernel, as in scikit-learn's ``pairwise_kernels``.
    affinity : str or function
        A kernel; ``"nearest_neighbors"``; ``"precomputed"`` if X holds the affinities; or
        ``"precomputed_nearest_neighbors"`` if it holds distances. A kernel takes n x n memory.
    n_neighbors : int
        The number of nearest rows, itself included, that each row is linked to.
    assign_labels : {"kmeans", "discretize", "cluster_qr"}
        How labels are found from the eigenvectors.

    Attributes
    ----------
    labels_, affinity_matrix_, n_features_in_, feature_names_in_
        As in scikit-learn.
    result_ : SpectralResult
        Of the graph that ``affinity_matrix_`` holds.

    Examples
    --------
    >>> from coterie.sklearn import SpectralClustering
    >>> SpectralClustering(n_clusters=2).fit_predict([[0], [1], [2], [5], [6]]).tolist()
    [0, 0, 0, 1, 1]
    """

    result_: SpectralResult = field(init=False)

    n_clusters: int = 8
    _: KW_ONLY
    eigen_solver: str | None = None
    n_components: int | None = None
    random_state: Any = None
    n_init: int = 10
    gamma: float = 1.0
    affinity: Any = "rbf"
    n_neighbors: int = 10
    eigen_tol: float | str = "auto"
    assign_labels: str = "kmeans"
    degree: float = 3
    coef0: float = 1
    kernel_params: dict[str, Any] | None = None
    n_jobs: int | None = None
    verbose: bool = False

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of X."""
        X = self._read(X, reset=True, dtype=np.float64, ensure_min_samples=2)
        k = n_vectors = cluster_count("n_clusters", self.n_clusters, X)
        if self.n_components is not None:
            n_vectors = cluster_count("n_components", self.n_components, X)
        one_of("eigen_solver", self.eigen_solver, (None, "arpack", "lobpcg", "amg"))
        tol = 1e-4 if self.eigen_tol == "auto" else real_number("eigen_tol", self.eigen_tol, 0)
        rule = one_of("assign_labels", self.assign_labels, ("kmeans", *_ROTATIONS))
        if rule != "kmeans" and n_vectors != k:
            raise ValueError(
                f"assign_labels={rule!r} makes a cluster for each component, so n_components must "
                "be n_clusters"
            )
        rng, runs = generator_of(self.random_state), whole_number("n_init", self.n_init, 1)

        def by_kmeans(embedding: Doubles) -> Indices:
            model = KMeans(k, n_init=runs, random_state=rng, refine=False)
            return model.fit_predict(embedding).astype(np.intp)

        self.affinity_matrix_ = self._affinities(X)
        pool = make_pool(threads_of(self.n_jobs), None)
        nodes = Nodes(pool, _graph(pool, self.affinity_matrix_))
        if (n_pieces := nodes.graph.components(pool, np.empty(X.shape[0], np.intp))) > n_vectors:
            warn(
                f"the graph is not fully connected: it has {n_pieces:,} pieces, and the smallest "
                "share a cluster. Lower gamma, or raise n_neighbors"
            )
        self.result_ = fit_spectral(
            nodes, n_vectors, integer_seed(rng), _ROTATIONS.get(rule, by_kmeans), tol
        )
        self.labels_ = self.result_.labels.astype(np.int32)
        self._print_if_verbose()
        return self

    def _affinities(self, X: Any) -> Any:
        if self.affinity == "precomputed":
            return X
        if self.affinity in _SEARCHES:
            options = {"n_neighbors": self.n_neighbors, "n_jobs": self.n_jobs}
            search = KNeighborsTransformer(mode="connectivity", metric=_SEARCHES[self.affinity])
            links = search.set_params(**options).set_output(transform="default").fit_transform(X)
            return (links + links.T) / 2
        n, advice = X.shape[0], 'Use affinity="nearest_neighbors".'
        require_memory(_BYTES_PER_AFFINITY * n * n, "The affinities of {:,} rows", advice, (n,))
        params = dict(self.kernel_params or {})
        if not callable(self.affinity):
            params |= {"gamma": self.gamma, "degree": self.degree, "coef0": self.coef0}
        return pairwise_kernels(X, metric=self.affinity, filter_params=True, **params)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.affinity in ("precomputed", "precomputed_nearest_neighbors")
        return tags


def _graph(pool: _native.ThreadPool, affinities: Any) -> Any:
    if CompleteGraph.suits(affinities):
        return CompleteGraph(affinities)
    return read_graph(pool, affinities, "the affinity matrix")
