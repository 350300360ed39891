"""k-means over blocks."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from .. import _native
from .._core.arrays import expand
from .._core.checks import one_of, real_number, too_few_rows, whole_number
from .._core.docs import parameters_as_in
from .._core.seeds import seed_stream
from .._core.types import Doubles, Indices, Missing, ProgressOption, Scale, Seed
from .._input import Data, Options, Rows
from .._methods.kmeans.assignment import Assignment, assign, result_fields
from .._methods.kmeans.kmeans import KMeansResult, kmeans as local_kmeans
from .._methods.kmeans.problem import MAX_ITER, TOL, Problem
from .._methods.kmeans.starts import METHODS
from ..blockwise import Stepper, Tally, summable_metric
from ._dataset import Block, Dataset
from ._reading import read
from ._results import LazyClustering, lazy_fields, with_predicted_labels
from ._sampling import candidates_to_cluster
from ._tasks import add_each


class LazyKMeansResult(LazyClustering, KMeansResult):
    """A `KMeansResult` whose fields with a value for each row are Dask arrays."""


@parameters_as_in(local_kmeans)
def kmeans(
    X: Any,
    k: int,
    *,
    metric: str | None = None,
    init: Any = "k-means++",
    n_init: int = 1,
    empty: Literal["farthest", "split"] = "farthest",
    max_iter: int = MAX_ITER,
    tol: float = TOL,
    scale: Scale = None,
    missing: Missing = "raise",
    sample_weight: Any = None,
    names: Any = None,
    seed: Seed = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> LazyKMeansResult:
    """Partition the rows of a Dask array or data frame around k centres.

    Parameters
    ----------
    X : Dask array or data frame
        The rows, in blocks.
    metric : {"euclidean", "cosine"}, optional
        The centres are means (the default) or directions.
    init : str or array of shape (k, d)
        The centres; or a start of `coterie.kmeans`, which then clusters and refines the weighted
        candidates of k-means||. "k-means||" is another name for the default.
    threads : int, optional
        The threads of each task; by default 1.

    Returns
    -------
    KMeansResult
        With lazy labels. From the same centres they are those of `coterie.kmeans`.

    Notes
    -----
    Lloyd's iterations, each a task a block that returns O(kd) bytes. The start is from Bahmani,
    Moseley, Vattani, Kumar and Vassilvitskii, "Scalable k-means++", 2012, and takes five passes.

    Examples
    --------
    >>> import coterie as ct, coterie.dask, dask.array as da
    >>> X = da.from_array([[0], [1], [10], [11]], chunks=3)
    >>> result = ct.dask.kmeans(X, 2, init=[[0], [9]])
    >>> result.centers.tolist(), result.labels.compute()
    ([[0.5], [10.5]], array([0, 0, 1, 1]))
    """
    k, n_init = whole_number("k", k, 1), whole_number("n_init", n_init, 1)
    max_iter, tol = whole_number("max_iter", max_iter, 1), real_number("tol", tol, 0)
    split_empty = one_of("empty", empty, ("farthest", "split")) == "split"
    if isinstance(init, str):
        one_of("init", init, (*METHODS, "k-means||"))
    seeds = seed_stream(seed)
    options = Options(
        summable_metric(metric), scale, missing, names, threads, progress, sample_weight
    )
    dataset = read(X, options)
    largest = dataset.reduce(_largest, merge=max)
    no_rows = np.empty((0, dataset.schema.n_columns))
    problem = Magnitudes(largest).problem(Data.of(dataset.schema, dataset.pool, no_rows))
    if isinstance(init, str):
        drawn = (_drawn_start(dataset, largest, k, init, seeds) for _ in range(n_init))
        starts = [problem.to_model(start) for start in drawn]
    else:
        starts = [problem.to_model(problem.read_start(init, k))]
    lloyd = Lloyd(dataset, Magnitudes(largest, problem.largest), split_empty)
    return min((lloyd.fit(start, max_iter, tol, problem) for start in starts), key=lambda r: r.cost)


def _largest(block: Block) -> float:
    return block.magnitudes[0]


class Magnitudes(NamedTuple):
    """The largest values of all the blocks, so that each block rescales its rows alike."""

    of_rows: float
    of_problem: float = 0  # of the rows and the initial centres, once rescaled

    def problem(self, data: Data) -> Problem:
        problem = Problem(replace(data, largest=self.of_rows))
        problem.largest = max(problem.largest, self.of_problem)
        return problem


def _drawn_start(
    dataset: Dataset, largest: float, k: int, init: str, seeds: Iterator[int]
) -> Doubles:
    nearest = partial(_nearest_candidates, magnitudes=Magnitudes(largest))
    data = candidates_to_cluster(dataset, k, nearest, seeds)
    method = "k-means++" if init == "k-means||" else init
    return local_kmeans(data, k, init=method, seed=next(seeds)).scaled_centers


def _nearest_candidates(
    block: Block, rows: Rows, magnitudes: Magnitudes
) -> tuple[Indices, Doubles | None, Doubles]:
    problem = magnitudes.problem(block.data())
    weights = np.ones(problem.data.n) if problem.weights is None else problem.weights
    candidates = magnitudes.problem(Data.of(block.schema, problem.pool, rows))
    is_zero = candidates.is_zero
    usable = np.arange(len(rows)) if is_zero is None else np.flatnonzero(~is_zero)
    if not len(usable):  # none has a direction
        return np.zeros(len(weights), np.intp), 0 * weights, weights
    centers = np.vstack([candidates.row(j) for j in usable.tolist()])
    nearest = assign(problem, centers)
    return usable[nearest.labels], weights, nearest.row_costs * weights


@dataclass(frozen=True)
class Lloyd:
    """Lloyd's iterations, in which each assignment is a pass over the blocks."""

    dataset: Dataset
    magnitudes: Magnitudes
    split_empty: bool

    def fit(
        self, centers: Doubles, max_iter: int, tol: float, problem: Problem
    ) -> LazyKMeansResult:
        centers, tally = self._assign_and_refill(centers)
        rule = _native.Stopping(max_iter, tol)
        while rule.next_iteration():
            self.dataset.pool.report_progress("iterating", rule.n_iter - 1, max_iter)
            before = tally.cost
            if rule.is_confirming and self.dataset.is_persisted:  # drop the running sums' rounding
                tally = self._assign(centers, afresh=True)
            if not np.array_equal(moved := tally.move(centers), centers):
                centers, tally = self._assign_and_refill(moved)
            # Converged when the centres stop moving: blocks may not have kept their labels.
            changed = not np.array_equal(tally.move(centers), centers)
            rule.record(changed, before - tally.cost, tally.cost)
        return self._result(centers, rule, problem)

    def _result(
        self, centers: Doubles, rule: _native.Stopping, problem: Problem
    ) -> LazyKMeansResult:
        dataset = self.dataset
        final: dict[str, Any] = {"centers": centers, "magnitudes": self.magnitudes}
        sizes, costs, masses = dataset.reduce(_totals, **final, merge=add_each)
        result = LazyKMeansResult(
            **lazy_fields(dataset, sizes),
            scaled_centers=problem.from_model(centers),
            cost=float(costs.sum()),
            n_iter=rule.n_iter,
            converged=rule.converged,
            cluster_costs=costs,
            distances=dataset.lazy(_distances, float, **final),
            masses=masses,
            trim=0.0,
            trim_distance=np.inf,
            sample_weight=dataset.lazy(_weights, float) if dataset.is_weighted else None,
        )
        return with_predicted_labels(result, dataset)

    def _assign(self, centers: Doubles, afresh: bool = False) -> Tally:
        return self.dataset.reduce(
            _step, centers=centers, magnitudes=self.magnitudes, afresh=afresh
        )

    def _assign_and_refill(self, centers: Doubles) -> tuple[Doubles, Tally]:
        """Assign the rows, moving empty clusters' centres to far rows until none is empty."""
        tally, k = self._assign(centers), len(centers)
        for _ in range(k):
            if tally.masses.all():
                break
            far: Farthest = self.dataset.reduce(
                _farthest, centers=centers, magnitudes=self.magnitudes
            )
            if not far.costs.any():
                break
            centers = centers.copy()
            centers[tally.masses.argmin()] = far.row(self.split_empty)
            tally = self._assign(centers)
        if not tally.masses.all():
            raise too_few_rows(k, int(np.count_nonzero(tally.masses)))
        return centers, tally


