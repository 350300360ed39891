"""The runs of one call of `kmeans`, and how their effort follows the size of the job."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ... import _native
from ..._core.types import Indices
from .limits import SizeLimits
from .problem import TOL, Problem
from .starts import Start, initial_centers

EFFORTS = {"quick": 0.1, "normal": 1.0, "thorough": 30.0}  # multiples of the refinement's budget

_LARGE_PASS = 2e8  # multiply-adds. Beyond it, greedy k-means++ would take longer than the run
_MAX_TOL, _QUICK_TOL = 1e-3, 3e-3
_QUICK_ROWS_PER_CENTER, _MIN_QUICK_ROWS = 20, 10_000


class Runs(NamedTuple):
    """The rows and the checked options. A run chooses first centres, iterates, and may refine."""

    problem: Problem
    seeds: Iterator[int]
    k: int
    max_iter: int
    tol: float | None
    incremental: bool
    split_empty: bool
    trim: float
    limits: SizeLimits
    effort: float  # of the refinement; 0 for none
    is_quick: bool

    def best(self, start: Start, n_init: int) -> _native.Model:
        """The cheapest of `n_init` runs, or the only one if nothing in them is random."""
        n_runs = n_init if isinstance(start, str) or self.effort else 1
        return min((self._run(start) for _ in range(n_runs)), key=lambda model: model.cost)

    def best_of_one_column(self, start: Start, n_init: int) -> _native.Model:
        """From the exact optimum, so that only size limits leave anything to search for."""
        if isinstance(start, str):
            start = self.problem.sample().natural_breaks(self.k)
        if not self.limits:
            return self._run_lloyd(start, effort=0)
        n_runs = n_init if self.effort else 1
        runs = (self._run_within_limits(start, unlimited_effort=0) for _ in range(n_runs))
        best = min(runs, key=lambda model: model.cost)
        if (np.diff(best.centers(), axis=0) < 0).any():  # the centres are promised in rising order
            best.start_at(np.sort(best.centers(), axis=0))
            self.limits.iterate(self.problem.data, best, self.max_iter, self._tol_or(TOL))
        return best

    def _run(self, start: Start) -> _native.Model:
        if self.limits:
            return self._run_within_limits(start, self.effort)
        if self.is_quick:
            return self._run_on_sample(start)
        return self._run_lloyd(start, self.effort)

    def _run_lloyd(self, start: Start, effort: float) -> _native.Model:
        model, tol = self._new_model(start, effort), self._tol_or(TOL)
        if self.tol is None and effort:  # the last, small gains cost the most passes
            tol = max(tol, min(3e-14 * self._pass_work(model), _MAX_TOL) / effort)
        self._iterate(model, tol, effort)
        return model

    def _run_within_limits(self, start: Start, unlimited_effort: float) -> _native.Model:
        if self.effort:  # the search within limits starts from the best fit without them
            model = self._run_lloyd(start, unlimited_effort)
        else:
            model = self._new_model(start, effort=0)
        data, tol = self.problem.data, self._tol_or(TOL)
        self.limits.iterate(data, model, self.max_iter, tol, self.effort, next(self.seeds))
        return model

    def _run_on_sample(self, start: Start) -> _native.Model:
        """Train on a sample, unless the rows have weights, and then label them all."""
        data, positions = self.problem.data, None
        size = max(_QUICK_ROWS_PER_CENTER * self.k, _MIN_QUICK_ROWS)
        if data.n > size and data.weights is None:
            rng = np.random.default_rng(next(self.seeds))
            positions = np.sort(rng.choice(data.n, size, replace=False))
        trained = self._new_model(start, self.effort, positions)
        if self.effort or self.incremental:
            self._iterate(trained, self._tol_or(_QUICK_TOL), self.effort)
        else:
            trained.run_roughly(self.max_iter, self._tol_or(_QUICK_TOL))
        model = trained if positions is None else self.problem.model(self.k, trim=self.trim)
        model.finish_from(trained, self.split_empty)
        return model

    def _new_model(
        self, start: Start, effort: float, positions: Indices | None = None
    ) -> _native.Model:
        """A model with its first centres."""
        capacity = self.k + _native.breathing_room(self.k) if effort else self.k
        is_drawn = isinstance(start, str)
        model = self.problem.model(capacity, positions, trim=self.trim, seeding=is_drawn)
        # A rougher start will do where the refinement mends it, or where speed comes first.
        may_be_rough = effort > 0 or (self.is_quick and not self.limits)
        is_large = self._pass_work(model) > _LARGE_PASS
        if may_be_rough and is_large and not self.trim and is_drawn and start == "k-means++":
            start = "k-means||"
        initial_centers(self.problem, model, start, self.k, next(self.seeds))
        return model

    def _iterate(self, model: _native.Model, tol: float, effort: float) -> None:
        seed = next(self.seeds)
        model.lloyd(self.max_iter, tol, self.incremental, self.split_empty, effort, seed)

    def _tol_or(self, default: float) -> float:
        return default if self.tol is None else self.tol

    def _pass_work(self, model: _native.Model) -> int:
        """The multiply-adds of a pass over long rows. 0 for short ones, where bounds skip most."""
        n, d = self.problem.rows.shape
        return n * self.k * d if model.is_screened else 0
