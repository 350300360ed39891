"""What the adapters share: reading input and options as scikit-learn does."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.metrics.pairwise import PAIRWISE_BOOLEAN_FUNCTIONS
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from .._core.checks import one_of, whole_number
from .._core.seeds import integer_seed
from .._core.types import Doubles, Seed
from .._input.names_and_weights import read_weights
from ._metrics import learnt_params, takes_tables


class Estimator(BaseEstimator):
    """Validates X as scikit-learn does. The subclasses are dataclasses of their parameters."""

    n_features_in_: int
    _takes_sparse = True

    def _read(self, X: Any, *, reset: bool, **checks: Any) -> Any:
        metric = getattr(self, "metric", None)
        if takes_tables(metric):
            return self._read_table(X, reset=reset)
        flags = [bool] if metric in PAIRWISE_BOOLEAN_FUNCTIONS else []
        defaults = {
            "accept_sparse": self._takes_sparse and "csr",
            "dtype": [np.float64, np.float32, *flags],
        }
        return validate_data(self, X, reset=reset, **defaults | checks)

    def _new_rows(self, X: Any) -> Any:
        check_is_fitted(self)
        return self._read(X, reset=False)

    def _print_if_verbose(self) -> None:
        if getattr(self, "verbose", False):
            print(self.result_)

    def _read_table(self, X: Any, *, reset: bool) -> Any:
        """Keep text, missing values and a frame's column types."""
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


class Clusterer(ClusterMixin, Estimator):
    labels_: NDArray[np.integer[Any]]

    def fit_predict(self, X: Any, y: Any = None, *args: Any, **kwargs: Any) -> NDArray[Any]:
        """Fit, and return ``labels_``.

        Parameters
        ----------
        *args, **kwargs
            Further arguments of `fit`.
        """
        return self.fit(X, y, *args, **kwargs).labels_


class NeighborsEstimator(Estimator):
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

    def _checked_metric_params(self) -> dict[str, Any]:
        """Check the options of the search, and return the arguments of the metric."""
        one_of("algorithm", self.algorithm, ("auto", "ball_tree", "kd_tree", "brute"))
        whole_number("leaf_size", self.leaf_size, 1)
        params = dict(self.metric_params or {})
        p = getattr(self, "p", None) if self.metric in ("minkowski", "p") else None
        if p is not None and params.setdefault("p", p) != p and p != type(self).p:
            warnings.warn(f"the p of metric_params is used, not p={p}", SyntaxWarning, stacklevel=3)
        return params

    def _sklearn_search(self, X: Any, params: dict[str, Any]) -> Any:
        """scikit-learn's own index of X, for a metric that the engine lacks."""
        params = dict(params or learnt_params(X, self.metric))
        options = {name: getattr(self, name) for name in ("algorithm", "leaf_size", "n_jobs")}
        p = params.pop("p", 2)
        return NearestNeighbors(metric=self.metric, p=p, metric_params=params, **options).fit(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse |= self.metric == "precomputed"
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


def weights_of(X: Any, sample_weight: Any) -> Doubles | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight)
    return read_weights(weights if weights.ndim else np.full(X.shape[0], weights), X.shape[0])
