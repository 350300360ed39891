"""The k-means family."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.utils import check_random_state

from .._core.checks import one_of, real_number, seed_bits, whole_number
from .._core.types import Doubles, Floats
from .._methods.kmeans import (
    BisectingResult,
    FuzzyResult,
    KMeansResult,
    bisecting_kmeans,
    fuzzy_cmeans,
    kmeans,
)
from ._base import DistanceTransformer

_SPLITS: dict[str, Any] = {"biggest_inertia": "sse", "largest_cluster": "size"}


class _Lloyd(DistanceTransformer):
    algorithm: str
    max_iter: int
    metric: str
    tol: float

    def _lloyd_options(self) -> dict[str, Any]:
        one_of("algorithm", self.algorithm, ("lloyd", "elkan"))
        # scikit-learn's default, 1e-4 of the variance, becomes the engine's, 1e-6 of the cost.
        tol = real_number("tol", self.tol, 0) / 100
        return {"metric": self.metric, "max_iter": self.max_iter, "tol": tol}

    def _row_costs(self, result: Any, X: Any) -> Doubles:
        distances = super()._row_costs(result, X)
        return distances**2 if result.schema.metric == "euclidean" else distances


class KMeans(_Lloyd):
    """`coterie.kmeans` as scikit-learn's ``KMeans``.

    Parameters
    ----------
    n_clusters, init, n_init, max_iter, random_state
        As in scikit-learn. `init` also takes the names that `coterie.kmeans` does.
    tol : float
        Stop once an iteration lowers the inertia by no more than ``tol / 100`` of it.
    verbose, copy_x, algorithm
        Accepted, to no effect: nothing prints, X never changes, and the labels are Lloyd's.
    metric, refine
        As for `coterie.kmeans`.

    Attributes
    ----------
    cluster_centers_, labels_, inertia_, n_iter_, n_features_in_, feature_names_in_
        As in scikit-learn.
    result_ : KMeansResult

    Examples
    --------
    >>> from coterie.sklearn import KMeans
    >>> KMeans(n_clusters=2, random_state=0).fit([[0], [2], [10], [12]]).inertia_
    4.0
    """

    result_: KMeansResult

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: Any = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        metric: str = "euclidean",
        refine: bool | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.metric = metric
        self.refine = refine

    def _cluster(self, X: Any, k: int, init: Any, **options: Any) -> KMeansResult:
        options |= self._lloyd_options() | {"refine": self.refine}
        if self.n_init == "auto":
            runs = 10 if callable(init) or (isinstance(init, str) and init == "random") else 1
        else:
            runs = whole_number("n_init", self.n_init, 1)
        if not callable(init):
            return kmeans(X, k, init=init, n_init=runs, **options)
        state = check_random_state(seed_bits(options["seed"]) % 2**32)
        fits = (kmeans(X, k, init=init(X, k, random_state=state), **options) for _ in range(runs))
        return min(fits, key=lambda fit: fit.cost)

    def _fitted(self) -> KMeansResult:
        """Follows ``cluster_centers_``, which scikit-learn's users reorder and replace."""
        result, centers = self.result_, np.asarray(self.cluster_centers_)
        if np.array_equal(centers, result.centers.astype(np.result_type(centers, np.float32))):
            return result
        centers = np.array(result.schema.prepare(centers).points, float)
        is_cosine = result.schema.metric == "cosine"
        return replace(result, scaled_centers=normalize(centers) if is_cosine else centers)


class BisectingKMeans(_Lloyd):
    """`coterie.bisecting_kmeans` as scikit-learn's ``BisectingKMeans``.

    Parameters
    ----------
    n_clusters, n_init, random_state, bisecting_strategy
        As in scikit-learn.
    init, verbose, copy_x, algorithm
        Accepted, to no effect. Every split starts from k-means++.
    metric, refine
        As for `coterie.bisecting_kmeans`, but unrefined by default, as in scikit-learn.
    max_iter, tol
        Of the refinement, as for `KMeans`.

    Attributes
    ----------
    cluster_centers_, labels_, inertia_, n_features_in_, feature_names_in_
        As in scikit-learn.
    result_ : BisectingResult

    Examples
    --------
    >>> from coterie.sklearn import BisectingKMeans
    >>> BisectingKMeans(n_clusters=2, random_state=0).fit([[0], [2], [10], [12]]).inertia_
    4.0
    """

    result_: BisectingResult

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "random",
        n_init: int = 1,
        random_state: Any = None,
        max_iter: int = 300,
        verbose: int = 0,
        tol: float = 1e-4,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        bisecting_strategy: str = "biggest_inertia",
        metric: str = "euclidean",
        refine: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.random_state = random_state
        self.max_iter = max_iter
        self.verbose = verbose
        self.tol = tol
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.bisecting_strategy = bisecting_strategy
        self.metric = metric
        self.refine = refine

    def _cluster(self, X: Any, k: int, init: Any, **options: Any) -> BisectingResult:
        if not callable(init):
            one_of("init", init, ("k-means++", "random"))
        split = _SPLITS[one_of("bisecting_strategy", self.bisecting_strategy, _SPLITS)]
        trials = whole_number("n_init", self.n_init, 1)
        options |= self._lloyd_options()
        return bisecting_kmeans(X, k, split=split, n_trials=trials, refine=self.refine, **options)


class FuzzyCMeans(DistanceTransformer):
    """`coterie.fuzzy_cmeans` as an estimator.

    Parameters
    ----------
    n_clusters, random_state
        As for `KMeans`.
    m, init, max_iter, tol
        As for `coterie.fuzzy_cmeans`.

    Attributes
    ----------
    cluster_centers_, labels_, n_iter_, n_features_in_, feature_names_in_
        As for `KMeans`.
    memberships_ : ndarray of shape (n_samples, n_clusters)
    inertia_ : float
        The sum of membership^m x squared distance.
    result_ : FuzzyResult

    Examples
    --------
    >>> from coterie.sklearn import FuzzyCMeans
    >>> model = FuzzyCMeans(n_clusters=2, random_state=0).fit([[0], [2], [10], [12]])
    >>> model.predict_memberships([[6]]).round(2)
    array([[0.5, 0.5]])
    """

    result_: FuzzyResult

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        m: float = 2.0,
        init: Any = "k-means++",
        max_iter: int = 300,
        tol: float = 1e-10,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.m = m
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    @property
    def memberships_(self) -> Doubles:
        return self.result_.memberships

    def predict_memberships(self, X: Any) -> Floats:
        """Each row's membership in each cluster."""
        X = self._new_rows(X)
        return self.result_.predict_memberships(X)

    def _cluster(self, X: Any, k: int, init: Any, **options: Any) -> FuzzyResult:
        options |= {"m": self.m, "max_iter": self.max_iter, "tol": self.tol}
        return fuzzy_cmeans(X, k, init=init, **options)

    def _row_costs(self, result: Any, X: Any) -> Doubles:
        squares = result.transform(X).astype(float) ** 2
        return (result.predict_memberships(X) ** result.m * squares).sum(axis=1)
