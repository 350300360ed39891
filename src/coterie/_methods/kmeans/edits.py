"""Changes of whole clusters in a fitted k-means: split, add, disperse, merge and refine."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from ... import _native
from ..._core.arrays import cluster_members
from ..._core.checks import too_few_rows
from ..._core.types import Doubles, Indices
from .assignment import fitted_fields
from .limits import SizeLimits
from .problem import MAX_ITER, TOL, Problem

_TRIALS = 5  # runs of 2-means for a split


class Editor:
    """A fit that is resumed from its centres, for one change.

    Each change ends with Lloyd's iterations, and returns the fields of a `KMeansResult`.
    """

    def __init__(
        self, problem: Problem, centers: Doubles, trim: float, limits: SizeLimits, max_iter: int
    ) -> None:
        self.problem, self.trim, self.limits, self.max_iter = problem, trim, limits, max_iter
        k = len(centers)
        problem.require_distinct(k, splits_copies=bool(limits))
        self.model = problem.model(k + _native.breathing_room(k), trim=trim)
        self.model.start_at(problem.to_model(centers))
        limits.iterate(problem.data, self.model, max_iter=0, tol=0)  # only assigns the rows

    def split(self, j: int | None, seeds: Iterator[int]) -> dict[str, Any]:
        members, costs, centers = self._members(), self.model.cluster_costs(), self.model.centers()
        chosen, new_centers, best_gain = None, centers, -np.inf
        for candidate in np.argsort(-costs, kind="stable") if j is None else [j]:
            if costs[candidate] <= best_gain:  # no split gains more than its cluster's cost
                break
            halves = self.problem.model(2, members[candidate], seeding=True)
            splits = halves.bisect(2, _TRIALS, MAX_ITER, None, next(seeds))[0]
            if len(splits) and (gain := costs[candidate] - halves.cost) > best_gain:
                chosen, new_centers, best_gain = candidate, halves.centers(), gain
        if chosen is None and j is None:
            raise too_few_rows(len(centers) + 1, len(centers))
        if chosen is None:
            raise ValueError(f"cluster {j} has only 1 distinct row, so it cannot be split")
        centers[chosen] = new_centers[0]
        return self._iterate_from(np.vstack([centers, new_centers[1]]))

    def add_center(self) -> dict[str, Any]:
        farthest = self.problem.row(max(self.model.farthest_row(), 0))
        return self._iterate_from(np.vstack([self.model.centers(), farthest]))

    def disperse(self, j: int | None) -> dict[str, Any]:
        j = self.model.least_useful_cluster() if j is None else j
        return self._iterate_from(np.delete(self.model.centers(), j, axis=0))

    def merge(self, a: int | None, b: int | None) -> dict[str, Any]:
        members, centers = self._members(), self.model.centers()

        def union(a: int, b: int) -> _native.Model:
            positions = np.concatenate([members[a], members[b]])
            joined = self.problem.model(1, positions)
            joined.start_with_groups(np.zeros(len(positions), np.intp), 1)
            return joined

        if a is None or b is None:
            given, clusters = {a, b} - {None}, range(len(centers))
            if self.problem.center == "median":  # no formula gives the rise in cost, so try each
                costs = self.model.cluster_costs()
                pairs = (p for p in itertools.combinations(clusters, 2) if given <= set(p))
                a, b = min(pairs, key=lambda p: union(*p).cost - costs[p[0]] - costs[p[1]])
            else:
                firsts = (j for j in clusters if j in given or not given)
                _, b, a = min((*self.model.cheapest_merge(j), j) for j in firsts)
        centers[min(a, b)] = union(a, b).centers()[0]
        return self._iterate_from(np.delete(centers, max(a, b), axis=0))

    def refine(self, seed: int) -> dict[str, Any]:
        model, data = self.model, self.problem.data
        model.start_at(model.centers())
        if not self.limits:
            model.lloyd(self.max_iter, TOL, effort=1, bits=seed)
            return self._fields(model)
        # The search within limits can end higher than it began, so it runs on a copy.
        self.limits.iterate(data, model, self.max_iter, TOL)
        searched = self.problem.model(model.k)
        searched.start_at(model.centers())
        self.limits.iterate(data, searched, self.max_iter, TOL, effort=1, seed=seed)
        return self._fields(searched if searched.cost < model.cost else model)

    def _members(self) -> list[Indices]:
        """The rows of each cluster, without those that are trimmed."""
        is_trimmed = self.model.row_costs > self.model.trim_cost
        return cluster_members(np.where(is_trimmed, -1, self.model.labels()), self.model.k)

    def _iterate_from(self, centers: Doubles) -> dict[str, Any]:
        self.model.start_at(centers)
        self.limits.iterate(self.problem.data, self.model, self.max_iter, TOL)
        return self._fields(self.model)

    def _fields(self, model: _native.Model) -> dict[str, Any]:
        return fitted_fields(self.problem, model, self.trim) | self.limits._asdict()
