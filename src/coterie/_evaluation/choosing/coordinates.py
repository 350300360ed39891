"""The rows of any space as points along their principal axes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..._core.types import Doubles, Indices
from ..._describing.principal_axes import MAX_COVARIANCE_COLUMNS, Landmarks, principal_axes
from ..._input import Data

_MAX_LANDMARKS = 400
_ROWS_PER_AXIS, _MAX_AXES = 25, 32


class Coordinates(NamedTuple):
    """Centred points in an arbitrary unit. The axis of the greatest variance comes first."""

    points: Doubles
    jittered: Doubles  # only the leading axes, with each value moved within its rounding step


def draw_rows(data: Data, max_size: int, random: np.random.Generator) -> Indices:
    """All the rows, or a sample if there are too many. A row comes as often as its weight says."""
    if data.weights is None:
        return np.sort(random.choice(data.n, min(data.n, max_size), replace=False))
    ends, are_counts = data.weights.cumsum(), not (data.weights % 1).any()
    size = int(min(ends[-1] if are_counts else np.count_nonzero(data.weights), max_size))
    # Stratified sampling: one draw from each of `size` equal parts of the total weight.
    return np.searchsorted(ends, (np.arange(size) + random.random(size)) * (ends[-1] / size))


def coordinates(data: Data, rows: Indices, random: np.random.Generator) -> Coordinates:
    """Principal components of dense rows; for other spaces, principal coordinates."""
    # With too many axes for the number of rows, any two groups would look far apart.
    n_leading = int(np.clip(len(rows) // _ROWS_PER_AXIS, 2, _MAX_AXES))
    if data.points is None or data.points.shape[1] > min(len(rows), MAX_COVARIANCE_COLUMNS):
        marks = random.choice(len(rows), min(len(rows), _MAX_LANDMARKS), replace=False)
        distances = data.distances(rows, data, rows[marks])
        landmarks = Landmarks(distances[marks], data.metric.is_squared)
        points = landmarks.locate(distances, _count_axes(landmarks.variances))
        points -= points.mean(axis=0)
        return Coordinates(points, points[:, :n_leading])
    if data.metric.is_angular:
        values = np.asarray(data.metric.unit_rows(data.subset(rows))[0], float)
        steps = np.zeros(values.shape[1])
    else:
        values = data.points[rows].astype(float)
        steps = _rounding_steps(data, values)
    values -= values[0].copy()  # with the division, this keeps the squares in range
    unit = np.abs(values).max() or 1
    values /= unit
    values -= values.mean(axis=0)
    variances, axes = principal_axes(values.T @ values)
    axes = axes[:, : _count_axes(variances)]
    points = values @ axes
    jitter = random.uniform(-0.5, 0.5, values.shape) * (steps / unit)
    return Coordinates(points, points[:, :n_leading] + jitter @ axes[:, :n_leading])


def _rounding_steps(data: Data, values: Doubles) -> Doubles:
    """Each column's least difference, but at most 1 in the user's units.

    Nothing lies between a rating of 3 and one of 4, yet they are not two clusters.
    """
    differences = np.diff(np.sort(values, axis=0), axis=0)
    steps = differences.min(axis=0, initial=np.inf, where=differences > 0)
    spread = 1.0 if data.schema.scaling is None else data.schema.scaling.spread
    return np.where(steps < np.inf, np.minimum(steps, 1 / np.where(spread, spread, 1)), 0)


def _count_axes(variances: Doubles) -> int:
    """The number of eigenvalues that exceed both rounding and any negative one, or else 1."""
    return int(np.count_nonzero(variances > max(1e-12 * variances[0], -variances[-1]))) or 1
