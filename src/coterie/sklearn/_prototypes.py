"""k-prototypes."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np

from .. import _native
from .._core.docs import parameters_as_in
from .._core.types import Scale
from .._input import prepare_new
from .._input.coding import Kinds
from .._input.row_order import select_rows
from .._methods.kprototypes import COST, KPrototypesResult, kprototypes
from ._base import weights_of
from ._partitioner import Partitioner, with_centers


@parameters_as_in(Partitioner)
@parameters_as_in(kprototypes)
@dataclass(eq=False, repr=False)
class KPrototypes(Partitioner):
    """`coterie.kprototypes` as an estimator. X may hold text, categories and missing values.

    Parameters
    ----------
    scale : {"zscore", "range", "robust"} or None
        How the numeric columns are put on one scale.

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

    result_: KPrototypesResult = field(init=False)
    _takes_sparse = False

    n_clusters: int = 8
    _: KW_ONLY
    alpha: float | None = None
    kinds: Kinds = None
    init: Any = "k-means++"
    n_init: int = 10
    max_iter: int = 300
    scale: Scale = "zscore"
    random_state: Any = None
    refine: bool | None = None

    @property
    def alpha_(self) -> float:
        return self.result_.alpha

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the cost of X under the fitted prototypes, so that greater is better."""
        X, result = self._new_rows(X), self._predictor()
        data, weights = prepare_new(result.schema, X), weights_of(X, sample_weight)
        data.weights = None if weights is None else weights[~data.dropped]
        labels, totals = np.zeros(data.n, np.intp), result._layout.new_totals(result.n_clusters)
        _native.prototype_step(data, result._layout, result.prototypes, labels, totals)
        return -float(totals[:, COST].sum())

    def _cluster(self, X: Any, k: int, init: Any, **options: Any) -> KPrototypesResult:
        options |= {"n_init": self.n_init, "max_iter": self.max_iter, "scale": self.scale}
        return kprototypes(
            X, k, alpha=self.alpha, kinds=self.kinds, init=init, refine=self.refine, **options
        )

    def _centers(self, X: Any) -> Any:
        return select_rows(self.result_.centers, np.arange(self.result_.n_clusters)[self._slots])

    def _predictor(self) -> KPrototypesResult:
        result = self.result_
        rows = np.array(prepare_new(result.schema, self.cluster_centers_).rows, float)
        if rows.shape == result.prototypes.shape:  # scaling them back and forth has rounded them
            is_same = np.isclose(rows, result.prototypes, 1e-12, 1e-12)
            rows[is_same] = result.prototypes[is_same]
        return with_centers(result, len(rows), prototypes=rows)

    def _read(self, X: Any, *, reset: bool, **checks: Any) -> Any:
        return self._read_table(X, reset=reset)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
