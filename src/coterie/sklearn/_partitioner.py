"""The base of the adapters that find `n_clusters` centres."""

from __future__ import annotations

import abc
import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import gen_batches

from .._core.arrays import look_up
from .._core.checks import TooFewRowsError
from .._core.types import Doubles, Floats, Indices
from ._base import Clusterer, cluster_count, seed_of, weights_of

_SCORED_AT_ONCE = 1 << 22  # distances


class Partitioner(Clusterer, abc.ABC):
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
    # For each centre, its cluster in `result_`. They differ only if X has too few distinct rows.
    _slots: Indices | slice = slice(None)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of X."""
        X = self._read(X, reset=True)
        k = cluster_count("n_clusters", self.n_clusters, X)
        seed = seed_of(self.random_state)
        options = {"sample_weight": weights_of(X, sample_weight), "seed": seed}
        self.result_ = self._cluster_at_most(X, k, options)
        self._slots, labels = slice(None), self.result_.labels
        if self.result_.n_clusters < k:
            self._slots = self._repeat_clusters()
            first_centers = np.unique(self._slots, return_index=True)[1]
            labels = look_up(first_centers, labels)
        self.labels_ = labels.astype(np.int32)
        self.cluster_centers_ = self._centers(X)
        self.inertia_, self.n_iter_ = self.result_.cost, self.result_.n_iter
        self._print_if_verbose()
        return self

    def predict(self, X: Any) -> NDArray[np.int32]:
        """The cluster of each row of X."""
        X = self._new_rows(X)
        return self._predictor().predict(X).astype(np.int32)

    def _cluster_at_most(self, X: Any, k: int, options: dict[str, Any]) -> Any:
        """Find k clusters or, as scikit-learn does, one for each distinct row if they are fewer."""
        init = self.init
        while True:  # a failed search may have counted too many distinct rows
            try:
                return self._cluster(X, k, init, **options)
            except TooFewRowsError as error:
                if not 0 < error.distinct < k:
                    raise
                k, init = error.distinct, "random"

    def _repeat_clusters(self) -> Indices:
        """A cluster for each of the `n_clusters` centres, when too few were found."""
        distinct = self.result_.n_clusters
        warnings.warn(
            f"Number of distinct clusters ({distinct}) found smaller than n_clusters "
            f"({self.n_clusters}), as X has only {distinct} distinct rows of positive weight.",
            ConvergenceWarning,
            stacklevel=3,
        )
        if self.init is None or isinstance(self.init, str) or callable(self.init):
            return np.arange(self.n_clusters) % distinct
        # Each given centre takes its nearest cluster. The last repeats take the clusters left out.
        slots = self._clusters_of_init().copy()
        repeats = np.setdiff1d(np.arange(len(slots)), np.unique(slots, return_index=True)[1])
        left_out = np.setdiff1d(np.arange(distinct), slots)
        slots[repeats[::-1][: len(left_out)]] = left_out
        return slots

    def _clusters_of_init(self) -> Indices:
        return self.result_.predict(self.init)

    def _cluster(self, X: Any, k: int, init: Any, **options: Any) -> Any:
        """The engine's result, for `fit`. The options are `sample_weight` and `seed`."""
        raise NotImplementedError

    @abc.abstractmethod
    def _centers(self, X: Any) -> Any:
        """``cluster_centers_``, which the user may change without changing ``result_``."""

    @abc.abstractmethod
    def _predictor(self) -> Any:
        """The result that predicts by ``cluster_centers_``, which users reorder and replace."""


class DistanceTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Partitioner):
    """A partitioner that also measures rows against its centres."""

    def transform(self, X: Any) -> Floats:
        """The distance from each row of X to each centre."""
        X = self._new_rows(X)
        return self._predictor().transform(X)

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Floats:
        """Fit, and return each row's distance to each centre."""
        return self.fit(X, y, sample_weight).transform(X)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the cost of X under the fitted centres, so that greater is better."""
        X, result = self._new_rows(X), self._predictor()
        blocks = gen_batches(X.shape[0], _SCORED_AT_ONCE // result.n_clusters + 1)
        costs = np.concatenate([self._row_costs(result, X[block]) for block in blocks])
        weights = weights_of(X, sample_weight)
        return -float(np.nansum(costs if weights is None else costs * weights))

    def _row_costs(self, result: Any, X: Any) -> Doubles:
        return result.transform(X).min(axis=1).astype(float)

    @property
    def _n_features_out(self) -> int:
        return self._predictor().n_clusters

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def with_centers(result: Any, k: int, **fields: Any) -> Any:
    """A result that is good only for predicting, by the k centres in `fields`."""
    return replace(result, sizes=np.zeros(k, np.intp), **fields)