def _take_stepper(block: Block, k: int, magnitudes: Magnitudes) -> Stepper:
    """Take the block's cached stepper, or make one. No other task gets it until it is put back."""
    try:
        return block.cache.pop()
    except IndexError:
        return Stepper(magnitudes.problem(block.data()), k)


def _step(block: Block, centers: Doubles, magnitudes: Magnitudes, afresh: bool) -> Tally:
    stepper = _take_stepper(block, len(centers), magnitudes)
    tally = stepper.step(centers, afresh)
    block.cache.append(stepper)
    return tally


def _with_row_costs(block: Block, centers: Doubles, magnitudes: Magnitudes) -> Stepper:
    stepper = _take_stepper(block, len(centers), magnitudes)
    stepper.step(centers)
    stepper.model.measure_costs()
    return stepper


class Farthest(NamedTuple):
    """For each cluster, its cost and its farthest row of positive weight."""

    cluster_costs: Doubles
    costs: Doubles
    positions: Indices
    rows: Doubles

    def __add__(self, other: Any) -> Farthest:
        is_farther = other.costs > self.costs
        return Farthest(
            self.cluster_costs + other.cluster_costs,
            np.where(is_farther, other.costs, self.costs),
            np.where(is_farther, other.positions, self.positions),
            np.where(is_farther[:, np.newaxis], other.rows, self.rows),
        )

    def row(self, of_costliest: bool) -> Doubles:
        """The costliest cluster's farthest row; or the farthest of all, and the first on a tie."""
        if of_costliest:
            return self.rows[self.cluster_costs.argmax()]
        return self.rows[np.lexsort((self.positions, -self.costs))[0]]


