"""Mixtures of Gaussians and latent classes."""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np

from ... import _native
from ..._core.checks import whole_number
from ..._core.machine import new_array, require_memory
from ..._core.seeds import integer_seed
from ..._core.types import Axes, Doubles, Indices, Missing, ProgressOption, Scale, Seed
from ..._input import Options, Schema, prepare, prepare_new
from ..._input.coding import Kinds
from ..._metrics import MixtureCells
from ..._plot.outlines import draw_ellipse
from ..._plot.plane import Plane
from ..._storage import require
from ..clustering import Clustering, clustering_fields
from .model import MixtureModel
from .rows import LocalRows, OrderedRows, Problem
from .search import Fit, fit_rows
from .settings import Settings

Covariance: TypeAlias = Literal["auto", "full", "tied", "diag", "spherical"]

MAX_ITER = 500
TOL = 1e-6


class MixtureResult(Clustering):
    """What `mixture` returns: a `Clustering` in which each row goes to its likeliest component.

    Attributes
    ----------
    certainty : ndarray
        The probability of each row's own cluster; NaN for a dropped row.
    log_likelihood : float
        The sum of the rows' `log_density`, each times its weight.
    bic : float
        ``-2 * log_likelihood + n_parameters * log(n)``. Lower is better.
    n_iter : int
        The EM steps of the last run, which follows any trial runs.
    converged : bool
        Whether that run ended by ``tol``, and not by ``max_iter``.
    """

    schema: Schema
    certainty: Annotated[Doubles, "n"]
    log_likelihood: float
    bic: float
    n_iter: int
    converged: bool
    _model: MixtureModel
    _reading: Schema  # reads new rows; `schema` says how scores measure distances

    @property
    def covariance(self) -> str:
        """The kind of covariance: "full", "tied", "diag" or "spherical"."""
        return self._model.covariance

    @property
    def weights(self) -> Doubles:
        """Each component's share of the population."""
        return self._model.weights.copy()

    @property
    def means(self) -> Doubles:
        """k x d: the means of the numeric columns, in your units. Times are in seconds."""
        return self._in_units(self._model.means, 0)[:, self._model.columns.numeric]

    @property
    def centers(self) -> Any:
        """The `means`. With categories, a table that also has each one's commonest level."""
        no_level = np.full(self._model.k, -1)
        tables = self._model.split_shares()
        modes = [shares.argmax(axis=1) if shares.size else no_level for shares in tables]
        return self._like_centers(self._in_units(self._model.means, np.transpose(modes)))

    @property
    def covariances(self) -> Doubles:
        """k x d x d, whatever their kind: of the numeric columns, in your units."""
        model = self._model
        shape = model.k, model.columns.d, model.columns.d
        require_memory(
            16 * math.prod(shape), "{:,} covariances of {:,} x {:,}", "Use .variances.", shape
        )
        return model.matrices() * np.outer(model.columns.units, model.columns.units)

    @property
    def variances(self) -> Doubles:
        """k x d: the diagonals of the `covariances`."""
        return self._model.variances() * self._model.columns.units**2

    @property
    def shares(self) -> dict[Hashable, dict[Any, Doubles]]:
        """By categorical column and then by level: the level's share of each component."""
        coding, names = self._reading.coding, list(self._reading.kinds)
        assert coding is not None
        tables = zip(self._model.columns.categorical, self._model.split_shares(), strict=True)
        return {
            names[j]: dict(zip(coding.categories[j] or (), table.T.copy(), strict=True))
            for j, table in tables
        }

    @property
    def n_parameters(self) -> int:
        """The number of free parameters, as `bic` counts them."""
        return self._model.columns.count_parameters(self._model.k, self.covariance)

    def predict(
        self, X: Any, *, threads: int | None = None, progress: ProgressOption = None
    ) -> Indices:
        """The likeliest component of each row; -1 for a row that the fit would have dropped.

        A category that the fit has not seen counts as missing.
        """
        rows = self._read(X, threads, progress)
        labels = np.empty(rows.data.n, np.intp)
        _native.mixture_posteriors(rows, self._model, labels)
        return rows.data.expand(labels, -1)

    def predict_proba(
        self, X: Any, *, threads: int | None = None, progress: ProgressOption = None
    ) -> Doubles:
        """n x k: the probability that each row comes from each component."""
        rows = self._read(X, threads, progress)
        what, advice = "{:,} x {:,} probabilities", "Pass fewer rows at a time."
        found: Any = new_array((rows.data.n, self.n_clusters), "d", what, advice)
        _native.mixture_posteriors(rows, self._model, probabilities=found)
        return rows.data.expand(found, np.nan)

    def log_density(
        self, X: Any, *, threads: int | None = None, progress: ProgressOption = None
    ) -> Doubles:
        """The log of the mixture's density at each row, in your units. It is lowest at outliers.

        An incomplete row gets the density of the values that it has, so compare it only with rows
        that have the same columns.
        """
        rows = self._read(X, threads, progress)
        found = np.empty(rows.data.n)
        _native.mixture_posteriors(rows, self._model, log_density=found)
        return rows.data.expand(found, np.nan)

    def sample(self, n: int, *, seed: Seed = None) -> Any:
        """Draw new rows from the mixture, as a table like the one that was fitted.

        Parameters
        ----------
        n : int
            The number of rows.
        """
        n, model = whole_number("n", n, 0), self._model
        require_memory(32 * n * self.schema.n_columns, "{:,} rows", "Draw fewer at a time.", (n,))
        rng = np.random.default_rng(integer_seed(seed))
        numbers = rng.standard_normal((n, model.columns.d))
        codes = np.full((n, len(model.columns.categorical)), -1)
        ends = np.cumsum(rng.multinomial(n, model.weights / model.weights.sum()))
        for j, rows in enumerate(np.split(rng.permutation(n), ends[:-1])):
            numbers[rows] = model.means[j] + model.correlate(j, numbers[rows])
            for c, shares in enumerate(model.split_shares()):
                if shares.size:
                    codes[rows, c] = rng.choice(shares.shape[1], len(rows), p=shares[j])
        return self._as_table(self._in_units(numbers, codes))

    def _read(self, X: Any, threads: int | None, progress: ProgressOption) -> OrderedRows:
        data = prepare_new(self._reading, X, threads, progress)
        return OrderedRows(data, self._model.columns)

    def _in_units(self, numbers: Doubles, codes: Any) -> Doubles:
        """Whole rows, from standardised numbers and the codes of the categories."""
        columns = self._model.columns
        rows = np.empty((len(numbers), self.schema.n_columns))
        rows[:, columns.numeric] = numbers / columns.inverse_scales + columns.origins
        rows[:, columns.categorical] = codes
        return np.asarray(self._reading.unscaled(rows), float)

    def _like_centers(self, rows: Doubles) -> Any:
        return self._as_table(rows) if len(self._model.columns.categorical) else rows

    def _as_table(self, rows: Doubles) -> Any:
        assert self._reading.coding is not None
        return self._reading.coding.decode(rows, self._reading.columns)

    def _is_unit_free(self) -> bool:
        return self.covariance != "spherical"

    def _draw(self, ax: Axes, plane: Plane, **options: Any) -> None:
        """The ellipses are those of the model's Gaussians, where the plane has a place for them."""
        gaussians = self._gaussians_on(plane) if options["outline"] in ("auto", "ellipse") else []
        super()._draw(ax, plane, **(options | {"outline": None} if gaussians else options))
        for cluster, (mean, spread) in enumerate(gaussians):
            draw_ellipse(ax, cluster, mean, spread.T @ spread)

    def _gaussians_on(self, plane: Plane) -> list[tuple[Doubles, Doubles]]:
        """Each component's mean, and a square root of its covariance."""
        model = self._model
        if not model.columns.d or (len(model.columns.categorical) and not plane.shows_columns):
            return []  # an ellipse would leave out what the categories add to the plane
        # The plane is linear in the numbers, so unit steps show where each axis goes.
        steps = np.vstack([np.zeros(model.columns.d), np.eye(model.columns.d)])
        steps = self._in_units(steps, 0)
        placed = plane.place(self._like_centers(steps))
        if placed is None:
            return []
        axes = placed[1:] - placed[0]
        spreads = [model.correlate(j, np.eye(model.columns.d)) @ axes for j in range(model.k)]
        return list(zip(placed[0] + model.means @ axes, spreads, strict=True))

    def _facts(self) -> dict[str, object]:
        facts = {"log likelihood": self.log_likelihood, "BIC": self.bic, "iterations": self.n_iter}
        kind = {"covariance": self.covariance} if self._model.columns.d else {}
        return {**kind, **facts} if self.converged else {**kind, **facts, "converged": False}

    def _cluster_columns(self) -> dict[str, Any]:
        return {"size": self.sizes, "weight": self._model.weights}

    def _check(self) -> None:
        super()._check()
        columns, coding = self._model.columns, self._reading.coding
        require(self._model.k == self.n_clusters, "it has another number of components")
        require(isinstance(self._reading.metric, MixtureCells), "its metric is not a mixture's")
        assert coding is not None
        counts = [len(levels) for levels in coding.categories if levels is not None]
        numeric, n_columns = np.flatnonzero(coding.are("numeric")), columns.d + len(counts)
        require(np.array_equal(columns.numeric, numeric), "other columns")
        require(columns.level_counts.tolist() == counts, "its categories have other levels")
        require(n_columns == self._reading.n_columns == self.schema.n_columns, "other columns")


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
    rows = LocalRows.of(prepare(X, options))
    return local_result(rows, fit_rows(rows, settings))


def local_result(rows: LocalRows, fit: Fit) -> MixtureResult:
    fields = clustering_fields(rows.data, fit.outcome.labels, fit.model.k)
    certainty = rows.data.expand(fit.outcome.certainty, np.nan)
    return MixtureResult(**fields | mixture_fields(rows.problem, fit), certainty=certainty)


def mixture_fields(problem: Problem, fit: Fit) -> dict[str, Any]:
    """The fields of a `MixtureResult` that describe the model and not the rows."""
    return {
        "schema": problem.distance_schema(problem.has_missing),
        "log_likelihood": fit.outcome.mean_log_likelihood * problem.total_weight,
        "bic": fit.bic(problem),
        "n_iter": fit.em.n_iter,
        "converged": fit.em.converged,
        "_model": fit.model,
        "_reading": problem.schema,
    }
