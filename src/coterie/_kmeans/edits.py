"""Changes of whole clusters. Each takes a settled model, and gives the centres to go on from."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .. import _native
from .._checks import too_few_rows
from .._labels import cluster_totals, sort_by_cluster
from .._types import Doubles, Indices
from .problem import MAX_ITER, Problem

_HALVING_TOL = 1e-4  # the halves are iterated on, or split again
_SKETCH_ROWS = 1024


class Halves(NamedTuple):
    sides: Indices
    row_costs: Doubles
    centres: Doubles
    costs: Doubles
    weights: Doubles


def halve(
    problem: Problem, positions: Indices, row_costs: Doubles, n_trials: int, seeds: Iterator[int]
) -> Halves | None:
    """The best of some runs of 2-means on the rows of one cluster, given what they cost in it.

    None if they cannot be told apart.
    """
    if problem.sample(positions).count_distinct(2) < 2:
        return None
    best = None
    for _ in range(n_trials):
        model, rough_cost = problem.model(2, positions, seeds=True), 0.0
        if len(positions) > 2 * _SKETCH_ROWS and row_costs.any():
            sketch = _halve_a_sketch(problem, positions, row_costs, next(seeds))
            model.place(sketch.centres())
            rough_cost = sketch.cost
        else:
            model.seed(2, True, next(seeds))
        model.settle(MAX_ITER, _HALVING_TOL, provisional=True, rough_cost=rough_cost)
        if (weights := model.cluster_weights()).all() and (
            best is None or model.cost < best.costs.sum()
        ):
            best = Halves(
                model.labels(), model.row_costs, model.centres(), model.cluster_costs(), weights
            )
    return best


def _halve_a_sketch(
    problem: Problem, positions: Indices, row_costs: Doubles, bits: int
) -> _native.Model:
    """2-means on few rows, drawn half by weight and half by cost so as to see a small far group.

    Bachem, Lucic and Krause, "Scalable k-means clustering via lightweight coresets", 2018.
    """
    shares, weights = row_costs + row_costs.mean(), problem.weights
    ends = np.cumsum(shares if weights is None else shares * weights[positions])
    marks = (
        np.arange(_SKETCH_ROWS) + np.random.default_rng(bits).random(_SKETCH_ROWS)
    ) / _SKETCH_ROWS
    drawn = np.searchsorted(ends[:-1], marks * ends[-1], "right")
    sample = problem.sample(positions[drawn], ends[-1] / _SKETCH_ROWS / shares[drawn], seeds=True)
    model = _native.Model(sample, 2)
    model.quiet = True
    model.seed(2, True, bits)
    model.settle(MAX_ITER, _HALVING_TOL, provisional=True)
    return model


def _members(model: _native.Model) -> list[Indices]:
    """The rows of each cluster, but for those that are trimmed."""
    labels, k = model.labels(), len(model.cluster_costs())
    labels[model.row_costs > model.trim_cost] = -1
    return np.split(sort_by_cluster(labels, k), np.cumsum(cluster_totals(labels, k))[:-1])


def split(problem: Problem, model: _native.Model, j: int | None, seeds: Iterator[int]) -> Doubles:
    members, costs, centres = _members(model), model.cluster_costs(), model.centres()
    best, best_fall = None, -np.inf
    for candidate in np.argsort(-costs, kind="stable") if j is None else [j]:
        if costs[candidate] <= best_fall:
            break
        halves = halve(problem, members[candidate], model.row_costs[members[candidate]], 5, seeds)
        if halves and (fall := costs[candidate] - halves.costs.sum()) > best_fall:
            best, best_fall = (candidate, halves.centres), fall
    if best is None and j is None:
        raise too_few_rows(len(centres) + 1, len(centres))
    if best is None:
        raise ValueError(f"cluster {j} has only 1 distinct row, so it cannot be split")
    centres[best[0]] = best[1][0]
    return np.vstack([centres, best[1][1]])


def add_centre(problem: Problem, model: _native.Model) -> Doubles:
    return np.vstack([model.centres(), problem.row(max(model.farthest_row(), 0))])


def disperse(model: _native.Model, j: int | None) -> Doubles:
    return np.delete(model.centres(), model.utilities().argmin() if j is None else j, axis=0)


def merge(problem: Problem, model: _native.Model, a: int | None, b: int | None) -> Doubles:
    """Either cluster may be left open. The union takes the lower number."""
    members, centres = _members(model), model.centres()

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
            a, b = _cheapest_merge(problem, model, named or list(range(len(centres))))
    centres[min(a, b)] = union(a, b).centres()[0]
    return np.delete(centres, max(a, b), axis=0)


def _cheapest_merge(problem: Problem, model: _native.Model, firsts: list[int]) -> tuple[int, int]:
    centres, masses = model.centres(), model.cluster_weights()
    if problem.metric == "cosine":
        masses -= model.cluster_costs() / 2  # the lengths of the sums
    best = np.inf, 0, 1
    for a in firsts:
        spread = masses[a] * masses * ((centres - centres[a]) ** 2).sum(axis=1)
        joint = masses[a] + masses
        if problem.metric == "cosine":
            joint = joint + np.sqrt(np.maximum(joint**2 - spread, 0))
        rises = spread / np.where(joint > 0, joint, 1)
        rises[a] = np.inf
        best = min(best, (rises.min(), a, int(rises.argmin())))
    return best[1:]