def _farthest(block: Block, centers: Doubles, magnitudes: Magnitudes) -> Farthest:
    stepper = _with_row_costs(block, centers, magnitudes)
    problem, model = stepper.problem, stepper.model
    labels, costs = model.labels(), model.row_costs
    costs = costs if problem.weights is None else np.where(problem.weights > 0, costs, 0)
    most, rows = np.zeros(len(centers)), np.zeros(len(centers), np.intp)
    np.maximum.at(most, labels, costs)
    farthest = np.flatnonzero(costs == most[labels])[::-1]  # so that the first is written last
    rows[labels[farthest]] = farthest
    values = np.vstack([problem.row(row) for row in rows.tolist()])
    found = Farthest(model.cluster_costs(), most, block.positions[rows], values)
    block.cache.append(stepper)
    return found


def _fields(block: Block, centers: Doubles, magnitudes: Magnitudes) -> dict[str, Any]:
    stepper = _with_row_costs(block, centers, magnitudes)
    return result_fields(stepper.problem, centers, Assignment.of(stepper.model), 0, np.inf)


def _totals(
    block: Block, centers: Doubles, magnitudes: Magnitudes
) -> tuple[Indices, Doubles, Doubles]:
    fields = _fields(block, centers, magnitudes)
    return fields["sizes"], fields["cluster_costs"], fields["masses"]


def _weights(block: Block) -> Doubles:
    return expand(np.asarray(block.weights), block.dropped, 0)


def _distances(block: Block, centers: Doubles, magnitudes: Magnitudes) -> Doubles:
    if not len(block.rows):
        return np.full(len(block.dropped), np.nan)
    return _fields(block, centers, magnitudes)["distances"]
