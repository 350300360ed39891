"""The k-means family."""

from __future__ import annotations

import abc
import warnings
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.utils import check_random_state

from .._core.checks import one_of, real_number, whole_number
from .._core.docs import parameters_as_in
from .._core.seeds import integer_seed
from .._core.types import Doubles, Floats
from .._input import prepare_new
from .._methods.kmeans.bisecting import BisectingResult, bisecting_kmeans
from .._methods.kmeans.fuzzy import FuzzyResult, fuzzy_cmeans
from .._methods.kmeans.kmeans import KMeansResult, kmeans
from ._partitioner import DistanceTransformer, Partitioner, with_centers

_SPLITS: dict[str, Any] = {"biggest_inertia": "sse", "largest_cluster": "size"}


class _Centered(DistanceTransformer):
    """Its centres are points, which may also be set on an estimator that was never fitted."""

    def _centers(self, X: Any) -> Floats:
        return self.result_.centers[self._slots].astype(X.dtype)

    def _predictor(self) -> Any:
        centers = np.asarray(self.cluster_centers_)
        if hasattr(self, "result_"):
            fitted = self.result_.centers.astype(np.result_type(centers, np.float32))
            if np.array_equal(centers, fitted):
                return self.result_
        # The user has changed the centres: put them in a result that is fitted to any one row.
        d: int = getattr(self, "n_features_in_", 0) or centers.shape[-1]
        result = self._fit_one_row(np.ones((1, d)))
        centers = np.array(prepare_new(result.schema, centers).rows, float)
        centers = normalize(centers) if getattr(self, "metric", None) == "cosine" else centers
        return with_centers(result, len(centers), scaled_centers=centers)

    @abc.abstractmethod
    def _fit_one_row(self, row: Doubles) -> Any:
        """A result with this estimator's way of predicting."""


class _Lloyd(_Centered):
    algorithm: str
    max_iter: int
    metric: str
    n_init: int | str
    tol: float

    def _fit_one_row(self, row: Doubles) -> KMeansResult:
        return kmeans(row, 1, init=row, metric=self.metric)

    def _count_starts(self, if_random: int, is_refined: bool = False) -> int:
        """`n_init` as a number. "auto" is `if_random` for random starts, and otherwise 1."""
        is_named = isinstance(self.init, str)
        if self.n_init == "auto":
            return if_random if callable(self.init) or (is_named and self.init == "random") else 1
        runs = whole_number("n_init", self.n_init, 1)
        if runs > 1 and not (is_named or callable(self.init) or is_refined):
            message = f"init gives the centres, so there is one start, and not n_init={runs}"
            warnings.warn(message, RuntimeWarning, stacklevel=4)
        return runs

    def _lloyd_options(self) -> dict[str, Any]:
        one_of("algorithm", self.algorithm, ("lloyd", "elkan"))
        # scikit-learn's default, 1e-4 of the variance, becomes the engine's, 1e-6 of the cost.
        tol = real_number("tol", self.tol, 0) / 100
        return {"metric": self.metric, "max_iter": self.max_iter, "tol": tol}

    def _row_costs(self, result: Any, X: Any) -> Doubles:
        distances = super()._row_costs(result, X)
        return distances**2 if result.schema.metric.is_euclidean else distances


