"""The number of clusters."""

from __future__ import annotations

import functools
import inspect
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Annotated, Any

import numpy as np

from ..._core.checks import whole_number
from ..._core.result import Result
from ..._core.types import Axes, Doubles, Flags, Indices, Seed
from ..._input import Data, Options, prepare
from ..._methods.hierarchy.agglomerative import agglomerative
from ..._methods.hierarchy.divisive import divisive
from ..._methods.hierarchy.tree import Tree
from ..._methods.kmeans.kmeans import kmeans
from ..._methods.kprototypes import kprototypes
from ..._methods.medoids.kmedoids import kmedoids
from ..._methods.mixtures.mixture import MixtureResult, mixture
from ..._metrics import MixtureCells, PrototypeDistance, Prototypes
from ..._plot.choice import Criterion, draw_choice
from ..scores.as_fitted import prepare_like
from ..scores.centers import check_squares, sum_of_squares
from ..scores.partition import Partition, check_masses, labels_of_rows
from ..scores.silhouette import sample_rows
from ..scores.silhouette_terms import silhouette_terms
from .coordinates import coordinates, draw_rows
from .elbow import bend_strengths, find_elbow
from .gap_statistic import MAX_GAP_ROWS, gap_statistic
from .valleys import are_separated, groups_of


class Choice(Result):
    """How good each k is by several criteria, and which to take. ``result[k]`` is that clustering.

    Attributes
    ----------
    recommended : int
        The k to take, which is 1 where none of `ks` gives distinct clusters.
    ks : ndarray of int
        Rising.
    costs, silhouettes : ndarray
        The method's cost and the mean width, which is NaN for one cluster.
    strengths : ndarray
        How sharply the cost bends at each k: the relative fall into k over that out of it. NaN at
        both ends.
    elbow : int or None
        The k of the sharpest bend, if it is sharper than data without clusters can give.
    clusterings : tuple
        What the method gave for each of `ks`.
    bics : ndarray or None
        For mixtures, the BIC of each fit. Lower is better.
    gaps, gap_errors : ndarray
        The gap statistic, and its standard error: how much tighter the clusters are, as a
        logarithm, than those of uniform rows.
    separated : ndarray of bool
        Whether the rows thin out, by more than chance, between each cluster and its nearest two.
    """

    ks: Annotated[Indices, "fits"]
    costs: Annotated[Doubles, "fits"]
    silhouettes: Annotated[Doubles, "fits"]
    strengths: Annotated[Doubles, "fits"]
    elbow: int | None
    clusterings: tuple[Any, ...]
    bics: Annotated[Doubles | None, "fits"] = None
    # None in a result that 0.2.0 stored:
    gaps: Annotated[Doubles | None, "fits"] = None
    gap_errors: Annotated[Doubles | None, "fits"] = None
    separated: Annotated[Flags | None, "fits"] = None
    recommended: int | None = None

    @property
    def best_gap(self) -> int | None:
        """The k of the highest gap; None if there is none."""
        return self._highest(self.gaps)

    @property
    def best_bic(self) -> int | None:
        """The k of the lowest BIC; None unless the fits are mixtures."""
        return None if self.bics is None else int(self.ks[self.bics.argmin()])

    @property
    def best(self) -> int | None:
        """The k of the highest silhouette; None if there is none."""
        return self._highest(self.silhouettes)

    def _highest(self, values: Doubles | None) -> int | None:
        if values is None or np.isnan(values).all():
            return None
        return int(self.ks[np.nanargmax(values)])

    @property
    def candidates(self) -> dict[int, float]:
        """The three sharpest bends with their strengths, whether or not one is an elbow."""
        order = np.argsort(-self.strengths, kind="stable")[:3]
        return {int(self.ks[i]): float(self.strengths[i]) for i in order if self.strengths[i] > 0}

    def __getitem__(self, k: int) -> Any:
        if k not in self.ks.tolist():
            raise KeyError(f"k={k!r} was not tried; ks is {self.ks.tolist()}")
        return self.clusterings[self.ks.tolist().index(k)]

    def __iter__(self) -> Iterator[int]:
        return iter(self.ks.tolist())

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Draw each criterion against k, and ring the k that it suggests. Returns the axes.

        For mixtures, BIC takes the place of the cost.
        """
        return draw_choice(ax, self.ks, self._criteria(), self.recommended)

    def _criteria(self) -> list[Criterion]:
        cost = Criterion("cost", self.costs, self.elbow, "elbow")
        if self.bics is not None:
            cost = Criterion("BIC", self.bics, self.best_bic, "lowest")
        width = Criterion("silhouette", self.silhouettes, self.best, "peak")
        if self.gaps is None:
            return [cost, width]
        return [cost, width, Criterion("gap", self.gaps, self.best_gap, "peak")]

    def _extent(self) -> list[str]:
        return [f"k from {self.ks[0]} to {self.ks[-1]}"]

    def _facts(self) -> dict[str, object]:
        return {"recommended": self.recommended, "elbow": self.elbow, "best": self.best}

    def _table(self) -> dict[str, Any]:
        criteria = self._criteria()
        columns = {
            "k": self.ks,
            "cost": self.costs,
            "bend": self.strengths,
            "silhouette": self.silhouettes,
            "BIC": self.bics,
            "gap": None if self.gaps is None else self.gaps.round(2),
            "separated": None if self.separated is None else np.where(self.separated, "yes", "no"),
            "best by": [", ".join(c.name for c in criteria if c.k == k) or "-" for k in self.ks],
        }
        return {name: values for name, values in columns.items() if values is not None}

    def _note(self) -> str:
        criteria, k = self._criteria(), self.recommended
        lines = []
        if self.elbow is None and self.bics is None:
            bends = ", ".join(f"{k} ({strength:.1f})" for k, strength in self.candidates.items())
            where = f"; it bends most at k = {bends}" if bends else ""
            lines.append(f"The cost has no clear elbow{where}.")
        if k == 1:
            lines.append("No k gives clusters that are more distinct than chance would make them.")
        elif {criterion.k for criterion in criteria} - {None} == {k}:
            lines.append(f"The criteria agree on k = {k}.")
        elif k is not None:
            lines.append(f"The criteria disagree. The best k that gives distinct clusters is {k}.")
        if k == self.ks[-1] > 1:
            lines.append("It is the highest k that was tried, so try higher ones too.")
        return "\n".join(lines)


def choose_k(
    X: Any,
    ks: Iterable[int] = range(1, 11),
    *,
    method: Callable[..., Any] | Tree = kmeans,
    sample_size: int | None = None,
    **options: Any,
) -> Choice:
    """Cluster with each k, judge each by several criteria, and recommend one.

    Parameters
    ----------
    X : array or data frame
        n rows, or their distances if the method takes those.
    ks : integers
        The numbers of clusters to try. An elbow needs a k on either side of it.
    method : function or Tree
        Called as ``method(X, k, **options)``, it gives a clustering or labels. A tree of X is cut
        at each k; `agglomerative` and `divisive` build that tree first.
    sample_size : int, optional
        Score the silhouette of only so many random rows. The fits use all the rows.
    **options
        For the method. Those that say how X is read, such as `metric` and `scale`, hold for the
        silhouette too.

    Returns
    -------
    Choice

    Notes
    -----
    The cost is the result's ``.cost``. Without one it is the SSE or, for a metric that is not
    Euclidean, the sum over clusters of their pairs' distances over their size. X is prepared once,
    and one pass over the pairs, O(n²d), serves the silhouettes of all the values of k.

    The gap is that of Tibshirani, Walther and Hastie (2001), "Estimating the number of clusters in
    a data set via the gap statistic". It is measured on at most 5,000 rows, against k-means on
    uniform rows in a box along their principal axes. The recommended k has the highest gap (for
    mixtures, the lowest BIC) of those that are `separated` or at the elbow, and whose gap exceeds
    that of one cluster by a standard error.

    Examples
    --------
    >>> import coterie as ct
    >>> X = [[group + step] for group in (0, 10, 20) for step in (-1, 0, 1)]
    >>> choice = ct.choose_k(X, range(1, 6), seed=0)
    >>> choice.recommended, choice.elbow, choice.best
    (3, 3, 3)
    >>> choice[3].sizes
    array([3, 3, 3])
    """
    if isinstance(X, Tree):
        raise TypeError("X is a tree; pass its rows, as in choose_k(X, method=tree)")
    tried = _read_ks(ks)
    if sample_size is not None:
        whole_number("sample_size", sample_size, 1)
    data, fits = _fit_each(X, tried, method, options)
    partitions = [
        Partition.of(data, labels_of_rows(getattr(fit, "labels_", fit), X)) for fit in fits
    ]
    check_masses(partitions[0].masses)
    costs, silhouettes = _costs_and_silhouettes(fits, partitions, sample_size, options.get("seed"))
    elbow = find_elbow(np.array(tried), costs, data.n)
    bics = np.array([fit.bic for fit in fits]) if isinstance(fits[0], MixtureResult) else None
    return Choice(
        ks=np.array(tried),
        costs=costs,
        silhouettes=silhouettes,
        strengths=bend_strengths(np.array(tried), costs, data.n),
        elbow=elbow,
        clusterings=tuple(fits),
        bics=bics,
        **_recommend(data, tried, partitions, elbow, bics),
    )


def _recommend(
    data: Data, ks: list[int], partitions: list[Partition], elbow: int | None, bics: Doubles | None
) -> dict[str, Any]:
    """Four fields of a `Choice`.

    The gap statistic alone finds clusters in noise, so a k must also be separated or the elbow.
    """
    random = np.random.default_rng(0)  # the same fits then give the same answer
    rows = draw_rows(data, MAX_GAP_ROWS, random)
    points, jittered = coordinates(data, rows, random)
    labelings = [partition.labels[rows] for partition in partitions]
    as_one = np.zeros(len(rows), np.intp)
    gaps, errors = gap_statistic(data.pool, points, [1, *ks], [as_one, *labelings], random)
    gap_of_one, gaps, errors = gaps[0], gaps[1:], errors[1:]
    separated = np.array([are_separated(groups_of(jittered, labels)) for labels in labelings])
    is_eligible = (separated | (np.array(ks) == elbow)) & (gaps - errors > gap_of_one)
    merits = np.where(is_eligible, gaps if bics is None else -bics, -np.inf)
    recommended = ks[merits.argmax()] if is_eligible.any() else 1
    return {"gaps": gaps, "gap_errors": errors, "separated": separated, "recommended": recommended}


def _read_ks(ks: Iterable[int]) -> list[int]:
    if not np.iterable(ks):
        raise TypeError(f"ks must be the values of k to try, such as range(1, 11), not {ks!r}")
    if not (tried := sorted({whole_number("each of ks", k, 1) for k in ks})):
        raise ValueError("ks is empty")
    return tried


def _fit_each(
    X: Any, ks: list[int], method: Any, options: dict[str, Any]
) -> tuple[Data, list[Any]]:
    """The prepared rows, to score the fits on, and the fit for each k."""
    while isinstance(method, functools.partial) and not method.args:
        method, options = method.func, method.keywords | options
    input_options = Options(**{name: options[name] for name in Options._fields if name in options})
    if isinstance(method, Tree):
        if unknown := options.keys() - {*Options._fields, "seed"}:
            raise TypeError(f"{unknown.pop()}= does not apply to a tree that is already built")
        data = prepare_like(method.schema, X, input_options, lenient=bool(method.dropped.any()))
        return data, [method.cut(k) for k in ks]
    if not callable(method):
        raise TypeError(
            f"method must be a function such as coterie.kmeans, or a Tree, not {method!r}"
        )
    if not getattr(method, "__module__", "").startswith("coterie._"):  # it cannot take `Data`
        fits = [method(X, k, **options) for k in ks]
        return prepare_like(getattr(fits[0], "schema", None), X, input_options, lenient=True), fits

    builds_tree = method in (agglomerative, divisive)
    if not builds_tree and "k" not in inspect.signature(method).parameters:
        raise TypeError(f"method must take k or build a tree, and {method.__name__} does neither")
    if method is kprototypes:
        input_options = input_options._replace(
            metric=Prototypes(options.get("kinds")), scale=options.get("scale", "zscore")
        )
    elif method is mixture:
        input_options = input_options._replace(metric=MixtureCells(options.get("kinds")))
    data = prepare(X, input_options, takes_distances=builds_tree or method is kmedoids)
    if builds_tree:
        tree = method(data, **{name: value for name, value in options.items() if name != "seed"})
        return data, [tree.cut(k) for k in ks]
    # From the largest k, so that one which is too large is refused at once.
    fits = [method(data, k, **options) for k in reversed(ks)][::-1]
    if method is kprototypes:  # only a fit knows the weights of its columns
        data = replace(data, schema=replace(fits[0].schema, metric=PrototypeDistance()))
    elif method is mixture:
        data = replace(data, schema=fits[0].schema)
    return data, fits


def _costs_and_silhouettes(
    fits: list[Any], partitions: list[Partition], sample_size: int | None, seed: Seed
) -> tuple[Doubles, Doubles]:
    """One pass over the pairs gives every silhouette, and the costs that have no quicker way."""
    costs = np.array([_quick_cost(*pair) for pair in zip(fits, partitions, strict=True)])
    silhouettes = np.full(len(fits), np.nan)
    wanted = [i for i, p in enumerate(partitions) if p.k > 1 or (p.k and np.isnan(costs[i]))]
    if not wanted:
        return costs, silhouettes
    measured = [partitions[i] for i in wanted]
    rows, found = silhouette_terms(measured, sample_rows(measured, sample_size, seed))
    for i, partition, terms in zip(wanted, measured, found, strict=True):
        if not (scored_mass := partition.totals(np.ones(len(rows)), rows).sum()):
            continue
        if partition.k > 1:
            widths = terms.widths(partition, rows)
            silhouettes[i] = partition.totals(widths, rows).sum() / scored_mass
        if np.isnan(costs[i]):  # the sum over clusters of their pairs' distances over their size
            in_sample = (partition.totals(terms.own, rows) / partition.masses).sum() / 2
            costs[i] = in_sample * (partition.masses.sum() / scored_mass)
    return costs, silhouettes


def _quick_cost(fit: Any, partition: Partition) -> float:
    """The fit's own cost, or else the SSE. NaN if neither applies."""
    is_euclidean = partition.data.metric.center == "mean"
    if hasattr(fit, "cost"):
        if is_euclidean and fit.cost < 1e-280:  # perhaps too small for a float
            check_squares(partition.data.largest)
        return float(fit.cost)
    return sum_of_squares(partition) if is_euclidean and partition.k else math.nan
