"""One plain run of EM on numbers, from a given start, with a ridge in place of the widening."""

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
from ..clustering import clustering_fields
from .mixture import MixtureResult, mixture_fields
from .model import MixtureModel
from .rows import LocalRows
from .search import Fit


class Gaussians(NamedTuple):
    """In the user's units. `spreads` are d x d if tied, k if spherical, and else k x d (x d)."""

    weights: Any = None
    means: Any = None
    spreads: Any = None

    @classmethod
    def of(cls, result: MixtureResult) -> Gaussians:
        model = result._model
        if model.is_diagonal:
            spreads = (
                result.variances[:, 0] if model.covariance == "spherical" else result.variances
            )
        else:
            spreads = model.covariances * np.outer(model.columns.units, model.columns.units)
        return cls(
            result.weights, result.means, spreads[0] if model.covariance == "tied" else spreads
        )


class PlainEM:
    """Runs on the same rows. `ridge` is added to every variance at each step."""

    def __init__(self, X: Any, k: int, covariance: str, ridge: float = 0) -> None:
        self.rows = LocalRows.of(prepare(X, Options(MixtureCells("numeric"))))
        self.k, self.covariance, self.ridge = k, covariance, ridge
        problem, values = self.rows.problem, self.rows.values
        if ridge:  # a constant column has no scale, and another's could put its floor above this
            is_constant = (values == values[0]).all(axis=0)
            units = np.where(is_constant, math.sqrt(ridge), problem.columns.units)
            columns = replace(problem.columns, units=units, inverse_scales=1 / units)
            self.rows.problem = problem._replace(columns=columns)
        d = problem.columns.d
        cells = {"full": k * d * d, "tied": d * d}.get(covariance, k * d)
        what, mend = "{:,} Gaussians in {:,} columns", "Use diagonal ones, or fewer columns."
        require_memory(8 * cells * (12 + self.rows.pool.size), what, mend, (k, d))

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
        if given.spreads is not None and model.is_diagonal:
            model.covariances[..., 0] = given.spreads.reshape(self.k, -1) / columns.units**2
        elif given.spreads is not None:
            model.covariances[:] = given.spreads / np.outer(columns.units, columns.units)
        return model

    def run(
        self, model: MixtureModel, max_iter: int, tol: float, before: float = -math.inf
    ) -> tuple[MixtureResult, list[float]]:
        """The fit, and the mean log likelihood before each step. `before` continues a run."""
        rows, history, converged = self.rows, [before], False
        em = _native.EM(0, 0, ridge=self.ridge)
        while em.n_iter < max_iter and not converged:
            em.max_iter += 1
            rows.iterate(model, em)
            history.append(em.mean_log_likelihood)
            converged = abs(history[-1] - history[-2]) < tol
        fit = Fit(model, em, rows.outcome(model))
        assert fit.outcome.labels is not None
        assert fit.outcome.certainty is not None
        fields = clustering_fields(rows.data, fit.outcome.labels, self.k)
        fields |= mixture_fields(rows.problem, fit) | {"converged": converged}
        return MixtureResult(**fields, certainty=fit.outcome.certainty), history[1:]


def mixture_of(given: Gaussians, covariance: str) -> MixtureResult:
    """A result that is good only for predicting."""
    is_matrix = covariance in ("full", "tied")
    variances: Doubles = given.spreads.diagonal(0, -2, -1) if is_matrix else given.spreads
    deviations = np.sqrt(variances[:, np.newaxis] if covariance == "spherical" else variances)
    typical = np.vstack([given.means - deviations, given.means + deviations])  # to standardise by
    em = PlainEM(typical, len(given.means), covariance)
    return em.run(em.start(None, given), 0, 0)[0]
