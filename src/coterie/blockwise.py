"""One iteration of k-means on one block of rows, for any scheduler to drive."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import _native
from ._core.checks import whole_number
from ._core.docs import explain_common_parameters
from ._core.threads import make_pool
from ._core.types import Doubles
from ._input import BaseMetric, Schema, as_metric, prepare_new
from ._input.names_and_weights import read_weights
from ._input.table import Table
from ._methods.kmeans.problem import Problem, metric_with_center

__all__ = ["Tally", "kmeans_step"]


@dataclass(frozen=True, eq=False)
class Tally:
    """What some rows add to each of k clusters. Tallies against the same centres add with ``+``.

    Parameters
    ----------
    sums : ndarray of shape (k, 2, d)
        Each cluster's sum of rows, as a rounded value and its rounding error. So the order in
        which blocks are added costs no accuracy.
    weights : ndarray of shape (k, 2)
        Each cluster's weight, in the same two parts.
    cost : float
        Of the rows, each at its nearest centre.
    metric : str
        "euclidean" or "cosine".
    """

    sums: Doubles
    weights: Doubles
    cost: float
    metric: str

    def __add__(self, other: Tally) -> Tally:
        sums, weights = _add_wide(self.sums, other.sums), _add_wide(self.weights, other.weights)
        return Tally(sums, weights, self.cost + other.cost, self.metric)

    def __radd__(self, zero: int) -> Tally:
        return self if zero == 0 else NotImplemented

    @property
    def masses(self) -> Doubles:
        """Each cluster's weight."""
        return self.weights.sum(axis=1)

    def move(self, centers: Any) -> Doubles:
        """The centres of the next iteration. That of an empty cluster stays.

        Parameters
        ----------
        centers : array of shape (k, d)
            The centres that the rows were assigned to.
        """
        return self._means(centers, as_metric(self.metric).is_angular)

    def _means(self, fallback: Any, directions: bool) -> Doubles:
        """An empty cluster takes its row of `fallback`."""
        means = np.array(fallback, float, order="C")
        sums, weights = self.sums.copy(), self.weights.copy()  # unpickled arrays may be unaligned
        _native.take_means(make_pool(1, None), sums, weights, directions, means)
        return means


def _add_wide(a: Doubles, b: Doubles) -> Doubles:
    total, other = (np.array(x, order="C").reshape(len(x), 2, -1) for x in (a, b))
    _native.add_wide_sums(total, other)
    return total.reshape(a.shape)


def kmeans_step(
    X: Any,
    centers: Any,
    *,
    metric: str | None = None,
    sample_weight: Any = None,
    threads: int | None = 1,
) -> Tally:
    """Give each row of a block to its nearest centre, and add up the clusters.

    Parameters
    ----------
    X : array, data frame or sparse matrix
        The block: any number of complete rows, none included.
    centers : array of shape (k, d)
        The centres of this iteration.
    metric : {"euclidean", "cosine"}, optional
        Whether centres are means (the default) or directions.
    sample_weight : array, optional
        A weight for each row of the block.
    threads : int, optional
        How many threads to use; by default 1.

    Returns
    -------
    Tally
        Of O(kd) bytes. ``sum(tallies).move(centers)`` completes one of Lloyd's iterations.

    Notes
    -----
    Time is O(nkd). Nothing is kept between calls.

    Examples
    --------
    >>> from coterie.blockwise import kmeans_step
    >>> blocks, centers = [[[0], [10]], [[1], [11]]], [[0], [9]]
    >>> total = sum(kmeans_step(block, centers) for block in blocks)
    >>> total.move(centers).tolist(), total.cost
    ([[0.5], [10.5]], 6.0)
    """
    start = Table(centers, "centers")
    schema = Schema(summable_metric(metric), start.names, start.n_columns, None, "raise")
    data = prepare_new(schema, X, threads=threads)
    data.weights = read_weights(sample_weight, data.n) if data.n else None
    problem = Problem(data)
    centers = problem.to_model(problem.read_start(centers, start.n))
    k = whole_number("len(centers)", start.n, 1)
    if not data.n:
        return Tally(np.zeros((k, 2, start.n_columns)), np.zeros((k, 2)), 0.0, data.metric.name)
    tally = Stepper(problem, k).step(centers)
    return replace(tally, sums=problem.from_model(tally.sums), cost=problem.as_costs(tally.cost))


def summable_metric(option: Any) -> BaseMetric:
    if (metric := metric_with_center(option)).center == "median":
        raise ValueError(
            'medians cannot be added up over blocks, so metric must be "euclidean" or "cosine"; '
            'coterie.dask.kmedoids takes "manhattan"'
        )
    return metric


class Stepper:
    """One block's k-means state between iterations, in the units of its `Problem`.

    The state only saves work: a new stepper gives the same answer.
    """

    def __init__(self, problem: Problem, k: int) -> None:
        self.problem, self.model = problem, problem.model(k)
        self._last: Tally | None = None
        self._measured = 0.0

    def step(self, centers: Doubles, afresh: bool = False) -> Tally:
        """Assign the block to `centers`. With `afresh`, sum all rows, not just those that move."""
        model, last = self.model, self._last
        cost = 0.0 if last is None else last.cost + _cost_change(last, model.centers(), centers)
        before = max(cost, self._measured)
        cost -= model.reassign(centers, afresh)
        # A cost that is updated by differences loses digits as it falls, so measure it again.
        if last is None or not cost > 0.1 * before:
            cost = self._measured = model.measure_costs()
        self._last = Tally(model.sums(), model.weights(), cost, self.problem.data.metric.name)
        return self._last


def _cost_change(tally: Tally, old: Doubles, new: Doubles) -> float:
    """The change in the cost when the centres move and the labels stay."""
    means = tally._means(old, False)
    return float(tally.masses @ ((old - new) * ((means - new) + (means - old))).sum(axis=1))


explain_common_parameters(globals()[name] for name in __all__)
