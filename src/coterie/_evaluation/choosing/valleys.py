"""Whether the rows thin out between two groups."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..._core.arrays import cluster_members
from ..._core.types import Doubles, Indices

_BINS = 16  # from one centre to the other
_WINDOWS = (5, 5), (8, 8), (3, 9)  # the widths of a peak and of a valley, in bins
_MIN_DEPTH, _CLEAR_DEPTH = 2.85, 3.1  # in standard errors
_OVERFIT = 25  # fitting the discriminant adds about this times axes / rows to the squared depth
_MIN_ROWS = 5
_RIVALS = 2  # the nearest clusters, from which each must be separated


class Group(NamedTuple):
    points: Doubles
    center: Doubles
    scatter: Doubles

    @classmethod
    def of(cls, points: Doubles) -> Group:
        center = points.mean(axis=0)
        offsets = points - center
        return cls(points, center, offsets.T @ offsets)


def groups_of(points: Doubles, labels: Indices) -> list[Group]:
    return [Group.of(part) for part in parts_of(points, labels)]


def parts_of(points: Doubles, labels: Indices) -> list[Doubles]:
    """The points of each cluster that has any."""
    return [points[rows] for rows in cluster_members(labels) if len(rows)]


def are_separated(groups: list[Group]) -> bool:
    """Whether each group has a valley towards its nearest others, and one of those is clear."""
    n = sum(len(group.points) for group in groups)
    return all(has_valley(a, b, n) for a, b in _near_pairs(groups)) and has_clear_valley(groups)


def has_clear_valley(groups: list[Group]) -> bool:
    """To say that there are clusters at all takes more evidence than to find one more."""
    n = sum(len(group.points) for group in groups)
    return any(has_valley(a, b, n, _CLEAR_DEPTH) for a, b in _near_pairs(groups))


def are_mostly_separated(groups: list[Group]) -> bool:
    n = sum(len(group.points) for group in groups)
    return sum(1 if has_valley(a, b, n) else -1 for a, b in _near_pairs(groups)) > 0


def _near_pairs(groups: list[Group]) -> Iterator[tuple[Group, Group]]:
    centers, seen = np.array([group.center for group in groups]), set()
    for i, center in enumerate(centers):
        nearest = np.argsort(((centers - center) ** 2).sum(axis=1), kind="stable")
        for j in nearest[nearest != i][:_RIVALS]:
            if (j, i) not in seen:
                seen.add((i, j))
                yield groups[i], groups[j]


def has_valley(a: Group, b: Group, n: int, depth: float = _MIN_DEPTH) -> bool:
    """It must be deeper in a pair that is one of many, or has few rows for the number of axes."""
    if min(len(a.points), len(b.points)) < _MIN_ROWS:
        return False
    rows = len(a.points) + len(b.points)
    allowance = math.log(n / rows) + _OVERFIT * max(len(a.center) - 2, 0) / rows
    return valley_depth(a, b) >= math.sqrt(depth**2 + allowance)


def valley_depth(a: Group, b: Group) -> float:
    """How far the density falls below its lower peak along Fisher's discriminant of the groups.

    It is in standard errors: the root of a Poisson count plus 3/8 has a variance of 1/4 (Anscombe).
    """
    step, scatter = b.center - a.center, a.scatter + b.scatter
    if step @ step < 1e-100:
        return 0
    # The fewer the rows, the less their covariance is trusted.
    ridge = scatter.trace() / (len(a.points) + len(b.points)) + 1e-9 * step @ step
    direction = np.linalg.solve(scatter + ridge * np.eye(len(step)), step)
    direction *= _BINS / (direction @ step)
    places = np.concatenate([a.points @ direction, b.points @ direction]) - a.center @ direction
    # The bins reach half as far again on each side. The two outermost collect all the rest.
    bins = (places + (_BINS // 2 + 1)).clip(0, 2 * _BINS + 1).astype(np.intp)
    below = np.bincount(bins, minlength=2 * _BINS + 2)[:-1].cumsum()
    return max(_deepest(below, *widths) for widths in _WINDOWS)


def _deepest(below: Indices, peak: int, valley: int) -> float:
    """Of any window `valley` bins wide, against the fullest of `peak` bins on each side of it."""
    peaks, valleys = (np.sqrt((below[w:] - below[:-w] + 3 / 8) / w) for w in (peak, valley))
    left = np.maximum.accumulate(peaks)[: len(valleys)]
    right = np.maximum.accumulate(peaks[::-1])[::-1][-len(valleys) :]
    return float(2 * (np.minimum(left, right) - valleys).max() / math.sqrt(1 / peak + 1 / valley))
