"""Changes of whole clusters. Each takes a settled model, and gives the centres to go on from."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ... import _native
from ..._core.checks import too_few_rows
from ..._core.types import Doubles, Indices
from ..._input.labels import cluster_totals, sort_by_cluster
from .problem import MAX_ITER, Problem

_HALVING_TOL = 1e-4  # the halves are iterated on, or split again
_DRAWS_A_TRIAL = 512


class Halves(NamedTuple):
    sides: Indices
    row_costs: Doubles
    centers: Doubles
    costs: Doubles
    weights: Doubles


def halve(
    problem: Problem, positions: Indices, row_costs: Doubles, n_trials: int, seeds: Iterator[int]
) -> Halves | None:
    """The best of some runs of 2-means on the rows of one cluster, given what they cost in it.

    Among many rows the runs are made on a coreset, and the best goes on with all the rows. None if
    they cannot be told apart.
    """
    sample, n_draws = problem.sample(positions, seeds=True), _DRAWS_A_TRIAL * (n_trials + 1)
    if sample.count_distinct(2) < 2:
        return None
    best = None
    if len(positions) > 2 * n_draws and (mean := row_costs.mean()) > 0:
        # Half by cost, so as to see a small far group.
        drawn, weights = sample.draw_coreset(row_costs / mean + 1, n_draws, next(seeds))
        if len(drawn):
            best = _best_halves(problem.sample(drawn, weights, seeds=True), n_trials, seeds)
    if best is None:
        best = _best_halves(sample, n_trials, seeds)
    else:
        best = _settled_halves(sample, best.centers(), rough_cost=best.cost)
    if best is None:
        return None
    return Halves(
        best.labels(), best.row_costs, best.centers(), best.cluster_costs(), best.cluster_weights()
    )


def _best_halves(
    sample: _native.Sample, n_trials: int, seeds: Iterator[int]
) -> _native.Model | None:
    runs = (_settled_halves(sample, next(seeds)) for _ in range(n_trials))
    return min(filter(None, runs), key=lambda model: model.cost, default=None)


def _settled_halves(
    sample: _native.Sample, start: Doubles | int, rough_cost: float = 0
) -> _native.Model | None:
    """From two centres, or from a seed. None if one half ends empty."""
    model = _native.Model(sample, 2)
    model.quiet = True
    if isinstance(start, int):
        model.seed(2, True, start)
    else:
        model.place(start)
    model.settle(MAX_ITER, _HALVING_TOL, provisional=True, rough_cost=rough_cost)
    return model if model.cluster_weights().all() else None


def _members(model: _native.Model) -> list[Indices]:
    """The rows of each cluster, but for those that are trimmed."""
    labels, k = model.labels(), len(model.cluster_costs())
    labels[model.row_costs > model.trim_cost] = -1
    return np.split(sort_by_cluster(labels, k), np.cumsum(cluster_totals(labels, k))[:-1])


def split(problem: Problem, model: _native.Model, j: int | None, seeds: Iterator[int]) -> Doubles:
    members, costs, centers = _members(model), model.cluster_costs(), model.centers()
    best, best_fall = None, -np.inf
    for candidate in np.argsort(-costs, kind="stable") if j is None else [j]:
        if costs[candidate] <= best_fall:
            break
        halves = halve(problem, members[candidate], model.row_costs[members[candidate]], 5, seeds)
        if halves and (fall := costs[candidate] - halves.costs.sum()) > best_fall:
            best, best_fall = (candidate, halves.centers), fall
    if best is None and j is None:
        raise too_few_rows(len(centers) + 1, len(centers))
    if best is None:
        raise ValueError(f"cluster {j} has only 1 distinct row, so it cannot be split")
    centers[best[0]] = best[1][0]
    return np.vstack([centers, best[1][1]])


def add_center(problem: Problem, model: _native.Model) -> Doubles:
    return np.vstack([model.centers(), problem.row(max(model.farthest_row(), 0))])


def disperse(model: _native.Model, j: int | None) -> Doubles:
    return np.delete(model.centers(), model.utilities().argmin() if j is None else j, axis=0)


def merge(problem: Problem, model: _native.Model, a: int | None, b: int | None) -> Doubles:
    """Either cluster may be left open. The union takes the lower number."""
    members, centers = _members(model), model.centers()

    def union(a: int, b: int) -> _native.Model:
        positions = np.concatenate([members[a], members[b]])
        joined = problem.model(1, positions)
        joined.adopt(np.zeros(len(positions), np.intp), 1)
        return joined

    if a is None or b is None:
        named = [j for j in (a, b) if j is not None]
        if problem.metric == "manhattan":  # medians have no formula for the rise
            costs = model.cluster_costs()
            pairs = (p for p in itertools.combinations(range(len(costs)), 2) if {*named} <= {*p})
            a, b = min(pairs, key=lambda p: union(*p).cost - costs[p[0]] - costs[p[1]])
        else:
            a, b = _cheapest_merge(problem, model, named or list(range(len(centers))))
    centers[min(a, b)] = union(a, b).centers()[0]
    return np.delete(centers, max(a, b), axis=0)


def _cheapest_merge(problem: Problem, model: _native.Model, firsts: list[int]) -> tuple[int, int]:
    centers, masses = model.centers(), model.cluster_weights()
    if problem.metric == "cosine":
        masses -= model.cluster_costs() / 2  # the lengths of the sums
    best = np.inf, 0, 1
    for a in firsts:
        spread = masses[a] * masses * ((centers - centers[a]) ** 2).sum(axis=1)
        joint = masses[a] + masses
        if problem.metric == "cosine":
            joint = joint + np.sqrt(np.maximum(joint**2 - spread, 0))
        rises = spread / np.where(joint > 0, joint, 1)
        rises[a] = np.inf
        best = min(best, (rises.min(), a, int(rises.argmin())))
    return best[1:]
