"""Assigning rows to their nearest medoids."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ... import _native
from ..._core.threads import make_pool
from ..._core.types import Doubles, Floats, Indices
from ..._input import Data, Rows
from ..._input.matrix import condensed_position, read_distances, read_matrix


class Assignment(NamedTuple):
    labels: Indices
    costs: Doubles  # each row's distance to its medoid, times its weight

    @property
    def cost(self) -> float:
        return float(self.costs.sum())


def assign(data: Data, medoids: Indices) -> Assignment:
    """Assign the rows to medoids that are given by their positions among those rows."""
    labels, distances = nearest_medoids(data, data.space, medoids)
    if data.matrix is not None and not data.matrix.flags.c_contiguous:
        # The space reads the transpose, whose rounding could break ties unlike `predict`.
        labels = data.matrix[:, medoids].argmin(axis=1)
    return _weighted(data, labels, distances)


def assign_to_rows(data: Data, medoid_rows: Rows) -> Assignment:
    """Assign the rows to medoids from another table with this schema."""
    new, fitted = data.align(medoid_rows)
    return _weighted(data, *nearest_medoids(new, fitted.space))


def space_for_predict(fitted: Data) -> _native.Space:
    """A space with its own thread pool, as keeping the call's would keep its progress bar open."""
    return replace(fitted, pool=make_pool(1, None)).space


def nearest_medoids(
    data: Data, fitted: _native.Space, medoids: Indices | None = None
) -> tuple[Indices, Doubles]:
    """Each row's nearest of the `medoids` in `fitted`, or of all its rows, and the distance."""
    labels, distances = np.empty(data.n, np.intp), np.empty(data.n)
    _native.assign_to_medoids(data.pool, data.space, fitted, medoids, labels, distances)
    return labels, distances


def _weighted(data: Data, labels: Indices, distances: Doubles) -> Assignment:
    if data.weights is not None:
        if float(distances.max(initial=0)) * float(data.weights.sum()) == np.inf:
            raise ValueError("distances times sample_weight overflow; scale the weights down")
        distances *= data.weights
    return Assignment(labels, distances)


def medoid_columns(X: Any, n: int, medoids: Indices) -> Floats:
    """Pick and check the medoids' columns in X, which has distances to all n fitted rows."""
    values = read_distances(X)
    if n > 1 and values.shape == (n * (n - 1) // 2, 1):  # the condensed matrix of the fit
        rows = np.arange(n)[:, np.newaxis]
        low, high = np.minimum(rows, medoids), np.maximum(rows, medoids)
        positions = np.where(low == high, 0, condensed_position(n, low, high))
        condensed, _ = read_matrix(values[:, 0], make_pool(None, None))
        return np.where(low == high, 0, condensed[positions])
    if values.shape[1] != n:
        hint = "; pass one row as [row]" if values.shape == (n, 1) else ""
        raise ValueError(
            f'with metric="precomputed", X must have a column of distances for each of the {n} '
            f"fitted rows; it has {values.shape[1]}{hint}"
        )
    columns = values[:, medoids]
    for row, j in np.argwhere(~(columns >= 0) | (columns == np.inf)):
        # A fitted row's distance to itself may be rounded below zero.
        if not -1e-4 * values[row].max() <= columns[row, j] < 0:
            raise ValueError(
                f"entry ({row}, {medoids[j]}) of X is {columns[row, j]}; distances are finite and "
                "not negative"
            )
    return columns
