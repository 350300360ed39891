"""Mini-batch k-means (Sculley, 2010): a centre is the mean of the rows that it has been given."""

from __future__ import annotations

import numpy as np

from ..._core.types import Doubles
from ..._input import Data
from .assignment import KeptCenters, fold_in, result_fields
from .kmeans import KMeansResult
from .problem import Problem

_ROWS_A_CENTER = 10  # between two checks for centres with too little mass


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
        """Folds a batch in, and gives its cost before that."""
        problem = self._problem(batch)
        found = self.kept.assign(problem)
        self.rows_since_look += batch.n
        is_due = self.rows_since_look >= _ROWS_A_CENTER * len(self.masses) or not self.masses.all()
        moves = fold_in(problem, found.labels, self.kept.values, self.masses)
        self.kept = self.kept.with_moves(problem, *moves)
        if is_due:
            self._move_starved(problem)
        self.n_steps += 1
        return float(problem.as_costs(found.cluster_costs).sum())

    def run(
        self, data: Data, size: int, most_steps: int, least_shift: float, patience: float
    ) -> tuple[Data, float]:
        """Steps through random batches. Gives the last, and an estimate of the cost of all rows.

        It stops once the centres' squared shift is below `least_shift`, or the running mean of the
        batches' costs has not fallen for `patience` steps.
        """
        totals = None if data.weights is None else data.weights.cumsum()
        total = data.n if totals is None else totals[-1]
        smoothing = min(2 * size / (data.n + 1), 1)
        mean, best, best_step = 0.0, np.inf, 0
        for step in range(most_steps):
            draws = self.random.random(size) * total
            rows = draws.astype(np.intp) if totals is None else totals.searchsorted(draws, "right")
            batch, before = data.subset(rows), self.kept.values
            cost = self.step(batch) / size
            mean += (cost - mean) * (smoothing if step > 1 else 1)  # the first is the start's
            if mean < best or step == 1:
                best, best_step = mean, step
            is_still = least_shift > 0 and np.square(self.kept.values - before).sum() <= least_shift
            if step and (is_still or step - best_step >= patience):
                break
        return batch, mean * total

    def result(self, data: Data) -> KMeansResult:
        """These rows at their nearest centres."""
        problem = self._problem(data)
        fields = result_fields(problem, self.kept.values, self.kept.assign(problem), 0.0, np.inf)
        fields |= {"masses": self.masses.copy(), "n_iter": self.n_steps, "converged": False}
        return KMeansResult(**fields)

    def _problem(self, data: Data) -> Problem:
        return Problem(data, self.kept.values, self.kept.largest)

    def _move_starved(self, problem: Problem) -> None:
        data, masses, self.rows_since_look = problem.data, self.masses, 0
        rows = np.arange(data.n) if data.weights is None else np.flatnonzero(data.weights)
        count = min(int((masses < self.starved * masses.max()).sum()), len(rows) // 2)
        if count:
            ranked = np.argsort(masses, kind="stable")
            moved = np.sort(ranked[:count])
            new = data.copy_rows(self.random.choice(rows, count, replace=False))
            new = new if isinstance(new, np.ndarray) else new.toarray()
            self.kept = self.kept.with_moves(problem, moved, new.astype(float))
            masses[moved] = masses[ranked[count]]  # or they would be moved again at once
