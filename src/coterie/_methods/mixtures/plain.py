"""EM as scikit-learn runs it: on numbers, from one start, with a ridge added to the variances."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ... import _native
from ..._core.machine import require_memory
from ..._core.types import Doubles, Indices
from ..._input import Options, prepare
from ..._metrics import MixtureCells
from .mixture import MixtureResult, local_result
from .model import MixtureModel
from .rows import LocalRows
from .search import Fit


class Gaussians(NamedTuple):
    """In the user's units. `covariances` has the shape of scikit-learn's ``covariances_``."""

    weights: Any = None
    means: Any = None
    covariances: Any = None

    @classmethod
    def of(cls, result: MixtureResult) -> Gaussians:
        model = result._model
        if model.is_diagonal:
            variances = result.variances
            covariances = variances[:, 0] if model.covariance == "spherical" else variances
        else:
            matrices = model.covariances * np.outer(model.columns.units, model.columns.units)
            covariances = matrices[0] if model.covariance == "tied" else matrices
        return cls(result.weights, result.means, covariances)


class PlainEM:
    """The prepared rows, for any number of runs. Each step adds `ridge` to every variance."""

    def __init__(self, X: Any, k: int, covariance: str, ridge: float = 0) -> None:
        self.rows = LocalRows.of(prepare(X, Options(MixtureCells("numeric"))))
        self.k, self.covariance, self.ridge = k, covariance, ridge
        problem, values = self.rows.problem, self.rows.values
        if ridge:  # with a borrowed scale, a constant column's floor could be above the ridge
            is_constant = (values == values[0]).all(axis=0)
            units = np.where(is_constant, math.sqrt(ridge), problem.columns.units)
            columns = replace(problem.columns, units=units, inverse_scales=1 / units)
            self.rows.problem = problem._replace(columns=columns)
        d = problem.columns.d
        cells = {"full": k * d * d, "tied": d * d}.get(covariance, k * d)
        what, advice = "{:,} Gaussians in {:,} columns", "Use diagonal ones, or fewer columns."
        require_memory(8 * cells * (12 + self.rows.pool.size), what, advice, (k, d))

    def start(self, labels: Indices | None, given: Gaussians) -> MixtureModel:
        """The `given` parameters and, for those that are None, those of the labelled groups."""
        rows, columns = self.rows, self.rows.problem.columns
        model = MixtureModel.standard(columns, self.k, self.covariance)
        if labels is not None:
            em = _native.EM(1, 0, ridge=self.ridge)
            em.maximize(rows.pool, model, rows.sums(model, labels))
        if given.weights is not None:
            model.weights[:] = given.weights
        if given.means is not None:
            model.means[:] = (given.means - columns.origins) / columns.units
        if given.covariances is not None and model.is_diagonal:
            model.covariances[..., 0] = given.covariances.reshape(self.k, -1) / columns.units**2
        elif given.covariances is not None:
            model.covariances[:] = given.covariances / np.outer(columns.units, columns.units)
        return model

    def run(
        self, model: MixtureModel, max_iter: int, tol: float, before: float = -math.inf
    ) -> tuple[MixtureResult, list[float]]:
        """The fit, and the mean log likelihood before each step. `before` continues a run."""
        em, history = _native.EM(0, tol, ridge=self.ridge, mean_log_likelihood=before), []
        while em.n_iter < max_iter and not em.converged:
            em.max_iter += 1
            self.rows.iterate(model, em)
            history.append(em.mean_log_likelihood)
        return local_result(self.rows, Fit(model, em, self.rows.outcome(model))), history


def mixture_of(given: Gaussians, covariance: str) -> MixtureResult:
    """A result that is good only for predicting."""
    is_matrix = covariance in ("full", "tied")
    variances: Doubles = given.covariances.diagonal(0, -2, -1) if is_matrix else given.covariances
    deviations = np.sqrt(variances[:, np.newaxis] if covariance == "spherical" else variances)
    typical = np.vstack([given.means - deviations, given.means + deviations])  # to standardise by
    em = PlainEM(typical, len(given.means), covariance)
    return em.run(em.start(None, given), 0, 0)[0]
