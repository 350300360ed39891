"""The `metric` keyword, and the spaces of dense rows."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from .. import _native
from .._checks import one_of
from .._types import Flags, Floats
from .sparse import Sparse

Metric: TypeAlias = str | None

NAMES = (
    "euclidean",
    "sqeuclidean",
    "manhattan",
    "chebyshev",
    "cosine",
    "correlation",
    "hamming",
    "precomputed",
)
ANGULAR = ("cosine", "correlation")


def canonical(metric: Any) -> str:
    metric = "euclidean" if metric is None else metric
    return one_of("metric", "manhattan" if metric == "cityblock" else metric, NAMES)


def unit_rows(team: _native.Team, points: Floats, centre: bool) -> tuple[Floats, Flags]:
    """A copy with rows of length 1, and which rows stay 0 for want of a direction."""
    unit, is_zero = np.empty_like(points), np.empty(len(points), bool)
    _native.unit_rows(team, points, centre, unit, is_zero)
    return unit, is_zero


def sparse_unit_rows(team: _native.Team, rows: Sparse) -> tuple[Sparse, Flags]:
    """As `unit_rows`. Only the values are copied."""
    unit, is_zero = np.empty_like(rows.values), np.empty(len(rows), bool)
    _native.sparse_unit_rows(team, rows, unit, is_zero)
    return replace(rows, values=unit), is_zero


def sparse_space(team: _native.Team, rows: Sparse, metric: str) -> _native.Space:
    rows = sparse_unit_rows(team, rows)[0] if metric == "cosine" else rows
    return _native.SparseSpace(team, rows, metric, np.empty(len(rows)))


def dense_space(
    team: _native.Team, points: Floats, metric: str, largest: float, smallest: float
) -> _native.Space:
    if metric in ANGULAR:
        unit, is_zero = unit_rows(team, points, metric == "correlation")
        return _native.DenseSpace(team, unit, "cosine", is_zero if is_zero.any() else None)

    # Sums over all pairs must fit too, which leaves float64 less than its whole range.
    ceiling, floor = (3e38, 2e-12) if points.dtype == np.float32 else (1e280, 1e-138)
    squares_overflow = largest > (ceiling / points.shape[1]) ** 0.5 / 2
    if metric == "sqeuclidean" and (squares_overflow or 0 < largest < floor):
        raise out_of_range(largest, f"squared distances in {points.dtype}")
    if metric != "hamming" and largest > ceiling / points.shape[1] / 2:
        raise out_of_range(largest, f"distances in {points.dtype}")
    return _native.DenseSpace(team, points, metric, None, squares_overflow or smallest < floor)


def out_of_range(largest: float, what: str) -> ValueError:
    return ValueError(
        f"the largest value in X, {largest:.3g}, is too {'large' if largest > 1 else 'small'} for "
        f"{what}; change its unit, or pass scale="
    )
