"""What the adapters share: reading input as scikit-learn does, and fitting a number of clusters."""

from __future__ import annotations

import abc
import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import PAIRWISE_BOOLEAN_FUNCTIONS
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import check_array, check_random_state, gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from .._core.checks import TooFewRowsError, one_of, whole_number
from .._core.seeds import integer_seed
from .._core.types import Doubles, Floats, Indices, Seed
from .._input.names_and_weights import read_weights
from ._metrics import learnt_params, takes_tables

_SCORED_AT_ONCE = 1 << 22  # distances


class Estimator(BaseEstimator):
    n_features_in_: int
    _takes_sparse = True

    def _read(self, X: Any, *, reset: bool, **checks: Any) -> Any:
        if takes_tables(metric := getattr(self, "metric", None)):
            return self._read_table(X, reset=reset)
        flags = [bool] if metric in PAIRWISE_BOOLEAN_FUNCTIONS else []
        usual = {
            "accept_sparse": self._takes_sparse and "csr",
            "dtype": [np.float64, np.float32, *flags],
        }
        return validate_data(self, X, reset=reset, **usual | checks)

    def _new_rows(self, X: Any) -> Any:
        check_is_fitted(self)
        return self._read(X, reset=False)

    def _report(self) -> None:
        if getattr(self, "verbose", False):
            print(self.result_)

    def _read_table(self, X: Any, *, reset: bool) -> Any:
        """Keeps text, missing values and a frame's column types."""
        if not hasattr(X, "columns"):
            mixed = isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US"
            X = check_array(X, dtype=object if mixed else None, ensure_all_finite=False)
        return validate_data(self, X, reset=reset, skip_check_array=True)

    def __sklearn_tags__(self) -> Any:
        tags, metric = super().__sklearn_tags__(), getattr(self, "metric", None)
        tags.input_tags.pairwise = tags.input_tags.positive_only = metric == "precomputed"
        tags.input_tags.allow_nan = takes_tables(metric)
        is_rows = not takes_tables(metric) and metric != "precomputed"
        tags.input_tags.sparse = self._takes_sparse and is_rows
        return tags


class Adapter(ClusterMixin, Estimator):
    labels_: NDArray[np.integer[Any]]

    def fit_predict(self, X: Any, y: Any = None, *args: Any, **kwargs: Any) -> NDArray[Any]:
        """Fit, and return ``labels_``.

        Parameters
        ----------
        *args, **kwargs
            Further arguments of `fit`.
        """
        return self.fit(X, y, *args, **kwargs).labels_


