"""Mini-batch k-means."""

from __future__ import annotations

import math
import warnings
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import check_array
from sklearn.utils.sparsefuncs import mean_variance_axis

from .._core.checks import one_of, real_number, whole_number
from .._core.docs import parameters_as_in
from .._core.types import Doubles
from .._input import Data, Options, prepare
from .._methods.kmeans.batches import Batches
from .._methods.kmeans.kmeans import KMeansResult
from .._methods.kmeans.problem import Problem
from ._base import cluster_count, generator_of, weights_of
from ._kmeans import KMeans, _Lloyd


@parameters_as_in(KMeans)
@dataclass(eq=False, repr=False)
class MiniBatchKMeans(_Lloyd):
    """k-means on one batch of rows at a time, as scikit-learn's ``MiniBatchKMeans``.

    Use it for rows that arrive in batches. For a table in memory, ``KMeans(effort="quick")`` needs
    none of these settings.

    Parameters
    ----------
    max_iter : int
        The most passes over the rows.
    batch_size : int
        The number of rows that `fit` draws for each step.
    compute_labels : bool
        Whether to label all the rows at the end. If not, ``inertia_`` is estimated.
    tol : float
        Stop once the centres' squared shift is at most this share of the columns' mean variance.
    max_no_improvement : int or None
        Stop once the running mean of the batches' inertia has not fallen for so many steps.
    init_size : int, optional
        The number of rows whose k-means centres are the start; by default, three batches.
    n_init : int or "auto"
        The number of starts, of which the best is kept. "auto" is 3 for "random" or a function,
        and otherwise 1.
    reassignment_ratio : float
        A centre that has been given less than this share of the rows of the largest moves to a
        random row.

    Attributes
    ----------
    cluster_centers_, labels_, inertia_, n_iter_, n_steps_, n_features_in_, feature_names_in_
        As in scikit-learn.
    result_ : KMeansResult
        Of the last batch, after `partial_fit` or without `compute_labels`.

    Examples
    --------
    >>> from coterie.sklearn import MiniBatchKMeans
    >>> model = MiniBatchKMeans(n_clusters=2, init=[[0], [9]])
    >>> model.partial_fit([[0], [10]]).partial_fit([[2], [12]]).cluster_centers_
    array([[ 1.],
           [11.]])
    """

    result_: KMeansResult = field(init=False)
    metric = "euclidean"

    n_clusters: int = 8
    _: KW_ONLY
    init: Any = "k-means++"
    max_iter: int = 100
    batch_size: int = 1024
    verbose: int = 0
    compute_labels: bool = True
    random_state: Any = None
    tol: float = 0.0
    max_no_improvement: int | None = 10
    init_size: int | None = None
    n_init: int | str = "auto"
    reassignment_ratio: float = 0.01

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of X, in random batches."""
        X = self._read(X, reset=True)
        data, n = _prepare(X, sample_weight), X.shape[0]
        size = min(whole_number("batch_size", self.batch_size, 1), n)
        max_steps = whole_number("max_iter", self.max_iter, 1) * n // size
        tol = real_number("tol", self.tol, 0)
        min_shift = tol * _mean_variance(X) if tol else 0
        patience = math.inf
        if self.max_no_improvement is not None:
            patience = whole_number("max_no_improvement", self.max_no_improvement, 0)
        self._batches = self._start(X, data)
        last, cost = self._batches.run(data, size, max_steps, min_shift, patience)
        self._set_attributes(data if self.compute_labels else last, X.dtype)
        self.inertia_ = self.result_.cost if self.compute_labels else cost
        self.n_iter_ = math.ceil(self.n_steps_ * size / n)
        return self

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Move the centres by one more batch, which is all of X."""
        is_first = not hasattr(self, "cluster_centers_")
        X = self._read(X, reset=is_first)
        data = _prepare(X, sample_weight)
        if is_first:
            self._batches = self._start(X, data)
            self._batches.masses[:] = 0  # the step counts these rows
        elif (fitted := self._predictor()) is not getattr(self, "result_", None):
            self._batches = self._resume(fitted.centers)
        self._batches.starved = real_number("reassignment_ratio", self.reassignment_ratio, 0, 1)
        self._batches.step(data)
        self._set_attributes(data, X.dtype if is_first else self.cluster_centers_.dtype)
        return self

    def _start(self, X: Any, data: Data) -> Batches:
        weights = data.weights
        n, k = X.shape[0], cluster_count("n_clusters", self.n_clusters, X)
        one_of("compute_labels", self.compute_labels, (False, True))
        runs = self._count_starts(3)
        if not (isinstance(self.init, str) or callable(self.init)):
            centers = check_array(self.init, input_name="init")
            if centers.shape != (k, X.shape[1]):
                raise ValueError(f"init must have the shape {(k, X.shape[1])}, not {centers.shape}")
            return self._new_batches(centers, np.zeros(k), generator_of(self.random_state))
        size = self.init_size
        if size is None:
            size = 3 * whole_number("batch_size", self.batch_size, 1)
        if whole_number("init_size", size, 1) < k:
            size = 3 * k
            if self.init_size is not None:
                message = f"init_size={self.init_size} is below n_clusters, so {size} is used"
                warnings.warn(message, RuntimeWarning, stacklevel=3)
        rng = generator_of(self.random_state)
        rows = np.arange(n)
        if weights is not None and np.count_nonzero(weights) >= k:
            rows = np.flatnonzero(weights)
        if size < len(rows):
            drawn = np.sort(rng.choice(rows, size, replace=False))
            rows = drawn if Problem(data).sample(drawn).count_distinct(k) == k else rows
        start = KMeans(
            k, init=self.init, n_init=runs, random_state=rng, effort="quick", refine=True
        )
        start.fit(X[rows], sample_weight=None if weights is None else weights[rows])
        masses = np.bincount(start.labels_, minlength=k).astype(float)
        return self._new_batches(start.cluster_centers_, masses, rng)

    def _resume(self, centers: Doubles) -> Batches:
        """From centres that the user has set. They keep their masses if there are as many."""
        old = getattr(self, "_batches", None)
        if old is None or len(old.masses) != len(centers):
            rng = generator_of(self.random_state)
            return self._new_batches(centers, np.zeros(len(centers)), rng)
        batches = self._new_batches(centers, old.masses, old.random)
        batches.n_steps = old.n_steps
        return batches

    def _new_batches(self, centers: Doubles, masses: Doubles, rng: Any) -> Batches:
        starved = real_number("reassignment_ratio", self.reassignment_ratio, 0, 1)
        return Batches(centers, masses, starved, rng)

    def _set_attributes(self, data: Data, dtype: Any) -> None:
        self.result_ = KMeansResult(**self._batches.fields(data))
        self.n_steps_ = self._batches.n_steps
        self.cluster_centers_ = self.result_.centers.astype(dtype)
        if self.compute_labels:
            self.labels_, self.inertia_ = self.result_.labels.astype(np.int32), self.result_.cost
        self._print_if_verbose()


def _prepare(X: Any, sample_weight: Any) -> Data:
    return prepare(X, Options(sample_weight=weights_of(X, sample_weight)))


def _mean_variance(X: Any) -> float:
    return float(np.mean(mean_variance_axis(X, 0)[1] if issparse(X) else X.var(axis=0)))
