"""One run of k-means, and how its effort follows the size of the job."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ... import _native
from ..._core.types import Doubles, Indices
from .problem import TOL, Problem
from .starts import initial_centers

EFFORTS = {"quick": 0.1, "normal": 1.0, "thorough": 30.0}  # multiples of the refinement's budget

_LARGE_PASS = 2e8  # multiply-adds. Beyond it, greedy k-means++ would take longer than the run
_LOOSEST_TOL, _QUICK_TOL = 1e-3, 3e-3
_QUICK_ROWS_A_CENTER, _MIN_QUICK_ROWS = 20, 10_000


class Plan(NamedTuple):
    k: int
    max_iter: int
    tol: float | None
    incremental: bool
    split_empty: bool
    trim: float
    search: float  # the effort of the refinement; 0 for none

    @property
    def final_tol(self) -> float:
        return TOL if self.tol is None else self.tol

    def start(
        self,
        problem: Problem,
        start: str | Doubles,
        seeds: Iterator[int],
        positions: Indices | None = None,
        *,
        rough: bool = False,
    ) -> _native.Model:
        """A model with its first centres. A `rough` start is one that a search will mend."""
        room = self.k + _native.breathing_room(self.k) if self.search else self.k
        model = problem.model(room, positions, trim=self.trim, seeds=isinstance(start, str))
        is_large = self._pass_work(problem, model) > _LARGE_PASS
        if rough and is_large and not self.trim and isinstance(start, str) and start == "k-means++":
            start = "k-means||"
        initial_centers(problem, model, start, self.k, next(seeds))
        return model

    def fit(self, problem: Problem, start: str | Doubles, seeds: Iterator[int]) -> _native.Model:
        model = self.start(problem, start, seeds, rough=self.search > 0)
        tol = self.final_tol
        if self.tol is None and self.search:  # the last, small gains cost the most passes
            tol = max(tol, min(3e-14 * self._pass_work(problem, model), _LOOSEST_TOL) / self.search)
        model.lloyd(
            self.max_iter, tol, self.incremental, self.split_empty, self.search, next(seeds)
        )
        return model

    def fit_quickly(
        self, problem: Problem, start: str | Doubles, seeds: Iterator[int]
    ) -> _native.Model:
        """Trains on a sample, unless the rows have weights, and then labels them all."""
        n, size = problem.data.n, max(_QUICK_ROWS_A_CENTER * self.k, _MIN_QUICK_ROWS)
        positions = None
        if n > size and problem.data.weights is None:
            positions = np.sort(np.random.default_rng(next(seeds)).choice(n, size, replace=False))
        trained = self.start(problem, start, seeds, positions, rough=True)
        tol = _QUICK_TOL if self.tol is None else self.tol
        if self.search or self.incremental:
            options = self.incremental, self.split_empty, self.search, next(seeds)
            trained.lloyd(self.max_iter, tol, *options)
        else:
            trained.run_roughly(self.max_iter, tol)
        whole = trained if positions is None else problem.model(self.k, trim=self.trim)
        whole.finish_from(trained, self.split_empty)
        return whole

    def _pass_work(self, problem: Problem, model: _native.Model) -> int:
        """Of long rows, where bounds spare little of it; 0 for others."""
        return problem.data.n * self.k * problem.rows.shape[1] if model.is_screened else 0
