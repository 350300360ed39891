"""scikit-learn's names of metrics, in the engine's terms."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.metrics import pairwise_distances

from .._input.metric import Metric, metric_keywords
from .._metrics import Gower, Haversine, Minkowski

_SYNONYMS = {
    "l1": "manhattan",
    "cityblock": "manhattan",
    "l2": "euclidean",
    "infinity": "chebyshev",
}


def takes_tables(metric: Any) -> bool:
    return isinstance(metric, Gower | Haversine) or metric in ("gower", "nan_euclidean")


def translate(X: Any, metric: Any, **params: Any) -> tuple[Any, Metric]:
    """The rows and the metric to give the engine. The metric is None if the engine lacks it."""
    if callable(metric) and issparse(X):
        return X, None
    if callable(metric):
        return X, functools.partial(metric, **params) if params else metric
    if not isinstance(metric, str):
        return X, metric
    if metric in ("minkowski", "p"):
        return X, Minkowski(params.get("p", 2)) if params.keys() <= {"p"} else None
    if metric == "haversine" and X.shape[1] == 2:
        return _degrees(X), Haversine(unit="rad")
    name = _SYNONYMS.get(metric, metric)
    is_known = name in metric_keywords() and not params
    return X, name if is_known else None


def rows_or_distances(X: Any, metric: Any, **params: Any) -> tuple[Any, Metric]:
    """As `translate`, but for a metric that the engine lacks, scikit-learn's square matrix."""
    rows, native = translate(X, metric, **params)
    if native is not None:
        return rows, native
    return sklearn_distances(X, X, metric, **params), "precomputed"


def sklearn_distances(X: Any, fitted: Any, metric: Any, **params: Any) -> Any:
    if metric == "mahalanobis" and "V" in params:  # as scikit-learn's trees take it
        params = {"VI": np.linalg.inv(params["V"])}
    return pairwise_distances(X, fitted, metric, **params or learnt_params(fitted, metric))


def learnt_params(X: Any, metric: Any) -> dict[str, Any]:
    """What two of scikit-learn's metrics must learn from the fitted rows."""
    if metric == "seuclidean":
        variances = np.var(X, axis=0, ddof=1, dtype=float)
        return {"V": np.where(variances > 0, variances, 1)}  # a constant column adds nothing
    return {"VI": np.linalg.inv(np.atleast_2d(np.cov(X.T)))} if metric == "mahalanobis" else {}


def _degrees(radians: Any) -> Any:
    degrees, limits = np.degrees(radians, dtype=float), np.array([90, 360])
    if (np.abs(degrees) > limits * (1 + 1e-6)).any():  # in float32, π/2 rounds up
        raise ValueError(
            'metric="haversine" takes latitude and longitude in radians, but X has values as large '
            f"as {np.abs(radians).max():.4g}. If they are degrees, pass numpy.radians(X)"
        )
    return np.clip(degrees, -limits, limits)
