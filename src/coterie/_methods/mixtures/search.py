"""The search for the best mixture: many starts run briefly, and the best continue.

This is the short-run strategy of Biernacki, Celeux and Govaert (2003), for each covariance.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ... import _native
from ..._core.checks import TooFewRowsError, too_few_rows
from ..._core.types import Indices
from ..._input import Data
from ..kprototypes import given_start
from .model import MixtureModel
from .rows import LocalRows, Outcome, Problem, RowSource
from .settings import MAX_STARTS, MIN_STARTS, Settings, usable_covariances
from .starts import initial_model, partitions

_FIRST_STEPS_WORK = 1e8  # multiply-adds that one E step of all the starts may take
_ROUNDS = (10, 4), (40, 3)  # after so many steps, one trial in so many goes on


class Fit(NamedTuple):
    model: MixtureModel
    em: _native.EM
    outcome: Outcome

    @property
    def has_empty_cluster(self) -> bool:
        """Whether some component is the likeliest for no row."""
        return not self.outcome.sizes.all()

    def bic(self, problem: Problem) -> float:
        return _bic(problem, self.model, self.outcome.mean_log_likelihood)


class _Trial:
    """A run of EM that can be paused."""

    def __init__(self, rows: RowSource, start: MixtureModel, max_iter: int, tol: float) -> None:
        self.rows, self.start, self.max_iter = rows, start, max_iter
        self.model = start.copy()
        self.model.floors[:] = 0  # a component may outgrow the few rows that it started with
        self.em = _native.EM(max_iter, tol, rows.problem.collapse_share)

    def run(self, steps: int) -> float:
        """Continue to `steps` steps in all. Returns the mean log likelihood before the last."""
        self.em.max_iter = min(steps, self.max_iter)
        self.rows.iterate(self.model, self.em)
        return self.em.mean_log_likelihood

    def finish(self) -> Fit:
        """Run to the end. If that leaves a cluster empty, run again for half as many steps."""
        self.run(self.max_iter)
        fit = Fit(self.model, self.em, self.rows.outcome(self.model))
        if fit.has_empty_cluster and self.em.n_iter:
            return _Trial(self.rows, self.start, self.em.n_iter // 2, tol=0).finish()
        return fit


def fit_rows(rows: RowSource, settings: Settings) -> Fit:
    """Find the best fit for each usable covariance, and keep the one with the lowest BIC."""
    problem = rows.problem
    if settings.k > problem.n:
        raise too_few_rows(settings.k, rows.local().data.count_distinct())
    covariances = usable_covariances(rows, settings)
    if settings.init is None:
        fits = _search(rows, covariances, settings)
    else:
        fits = _fit_from_centers(rows, covariances, settings)
    return min(fits, key=lambda fit: fit.bic(problem))


def _fit_from_centers(
    rows: RowSource, covariances: Sequence[str], settings: Settings
) -> Iterator[Fit]:
    problem = rows.problem
    usual = np.full(problem.schema.n_columns, np.nan)
    usual[problem.columns.numeric] = problem.columns.origins
    labels = rows.nearest(given_start(problem.schema, settings.init, settings.k, usual))
    for covariance in covariances:
        model = initial_model(rows, labels, settings.k, covariance)
        if not model.weights.all():
            raise ValueError(
                f"no row is nearest to row {model.weights.argmin()} of init, so that component has "
                "no start; move it, or lower k"
            )
        em = _native.EM(settings.max_iter, settings.tol)
        rows.iterate(model, em)
        yield Fit(model, em, rows.outcome(model))


def _search(rows: RowSource, covariances: Sequence[str], settings: Settings) -> Iterable[Fit]:
    """Try the starts on a sample. If that is not all the rows, only the best fit is finished."""
    k, rng = settings.k, np.random.default_rng(settings.seed)
    sample = _sample(rows, k, rng)
    counts = [_count_starts(sample, covariance, settings) for covariance in covariances]
    starts = list(itertools.islice(partitions(sample, k, rng), max(counts)))
    fits = [
        _best_of_starts(sample, _distinct(starts[:count]), covariance, settings)
        for covariance, count in zip(covariances, counts, strict=True)
    ]
    fits = [fit for fit in fits if not fit.has_empty_cluster]
    if not fits:
        raise ValueError(
            f"in every fit, one of the k={k} components is the likeliest for no row; lower k, or "
            "try another covariance"
        )
    if sample is rows:
        return fits
    trials = [_Trial(rows, fit.model, settings.max_iter, settings.tol) for fit in fits]
    if len(trials) > 1:  # larger models overfit a sample, so compare on all the rows
        trials.sort(key=lambda trial: _bic(rows.problem, trial.model, trial.run(2)))
    return [trials[0].finish()]


def _best_of_starts(
    rows: LocalRows, starts: Sequence[Indices], covariance: str, settings: Settings
) -> Fit:
    """Each round runs the trials further, and drops all but the best of them."""

    def score(model: MixtureModel, mean_log_likelihood: float) -> float:
        return mean_log_likelihood - _overfit_penalty(rows.problem, model)

    models = (initial_model(rows, labels, settings.k, covariance) for labels in starts)
    trials = [_Trial(rows, model, settings.max_iter, settings.tol) for model in models]
    from_kmeans = trials[0]
    for steps, one_in in _ROUNDS:
        trials.sort(key=lambda trial: -score(trial.model, trial.run(steps)))
        del trials[math.ceil(len(trials) / one_in) :]
    fits = [fit for fit in map(_Trial.finish, trials) if not fit.has_empty_cluster]
    if not fits:
        return from_kmeans.finish()
    return max(fits, key=lambda fit: score(fit.model, fit.outcome.mean_log_likelihood))


def _count_starts(rows: LocalRows, covariance: str, settings: Settings) -> int:
    if settings.k == 1:
        return 1
    work = rows.data.n * rows.problem.columns.count_parameters(settings.k, covariance)
    return settings.n_init or int(np.clip(_FIRST_STEPS_WORK / work, MIN_STARTS, MAX_STARTS))


def _sample(rows: RowSource, k: int, rng: np.random.Generator) -> LocalRows:
    """Enough rows to tell good starts from bad, weighted to stand for all.

    The rows that a rough fit finds least likely are always among them, or a small, far cluster
    would be missed.
    """
    problem = rows.problem
    size = max(4000, 5 * k * (problem.columns.d + 20))
    if problem.n <= 2 * size:
        return rows.local()
    drawn = rows.draw(size, int(rng.integers(2**63)))
    pilot = LocalRows(Data.of(problem.schema, rows.pool, drawn.values), problem)
    try:
        groups = next(partitions(pilot, k, rng))
    except TooFewRowsError:
        groups = np.zeros(size, np.intp)
    rough = initial_model(pilot, groups, groups.max() + 1, "diag")
    unlikely = rows.least_likely(rough, size // 16)
    # The unlikely rows keep their own weights, and the other drawn rows share the rest.
    others = drawn.values[~np.isin(drawn.positions, unlikely.positions)]
    weight_each = max(problem.total_weight - unlikely.weights.sum(), 0) / max(len(others), 1)
    weights = np.append(unlikely.weights, np.full(len(others), weight_each))
    data = Data.of(problem.schema, rows.pool, np.vstack([unlikely.values, others]), weights)
    return LocalRows(data, problem)


def _distinct(starts: Iterable[Indices]) -> list[Indices]:
    """One of each partition, however its groups are numbered."""
    found: dict[bytes, Indices] = {}
    for labels in starts:
        last_rows = np.empty(labels.max() + 1, np.intp)
        last_rows[labels] = np.arange(len(labels))
        found.setdefault(last_rows[labels].tobytes(), labels)
    return list(found.values())


def _bic(problem: Problem, model: MixtureModel, mean_log_likelihood: float) -> float:
    count = problem.columns.count_parameters(model.k, model.covariance)
    return count * math.log(problem.size) - 2 * problem.size * mean_log_likelihood


def _overfit_penalty(problem: Problem, model: MixtureModel) -> float:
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
