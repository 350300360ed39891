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
_N_NEAREST = 2  # each cluster must be separated from so many others


class Group(NamedTuple):
    """Some points, with their mean and their scatter matrix about it."""

    points: Doubles
    center: Doubles
    scatter: Doubles

    @classmethod
    def of(cls, points: Doubles) -> Group:
        center = points.mean(axis=0)
        offsets = points - center
        return cls(points, center, offsets.T @ offsets)


def groups_of(points: Doubles, labels: Indices) -> list[Group]:
    return [Group.of(points[rows]) for rows in cluster_members(labels) if len(rows)]


def are_separated(groups: list[Group]) -> bool:
    """Whether each group has a valley towards its nearest others, and one of those is clear."""
    return all(_test_near_pairs(groups)) and has_clear_valley(groups)


def has_clear_valley(groups: list[Group]) -> bool:
    """A stricter test, since it decides whether there are clusters at all."""
    return any(_test_near_pairs(groups, _CLEAR_DEPTH))


def are_mostly_separated(groups: list[Group]) -> bool:
    found = list(_test_near_pairs(groups))
    return found.count(True) > found.count(False)


def _test_near_pairs(groups: list[Group], min_depth: float = _MIN_DEPTH) -> Iterator[bool]:
    """`has_valley` for each group and its nearest others, once for each pair."""
    n = sum(len(group.points) for group in groups)
    centers, seen = np.array([group.center for group in groups]), set()
    for i, center in enumerate(centers):
        nearest = np.argsort(((centers - center) ** 2).sum(axis=1), kind="stable")
        for j in nearest[nearest != i][:_N_NEAREST]:
            if (j, i) not in seen:
                seen.add((i, j))
                yield has_valley(groups[i], groups[j], n, min_depth)


def has_valley(a: Group, b: Group, n: int, min_depth: float = _MIN_DEPTH) -> bool:
    """Whether the valley between two groups, out of n rows in all, is deeper than chance gives."""
    if min(len(a.points), len(b.points)) < _MIN_ROWS:
        return False
    n_in_pair = len(a.points) + len(b.points)
    for_many_pairs = math.log(n / n_in_pair)
    for_many_axes = _OVERFIT * max(len(a.center) - 2, 0) / n_in_pair
    return valley_depth(a, b) >= math.sqrt(min_depth**2 + (for_many_pairs + for_many_axes))


def valley_depth(a: Group, b: Group) -> float:
    """How far the density falls below its lower peak along Fisher's discriminant of the groups.

    It is in standard errors: the root of a Poisson count plus 3/8 has a variance of 1/4 (Anscombe).
    """
    step, scatter = b.center - a.center, a.scatter + b.scatter
    if step @ step < 1e-100:
        return 0
    # The ridge shrinks the covariance more where there are few rows to estimate it from.
    ridge = scatter.trace() / (len(a.points) + len(b.points)) + 1e-9 * step @ step
    direction = np.linalg.solve(scatter + ridge * np.eye(len(step)), step)
    direction *= _BINS / (direction @ step)
    places = np.concatenate([a.points @ direction, b.points @ direction]) - a.center @ direction
    # The bins reach half as far again on each side. The two outermost collect all the rest.
    bins = (places + (_BINS // 2 + 1)).clip(0, 2 * _BINS + 1).astype(np.intp)
    cumulative = np.bincount(bins, minlength=2 * _BINS + 2)[:-1].cumsum()
    return max(_greatest_depth(cumulative, *widths) for widths in _WINDOWS)


def _greatest_depth(cumulative: Indices, peak_width: int, valley_width: int) -> float:
    """Compare each window of bins with the fullest window on either side of it."""

    def root_densities(width: int) -> Doubles:
        return np.sqrt((cumulative[width:] - cumulative[:-width] + 3 / 8) / width)

    peaks, valleys = root_densities(peak_width), root_densities(valley_width)
    left = np.maximum.accumulate(peaks)[: len(valleys)]
    right = np.maximum.accumulate(peaks[::-1])[::-1][-len(valleys) :]
    standard_error = math.sqrt(1 / peak_width + 1 / valley_width) / 2
    return float((np.minimum(left, right) - valleys).max() / standard_error)
