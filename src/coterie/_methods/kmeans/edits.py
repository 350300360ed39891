"""Changes of whole clusters. Each takes a fitted model, and gives the centres to go on from."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from ... import _native
from ..._core.arrays import cluster_members
from ..._core.checks import too_few_rows
from ..._core.types import Doubles, Indices
from .problem import MAX_ITER, Problem

_TRIALS = 5  # runs of 2-means for a split


def _members(model: _native.Model) -> list[Indices]:
    """The rows of each cluster, but for those that are trimmed."""
    return cluster_members(np.where(model.row_costs > model.trim_cost, -1, model.labels()), model.k)


def split(problem: Problem, model: _native.Model, j: int | None, seeds: Iterator[int]) -> Doubles:
    members, costs, centers = _members(model), model.cluster_costs(), model.centers()
    best, best_fall = None, -np.inf
    for candidate in np.argsort(-costs, kind="stable") if j is None else [j]:
        if costs[candidate] <= best_fall:
            break
        halves = problem.model(2, members[candidate], seeds=True)
        is_split = len(halves.bisect(2, _TRIALS, MAX_ITER, None, next(seeds))[0])
        if is_split and (fall := costs[candidate] - halves.cost) > best_fall:
            best, best_fall = (candidate, halves.centers()), fall
    if best is None and j is None:
        raise too_few_rows(len(centers) + 1, len(centers))
    if best is None:
        raise ValueError(f"cluster {j} has only 1 distinct row, so it cannot be split")
    centers[best[0]] = best[1][0]
    return np.vstack([centers, best[1][1]])


def add_center(problem: Problem, model: _native.Model) -> Doubles:
    return np.vstack([model.centers(), problem.row(max(model.farthest_row(), 0))])


def disperse(model: _native.Model, j: int | None) -> Doubles:
    return np.delete(model.centers(), model.least_useful_cluster() if j is None else j, axis=0)


def merge(problem: Problem, model: _native.Model, a: int | None, b: int | None) -> Doubles:
    """Either cluster may be left open. The union takes the lower number."""
    members, centers = _members(model), model.centers()

    def union(a: int, b: int) -> _native.Model:
        positions = np.concatenate([members[a], members[b]])
        joined = problem.model(1, positions)
        joined.start_with_groups(np.zeros(len(positions), np.intp), 1)
        return joined

    if a is None or b is None:
        named = [j for j in (a, b) if j is not None]
        if problem.center == "median":  # medians have no formula for the rise
            costs = model.cluster_costs()
            pairs = (p for p in itertools.combinations(range(len(costs)), 2) if {*named} <= {*p})
            a, b = min(pairs, key=lambda p: union(*p).cost - costs[p[0]] - costs[p[1]])
        else:
            _, b, a = min((*model.cheapest_merge(j), j) for j in named or range(len(centers)))
    centers[min(a, b)] = union(a, b).centers()[0]
    return np.delete(centers, max(a, b), axis=0)
