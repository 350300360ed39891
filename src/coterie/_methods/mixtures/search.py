"""The default search: many starts run briefly, and the best continue."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ... import _native
from ..._core.checks import TooFewRowsError
from ..._core.types import Indices
from ..._input import Data
from .model import MixtureModel
from .rows import LocalRows, Outcome, Problem, RowSource
from .starts import first_model, partitions

MIN_STARTS, _MAX_STARTS = 4, 24
_FIRST_STEPS_WORK = 1e8  # multiply-adds that one E step of all the starts may take
_ROUNDS = (10, 4), (40, 3)  # after so many steps, one trial in so many goes on


class Limits(NamedTuple):
    max_iter: int
    tol: float


class Fit(NamedTuple):
    model: MixtureModel
    em: _native.EM
    outcome: Outcome

    @property
    def is_whole(self) -> bool:
        """Whether each component is the likeliest for some row."""
        return bool(self.outcome.sizes.all())

    def bic(self, problem: Problem) -> float:
        return _bic(problem, self.model, self.outcome.mean_log_likelihood)


def _bic(problem: Problem, model: MixtureModel, mean_log_likelihood: float) -> float:
    count = problem.columns.count_parameters(model.k, model.covariance)
    return count * math.log(problem.size) - 2 * problem.size * mean_log_likelihood


def finish(rows: RowSource, model: MixtureModel, em: _native.EM) -> Fit:
    rows.iterate(model, em)
    return Fit(model, em, rows.outcome(model))


class _Trial:
    """A run that can be paused."""

    def __init__(self, rows: RowSource, start: MixtureModel, limits: Limits) -> None:
        self.rows, self.start, self.limits = rows, start, limits
        self.model = start.copy()
        self.model.floors[:] = 0  # it may outgrow the few rows that it started with
        self.em = _native.EM(*limits, rows.problem.collapse_share)

    def run(self, steps: int) -> float:
        """Continue to `steps` steps in all. Returns the mean log likelihood before the last."""
        self.em.max_iter = min(steps, self.limits.max_iter)
        self.rows.iterate(self.model, self.em)
        return self.em.mean_log_likelihood

    def finish(self) -> Fit:
        self.em.max_iter = self.limits.max_iter
        return finish(self.rows, self.model, self.em)

    def whole(self) -> Fit:
        """As `finish`, but if a component ends up empty, stop at an earlier step where none is."""
        fit = self.finish()
        while not fit.is_whole and fit.em.n_iter:
            fit = _Trial(self.rows, self.start, Limits(fit.em.n_iter // 2, 0)).finish()
        return fit


def search(
    rows: RowSource,
    k: int,
    covariances: Sequence[str],
    n_init: int | None,
    limits: Limits,
    seed: int,
) -> Fit:
    """The fit with the lowest BIC among the best of each covariance."""
    problem, random = rows.problem, np.random.default_rng(seed)
    sample = _sample(rows, k, random)
    counts = [1 if k == 1 else n_init or _affordable(sample, k, name) for name in covariances]
    starts = list(itertools.islice(partitions(sample, k, random), max(counts)))
    found = [
        _best_fit(sample, _distinct(starts[:count]), k, name, limits)
        for name, count in zip(covariances, counts, strict=True)
    ]
    if not (fits := [fit for fit in found if fit.is_whole]):
        raise ValueError(
            f"in every fit, one of the k={k} components is the likeliest for no row; lower k, or "
            "try another covariance"
        )
    if sample is rows:
        return min(fits, key=lambda fit: fit.bic(problem))
    trials = [_Trial(rows, fit.model, limits) for fit in fits]
    if len(trials) > 1:  # larger models overfit a sample, so compare on all the rows
        trials.sort(key=lambda trial: _bic(problem, trial.model, trial.run(2)))
    return trials[0].whole()


def _affordable(rows: LocalRows, k: int, covariance: str) -> int:
    """The number of starts that fit in the budget."""
    work = rows.data.n * rows.problem.columns.count_parameters(k, covariance)
    return int(np.clip(_FIRST_STEPS_WORK / work, MIN_STARTS, _MAX_STARTS))


def _sample(rows: RowSource, k: int, random: np.random.Generator) -> LocalRows:
    """Enough rows to tell good starts from bad, weighted to stand for all.

    The rows that a rough fit finds least likely are always among them, or a small, far cluster
    would be missed.
    """
    problem = rows.problem
    size = max(4000, 5 * k * (problem.columns.d + 20))
    if problem.n <= 2 * size:
        return rows.local()
    drawn = rows.draw(size, int(random.integers(2**63)))
    pilot = LocalRows(Data.of(problem.schema, rows.pool, drawn.values), problem)
    try:
        groups = next(partitions(pilot, k, random))
    except TooFewRowsError:
        groups = np.zeros(size, np.intp)
    odd = rows.least_likely(first_model(pilot, groups, groups.max() + 1, "diag"), size // 16)
    usual = drawn.values[~np.isin(drawn.positions, odd.positions)]
    rest = max(problem.total_weight - odd.weights.sum(), 0) / max(len(usual), 1)
    weights = np.append(odd.weights, np.full(len(usual), rest))
    data = Data.of(problem.schema, rows.pool, np.vstack([odd.values, usual]), weights)
    return LocalRows(data, problem)


def _distinct(starts: Iterable[Indices]) -> list[Indices]:
    """One of each partition, however its groups are numbered."""
    found: dict[bytes, Indices] = {}
    for labels in starts:
        last_rows = np.empty(labels.max() + 1, np.intp)
        last_rows[labels] = np.arange(len(labels))
        found.setdefault(last_rows[labels].tobytes(), labels)
    return list(found.values())


def _overfit(problem: Problem, model: MixtureModel) -> float:
    """The gain in mean log likelihood that small components owe to overfitting their few rows.

    This is the term that Hurvich and Tsai's corrected AIC adds. It keeps a thin component through a
    few rows from beating a real cluster.
    """
    d = problem.columns.d
    if model.covariance == "tied" or not d:
        return 0
    of_one_component = {
        "full": (d * (d + 3) / 2, d + 2),
        "diag": (2 * d, 3),
        "spherical": (d + 1, 1 + 2 / d),
    }
    n_parameters, rows_spent = of_one_component[model.covariance]
    rows_left = np.maximum(model.weights * problem.size - rows_spent, 1)
    return float((n_parameters * rows_spent / rows_left).sum()) / problem.size


def _best_fit(
    rows: LocalRows, starts: Sequence[Indices], k: int, covariance: str, limits: Limits
) -> Fit:
    problem = rows.problem
    trials = [_Trial(rows, first_model(rows, labels, k, covariance), limits) for labels in starts]
    first = trials[0]
    for steps, one_in in _ROUNDS:
        trials.sort(key=lambda trial: -(trial.run(steps) - _overfit(problem, trial.model)))
        del trials[math.ceil(len(trials) / one_in) :]
    fits = [trial.whole() for trial in trials]
    whole = [fit for fit in fits if fit.is_whole] or [first.whole()]
    return max(
        whole, key=lambda fit: fit.outcome.mean_log_likelihood - _overfit(problem, fit.model)
    )
