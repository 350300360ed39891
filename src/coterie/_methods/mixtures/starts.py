"""Partitions for EM to start from, and the initial model of a partition."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ... import _native
from ..._core.checks import TooFewRowsError
from ..._core.types import Doubles, Indices
from ..kmeans.kmeans import kmeans
from .model import MixtureModel
from .rows import LocalRows, RowSource

_CODE_LENGTH = 16  # a column with more levels gets random codes in place of indicators
_MAX_WHITENED_COLUMNS = 256
_SMOOTHING = 0.05  # EM could never raise a share of 0


def initial_model(rows: RowSource, labels: object, k: int, covariance: str) -> MixtureModel:
    """One component for each group of a partition, fitted to its rows."""
    model = MixtureModel.standard(rows.problem.columns, k, covariance)
    if rows.problem.has_missing and not model.is_diagonal:
        # A full covariance needs a model to impute from. A diagonal fit needs none.
        diagonal = initial_model(rows, labels, k, "diag")
        matrices = diagonal.matrices()
        pooled = np.average(matrices, 0, diagonal.weights)
        model.covariances[:] = pooled if covariance == "tied" else matrices
        model.means[:] = diagonal.means
    em = _native.EM(1, 0, rows.problem.collapse_share)
    em.maximize(rows.pool, model, rows.sums(model, labels))
    if model.shares.size:
        model.shares[:] += _SMOOTHING * (model.weights @ model.shares - model.shares)
    return model


def _coordinates(rows: LocalRows, rng: np.random.Generator) -> Doubles:
    """Standardised numbers, and a point for each category. Missing values are filled in."""
    columns = rows.problem.columns
    numbers = (rows.values[:, columns.numeric] - columns.origins) * columns.inverse_scales
    parts = [np.nan_to_num(numbers)]
    for position, count in zip(columns.categorical, columns.level_counts, strict=True):
        points = np.eye(min(count, _CODE_LENGTH))
        if count > _CODE_LENGTH:
            points = rng.normal(0, _CODE_LENGTH**-0.5, (count, _CODE_LENGTH))
        points = np.vstack([points, points.sum(axis=0) / max(count, 1)])
        parts.append(points[np.nan_to_num(rows.values[:, position], nan=-1).astype(int)])
    return np.hstack(parts)


def partitions(rows: LocalRows, k: int, rng: np.random.Generator) -> Iterator[Indices]:
    """Initial partitions without end, the most promising first. Units do not matter."""
    points = _coordinates(rows, rng)
    n, d = points.shape

    def cluster(projection: Doubles, **options: Any) -> Indices:
        options |= {"sample_weight": rows.weights, "threads": rows.pool.size}
        return kmeans(projection, k, seed=rng, **options).labels

    def roughly(projection: Doubles) -> Indices:
        return cluster(projection, refine=False, max_iter=5)

    yield cluster(points)
    whitened = _whitened(points)
    once: list[Callable[[], Indices]] = [
        lambda: cluster(whitened),  # parallel, stretched clusters
        lambda: roughly(np.linalg.norm(whitened, axis=1, keepdims=True)),  # one inside another
    ]
    repeated: list[Callable[[], Indices]] = [
        lambda: roughly(points * rng.lognormal(0, 1.5, d)),  # apart in only a few columns
        lambda: cluster(points, refine=False, max_iter=1, init="random"),
        lambda: roughly(whitened @ rng.normal(size=(whitened.shape[1], 1))),  # slices
        lambda: roughly(points),
        lambda: rng.permutation(n) % k,  # EM itself finds what sets the rows apart
    ]
    for start in itertools.chain(once, itertools.cycle(repeated)):
        with contextlib.suppress(TooFewRowsError):  # that projection has too few distinct rows
            yield start()


def _whitened(points: Doubles) -> Doubles:
    """The points whitened, unless they have too many columns to estimate a covariance."""
    n, d = points.shape
    if d > min(n / 2, _MAX_WHITENED_COLUMNS):
        return points
    centered = points - points.mean(axis=0)
    variances, axes = np.linalg.eigh(centered.T @ centered / n)
    varies = variances > 1e-9 * variances.max()
    return centered @ (axes[:, varies] / np.sqrt(variances[varies]))