@parameters_as_in(Partitioner)
@parameters_as_in(kmeans)
@dataclass(eq=False, repr=False)
class KMeans(_Lloyd):
    """`coterie.kmeans` as scikit-learn's ``KMeans``.

    Parameters
    ----------
    init : str, array of shape (n_clusters, n_features) or function
        The first centres, a function ``init(X, n_clusters, random_state)`` that gives them, or any
        name that `coterie.kmeans` takes.
    n_init : int or "auto"
        The number of starts, of which the best is kept. "auto" is 10 for "random" or a function,
        and otherwise 1.
    tol : float
        Stop once an iteration lowers the inertia by no more than ``tol / 100`` of it.
    verbose : int
        Whether to print a summary of the fit.
    copy_x, algorithm
        They do not change the answer. X never changes, and the labels are Lloyd's.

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

    result_: KMeansResult = field(init=False)

    n_clusters: int = 8
    _: KW_ONLY
    init: Any = "k-means++"
    n_init: int | str = "auto"
    max_iter: int = 300
    tol: float = 1e-4
    verbose: int = 0
    random_state: Any = None
    copy_x: bool = True
    algorithm: str = "lloyd"
    metric: str = "euclidean"
    effort: str = "normal"
    refine: bool | None = None
    min_size: int | None = None
    max_size: int | None = None

    def _cluster(self, X: Any, k: int, init: Any, **options: Any) -> KMeansResult:
        options |= self._lloyd_options() | {"effort": self.effort, "refine": self.refine}
        options |= {"min_size": self.min_size, "max_size": self.max_size}
        if self.tol == KMeans.tol:  # the default, which follows the effort
            del options["tol"]
        runs = self._count_starts(10, is_refined=bool(self.refine))
        if not callable(init):
            return kmeans(X, k, init=init, n_init=runs, **options)
        state = check_random_state(integer_seed(options["seed"]) % 2**32)
        fits = (kmeans(X, k, init=init(X, k, random_state=state), **options) for _ in range(runs))
        return min(fits, key=lambda fit: fit.cost)


@parameters_as_in(KMeans)
@dataclass(eq=False, repr=False)
class BisectingKMeans(_Lloyd):
    """`coterie.bisecting_kmeans` as scikit-learn's ``BisectingKMeans``.

    Parameters
    ----------
    init : {"random", "k-means++"}
        Under either name, every split starts from k-means++.
    n_init : int
        How many times each split is tried.
    bisecting_strategy : {"biggest_inertia", "largest_cluster"}
        Which cluster is split next.
    refine : bool
        Whether Lloyd's iterations follow the splits, and on a small table the search of `KMeans`.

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

    result_: BisectingResult = field(init=False)

    n_clusters: int = 8
    _: KW_ONLY
    init: Any = "random"
    n_init: int = 1
    random_state: Any = None
    max_iter: int = 300
    verbose: int = 0
    tol: float = 1e-4
    copy_x: bool = True
    algorithm: str = "lloyd"
    bisecting_strategy: str = "biggest_inertia"
    metric: str = "euclidean"
    refine: bool = False

    def _cluster(self, X: Any, k: int, init: Any, **options: Any) -> BisectingResult:
        one_of("init", init, ("k-means++", "random"))
        split = _SPLITS[one_of("bisecting_strategy", self.bisecting_strategy, _SPLITS)]
        trials = whole_number("n_init", self.n_init, 1)
        options |= self._lloyd_options()
        return bisecting_kmeans(X, k, split=split, n_trials=trials, refine=self.refine, **options)


@parameters_as_in(Partitioner)
@parameters_as_in(fuzzy_cmeans)
@dataclass(eq=False, repr=False)
class FuzzyCMeans(_Centered):
    """`coterie.fuzzy_cmeans` as an estimator.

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

    result_: FuzzyResult = field(init=False)

    n_clusters: int = 8
    _: KW_ONLY
    m: float | None = None
    init: Any = "k-means++"
    max_iter: int = 300
    tol: float = 1e-10
    random_state: Any = None

    @property
    def memberships_(self) -> Doubles:
        shares = self.result_.memberships[:, self._slots]
        return shares / shares.sum(axis=1, keepdims=True)

    def predict_memberships(self, X: Any) -> Floats:
        """Each row's membership in each cluster."""
        X = self._new_rows(X)
        return self._predictor().predict_memberships(X)

    def _fit_one_row(self, row: Doubles) -> FuzzyResult:
        m = self.result_.m if hasattr(self, "result_") else self.m
        return fuzzy_cmeans(row, 1, init=row, m=m)

    def _cluster(self, X: Any, k: int, init: Any, **options: Any) -> FuzzyResult:
        options |= {"m": self.m, "max_iter": self.max_iter, "tol": self.tol}
        return fuzzy_cmeans(X, k, init=init, **options)

    def _row_costs(self, result: Any, X: Any) -> Doubles:
        squares = result.transform(X).astype(float) ** 2
        return (result.predict_memberships(X) ** result.m * squares).sum(axis=1)