class Searcher(Estimator):
    """An estimator that searches for neighbours.

    Parameters
    ----------
    metric : str, function or metric object
        How distances are measured: any metric of scikit-learn or of coterie.
    metric_params : dict, optional
        Further arguments of the metric.
    p : float, optional
        The power of Minkowski's metric; 2 by default.
    algorithm, leaf_size
        They do not change the answer. The engine chooses its own way to search.
    n_jobs : int, optional
        The number of threads. None means coterie's default, and not 1.
    """

    metric: Any
    metric_params: dict[str, Any] | None
    algorithm: str
    leaf_size: int
    n_jobs: int | None

    def _search_params(self) -> dict[str, Any]:
        """The arguments of the metric."""
        one_of("algorithm", self.algorithm, ("auto", "ball_tree", "kd_tree", "brute"))
        whole_number("leaf_size", self.leaf_size, 1)
        params = dict(self.metric_params or {})
        p = getattr(self, "p", None) if self.metric in ("minkowski", "p") else None
        if p is not None and params.setdefault("p", p) != p and p != type(self).p:
            warnings.warn(f"the p of metric_params is used, not p={p}", SyntaxWarning, stacklevel=3)
        return params

    def _their_search(self, X: Any, params: dict[str, Any]) -> Any:
        """For a metric that the engine lacks."""
        params = dict(params or learnt_params(X, self.metric))
        options = {name: getattr(self, name) for name in ("algorithm", "leaf_size", "n_jobs")}
        p = params.pop("p", 2)
        return NearestNeighbors(metric=self.metric, p=p, metric_params=params, **options).fit(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse |= self.metric == "precomputed"
        return tags


class Partitioner(Adapter, abc.ABC):
    """An adapter that finds `n_clusters` centres.

    Parameters
    ----------
    n_clusters : int
        The number of clusters.
    random_state : int, RandomState or Generator, optional
        Makes the random choices repeatable.
    """

    n_clusters: int
    init: Any
    random_state: Any
    result_: Any
    cluster_centers_: Any
    inertia_: float
    n_iter_: int
    _slots: Indices | slice = slice(None)  # the cluster of `result_` behind each centre

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of X."""
        X = self._read(X, reset=True)
        k = cluster_count("n_clusters", self.n_clusters, X)
        seed = seed_of(self.random_state)
        options = {"sample_weight": weights_of(X, sample_weight), "seed": seed}
        try:
            self.result_, self._slots = self._cluster(X, k, self.init, **options), slice(None)
            self.labels_ = self.result_.labels.astype(np.int32)
        except TooFewRowsError as error:
            if not 0 < error.distinct < k:
                raise
            self._fit_distinct_rows(X, error.distinct, options)
        self.cluster_centers_ = self._centers(X)
        self.inertia_, self.n_iter_ = self.result_.cost, self.result_.n_iter
        self._report()
        return self

    def predict(self, X: Any) -> NDArray[np.int32]:
        """The cluster of each row of X."""
        X = self._new_rows(X)
        return self._fitted().predict(X).astype(np.int32)

    def _fit_distinct_rows(self, X: Any, distinct: int, options: dict[str, Any]) -> None:
        """As in scikit-learn, each distinct row is a cluster, and spare centres repeat others."""
        while True:  # a search may stop before it has counted every repeat
            try:
                self.result_ = self._cluster(X, distinct, "random", **options)
                break
            except TooFewRowsError as error:
                if not 0 < error.distinct < distinct:
                    raise
                distinct = error.distinct
        warnings.warn(
            f"Number of distinct clusters ({distinct}) found smaller than n_clusters "
            f"({self.n_clusters}), as X has only {distinct} distinct rows of positive weight.",
            ConvergenceWarning,
            stacklevel=3,
        )
        slots = np.arange(self.n_clusters) % distinct
        if not (self.init is None or isinstance(self.init, str) or callable(self.init)):
            # Each given start takes its nearest row, and the last repeats make room for the rest.
            slots = self._clusters_of_init().copy()
            repeats = np.setdiff1d(np.arange(len(slots)), np.unique(slots, return_index=True)[1])
            left_out = np.setdiff1d(np.arange(distinct), slots)
            slots[repeats[::-1][: len(left_out)]] = left_out
        numbers = np.append(np.unique(slots, return_index=True)[1], -1)
        self._slots, self.labels_ = slots, numbers[self.result_.labels].astype(np.int32)

    def _clusters_of_init(self) -> Indices:
        return self.result_.predict(self.init)

    def _cluster(self, X: Any, k: int, init: Any, **options: Any) -> Any:
        """The engine's result, for `fit`. The options are `sample_weight` and `seed`."""
        raise NotImplementedError

    @abc.abstractmethod
    def _centers(self, X: Any) -> Any:
        """``cluster_centers_``, which the user may change without changing ``result_``."""

    @abc.abstractmethod
    def _fitted(self) -> Any:
        """The result that predicts by ``cluster_centers_``, which users reorder and replace."""


class DistanceTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Partitioner):
    """A partitioner that also measures rows against its centres."""

    def transform(self, X: Any) -> Floats:
        """The distance from each row of X to each centre."""
        X = self._new_rows(X)
        return self._fitted().transform(X)

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Floats:
        """Fit, and return each row's distance to each centre."""
        return self.fit(X, y, sample_weight).transform(X)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the cost of X under the fitted centres, so that greater is better."""
        X, result = self._new_rows(X), self._fitted()
        blocks = gen_batches(X.shape[0], _SCORED_AT_ONCE // result.n_clusters + 1)
        costs = np.concatenate([self._row_costs(result, X[block]) for block in blocks])
        weights = weights_of(X, sample_weight)
        return -float(np.nansum(costs if weights is None else costs * weights))

    def _row_costs(self, result: Any, X: Any) -> Doubles:
        return result.transform(X).min(axis=1).astype(float)

    @property
    def _n_features_out(self) -> int:
        return self._fitted().n_clusters

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def cluster_count(name: str, value: Any, X: Any, counted: str = "n_samples") -> int:
    if X.shape[0] < whole_number(name, value, 1):
        raise ValueError(f"{counted}={X.shape[0]} should be >= {name}={value}.")
    return int(value)


def seed_of(random_state: Any) -> Seed:
    if isinstance(random_state, int | np.integer | np.random.Generator):
        return random_state
    return int(check_random_state(random_state).randint(2**31 - 1))


def generator_of(random_state: Any) -> np.random.Generator:
    return np.random.default_rng(integer_seed(seed_of(random_state)))


def threads_of(n_jobs: int | None) -> int | None:
    return None if n_jobs is None else effective_n_jobs(n_jobs)


def with_centers(result: Any, k: int, **fields: Any) -> Any:
    """A result that is good only for predicting, by the k centres in `fields`."""
    return replace(result, sizes=np.zeros(k, np.intp), **fields)


def weights_of(X: Any, sample_weight: Any) -> Doubles | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight)
    return read_weights(weights if weights.ndim else np.full(X.shape[0], weights), X.shape[0])
