"""k-prototypes."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _native
from .._core.types import Scale
from .._input.coding import Kinds
from .._methods.kprototypes import COST, KPrototypesResult, kprototypes
from ._base import Partitioner, weights_of


class KPrototypes(Partitioner):
    """`coterie.kprototypes` as an estimator. X may hold text, categories and missing values.

    Parameters
    ----------
    n_clusters, random_state
        As for `KMeans`.
    alpha, kinds, init, n_init, max_iter, scale
        As for `coterie.kprototypes`.

    Attributes
    ----------
    labels_, n_iter_, n_features_in_, feature_names_in_
        As for `KMeans`.
    cluster_centers_ : array or frame
        The prototypes, with the columns, categories and units of X.
    inertia_ : float
        The cost, in scaled units.
    alpha_ : float
        The weight that the numeric columns were given.
    result_ : KPrototypesResult

    Examples
    --------
    >>> from coterie.sklearn import KPrototypes
    >>> rows = [[20, "rent"], [24, "rent"], [50, "own"], [60, "own"]]
    >>> sorted(KPrototypes(n_clusters=2).fit(rows).cluster_centers_.tolist())
    [[22.0, 'rent'], [55.0, 'own']]
    """

    result_: KPrototypesResult

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        alpha: float | None = None,
        kinds: Kinds = None,
        init: Any = "k-means++",
        n_init: int = 10,
        max_iter: int = 300,
        scale: Scale = "zscore",
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.alpha = alpha
        self.kinds = kinds
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.scale = scale
        self.random_state = random_state

    @property
    def alpha_(self) -> float:
        return self.result_.alpha

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the cost of X under the fitted prototypes, so that greater is better."""
        X, result = self._new_rows(X), self.result_
        data, weights = result.schema.prepare(X), weights_of(X, sample_weight)
        data.weights = None if weights is None else weights[~data.dropped]
        labels, tally = np.zeros(data.n, np.intp), result._layout.new_tally(result.n_clusters)
        _native.prototype_step(data, result._layout, result.prototypes, labels, tally)
        return -float(tally[:, COST].sum())

    def _cluster(self, X: Any, k: int, init: Any, **options: Any) -> KPrototypesResult:
        options |= {"n_init": self.n_init, "max_iter": self.max_iter, "scale": self.scale}
        return kprototypes(X, k, alpha=self.alpha, kinds=self.kinds, init=init, **options)

    def _centers(self, X: Any) -> Any:
        return self.result_.centers

    def _read(self, X: Any, *, reset: bool) -> Any:
        return self._read_table(X, reset=reset)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.input_tags.sparse = False
        return tags
