"""k-prototypes: means for the numbers and modes for the categories."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._core.cached import cached_property
from .._core.checks import one_of, real_number, too_few_rows, whole_number
from .._core.machine import require_memory
from .._core.seeds import integer_seed
from .._core.types import Doubles, Flags, Indices, Missing, ProgressOption, Scale, Seed
from .._input import Data, Options, Schema, prepare, prepare_new
from .._input.coding import Coding, Kinds
from .._input.floats import Numbers
from .._input.summary import Summary, summarize
from .._metrics import Prototypes, out_of_range
from .._storage import require
from .clustering import Clustering, clustering_fields

WEIGHT, COST = range(2)  # the first entries of a cluster's totals


class Layout(NamedTuple):
    """Where each column's sums or counts lie in a cluster's totals; see prototypes.h."""

    kinds: NDArray[np.uint8]
    offsets: Indices

    @classmethod
    def of(cls, schema: Schema) -> Layout:
        coding = _coding(schema)
        widths = [2 if levels is None else len(levels) for levels in coding.categories]
        return cls(coding.kind_codes, np.cumsum([2, *widths]))

    @property
    def is_numeric(self) -> Flags:
        return self.kinds == 0

    def check_memory(self, k: int) -> None:
        what = f"Counting {self.offsets[-1]:,} categories in each of {k:,} clusters"
        require_memory(24 * k * int(self.offsets[-1]), what, "Drop the columns that hold ids.")

    def new_totals(self, k: int) -> Doubles:
        self.check_memory(k)
        return np.empty((k, self.offsets[-1]))


class KPrototypesResult(Clustering):
    """What `kprototypes` returns: a `Clustering`, with a prototype for each cluster.

    Attributes
    ----------
    centers : table
        The prototypes, with the input's columns, units and categories.
    cost : float
        The sum of ``alpha * squared distance + (1 - alpha) * mismatches``, in scaled units.
    cluster_costs : ndarray
        Each cluster's part of the cost.
    alpha : float
        The weight of the numeric columns.
    n_iter : int
    converged : bool
        Whether no row would change its cluster.
    prototypes : ndarray of shape (k, d)
        The centres in scaled units, with each category as its position in ``schema.coding``.
    """

    schema: Schema
    prototypes: Annotated[Doubles, "k d"]
    cluster_costs: Annotated[Doubles, "k"]
    alpha: float
    n_iter: int
    converged: bool

    @property
    def cost(self) -> float:
        return float(self.cluster_costs.sum())

    @property
    def centers(self) -> Any:
        in_units = np.asarray(self.schema.unscaled(self.prototypes), float)
        return _coding(self.schema).decode(in_units, self.schema.columns)

    def predict(
        self, X: Any, *, threads: int | None = None, progress: ProgressOption = None
    ) -> Indices:
        """The nearest prototype of each row; -1 for a row that the fit would have dropped.

        A category that the fit has not seen matches no prototype.
        """
        data = prepare_new(self.schema, X, threads, progress)
        labels = np.zeros(data.n, np.intp)
        data.pool.report_progress("predicting", 0, data.n)
        _native.prototype_step(data, self._layout, self.prototypes, labels, None)
        data.pool.report_progress("predicting", data.n, data.n)
        return data.expand(labels, -1)

    @cached_property
    def _layout(self) -> Layout:
        return Layout.of(self.schema)

    def _facts(self) -> dict[str, object]:
        facts = {"cost": self.cost, "alpha": self.alpha, "iterations": self.n_iter}
        return {**facts} if self.converged else {**facts, "converged": False}

    def _cluster_columns(self) -> dict[str, Any]:
        return {"size": self.sizes, "cost": self.cluster_costs}

    def _check(self) -> None:
        super()._check()
        schema, rows = self.schema, self.prototypes
        if schema.coding is None or not isinstance(schema.metric, Prototypes):
            raise ValueError("its metric is not that of k-prototypes")
        require(
            len(rows) and rows.shape[1] == schema.n_columns, "the prototypes have other columns"
        )
        for values, categories in zip(rows.T, schema.coding.categories, strict=True):
            require(not np.isinf(values).any(), "a prototype is infinite")
            require(categories is None or not (values >= len(categories)).any(), "no such category")


def kprototypes(
    X: Any,
    k: int,
    *,
    alpha: float | None = None,
    kinds: Kinds = None,
    init: Any = "k-means++",
    n_init: int = 10,
    refine: bool | None = None,
    max_iter: int = 300,
    scale: Scale = "zscore",
    missing: Missing = "raise",
    sample_weight: Any = None,
    names: Any = None,
    seed: Seed = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> KPrototypesResult:
    """Cluster a table of numbers and categories around means and modes.

    A row's cost is ``alpha * squared Euclidean distance + (1 - alpha) * mismatches``. A missing
    value adds nothing. With no numeric column this is k-modes.

    Parameters
    ----------
    X : data frame or array
        Text, categories (ordered or not) and flags are categorical; numbers and times are numeric.
    alpha : float, optional
        From 0 to 1. By default ``(1 - alpha) / alpha`` is the numeric columns' mean variance over
        the categorical columns' mean of ``1 - sum(p²)``, which is R's estimate of lambda.
    kinds : dict, optional
        "numeric" or "nominal", by column name or position. One kind alone sets them all.
    init : "k-means++", "random" or a table of k prototypes
        How to choose the first prototypes, or those prototypes.
    n_init : int
        The number of starts, of which the cheapest is kept. A given start runs once.
    refine : bool, optional
        On a small table, search on from the cheapest start by random swaps, restarts and
        Hartigan's single-row moves. It is on by default, unless ``init`` gives the prototypes.
    max_iter : int
        The most updates of the prototypes in one start.
    missing
        A row with no value at all is dropped, with a warning.

    Returns
    -------
    KPrototypesResult

    Notes
    -----
    Huang (1998), "Extensions to the k-means algorithm for clustering large data sets with
    categorical values". A tied mode goes to the category that sorts first, and an empty cluster
    takes the farthest row. An iteration takes O(nkd) time; memory is O(nd), and k counts for each
    category.

    Examples
    --------
    >>> import coterie as ct
    >>> rows = [[20, "rent"], [24, "rent"], [None, "own"], [50, "own"], [60, "own"]]
    >>> result = ct.kprototypes(rows, 2, init=[[20, "rent"], [60, "own"]])
    >>> result.labels
    array([0, 0, 1, 1, 1])
    >>> result.centers
    array([[22.0, 'rent'],
           [55.0, 'own']], dtype=object)
    """
    k, n_init = whole_number("k", k, 1), whole_number("n_init", n_init, 1)
    max_iter, seed = whole_number("max_iter", max_iter, 1), integer_seed(seed)
    alpha = None if alpha is None else real_number("alpha", alpha, 0, 1)
    is_drawn = isinstance(init, str) and bool(one_of("init", init, ("k-means++", "random")))
    if one_of("refine", refine, (None, True, False)) is None:
        refine = is_drawn
    options = Options(Prototypes(kinds), scale, missing, names, threads, progress, sample_weight)
    data = prepare(X, options)
    if k > data.n:
        raise too_few_rows(k, data.count_distinct())
    layout = Layout.of(data.schema)
    layout.check_memory(k)

    totals_against = partial(_totals_of_all, data, layout)
    column_weights, alpha, usual = weigh_columns(
        layout, summarize_rows(data), totals_against, alpha
    )
    data = data.with_schema(column_weights=column_weights)

    return fit_prototypes(
        data,
        np.empty((k, len(usual))) if is_drawn else given_start(data.schema, init, k, usual),
        alpha,
        n_starts=n_init if is_drawn else 0,
        greedy=is_drawn and init == "k-means++",
        refine=refine,
        max_iter=max_iter,
        usual=usual,
        seed=seed,
    )


def summarize_rows(data: Data) -> Summary:
    numbers = Numbers(np.asarray(data.rows), None, data.schema.columns)
    return summarize(data.pool, numbers, data.weights)


def weigh_columns(
    layout: Layout,
    summary: Summary,
    totals_against: Callable[[Doubles], Doubles],
    alpha: float | None,
) -> tuple[Doubles, float, Doubles]:
    """The columns' weights, alpha, and the `usual` row: the prototype of the whole table.

    The usual row fills missing values in starts. `totals_against` sums all the rows as one cluster
    with the given prototype.
    """
    largest = summary.high.max(where=layout.is_numeric, initial=0)
    if 0 < largest < 1e-138:
        raise out_of_range(largest, "squared distances")
    usual = np.where(summary.n > 0, summary.origin, np.nan)[None]
    totals = totals_against(usual)
    _native.move_prototypes(layout, totals, usual)
    shares = _default_alpha(layout, summary, totals[0]) if alpha is None else (alpha, 1 - alpha)
    return np.where(layout.is_numeric, *shares), shares[0], usual[0]


def _default_alpha(layout: Layout, summary: Summary, totals: Doubles) -> tuple[float, float]:
    """alpha and 1 - alpha, from the scaled rows' summary and their totals as one cluster."""
    if layout.is_numeric.all():
        return 1.0, 0.0
    if not layout.is_numeric.any():
        return 0.0, 1.0
    present = summary.n > 0
    variances = summary.deviation()[present & layout.is_numeric] ** 2
    counts = np.split(totals, layout.offsets)[1:-1]
    impurities = [
        1 - np.sum((counts[j] / counts[j].sum()) ** 2)
        for j in np.flatnonzero(present & ~layout.is_numeric)
    ]
    if not (variances.any() and any(impurities)):
        return 0.5, 0.5  # the numbers or the categories are all constant
    variance, impurity = float(variances.mean()), float(np.mean(impurities))
    return impurity / (variance + impurity), variance / (variance + impurity)


