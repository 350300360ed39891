"""A mixture's options, and the fit that they ask for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ... import _native
from ..._core.checks import one_of, real_number, too_few_rows, whole_number
from ..._core.machine import fits_in_memory, require_memory
from ..._core.seeds import integer_seed
from ..._core.types import Seed
from ..kprototypes import given_start
from .rows import RowSource
from .search import MIN_STARTS, Fit, Limits, finish, search
from .starts import first_model


class Settings(NamedTuple):
    k: int
    covariance: str
    init: Any
    n_init: int | None
    limits: Limits
    seed: int

    @classmethod
    def checked(
        cls,
        k: int,
        covariance: str,
        init: Any,
        n_init: int | None,
        max_iter: int,
        tol: float,
        seed: Seed,
    ) -> Settings:
        if isinstance(init, str):
            raise ValueError(f"init must be a table of k centres, or be left out; it is {init!r}")
        return cls(
            whole_number("k", k, 1),
            one_of("covariance", covariance, ("auto", *_native.COVARIANCES)),
            init,
            None if n_init is None else whole_number("n_init", n_init, 1),
            Limits(whole_number("max_iter", max_iter, 1), real_number("tol", tol, 0)),
            integer_seed(seed),
        )


def fit_rows(rows: RowSource, settings: Settings) -> Fit:
    problem, k = rows.problem, settings.k
    if k > problem.n:
        raise too_few_rows(k, rows.local().data.count_distinct())
    covariances = _usable_covariances(rows, settings)
    if settings.init is None:
        return search(rows, k, covariances, settings.n_init, settings.limits, settings.seed)
    usual = np.full(problem.schema.n_columns, np.nan)
    usual[problem.columns.numeric] = problem.columns.origins
    labels = rows.nearest(given_start(problem.schema, settings.init, k, usual))

    def fit(covariance: str) -> Fit:
        model = first_model(rows, labels, k, covariance)
        if not model.weights.all():
            raise ValueError(
                f"no row is nearest to row {model.weights.argmin()} of init, so that component has "
                "no start; move it, or lower k"
            )
        return finish(rows, model, _native.EM(*settings.limits))

    return min(map(fit, covariances), key=lambda found: found.bic(problem))


def _usable_covariances(rows: RowSource, settings: Settings) -> Sequence[str]:
    """Those asked for that the rows can support and that fit in memory, the simplest first."""
    problem, k, d = rows.problem, settings.k, rows.problem.columns.d
    # With fewer rows, some covariance is singular however they are shared out.
    least_rows = {"spherical": k, "diag": 2 * k, "tied": k + d, "full": k * (d + 1)}
    supported = [name for name, least in least_rows.items() if least <= problem.size or not d]
    asked = settings.covariance
    if asked != "auto" and asked not in supported:
        raise ValueError(
            f'covariance="{asked}" needs at least {least_rows[asked]:,} rows for k={k} components '
            f'in {d:,} numeric columns, and X has {problem.n:,}. Use covariance="{supported[-1]}" '
            'or "auto", or lower k'
        )
    wanted = [asked]
    if asked == "auto":  # copies and weights add no rank, and BIC would reward a singular fit
        enough = [name for name in supported if least_rows[name] <= problem.n_distinct]
        wanted = enough if d and enough else supported[:1]
    needs = {name: _bytes_needed(rows, settings, name) for name in wanted}
    what = f'k={k:,} components with covariance="{wanted[0]}"'
    mend = 'Use covariance="diag", lower k, or drop columns, such as those that hold ids.'
    require_memory(needs[wanted[0]], what, mend)
    return [name for name in wanted if fits_in_memory(needs[name])]


def _bytes_needed(rows: RowSource, settings: Settings, covariance: str) -> float:
    """For the models in trial, the partial sums, and each thread's scratch."""
    problem, k, d = rows.problem, settings.k, rows.problem.columns.d
    is_matrix = covariance in ("full", "tied")
    matrices = (k if covariance == "full" else 1) * d * d * is_matrix
    model = matrices + (k + 8) * (3 * d + int(problem.columns.first_levels[-1]))
    scratch = is_matrix * d * d * (2 + (2 * k + 16) * problem.has_missing)
    n_models = (settings.n_init or MIN_STARTS) if settings.init is None else 1
    return 8.0 * ((n_models + 10) * model + (rows.pool.size + 1) * scratch)
