"""Repeated halving, for bisecting k-means and as a start."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ... import _native
from ..._core.checks import too_few_rows
from ..._core.types import Doubles, Indices
from .edits import halve
from .problem import Problem

Priority = Callable[[float, float], float]


class Splits(NamedTuple):
    """Split s divides cluster parents[s] into itself and cluster s + 1."""

    parents: Indices
    centers: Doubles  # (k - 1) x 2 x d
    costs: Doubles  # of the cluster before it was split


def split_repeatedly(
    problem: Problem, k: int, priority: Priority, n_trials: int, seeds: Iterator[int]
) -> tuple[Splits, _native.Model]:
    """The splits, and a model of the k leaves with each centre taken from its rows.

    `priority` receives costs in the model's terms, where those of tiny rows do not vanish.
    """
    n, d = problem.rows.shape
    model, labels = problem.model(k), np.zeros(n, np.intp)
    model.adopt(labels, 1)
    splits = Splits(np.empty(k - 1, np.intp), np.empty((k - 1, 2, d)), np.empty(k - 1))
    queue = [(0.0, 0, model.cost, np.arange(n), model.row_costs)]
    done = 0
    while done < k - 1:
        problem.pool.report_progress("splitting", done, k - 1)
        if not queue:
            raise too_few_rows(k, done + 1)
        _, parent, cost, positions, row_costs = heapq.heappop(queue)
        if (halves := halve(problem, positions, row_costs, n_trials, seeds)) is None:
            continue
        splits.parents[done], splits.costs[done] = parent, problem.as_costs(cost)
        splits.centers[done] = halves.centers / problem.gain
        done += 1
        for side, cluster in enumerate([parent, done]):
            places, cost = np.flatnonzero(halves.sides == side), float(halves.costs[side])
            rank = -priority(cost, float(halves.weights[side]))
            heapq.heappush(
                queue, (rank, cluster, cost, positions[places], halves.row_costs[places])
            )
        labels[positions[np.flatnonzero(halves.sides)]] = done
    problem.pool.report_progress("splitting", k - 1, k - 1)
    model.adopt(labels, k)
    return splits, model