def _coding(schema: Schema) -> Coding:
    assert schema.coding is not None
    return schema.coding


def _totals_of_all(data: Data, layout: Layout, prototype: Doubles) -> Doubles:
    unweighted = data.with_schema(column_weights=np.ones(prototype.size))
    totals = layout.new_totals(1)
    _native.prototype_step(unweighted, layout, prototype, np.zeros(data.n, np.intp), totals)
    return totals


def given_start(schema: Schema, init: Any, k: int, usual: Doubles) -> Doubles:
    """The k rows of `init`, scaled, with their missing values taken from `usual`."""
    start = schema.scaled(schema.read_few(init, "init"))
    if len(start) != k:
        raise ValueError(f"init must have k={k} rows; it has {len(start)}")
    if (np.abs(start, dtype=float) > 1e140).any():
        raise ValueError("init holds a value that is infinite, or too large to square")
    return np.where(np.isnan(start), usual, start)


def check_totals(totals: Doubles) -> None:
    if not totals[:, WEIGHT].all():
        raise too_few_rows(len(totals), int(np.count_nonzero(totals[:, WEIGHT])))
    if not np.isfinite(totals).all():
        raise ValueError("the weighted costs overflow; make sample_weight smaller, or pass scale=")


def fit_prototypes(
    data: Data, prototypes: Doubles, alpha: float, **options: Any
) -> KPrototypesResult:
    """`options` are the fields of ct_prototype_options. The prototypes are overwritten."""
    k, layout = len(prototypes), Layout.of(data.schema)
    labels, totals = np.empty(data.n, np.intp), layout.new_totals(k)
    n_iter, converged = _native.kprototypes(data, layout, prototypes, labels, totals, **options)
    check_totals(totals)
    return KPrototypesResult(
        **clustering_fields(data, labels, k),
        prototypes=prototypes,
        cluster_costs=totals[:, COST].copy(),
        alpha=alpha,
        n_iter=n_iter,
        converged=converged,
    )
