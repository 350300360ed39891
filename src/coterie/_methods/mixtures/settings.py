"""A mixture's checked options, and the kinds of covariance that the rows allow."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from ... import _native
from ..._core.checks import one_of, real_number, whole_number
from ..._core.machine import fits_in_memory, require_memory
from ..._core.seeds import integer_seed
from ..._core.types import Seed
from .rows import RowSource

MIN_STARTS, MAX_STARTS = 4, 24


class Settings(NamedTuple):
    k: int
    covariance: str
    init: Any
    n_init: int | None
    max_iter: int
    tol: float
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
            whole_number("max_iter", max_iter, 1),
            real_number("tol", tol, 0),
            integer_seed(seed),
        )


def usable_covariances(rows: RowSource, settings: Settings) -> Sequence[str]:
    """Those asked for that the rows can support and that fit in memory, the simplest first."""
    problem, k, d = rows.problem, settings.k, rows.problem.columns.d
    # With fewer rows, some covariance is singular however they are shared out.
    min_rows = {"spherical": k, "diag": 2 * k, "tied": k + d, "full": k * (d + 1)}
    supported = [name for name, least in min_rows.items() if least <= problem.size or not d]
    asked = settings.covariance
    if asked != "auto" and asked not in supported:
        raise ValueError(
            f'covariance="{asked}" needs at least {min_rows[asked]:,} rows for k={k} components '
            f'in {d:,} numeric columns, and X has {problem.n:,}. Use covariance="{supported[-1]}" '
            'or "auto", or lower k'
        )
    wanted = [asked]
    if asked == "auto":  # copies and weights add no rank, and BIC would reward a singular fit
        enough = [name for name in supported if min_rows[name] <= problem.n_distinct]
        wanted = enough if d and enough else supported[:1]
    n_bytes = {name: _bytes_needed(rows, settings, name) for name in wanted}
    what = f'k={k:,} components with covariance="{wanted[0]}"'
    advice = 'Use covariance="diag", lower k, or drop columns, such as those that hold ids.'
    require_memory(n_bytes[wanted[0]], what, advice)
    return [name for name in wanted if fits_in_memory(n_bytes[name])]


def _bytes_needed(rows: RowSource, settings: Settings, covariance: str) -> float:
    """For the models in trial, the partial sums, and each thread's scratch."""
    problem, k, d = rows.problem, settings.k, rows.problem.columns.d
    matrix = d * d if covariance in ("full", "tied") else 0
    model = (k + 8) * (3 * d + int(problem.columns.first_levels[-1]))
    model += matrix * (k if covariance == "full" else 1)
    scratch = matrix * (2 * k + 18 if problem.has_missing else 2)
    n_models = (settings.n_init or MIN_STARTS) if settings.init is None else 1
    return 8.0 * ((n_models + 10) * model + (rows.pool.size + 1) * scratch)
