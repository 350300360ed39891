"""Gaussian mixtures."""

from __future__ import annotations

import math
import warnings
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Self

import numpy as np
from sklearn.base import DensityMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted

from .. import _native
from .._core.checks import one_of, real_number, whole_number
from .._core.docs import parameters_as_in
from .._core.types import Doubles, Floats, Indices
from .._methods.mixtures.mixture import MixtureResult
from .._methods.mixtures.plain import Gaussians, PlainEM, mixture_of
from ._base import Estimator, cluster_count, generator_of
from ._kmeans import KMeans

_STARTS: dict[str, dict[str, Any]] = {
    "kmeans": {},
    "k-means++": {"max_iter": 1, "refine": False},
    "random_from_data": {"max_iter": 1, "refine": False, "init": "random"},
}


@parameters_as_in(KMeans)
@dataclass(eq=False, repr=False)
class GaussianMixture(DensityMixin, Estimator):
    """The EM of `coterie.mixture` as scikit-learn's ``GaussianMixture``.

    Each start is one plain run. For a search among many kinds of start, for missing values and for
    categories, call `coterie.mixture`.

    Parameters
    ----------
    n_components : int
        The number of Gaussians.
    covariance_type : {"full", "tied", "diag", "spherical"}
        The kind of their covariances.
    tol : float
        Stop once a step changes the mean log likelihood by less than this.
    reg_covar : float
        Added to every variance at each step.
    max_iter : int
        The most steps of a run.
    n_init : int
        The number of starts, of which the likeliest is kept.
    init_params : {"kmeans", "k-means++", "random", "random_from_data"}
        The groups whose Gaussians are the start: those of k-means, those around the centres that
        k-means++ draws, random groups, or those around random rows.
    weights_init, means_init, precisions_init : array, optional
        They take the place of that part of the start.
    warm_start : bool
        Whether `fit` continues from the last fit.
    verbose_interval : int
        With `verbose`, the number of steps between the log likelihoods that are printed.

    Attributes
    ----------
    weights_, means_, covariances_, precisions_, precisions_cholesky_
        As in scikit-learn. `predict` follows those that you change or set.
    converged_, n_iter_, lower_bound_, lower_bounds_, n_features_in_, feature_names_in_
        As in scikit-learn.
    result_ : MixtureResult

    Examples
    --------
    >>> from coterie.sklearn import GaussianMixture
    >>> model = GaussianMixture(n_components=2).fit([[0], [2], [10], [14]])
    >>> model.means_.round(2).tolist(), model.covariances_.round(2).tolist()
    ([[1.0], [12.0]], [[[1.0]], [[4.0]]])
    """

    result_: MixtureResult = field(init=False)
    converged_: bool = field(init=False)
    lower_bound_: float = field(init=False)
    _takes_sparse = False

    n_components: int = 1
    _: KW_ONLY
    covariance_type: str = "full"
    tol: float = 1e-3
    reg_covar: float = 1e-6
    max_iter: int = 100
    n_init: int = 1
    init_params: str = "kmeans"
    weights_init: Any = None
    means_init: Any = None
    precisions_init: Any = None
    random_state: Any = None
    warm_start: bool = False
    verbose: int = 0
    verbose_interval: int = 10

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the mixture to the rows of X."""
        is_warm = self.warm_start and hasattr(self, "converged_")
        X = self._read(X, reset=not is_warm, ensure_min_samples=2)
        k = cluster_count("n_components", self.n_components, X)
        one_of("covariance_type", self.covariance_type, _native.COVARIANCES)
        one_of("init_params", self.init_params, ("random", *_STARTS))
        runs = whole_number("n_init", self.n_init, 1)
        interval = whole_number("verbose_interval", self.verbose_interval, 1)
        limits = whole_number("max_iter", self.max_iter, 0), real_number("tol", self.tol, 0)
        em = PlainEM(X, k, self.covariance_type, real_number("reg_covar", self.reg_covar, 0))
        if is_warm:
            last = self._checked(Gaussians.of(self._predictor()), X, "{}_ of the last fit")
            result, history = em.run(em.start(None, last), *limits, self.lower_bound_)
        else:
            given, rng = self._given_start(X), generator_of(self.random_state)
            is_given = all(part is not None for part in given)
            groups = [None] if is_given else (self._groups(X, given, rng) for _ in range(runs))
            fits = (em.run(em.start(labels, given), *limits) for labels in groups)
            result, history = max(fits, key=lambda fit: fit[1][-1:])  # by the last likelihood
        self._set_attributes(result, history, X.dtype)
        if self.verbose:
            for step in range(interval, len(history) + 1, interval):
                print(f"step {step}: mean log likelihood {history[step - 1]:.5f}")
        self._print_if_verbose()
        if history and not result.converged:
            warnings.warn(
                "Best performing initialization did not converge; raise max_iter or tol",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def fit_predict(self, X: Any, y: Any = None) -> Indices:
        """Fit, and return the likeliest component of each row."""
        return self.fit(X).result_.labels.copy()

    def predict(self, X: Any) -> Indices:
        """The likeliest component of each row of X."""
        X = self._new_rows(X)
        return self._predictor().predict(X)

    def predict_proba(self, X: Any) -> Floats:
        """The probability that each row of X comes from each component."""
        X = self._new_rows(X)
        return self._predictor().predict_proba(X).astype(X.dtype, copy=False)

    def score_samples(self, X: Any) -> Floats:
        """The log of the mixture's density at each row of X."""
        X = self._new_rows(X)
        return self._predictor().log_density(X).astype(X.dtype, copy=False)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log likelihood of the rows of X."""
        return float(self.score_samples(X).mean(dtype=float))

    def bic(self, X: Any) -> float:
        """The Bayesian information criterion on the rows of X. Lower is better."""
        densities = self.score_samples(X)
        penalty = self._predictor().n_parameters * math.log(len(densities))
        return penalty - 2 * float(densities.sum(dtype=float))

    def aic(self, X: Any) -> float:
        """Akaike's information criterion on the rows of X. Lower is better."""
        densities = self.score_samples(X)
        return 2 * self._predictor().n_parameters - 2 * float(densities.sum(dtype=float))

    def sample(self, n_samples: int = 1) -> tuple[Doubles, Indices]:
        """Rows drawn from the mixture, in the order of their components, and those components.

        Parameters
        ----------
        n_samples : int
            The number of rows.
        """
        check_is_fitted(self)
        rng = self.random_state
        if not isinstance(rng, np.random.Generator):
            rng = check_random_state(rng)
        weights = np.asarray(self.weights_, float)
        counts = rng.multinomial(whole_number("n_samples", n_samples, 1), weights / weights.sum())
        covariances = self.covariances_
        covariances = [covariances] * len(counts) if self.covariance_type == "tied" else covariances
        rows = [
            rng.multivariate_normal(mean, covariance, count)
            if self._has_matrices
            else rng.normal(mean, np.sqrt(covariance), (count, len(mean)))
            for mean, covariance, count in zip(self.means_, covariances, counts, strict=True)
        ]
        return np.vstack(rows), np.repeat(np.arange(len(counts)), counts)

    @property
    def _has_matrices(self) -> bool:
        return self.covariance_type in ("full", "tied")

    def _groups(self, X: Any, given: Gaussians, rng: np.random.Generator) -> Indices:
        if self.init_params == "random":
            return rng.permutation(len(X)) % self.n_components
        options = _STARTS[self.init_params]
        if given.means is not None and self.init_params == "kmeans":
            options = {"init": given.means}  # so that each mean gets its own group's covariance
        model = KMeans(self.n_components, n_init=1, random_state=rng, **options)
        return model.fit_predict(X).astype(np.intp)

    def _given_start(self, X: Any) -> Gaussians:
        parts = self.weights_init, self.means_init, self.precisions_init
        weights, means, precisions = self._checked(Gaussians(*parts), X, "{}_init")
        if weights is not None and (weights.min() < 0 or abs(weights.sum() - 1) > 1e-6):
            raise ValueError("weights_init must be from 0 to 1, and add up to 1")
        if precisions is None:
            return Gaussians(weights, means)
        if self._has_matrices and not np.allclose(precisions, precisions.swapaxes(-1, -2)):
            raise ValueError("precisions_init must be symmetric")
        if (np.linalg.eigvalsh(precisions) if self._has_matrices else precisions).min() <= 0:
            raise ValueError("precisions_init must be positive definite")
        return Gaussians(weights, means, self._inverse(precisions))

    def _checked(self, given: Gaussians, X: Any, template: str) -> Gaussians:
        k, d = self.n_components, X.shape[1]
        by_type = {"full": (k, d, d), "tied": (d, d), "diag": (k, d), "spherical": (k,)}
        shapes = {"weights": (k,), "means": (k, d), "precisions": by_type[self.covariance_type]}
        parts = []
        for part, (name, shape) in zip(given, shapes.items(), strict=True):
            name = template.format(name)
            if part is not None and np.shape(part) != shape:
                raise ValueError(f"{name} must have the shape {shape}, not {np.shape(part)}")
            options = {"dtype": float, "ensure_2d": False, "allow_nd": True, "input_name": name}
            parts.append(part if part is None else check_array(part, **options))
        return Gaussians(*parts)

    def _inverse(self, precisions: Doubles) -> Any:
        return np.linalg.inv(precisions) if self._has_matrices else 1 / precisions

    def _square(self, roots: Doubles) -> Doubles:
        return roots @ roots.swapaxes(-1, -2) if self._has_matrices else roots**2

    def _set_attributes(self, result: MixtureResult, history: list[float], dtype: Any) -> None:
        self.result_, self.converged_, self.n_iter_ = result, result.converged, result.n_iter
        self.lower_bounds_, self.lower_bound_ = history, history[-1] if history else -math.inf
        weights, means, covariances = Gaussians.of(result)
        if self._has_matrices:
            roots = np.triu(np.linalg.inv(np.linalg.cholesky(covariances).swapaxes(-1, -2)))
        else:
            roots = covariances**-0.5
        self.weights_, self.means_ = weights.astype(dtype), means.astype(dtype)
        self.covariances_ = covariances.astype(dtype)
        self.precisions_ = self._square(roots).astype(dtype)
        self.precisions_cholesky_ = roots.astype(dtype)
        self._published = [part.copy() for part in self._parameters()]

    def _parameters(self) -> list[Any]:
        return [self.weights_, self.means_, self.precisions_cholesky_]

    def _predictor(self) -> MixtureResult:
        """The result that predicts by the attributes, which users reorder and replace."""
        parts = self._parameters()
        if hasattr(self, "result_") and all(map(np.array_equal, parts, self._published)):
            return self.result_
        weights, means, roots = (np.asarray(part, float) for part in parts)
        covariances = self._inverse(self._square(roots))
        return mixture_of(Gaussians(weights, means, covariances), self.covariance_type)
