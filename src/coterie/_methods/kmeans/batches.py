"""Mini-batch k-means (Sculley, 2010): a centre is the mean of the rows that it has been given."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..._core.arrays import cluster_totals, renumber_kept
from ..._core.types import Doubles, Indices
from ..._input import Data
from .assignment import KeptCenters, result_fields
from .problem import Problem

_ROWS_PER_CENTER = 10  # between two checks for centres with too little mass


def add_batch(
    problem: Problem, labels: Indices, centers: Doubles, masses: Doubles
) -> tuple[Indices, Doubles]:
    """Update `masses` in place. Returns the clusters that got rows, and their new centres."""
    kept = np.flatnonzero(labels >= 0)
    if not len(kept):
        return kept, centers[:0]
    got_rows = cluster_totals(labels, len(centers)) > 0
    moved = np.flatnonzero(got_rows)
    batch = problem.model(len(moved), kept)
    batch.start_with_groups(renumber_kept(labels[kept], got_rows), len(moved))
    sums, weights = problem.from_model(batch.sums().sum(axis=1)), batch.weights().sum(axis=1)
    moved, sums, weights = moved[weights > 0], sums[weights > 0], weights[weights > 0, np.newaxis]
    old = centers[moved]
    if problem.center == "direction":
        sums += masses[moved, np.newaxis] * old
        lengths = np.linalg.norm(sums, axis=1, keepdims=True)
        masses[moved] = lengths[:, 0]
        return moved, np.divide(sums, lengths, old, where=lengths > 0)
    masses[moved] += weights[:, 0]
    return moved, old + (sums - weights * old) / masses[moved, np.newaxis]


class Batches:
    """Centres that follow one batch after another.

    A centre with less than the share `starved` of the greatest mass moves to a random row.
    """

    def __init__(
        self, centers: Doubles, masses: Doubles, starved: float, random: np.random.Generator
    ) -> None:
        self.kept, self.masses = KeptCenters(np.array(centers, float, order="C")), masses.copy()
        self.starved, self.random = starved, random
        self.n_steps = self.rows_since_look = 0

    def step(self, batch: Data) -> float:
        """Move the centres by one batch. Returns its cost before the move."""
        problem = self._problem(batch)
        found = self.kept.assign(problem)
        self.rows_since_look += batch.n
        interval = _ROWS_PER_CENTER * len(self.masses)
        is_due = self.rows_since_look >= interval or not self.masses.all()
        moves = add_batch(problem, found.labels, self.kept.values, self.masses)
        self.kept = self.kept.with_moves(problem, *moves)
        if is_due:
            self._reassign_starved(problem)
        self.n_steps += 1
        return float(problem.as_costs(found.cluster_costs).sum())

    def run(
        self, data: Data, size: int, max_steps: int, min_shift: float, patience: float
    ) -> tuple[Data, float]:
        """Step through random batches. Returns the last, and an estimate of the total cost.

        It stops once the centres' squared shift is below `min_shift`, or the running mean of the
        batches' costs has not fallen for `patience` steps.
        """
        totals = None if data.weights is None else data.weights.cumsum()
        total = data.n if totals is None else totals[-1]
        smoothing = min(2 * size / (data.n + 1), 1)
        mean, best, best_step = 0.0, np.inf, 0
        for step in range(max_steps):
            draws = self.random.random(size) * total
            rows = draws.astype(np.intp) if totals is None else totals.searchsorted(draws, "right")
            batch, before = data.subset(rows), self.kept.values
            cost = self.step(batch) / size
            # The first cost is that of the initial centres, so the mean starts at the second.
            mean += (cost - mean) * (smoothing if step > 1 else 1)
            if mean < best or step == 1:
                best, best_step = mean, step
            converged = min_shift > 0 and np.square(self.kept.values - before).sum() <= min_shift
            if step and (converged or step - best_step >= patience):
                break
        return batch, mean * total

    def fields(self, data: Data) -> dict[str, Any]:
        """The fields of a `KMeansResult`, with these rows at their nearest centres."""
        problem = self._problem(data)
        fields = result_fields(problem, self.kept.values, self.kept.assign(problem), 0.0, np.inf)
        return fields | {"masses": self.masses.copy(), "n_iter": self.n_steps, "converged": False}

    def _problem(self, data: Data) -> Problem:
        return Problem(data, self.kept.values, self.kept.largest)

    def _reassign_starved(self, problem: Problem) -> None:
        self.rows_since_look = 0
        data, masses = problem.data, self.masses
        rows = np.arange(data.n) if data.weights is None else np.flatnonzero(data.weights)
        count = min(int((masses < self.starved * masses.max()).sum()), len(rows) // 2)
        if count:
            ranked = np.argsort(masses, kind="stable")
            moved = np.sort(ranked[:count])
            new = data.copy_rows(self.random.choice(rows, count, replace=False))
            new = new if isinstance(new, np.ndarray) else new.toarray()
            self.kept = self.kept.with_moves(problem, moved, new.astype(float))
            masses[moved] = masses[ranked[count]]  # or they would be moved again at once
