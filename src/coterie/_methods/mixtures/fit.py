"""Mixtures of Gaussians and latent classes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from ... import _native
from ..._core.checks import one_of, real_number, too_few_rows, whole_number
from ..._core.machine import fits_in_memory, require_memory
from ..._core.seeds import integer_seed
from ..._core.types import Missing, ProgressOption, Scale, Seed
from ..._input import Options, prepare
from ..._input.coding import Kinds
from ..._metrics import MixtureCells
from ..clustering import clustering_fields
from ..kprototypes import given_start
from .result import MixtureResult
from .rows import LocalRows, Problem, RowSource
from .search import MIN_STARTS, Fit, Limits, finish, search
from .starts import first_model

Covariance: TypeAlias = Literal["auto", "full", "tied", "diag", "spherical"]

MAX_ITER = 500
TOL = 1e-6


def mixture(
    X: Any,
    k: int,
    *,
    covariance: Covariance = "auto",
    kinds: Kinds = None,
    init: Any = None,
    n_init: int | None = None,
    max_iter: int = MAX_ITER,
    tol: float = TOL,
    scale: Scale = None,
    missing: Missing = "raise",
    sample_weight: Any = None,
    names: Any = None,
    seed: Seed = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> MixtureResult:
    """Fit a mixture of k components, each a Gaussian in the numbers with shares of the categories.

    Clusters may be stretched, overlap, and differ in size. Each row gets a probability of belonging
    to each, and missing values are integrated out. With only categories, this is latent class
    analysis.

    Parameters
    ----------
    X : array or data frame
        Text, categories and flags are categorical; numbers and times are numeric.
    covariance : {"auto", "full", "tied", "diag", "spherical"}
        Each component has its own covariance matrix; all have the same one; each has its own
        variance in each column; or each has one variance for all columns. "auto" fits those that
        the rows can support, and keeps the one with the lowest BIC.
    kinds : dict, optional
        "numeric" or "nominal", by column name or position. One kind alone sets them all.
    init : table of k centres, optional
        Run once, from the Gaussians of the rows nearest to each centre. By default several
        different starts run briefly, and the best continue.
    n_init : int, optional
        The number of those starts. By default 24, or as few as 4 where a step is costly.
    max_iter : int
        The most EM steps of a run.
    tol : float
        Stop once a step changes the log likelihood by less than this for each row.
    scale
        Here it matters only to spherical covariances, and to which rows are nearest to ``init``.
        If dates or durations stand beside other numbers, the default is ``"zscore"``.
    missing : {"raise", "drop"}
        Incomplete rows take part as they are, unless this is "drop".

    Returns
    -------
    MixtureResult

    Notes
    -----
    EM [1]_, with missing values as in [2]_ and short trial runs as in [3]_. A step takes O(nkd²)
    time with full covariances, O(n(k + d)d) with a tied one, and otherwise O(nkd). Memory is a few
    values a row, and some copies of the covariances. On a large table the trial runs use a sample,
    and the last run uses every row.

    References
    ----------
    .. [1] A. Dempster, N. Laird and D. Rubin, "Maximum likelihood from incomplete data via the EM
       algorithm", 1977.
    .. [2] Z. Ghahramani and M. Jordan, "Supervised learning from incomplete data via an EM
       approach", 1994.
    .. [3] C. Biernacki, G. Celeux and G. Govaert, "Choosing starting values for the EM algorithm
       for getting the highest likelihood in multivariate Gaussian mixture models", 2003.

    Examples
    --------
    >>> import coterie as ct
    >>> rows = [[1, "tea"], [2, "tea"], [3, "tea"], [None, "jam"], [20, "jam"], [24, "jam"]]
    >>> result = ct.mixture(rows, 2, covariance="diag", init=[[1, "tea"], [20, "jam"]])
    >>> result.labels
    array([0, 0, 0, 1, 1, 1])
    >>> result.means.round(2).tolist(), result.variances.round(2).tolist()
    ([[2.0], [22.0]], [[0.67], [4.0]])
    """
    settings = Settings.checked(k, covariance, init, n_init, max_iter, tol, seed)
    options = Options(MixtureCells(kinds), scale, missing, names, threads, progress, sample_weight)
    data = prepare(X, options)
    rows = LocalRows.of(data)
    fit = fit_rows(rows, settings)
    assert fit.outcome.labels is not None
    assert fit.outcome.certainty is not None
    fields = clustering_fields(data, fit.outcome.labels, settings.k)
    certainty = data.expand(fit.outcome.certainty, np.nan)
    return MixtureResult(**fields | mixture_fields(rows.problem, fit), certainty=certainty)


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


def mixture_fields(problem: Problem, fit: Fit) -> dict[str, Any]:
    """Those of a `MixtureResult` that do not go by row."""
    return {
        "schema": problem.distance_schema(problem.has_missing),
        "log_likelihood": fit.outcome.mean_log_likelihood * problem.total_weight,
        "bic": fit.bic(problem),
        "n_iter": fit.em.n_iter,
        "converged": fit.em.converged,
        "_model": fit.model,
        "_reading": problem.schema,
    }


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
